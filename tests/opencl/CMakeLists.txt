find_library(OPENCL_LIBRARY OpenCL REQUIRED)

add_library(fake-opencl SHARED fake/platform.c fake/objects.c fake/commands.c)
target_link_libraries(fake-opencl PRIVATE fake_meter Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(fake-opencl PROPERTIES C_VISIBILITY_PRESET default)
# Programs that were built without sanitizers load it too, so it has its own copy of the clock.
file(GLOB system ${PROJECT_SOURCE_DIR}/src/os/[lp]*/system.c) # linux/ and posix/
target_sources(fake-opencl PRIVATE ${system})
target_compile_options(fake-opencl PRIVATE -Wno-unused-parameter -fno-sanitize=all)
target_link_options(fake-opencl PRIVATE -fno-sanitize=all LINKER:-Bsymbolic-functions)

# One program, by each way of reaching OpenCL.
add_executable(opencl-linked scenarios.c)
target_link_libraries(opencl-linked ${OPENCL_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
add_executable(opencl-direct scenarios.c)
target_link_libraries(opencl-direct fake-opencl Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(opencl-direct PRIVATE OPENCL_1_2_ALONE)
add_executable(opencl-opening scenarios.c)
target_link_libraries(opencl-opening Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(opencl-opening PRIVATE OPEN_LIBRARY)
add_library(opencl-module MODULE scenarios.c)
target_link_libraries(opencl-module ${OPENCL_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

add_library(opencl-bystander MODULE bystander.c)
add_executable(opencl-host host.c)
target_link_libraries(opencl-host ${CMAKE_DL_LIBS})
set_target_properties(opencl-host PROPERTIES BUILD_RPATH $ORIGIN/../lib)
# A sanitizer's dlopen would hide the caller, and with it the RUNPATH.
foreach(target opencl-host opencl-module opencl-bystander)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()

add_executable(opencl-odd-loader odd_loader.c)
target_link_libraries(opencl-odd-loader fake-opencl ${CMAKE_DL_LIBS})

add_executable(opencl-replayed replayed.c)
target_link_libraries(opencl-replayed ${OPENCL_LIBRARY} Threads::Threads)

# A second copy of the hook, which is built with the sanitizers if the tests are.
kj_opencl_hook(opencl-hook-copy REPLAY)

add_library(opencl-source STATIC ${PROJECT_SOURCE_DIR}/src/replay/opencl/source.c)
kj_unit_tests(opencl-source)
