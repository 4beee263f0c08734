# Only CL/ is shown to the compiler, since a cross build must not see the headers beside it.
find_path(OPENCL_HEADERS CL/cl_icd.h HINTS /usr/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set(KJ_OPENCL_INCLUDE ${CMAKE_CURRENT_BINARY_DIR}/include CACHE INTERNAL "")
file(COPY ${OPENCL_HEADERS}/CL DESTINATION ${KJ_OPENCL_INCLUDE} FOLLOW_SYMLINK_CHAIN)

# A hook enters every program, and a sanitizer's library works only in those that were built with
# it. So the hooks have their own copy of the layers below them.
kj_sources(os ../../os)
add_library(kj_hook_layers STATIC ${os} ../../record/checksum.c ../../record/fields.c
            ../../record/stream.c ../../record/writer.c)
target_link_libraries(kj_hook_layers PUBLIC ${KJ_SYSTEM_LIBRARIES})
target_compile_options(kj_hook_layers PRIVATE -fno-sanitize=all)

# Defines kj_opencl_hook_options(NAME).
include(${KJ_SYSTEM}/hook.cmake OPTIONAL)

# kj_opencl_hook(NAME [REPLAY])
function(kj_opencl_hook name)
  set(src ${PROJECT_SOURCE_DIR}/src)
  kj_sources(sources ${src}/hooks/opencl)
  # macOS inserts no bundles into programs.
  if(APPLE)
    add_library(${name} SHARED ${sources})
  else()
    add_library(${name} MODULE ${sources})
  endif()
  if(REPLAY IN_LIST ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${src}/replay/*.c ${src}/replay/opencl/*.c)
    target_sources(${name} PRIVATE ${sources})
    target_compile_definitions(${name} PRIVATE KJ_CL_REPLAY)
  endif()
  target_include_directories(${name} SYSTEM PRIVATE ${KJ_OPENCL_INCLUDE})
  target_link_libraries(${name} PRIVATE kj_hook_layers)
  if(COMMAND kj_opencl_hook_options)
    kj_opencl_hook_options(${name})
  endif()
endfunction()

set(hooks kerjoule-opencl)
kj_opencl_hook(kerjoule-opencl)
if(KJ_SYSTEM STREQUAL linux)
  list(APPEND hooks kerjoule-opencl-replay)
  kj_opencl_hook(kerjoule-opencl-replay REPLAY)
endif()
foreach(hook ${hooks})
  set_target_properties(${hook} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KJ_HOOK_DIR})
  target_compile_options(${hook} PRIVATE -fno-sanitize=all)
  target_link_options(${hook} PRIVATE -fno-sanitize=all)
endforeach()
