cmake_minimum_required(VERSION 3.22)
project(spvsan VERSION 0.1.0 DESCRIPTION "A sanitizer for Vulkan shaders" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(SPVSAN_WERROR "Treat compiler warnings as errors" OFF)

include(GNUInstallDirs)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)
find_path(SPIRV_INCLUDE_DIR spirv/unified1/spirv.core.grammar.json HINTS $ENV{VULKAN_SDK}/include REQUIRED)
find_path(VULKAN_INCLUDE_DIR vulkan/vk_layer.h HINTS $ENV{VULKAN_SDK}/include REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The build tree has the shape of an installation, so the command finds its layer the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers $<$<BOOL:${SPVSAN_WERROR}>:-Werror>)

add_subdirectory(src)
