# The macOS files that are plain C, built for this machine.
set(src ${PROJECT_SOURCE_DIR}/src)
kj_unit_test(test_link_names.c kj_os)
target_sources(macos_test_link_names PRIVATE ${src}/os/macos/link_name.c)
kj_unit_test(test_protection.c kj_os)
target_sources(macos_test_protection PRIVATE ${src}/cli/macos/protection.c)
kj_unit_test(test_ticks.c kj_analysis)

# The command, with a Mac's back ends in place of this system's.
get_target_property(command kj_command SOURCES)
get_target_property(libraries kj_command LINK_LIBRARIES)
file(GLOB backends CONFIGURE_DEPENDS ${src}/sensors/macos/*.c)
list(REMOVE_ITEM backends ${src}/sensors/macos/machine.c)
set(fakes fake_foundation.c fake_iokit.c fake_ioreport.c)
set_source_files_properties(${fakes} PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)

add_executable(kerjoule-fake-mac ${command} ${backends} ${fakes})
target_include_directories(kerjoule-fake-mac SYSTEM PRIVATE ${KJ_OPENCL_INCLUDE})
target_link_libraries(kerjoule-fake-mac ${libraries} fake_meter)
target_link_options(kerjoule-fake-mac PRIVATE LINKER:--wrap=kj_library_open)
# It lies beside the command, so that it finds the same hooks.
set_target_properties(kerjoule-fake-mac PROPERTIES ENABLE_EXPORTS ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
