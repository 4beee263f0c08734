# These end up in programs that are not ours, which cannot take a sanitizer's library.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

add_library(fake_meter STATIC meter.c)
target_link_libraries(fake_meter Threads::Threads)

add_library(live_files MODULE live_files.c)
target_link_libraries(live_files fake_meter m)

add_executable(load load.c)
target_link_libraries(load fake_meter OpenCL)
