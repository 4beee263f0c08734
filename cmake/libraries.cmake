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
    pkg_check_modules(LAPACK REQUIRED IMPORTED_TARGET lapacke blas)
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

kj_library_from_source(INIH libinih libinih/ini.c)
target_compile_definitions(source_INIH PUBLIC INI_API=)
if(KERJOULE_TESTS)
  kj_library_from_source(CMOCKA cmocka/include cmocka/src/cmocka.c)
  target_compile_definitions(source_CMOCKA PRIVATE HAVE_SIGNAL_H HAVE_INTTYPES_H HAVE_STRINGS_H
                             HAVE_GCC_THREAD_LOCAL_STORAGE)
endif()
