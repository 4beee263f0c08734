pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# The system's Python comes first because the distribution's pytest and PyOpenCL belong to it.
find_program(KJ_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

include_directories(.)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)

# kj_unit_tests(library...): each test_*.c in this folder is a cmocka program.
function(kj_unit_tests)
  get_filename_component(area ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB sources CONFIGURE_DEPENDS test_*.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${area}_${name} ${source})
    target_link_libraries(${area}_${name} ${ARGN} PkgConfig::CMOCKA m)
    add_test(NAME ${area}/${name} COMMAND ${area}_${name}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  endforeach()
endfunction()

kj_add_subdirectories(.)

# Each test_*.py uses the built product as a user would.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(script ${scripts})
  add_test(NAME ${script} COMMAND ${KJ_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${script}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${script} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "KERJOULE_BUILD=${PROJECT_BINARY_DIR};KERJOULE_SANITIZE=${KERJOULE_SANITIZE}")
endforeach()
