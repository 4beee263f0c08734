# Debian's cross compilers, with libraries from what scripts/unpack-packages put in BUILD/root.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${KJ_TRIPLE}-gcc)

set(KJ_ROOT ${CMAKE_BINARY_DIR}/root CACHE PATH "Unpacked packages of the target's architecture")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KJ_ROOT)
set(libraries ${KJ_ROOT}/usr/lib/${KJ_TRIPLE})
set(library_path ${libraries}:${libraries}/blas:${libraries}/lapack)
set(CMAKE_FIND_ROOT_PATH ${KJ_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${KJ_ROOT}/usr/include ${KJ_ROOT}/usr/include/${KJ_TRIPLE})
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${libraries}/blas -Wl,-rpath-link,${library_path}")
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${KJ_ROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig)

set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR} -L /usr/${KJ_TRIPLE}
    -E LD_LIBRARY_PATH=${library_path})
