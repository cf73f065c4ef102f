if(TARGET handle_table_test)
    target_sources(handle_table_test PRIVATE ${PROJECT_SOURCE_DIR}/src/layer/core/handle_table.c)
endif()

# A variant of the layer whose driver and allocator misbehave, for tests/gpu/sabotaged.c.
if(NOT TARGET gpu_sabotaged)
    return()
endif()

spvsan_add_layer(sabotaged_layer sabotage.c quirks.c)
set_target_properties(sabotaged_layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(function malloc calloc realloc strdup free thread_start loader_connect_instance loader_connect_device
        spvsan_driver_quirks)
    target_link_options(sabotaged_layer PRIVATE LINKER:--wrap=${function})
endforeach()
add_dependencies(gpu_sabotaged sabotaged_layer)
target_link_options(gpu_exhaustion PRIVATE LINKER:--wrap=check_result)

file(CONFIGURE OUTPUT sabotaged_layer.json CONTENT [[
{
  "file_format_version": "1.2.0",
  "layer": {
    "name": "VK_LAYER_SPVSAN_sanitizer",
    "type": "GLOBAL",
    "library_path": "./libsabotaged_layer.so",
    "api_version": "1.4.0",
    "implementation_version": "1",
    "description": "spvsan, with a driver and an allocator that misbehave"
  }
}
]])
