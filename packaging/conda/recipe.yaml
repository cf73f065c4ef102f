# Build with: rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: spvsan
  version: 0.2.0

source:
  path: ../..

build:
  script:
    - if: unix
      then: cmake -B out -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX -DCMAKE_INSTALL_LIBDIR=lib $SRC_DIR
      else: cmake -B out -G Ninja %CMAKE_ARGS% -DCMAKE_INSTALL_PREFIX=%LIBRARY_PREFIX% %SRC_DIR%
    - cmake --build out --target install

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - cmake >=3.22
    - glslang
    - ninja
    - python >=3.9
  host:
    - libvulkan-headers >=1.4.341
    - spirv-headers >=1.4.350
    - xxhash
  ignore_run_exports:
    from_package: [libvulkan-headers, xxhash] # Only their headers are used.

tests:
  - script:
      - spvsan --version

about:
  summary: A sanitizer for Vulkan shaders
  license: Apache-2.0
  license_file: LICENSE
