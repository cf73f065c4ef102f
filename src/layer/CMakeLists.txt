# The Vulkan layer.
find_file(VULKAN_REGISTRY vk.xml HINTS ${VULKAN_INCLUDE_DIR}/../share/vulkan/registry REQUIRED)

file(GLOB_RECURSE LAYER_SOURCES CONFIGURE_DEPENDS *.c)
set(LAYER_GENERATED ${GENERATED_DIR}/layer/dispatch.h ${GENERATED_DIR}/layer/registry_tables.c)
add_custom_command(
    OUTPUT ${LAYER_GENERATED}
    COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/generate_vulkan.py ${VULKAN_REGISTRY}
            ${GENERATED_DIR}/layer ${LAYER_SOURCES}
    DEPENDS ${PROJECT_SOURCE_DIR}/tools/generate_vulkan.py ${VULKAN_REGISTRY} ${LAYER_SOURCES})

set(INDIRECT_CODE ${GENERATED_DIR}/layer/indirect_code.h)
add_custom_command(
    OUTPUT ${INDIRECT_CODE}
    COMMAND ${GLSLANG} --quiet --target-env vulkan1.1 -I${PROJECT_SOURCE_DIR}/src --vn indirect_code
            -o ${INDIRECT_CODE} ${CMAKE_CURRENT_SOURCE_DIR}/checks/indirect.comp
    DEPENDS checks/indirect.comp checks/indirect_arguments.glsl checks/indirect_items.glsl checks/indirect_tasks.h
            state/resources/structure_table.h ${PROJECT_SOURCE_DIR}/src/report/indirect_rules.h ${LAYER_GENERATED})

add_library(spvsan_layer_objects OBJECT ${LAYER_SOURCES} ${LAYER_GENERATED} ${INDIRECT_CODE})
target_include_directories(spvsan_layer_objects SYSTEM PUBLIC ${VULKAN_INCLUDE_DIR})
target_compile_definitions(spvsan_layer_objects PUBLIC VK_NO_PROTOTYPES VK_ENABLE_BETA_EXTENSIONS)
target_link_libraries(spvsan_layer_objects PUBLIC spvsan_core)

# Links the layer as `name`, with any further sources. Tests use it for variants that make calls fail.
function(spvsan_add_layer name)
    set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
    add_library(${name} MODULE ${ARGN})
    target_link_libraries(${name} PRIVATE spvsan_layer_objects)
    if(WIN32)
        target_sources(${name} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.def)
        return()
    endif()
    # The loader unloads a layer with each instance, but the reports and their totals belong to the process.
    target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed LINKER:-z,nodelete)
    set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS ${exports})
endfunction()

spvsan_add_layer(VkLayer_spvsan)

include(manifest.cmake OPTIONAL)
