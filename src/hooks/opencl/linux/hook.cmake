function(kj_opencl_hook_options name)
  # The quickest model, and the only one that needs nothing of the dynamic linker.
  target_compile_options(${name} PRIVATE -ftls-model=initial-exec)
  # Its thread and exit handler must outlive a loader that unloads its layers.
  target_link_options(${name} PRIVATE LINKER:-z,nodelete,-Bsymbolic-functions)
  set_source_files_properties(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/dlsym.c PROPERTIES COMPILE_OPTIONS
    "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector;-fno-lto")
endfunction()
