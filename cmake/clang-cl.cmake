# Compiles for Windows with clang-cl, against Wine's copy of the Windows and C headers (Debian's libwine-dev). It shows that
# the sources suit Microsoft's ABI and command line. Linking needs Microsoft's libraries, so build only object targets.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
find_program(CMAKE_C_COMPILER NAMES clang-cl clang-cl-14 REQUIRED)
find_program(CMAKE_RC_COMPILER NAMES llvm-rc llvm-rc-14 REQUIRED)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_FLAGS_INIT "/D_UCRT /imsvc/usr/include/wine/wine/msvcrt /imsvc/usr/include/wine/wine/windows")
