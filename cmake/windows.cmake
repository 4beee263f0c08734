# What every target needs on Windows. The oldest supported is Windows 10.
set(libc ${PROJECT_SOURCE_DIR}/src/os/windows/libc)
include_directories(${libc})
add_compile_definitions(_WIN32_WINNT=0x0A00 NTDDI_VERSION=0x0A000004)
# Exports are listed in .def files, so the attribute that marks them elsewhere is ignored.
add_compile_options("SHELL:-include ${libc}/posix.h" -Wno-attributes)
# Nothing of the compiler's has to be shipped, or can clash with a program's own.
add_link_options(-static)
list(APPEND KJ_SYSTEM_LIBRARIES ntdll)
