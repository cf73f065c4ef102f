# What the tests of reports run: a program that faults in chosen ways, and a layer that loses the device.
if(NOT TARGET gpu_harness)
    return()
endif()

add_test_program(reports_subject subject.c . gpu_harness)
if(WIN32)
    return()
endif()

# Calls the layer's reporter with no Vulkan below it.
add_test_program(reports_findings findings.c . spvsan_layer_objects)
add_dependencies(reports_subject reports_findings)

add_library(losing_layer MODULE losing_layer.c)
set_target_properties(losing_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(losing_layer SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
add_dependencies(reports_subject losing_layer)
file(CONFIGURE OUTPUT losing_layer.json CONTENT [[
{
  "file_format_version": "1.2.0",
  "layer": {
    "name": "VK_LAYER_SPVSAN_test_loss",
    "type": "GLOBAL",
    "library_path": "./liblosing_layer.so",
    "api_version": "1.4.0",
    "implementation_version": "1",
    "description": "Loses the device at its first submit"
  }
}
]])
