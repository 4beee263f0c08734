cmake_minimum_required(VERSION 3.18)
project(kerjoule VERSION 0.1.0 LANGUAGES C)

option(KERJOULE_TESTS "Build the tests" ON)
option(KERJOULE_WERROR "Treat warnings as errors" OFF)
set(KERJOULE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 KJ_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wvla $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>
                    $<$<BOOL:${KERJOULE_WERROR}>:-Werror>)
if(KERJOULE_SANITIZE)
  add_compile_options(-fsanitize=${KERJOULE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${KERJOULE_SANITIZE})
endif()
include_directories(src include)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(LAPACK REQUIRED IMPORTED_TARGET lapacke blas)
find_library(CSV_LIBRARY csv REQUIRED)

# The build tree is laid out like an installed one, so the command finds its parts in one way.
set(KJ_HOOK_DIR ${PROJECT_BINARY_DIR}/lib/kerjoule)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/data ${PROJECT_BINARY_DIR}/share/kerjoule SYMBOLIC)

include(cmake/layers.cmake)
kj_add_subdirectories(src)
add_subdirectory(examples)
include(cmake/install.cmake)
if(KERJOULE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
