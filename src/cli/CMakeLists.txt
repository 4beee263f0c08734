# Each commands/NAME.c defines kj_NAME_command.
file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/commands commands/*.c)
list(TRANSFORM commands REPLACE "(.*)\\.c" "COMMAND(\\1)\n")
string(JOIN "" list ${commands})
file(CONFIGURE OUTPUT commands.inc CONTENT "@list@" @ONLY)

kj_sources(sources .)
add_executable(kj_command ${sources})
target_include_directories(kj_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kj_command kj_report kj_import kj_sensors kj_replay PkgConfig::INIH)
set_target_properties(kj_command PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                      OUTPUT_NAME kerjoule)
file(CREATE_LINK bin/kerjoule ${PROJECT_BINARY_DIR}/kerjoule SYMBOLIC)
