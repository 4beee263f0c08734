kj_unit_tests(kj_sensors)

# These end up in programs that are not ours, which cannot take a sanitizer's library.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

add_library(fake_nvml MODULE fake_nvml.c)
target_link_libraries(fake_nvml Threads::Threads)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fake-nvml)

add_library(fake_kernel MODULE fake_kernel.c)
target_link_libraries(fake_kernel ${CMAKE_DL_LIBS})
