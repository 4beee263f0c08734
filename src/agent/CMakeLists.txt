# The Makefile beside this file builds the same program without CMake.
add_executable(kerjoule-agent main.c ../cli/commands/agent.c ../cli/command.c
               ../cli/sensor_options.c ../report/text.c)
target_link_libraries(kerjoule-agent kj_sensors)
set_target_properties(kerjoule-agent PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
