if(NOT KJ_SYSTEM STREQUAL linux OR NOT CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()
set(KJ_NATIVE_BUILD ${PROJECT_SOURCE_DIR}/build CACHE PATH "A build for this machine, with tests")

include_directories(SYSTEM ${OPENCL_HEADERS})
add_subdirectory(tests/arm)

file(GLOB fake tests/opencl/fake/*.c)
add_library(fake-opencl SHARED ${fake} tests/load/meter.c)
target_link_libraries(fake-opencl PRIVATE kj_os)
target_compile_options(fake-opencl PRIVATE -Wno-unused-parameter -fvisibility=default)
target_link_options(fake-opencl PRIVATE LINKER:-Bsymbolic-functions)

add_executable(opencl-direct tests/opencl/scenarios.c)
target_link_libraries(opencl-direct fake-opencl Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(opencl-direct PRIVATE OPENCL_1_2_ALONE)
add_executable(opencl-opening tests/opencl/scenarios.c)
target_link_libraries(opencl-opening Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(opencl-opening PRIVATE OPEN_LIBRARY)
add_library(opencl-bystander MODULE tests/opencl/bystander.c)
add_executable(opencl-host tests/opencl/host.c)
target_link_libraries(opencl-host ${CMAKE_DL_LIBS})

add_executable(marking tests/api/marking.c)
target_link_libraries(marking kerjoule Threads::Threads)
add_executable(measuring tests/api/measuring.c tests/load/meter.c)
target_link_libraries(measuring kerjoule Threads::Threads)

find_program(KJ_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME arm/emulated.py WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests
         COMMAND ${KJ_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider arm/emulated.py)
string(JOIN "\n" emulator ${CMAKE_CROSSCOMPILING_EMULATOR})
set_tests_properties(arm/emulated.py PROPERTIES TIMEOUT 900 ENVIRONMENT
  "KERJOULE_BUILD=${KJ_NATIVE_BUILD};ARM_BUILD=${PROJECT_BINARY_DIR};ARM_EMULATOR=${emulator}")
