# The libraries come from the system, or are compiled from the folders in KERJOULE_SOURCES, which
# scripts/fetch-sources fills. Either way their targets have the same names.
if(NOT KERJOULE_SOURCES)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)
  if(KERJOULE_TESTS)
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
  endif()
  if(KERJOULE_COMMAND)
    pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
    pkg_check_modules(LAPACK REQUIRED IMPORTED_TARGET ${KJ_LAPACK_MODULES})
    find_library(CSV_LIBRARY csv REQUIRED)
  endif()
  return()
endif()

# kj_library_from_source(NAME HEADER_FOLDER source...), with paths below KERJOULE_SOURCES.
function(kj_library_from_source name headers)
  list(TRANSFORM ARGN PREPEND ${KERJOULE_SOURCES}/)
  add_library(source_${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(source_${name} SYSTEM PUBLIC ${KERJOULE_SOURCES}/${headers})
  target_compile_options(source_${name} PRIVATE -w)
  # On Windows, that holds part of the C library.
  target_link_libraries(source_${name} PUBLIC kj_os)
  add_library(PkgConfig::${name} ALIAS source_${name})
endfunction()

# kj_borrow_headers(pattern...): this machine's copies of headers that are the same on every system.
function(kj_borrow_headers)
  list(TRANSFORM ARGN PREPEND /usr/include/)
  file(GLOB headers ${ARGN})
  file(COPY ${headers} DESTINATION ${PROJECT_BINARY_DIR}/include FOLLOW_SYMLINK_CHAIN)
endfunction()
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)

kj_borrow_headers(uthash.h)
kj_library_from_source(INIH libinih libinih/ini.c)
target_compile_definitions(source_INIH PUBLIC INI_API=)
if(KERJOULE_TESTS)
  kj_library_from_source(CMOCKA cmocka/include cmocka/src/cmocka.c)
  target_compile_definitions(source_CMOCKA PRIVATE HAVE_SIGNAL_H HAVE_INTTYPES_H HAVE_STRINGS_H
                             HAVE_GCC_THREAD_LOCAL_STORAGE)
endif()
if(NOT KERJOULE_COMMAND)
  return()
endif()

kj_library_from_source(CSV libcsv libcsv/libcsv.c)
set(CSV_LIBRARY PkgConfig::CSV)

# Jansson's own build writes its headers.
set(CMAKE_POLICY_DEFAULT_CMP0063 NEW)
set(JANSSON_BUILD_DOCS OFF CACHE BOOL "")
set(JANSSON_EXAMPLES OFF CACHE BOOL "")
set(JANSSON_INSTALL OFF CACHE BOOL "")
set(JANSSON_WITHOUT_TESTS ON CACHE BOOL "")
add_subdirectory(${KERJOULE_SOURCES}/jansson jansson EXCLUDE_FROM_ALL)
target_compile_options(jansson PRIVATE -w)
target_include_directories(jansson SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/jansson/include)
add_library(PkgConfig::JANSSON ALIAS jansson)

# OpenBLAS takes too long to compile, so it is named ready-made.
set(KERJOULE_OPENBLAS "" CACHE FILEPATH "With KERJOULE_SOURCES: an OpenBLAS library with LAPACKE")
if(NOT EXISTS "${KERJOULE_OPENBLAS}")
  message(FATAL_ERROR "Name an OpenBLAS library in KERJOULE_OPENBLAS, or turn KERJOULE_COMMAND off")
endif()
kj_borrow_headers(lapack*.h */cblas-netlib.h */cblas_mangling.h)
file(CONFIGURE OUTPUT include/cblas.h CONTENT "#include <cblas-netlib.h>\n")
add_library(PkgConfig::LAPACK INTERFACE IMPORTED)
target_link_libraries(PkgConfig::LAPACK INTERFACE ${KERJOULE_OPENBLAS})
if(WIN32)
  # With what it needs of Microsoft's run-time library, if that lies beside it.
  get_filename_component(folder ${KERJOULE_OPENBLAS} DIRECTORY)
  file(GLOB shipped ${KERJOULE_OPENBLAS} ${folder}/vcruntime140.dll)
  file(COPY ${shipped} DESTINATION ${PROJECT_BINARY_DIR}/bin)
  install(FILES ${shipped} DESTINATION bin)
endif()
