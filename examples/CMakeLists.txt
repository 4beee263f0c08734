# Ordinary programs, built as a user's would be: without our sanitizers.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

find_package(OpenCL)
if(OpenCL_FOUND)
  add_executable(heat heat.c)
  target_link_libraries(heat OpenCL::OpenCL)
endif()

kj_add_subdirectories(.)
