# Each C file here is a program of cases: foo.c is the target gpu_foo.
if(NOT VULKAN_LIBRARY)
    return()
endif()

add_custom_command(
    OUTPUT features.c
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/harness/generate_features.py ${VULKAN_REGISTRY} features.c
    DEPENDS harness/generate_features.py ${VULKAN_REGISTRY})
file(GLOB HARNESS_SOURCES CONFIGURE_DEPENDS harness/*.c)
add_library(gpu_harness STATIC ${HARNESS_SOURCES} features.c)
target_include_directories(gpu_harness PUBLIC harness ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(gpu_harness PUBLIC _GNU_SOURCE)
target_compile_options(gpu_harness PRIVATE -O0 -gdwarf-4)
target_link_libraries(gpu_harness PUBLIC vulkan_loader pthread ${CMAKE_DL_LIBS})

file(GLOB CASE_SOURCES CONFIGURE_DEPENDS *.c)
if(WIN32) # These use fork(), signals or the like.
    list(FILTER CASE_SOURCES EXCLUDE REGEX "/(api_rules|concurrency|exhaustion|quirks|sabotaged.*|shader_objects|waits)\\.c$")
endif()
foreach(source IN LISTS CASE_SOURCES)
    cmake_path(GET source STEM name)
    add_test_program(gpu_${name} ${source} . gpu_harness)
endforeach()
