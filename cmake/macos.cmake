# Apple's compiler does not look in Homebrew's folders, and two formulae lie apart from the rest.
find_program(BREW brew)
if(BREW AND NOT CMAKE_CROSSCOMPILING)
  execute_process(COMMAND ${BREW} --prefix OUTPUT_VARIABLE KJ_HOMEBREW
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(KJ_HOMEBREW)
  list(APPEND CMAKE_PREFIX_PATH ${KJ_HOMEBREW} ${KJ_HOMEBREW}/opt/openblas
       ${KJ_HOMEBREW}/opt/opencl-headers)
  include_directories(SYSTEM ${KJ_HOMEBREW}/include)
endif()

find_path(OPENCL_HEADERS CL/cl_icd.h REQUIRED)
include_directories(SYSTEM ${OPENCL_HEADERS})

# It has LAPACKE and CBLAS too.
set(KJ_LAPACK_MODULES openblas)

# The demangler is in libc++ here.
add_library(stdc++ INTERFACE)
target_link_libraries(stdc++ INTERFACE c++)

# The program that `make demo` measures.
add_executable(heat examples/heat.c)
target_link_libraries(heat "-framework OpenCL")
set_target_properties(heat PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
