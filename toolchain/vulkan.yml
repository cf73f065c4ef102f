# What building and testing need besides a C compiler, CMake and Python. `make` installs it in .toolchain.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmocka=2.0
  - glslang=16.6
  - libvulkan-headers=1.4.341
  - libvulkan-loader=1.4.341
  - mesa-lavapipe=26.1.6
  - shaderc=2026.3
  - spirv-headers=1.4.350
  - spirv-tools=2026.2
  - vulkan-tools=1.4.341
  - vulkan-validation-layers=1.4.341
  - xxhash=0.8
