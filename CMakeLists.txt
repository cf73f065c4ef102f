cmake_minimum_required(VERSION 3.22)
project(spvsan VERSION 0.1.0 DESCRIPTION "A sanitizer for Vulkan shaders" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(SPVSAN_WERROR "Treat compiler warnings as errors" OFF)
set(SPVSAN_SANITIZE "" CACHE STRING "Build with sanitizers: address (which includes UBSan) or thread")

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

if(SPVSAN_SANITIZE STREQUAL "address")
    set(SANITIZER_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(SPVSAN_SANITIZE STREQUAL "thread")
    set(SANITIZER_FLAGS -fsanitize=thread)
elseif(SPVSAN_SANITIZE)
    message(FATAL_ERROR "SPVSAN_SANITIZE is '${SPVSAN_SANITIZE}', but must be 'address', 'thread' or empty")
endif()
if(SANITIZER_FLAGS)
    set(CMAKE_C_FLAGS_RELEASE "-O1 -g1") # Keeps assertions, and builds in half the time.
    add_compile_options(${SANITIZER_FLAGS} -fno-omit-frame-pointer)
    add_link_options(${SANITIZER_FLAGS})
endif()

add_subdirectory(src)
include(cmake/library.cmake)
include(cmake/install.cmake)

# Only the tests, the examples and the benchmark need these, and are left out without them.
find_library(VULKAN_LIBRARY vulkan HINTS $ENV{VULKAN_SDK}/lib)
find_program(GLSLANG NAMES glslang glslangValidator HINTS $ENV{VULKAN_SDK}/bin)
if(VULKAN_LIBRARY)
    add_library(vulkan_loader INTERFACE)
    target_include_directories(vulkan_loader SYSTEM INTERFACE ${VULKAN_INCLUDE_DIR})
    target_link_libraries(vulkan_loader INTERFACE ${VULKAN_LIBRARY})
    # The loader's own dependencies may be newer than the system's, and are found beside it at run time.
    target_link_options(vulkan_loader INTERFACE LINKER:--allow-shlib-undefined)
endif()

add_custom_target(test-programs)
add_subdirectory(tests)
file(GLOB PROGRAM_LISTS CONFIGURE_DEPENDS examples/*/CMakeLists.txt bench/CMakeLists.txt)
if(VULKAN_LIBRARY AND GLSLANG)
    foreach(list IN LISTS PROGRAM_LISTS)
        cmake_path(GET list PARENT_PATH folder)
        add_subdirectory(${folder} EXCLUDE_FROM_ALL)
    endforeach()
endif()
