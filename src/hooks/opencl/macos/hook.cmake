# dyld ends any program for which an inserted library has no code, and Rosetta runs both kinds.
function(kj_build_for_every_mac name)
  if(NOT CMAKE_CROSSCOMPILING)
    set_target_properties(${name} PROPERTIES OSX_ARCHITECTURES "arm64;x86_64")
  endif()
endfunction()

kj_build_for_every_mac(kj_hook_layers)

function(kj_opencl_hook_options name)
  kj_build_for_every_mac(${name})
  # dyld replaces addresses, so the framework must be there before a program opens it.
  target_link_libraries(${name} PRIVATE "-framework OpenCL")
endfunction()
