# The tests of a build for another system, or without the command: the unit tests that need neither,
# and whatever each tests/*/cross.cmake adds. A toolchain's CMAKE_CROSSCOMPILING_EMULATOR runs them.
include_directories(tests)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/lib)

kj_unit_test(tests/record/test_format.c kj_record)
kj_unit_test(tests/sensors/test_sampler.c kj_sensors)
kj_unit_test(tests/meters/test_lines.c kj_sensors)

file(GLOB parts CONFIGURE_DEPENDS tests/*/cross.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
