# Clang and LLD against the stand-in for Apple's SDK and Homebrew that tests/macos/make-sdk lays out.
# Give CMAKE_OSX_SYSROOT and CMAKE_OSX_ARCHITECTURES.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20)
set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_OSX_ARCHITECTURES})
set(CMAKE_OSX_DEPLOYMENT_TARGET 11.0 CACHE STRING "")

set(CMAKE_C_COMPILER clang)
set(CMAKE_C_COMPILER_TARGET ${CMAKE_OSX_ARCHITECTURES}-apple-macos11)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_OSX_ARCHITECTURES)
# The SDK declares functions of a type that Clang 14 lacks on x86. None of them is used.
set(CMAKE_C_FLAGS_INIT -D_Float16=float)
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -fuse-ld=lld)
endforeach()
find_program(CMAKE_AR llvm-ar REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib REQUIRED)
# Only installing needs it.
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "")

set(KJ_HOMEBREW ${CMAKE_OSX_SYSROOT}/homebrew)
set(ENV{PKG_CONFIG_LIBDIR} /nonexistent)
