# A second driver, for the tests of descriptor heaps and untyped pointers. It is not the main one because it crashes
# on some valid shaders that follow device addresses in a loop. `make test` installs it in .toolchain-heaps.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mesa-lavapipe=26.2.3
