add_executable(bindless main.c gpu.c pipeline.c)
target_include_directories(bindless SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bindless PRIVATE vulkan_loader)
set_target_properties(bindless PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test-programs bindless)

# -gVS puts source positions and the source itself in the module.
foreach(stage vert frag)
    set(header ${CMAKE_CURRENT_BINARY_DIR}/floor_${stage}.h)
    add_custom_command(
        OUTPUT ${header}
        COMMAND ${GLSLANG} --quiet --target-env vulkan1.3 -gVS --vn floor_${stage} -o ${header}
                examples/bindless/floor.${stage}
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        DEPENDS floor.${stage})
    target_sources(bindless PRIVATE ${header})
endforeach()

file(GLOB LAVAPIPE ${VULKAN_INCLUDE_DIR}/../share/vulkan/icd.d/lvp_icd*.json)
add_custom_target(demo
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/spvsan $<TARGET_FILE:bindless> ${LAVAPIPE}
    USES_TERMINAL VERBATIM)
