function(kj_opencl_hook_options name)
  target_sources(${name} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.def)
endfunction()
