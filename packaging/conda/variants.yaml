c_stdlib:
  - if: linux
    then: sysroot
    else: vs
c_stdlib_version:
  - if: linux
    then: "2.34" # Threads are part of the C library from here on.
    else: "2022"
