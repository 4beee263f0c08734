add_executable(launcher launcher.c)
target_link_libraries(launcher OpenCL)
