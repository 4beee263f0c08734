# kj_cuda_hook(NAME): the hook, with its own copy of the layers below it so that its options are
# its own.
function(kj_cuda_hook name)
  set(src ${PROJECT_SOURCE_DIR}/src)
  file(GLOB system ${src}/os/[lp]*/link*.c ${src}/os/[lp]*/system.c ${src}/os/linux/handles.c)
  file(GLOB sources CONFIGURE_DEPENDS ${src}/hooks/cuda/*.c ${src}/replay/*.c ${src}/replay/cuda/*.c)
  add_library(${name} MODULE ${sources}
    ${src}/record/checksum.c ${src}/record/fields.c ${src}/record/stream.c ${src}/record/writer.c
    ${src}/os/error.c ${src}/os/linux/available.c ${system})
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${name} PRIVATE LINKER:-z,nodelete)
endfunction()

kj_cuda_hook(kerjoule-cuda)
set_target_properties(kerjoule-cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${KJ_HOOK_DIR})
add_dependencies(kj_command kerjoule-cuda)
# It enters every program, and a sanitizer's library works only in those that were built with it.
target_compile_options(kerjoule-cuda PRIVATE -fno-sanitize=all)
target_link_options(kerjoule-cuda PRIVATE -fno-sanitize=all)
