add_library(fake_nvml MODULE fake_nvml.c)
target_link_libraries(fake_nvml Threads::Threads)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/fake-nvml)

kj_unit_tests(kj_sensors)
