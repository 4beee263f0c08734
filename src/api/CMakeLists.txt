file(GLOB sources CONFIGURE_DEPENDS *.c)
# These parts of the analysis allocate nothing and need no LAPACK.
add_library(kj_api OBJECT ${sources} ../analysis/counting.c ../analysis/energy.c)
target_link_libraries(kj_api PUBLIC kj_sensors)
target_compile_definitions(kj_api PRIVATE KJ_PREFIX="${CMAKE_INSTALL_PREFIX}")

add_library(kerjoule SHARED)
target_link_libraries(kerjoule PRIVATE kj_api)
target_include_directories(kerjoule INTERFACE ${PROJECT_SOURCE_DIR}/include)
set_target_properties(kerjoule PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                      SOVERSION 0)
install(TARGETS kerjoule LIBRARY DESTINATION lib ARCHIVE DESTINATION lib RUNTIME DESTINATION bin)
install(FILES ${PROJECT_SOURCE_DIR}/include/kerjoule.h DESTINATION include)

if(WIN32)
  set(header ${PROJECT_SOURCE_DIR}/include/kerjoule.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "\nKJ_API [^(]*" exports "${text}")
  list(TRANSFORM exports REPLACE ".*[ *]" "\n")
  string(JOIN "" exports EXPORTS ${exports})
  file(CONFIGURE OUTPUT exports.def CONTENT "@exports@\n" @ONLY)
  target_sources(kerjoule PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/exports.def)
  set_target_properties(kerjoule PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Its thread and its handlers outlive a dlclose.
  target_link_options(kerjoule PRIVATE LINKER:--as-needed LINKER:-z,nodelete LINKER:-z,defs)

  # One object whose hidden symbols are made local, so that none can clash with a program's.
  add_custom_command(OUTPUT whole.o
    COMMAND ${CMAKE_LINKER} -r -o whole.o $<TARGET_OBJECTS:kj_api> $<TARGET_FILE:kj_sensors>
            $<TARGET_FILE:kj_record> $<TARGET_FILE:kj_os>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden whole.o
    DEPENDS kj_api $<TARGET_OBJECTS:kj_api> kj_sensors kj_record kj_os
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(kerjoule_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/whole.o)
  target_link_libraries(kerjoule_static INTERFACE PkgConfig::INIH Threads::Threads ${CMAKE_DL_LIBS} m)
  set_target_properties(kerjoule_static PROPERTIES OUTPUT_NAME kerjoule LINKER_LANGUAGE C
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  install(TARGETS kerjoule_static ARCHIVE DESTINATION lib)
endif()

configure_file(kerjoule.pc.in kerjoule.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kerjoule.pc DESTINATION lib/pkgconfig)
