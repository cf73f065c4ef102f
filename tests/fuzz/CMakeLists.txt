# Each file in targets/ is a program: foo.c is the target fuzz_foo. With SPVSAN_FUZZ it runs under libFuzzer, and
# otherwise under driver.c.
add_library(fuzz_support STATIC support.c mutate_module.c)
target_include_directories(fuzz_support PUBLIC . ..)
target_link_libraries(fuzz_support PUBLIC spvsan_core)
if(SPVSAN_FUZZ)
    target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
    target_sources(fuzz_support PRIVATE driver.c)
endif()

add_custom_target(fuzzers)
file(GLOB FUZZ_TARGETS CONFIGURE_DEPENDS targets/*.c)
foreach(source IN LISTS FUZZ_TARGETS)
    cmake_path(GET source STEM name)
    add_test_program(fuzz_${name} ${source} . fuzz_support)
    add_dependencies(fuzzers fuzz_${name})
endforeach()
