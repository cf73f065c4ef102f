# Programs that use the library with no layer, on the example's Vulkan code.
if(NOT VULKAN_LIBRARY)
    return()
endif()

add_test_program(small_log small_log.c . spvsan::static vulkan_loader)
target_sources(small_log PRIVATE ${PROJECT_SOURCE_DIR}/examples/embed/compute.c)
target_include_directories(small_log PRIVATE ${PROJECT_SOURCE_DIR}/examples/embed)
