find_path(OPENCL_HEADERS CL/cl_icd.h REQUIRED)

# kj_opencl_hook(NAME [REPLAY]): the hook, with its own copy of the layers below it so that its
# options are its own.
function(kj_opencl_hook name)
  set(src ${PROJECT_SOURCE_DIR}/src)
  file(GLOB system ${src}/os/[lp]*/link*.c ${src}/os/[lp]*/system.c ${src}/os/linux/handles.c)
  file(GLOB sources CONFIGURE_DEPENDS ${src}/hooks/opencl/*.c ${src}/hooks/opencl/linux/*.c)
  add_library(${name} MODULE ${sources}
    ${src}/record/checksum.c ${src}/record/fields.c ${src}/record/stream.c ${src}/record/writer.c
    ${src}/os/error.c ${system})
  if(REPLAY IN_LIST ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${src}/replay/*.c ${src}/replay/opencl/*.c)
    target_sources(${name} PRIVATE ${sources} ${src}/os/linux/available.c)
    target_compile_definitions(${name} PRIVATE KJ_CL_REPLAY)
  endif()
  target_include_directories(${name} SYSTEM PRIVATE ${OPENCL_HEADERS})
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  # The quickest model, and the only one that needs nothing of the dynamic linker.
  target_compile_options(${name} PRIVATE -ftls-model=initial-exec)
  # Its thread and exit handler must outlive a loader that unloads its layers.
  target_link_options(${name} PRIVATE LINKER:-z,nodelete,-Bsymbolic-functions)
  set_source_files_properties(${src}/hooks/opencl/linux/dlsym.c PROPERTIES COMPILE_OPTIONS
    "-O2;-foptimize-sibling-calls;-fno-sanitize=all;-fno-stack-protector;-fno-lto")
endfunction()

kj_opencl_hook(kerjoule-opencl)
kj_opencl_hook(kerjoule-opencl-replay REPLAY)
foreach(hook kerjoule-opencl kerjoule-opencl-replay)
  set_target_properties(${hook} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KJ_HOOK_DIR})
  # It enters every program, and a sanitizer's library works only in those that were built with it.
  target_compile_options(${hook} PRIVATE -fno-sanitize=all)
  target_link_options(${hook} PRIVATE -fno-sanitize=all)
endforeach()
