# A fake driver and CUPTI, in folders of their own so that tests choose how they are found.
add_library(fake_cuda SHARED fake_driver.c fake_memory.c fake_modules.c)
target_link_libraries(fake_cuda PRIVATE fake_meter Threads::Threads ${CMAKE_DL_LIBS})
add_library(fake_cupti SHARED fake_cupti.c)
target_link_libraries(fake_cupti PRIVATE fake_cuda Threads::Threads)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/driver)
set_target_properties(fake_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION 13
                      C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cupti)

add_executable(cuda_program program.c kernels.c)
target_link_libraries(cuda_program fake_cuda kerjoule Threads::Threads ${CMAKE_DL_LIBS})

add_executable(cuda_dump dump.c)
target_link_libraries(cuda_dump kj_record)

if(KERJOULE_SANITIZE)
  kj_cuda_hook(cuda-hook-copy)
endif()
