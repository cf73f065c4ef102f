# Builds the test programs, as the target test-programs. tests/run.py runs them.

function(add_test_program target source folder)
    cmake_path(GET source STEM name)
    add_executable(${target} EXCLUDE_FROM_ALL ${source})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${folder})
    target_compile_options(${target} PRIVATE -O0 -gdwarf-4 -UNDEBUG) # The latest DWARF that Wine's DbgHelp reads.
    target_link_libraries(${target} PRIVATE ${ARGN} m)
    add_dependencies(test-programs ${target})
endfunction()

find_path(CMOCKA_INCLUDE_DIR cmocka.h ${TEST_LIBRARY_SEARCH})
find_library(CMOCKA_LIBRARY cmocka ${TEST_LIBRARY_SEARCH})
if(CMOCKA_INCLUDE_DIR AND CMOCKA_LIBRARY)
    file(GLOB UNIT_TESTS CONFIGURE_DEPENDS unit/*_test.c)
    file(GLOB UNIT_HELPERS CONFIGURE_DEPENDS unit/*.c)
    list(FILTER UNIT_HELPERS EXCLUDE REGEX "_test\\.c$")
    add_library(unit_support INTERFACE)
    target_include_directories(unit_support SYSTEM INTERFACE ${CMOCKA_INCLUDE_DIR} ${VULKAN_INCLUDE_DIR})
    target_link_libraries(unit_support INTERFACE spvsan_core ${CMOCKA_LIBRARY})
    if(UNIT_HELPERS)
        add_library(unit_helpers STATIC EXCLUDE_FROM_ALL ${UNIT_HELPERS})
        target_link_libraries(unit_helpers PUBLIC unit_support)
    endif()
    foreach(source IN LISTS UNIT_TESTS)
        cmake_path(GET source STEM name)
        add_test_program(${name} ${source} unit $<TARGET_NAME_IF_EXISTS:unit_helpers> unit_support)
    endforeach()
endif()

if(WIN32)
    set(OTHER_SYSTEMS_TESTS fuzz)
else()
    set(OTHER_SYSTEMS_TESTS windows)
endif()

# A folder with a CMakeLists.txt of its own adds its targets to test-programs.
file(GLOB TEST_LISTS CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER TEST_LISTS EXCLUDE REGEX "/(${OTHER_SYSTEMS_TESTS})/[^/]*$")
foreach(list IN LISTS TEST_LISTS)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder} EXCLUDE_FROM_ALL)
endforeach()

cmake_path(GET VULKAN_INCLUDE_DIR PARENT_PATH TOOLCHAIN_PREFIX)
if(SPVSAN_SANITIZE MATCHES "address|thread")
    string(SUBSTRING ${SPVSAN_SANITIZE} 0 1 letter)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${letter}san.so
                    OUTPUT_VARIABLE SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
file(CONFIGURE OUTPUT config.json CONTENT [[
{"prefix": "@TOOLCHAIN_PREFIX@", "sanitizer": "@SPVSAN_SANITIZE@", "sanitizer_runtime": "@SANITIZER_RUNTIME@",
 "cross": "@SPVSAN_CROSS@", "cross_prefix": "@CROSS_PREFIX@"}
]] @ONLY)
