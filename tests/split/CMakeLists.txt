add_executable(spinner spinner.c)
target_link_libraries(spinner fake_meter OpenCL m)
# Like `load`, it is a program that is not ours.
target_compile_options(spinner PRIVATE -fno-sanitize=all)
target_link_options(spinner PRIVATE -fno-sanitize=all)
