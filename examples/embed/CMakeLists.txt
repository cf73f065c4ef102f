add_custom_command(
    OUTPUT squares.h
    COMMAND ${GLSLANG} --quiet --target-env vulkan1.2 -g --vn squares -o ${CMAKE_CURRENT_BINARY_DIR}/squares.h squares.comp
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS squares.comp)
add_executable(embed embed.c compute.c squares.h)
set_target_properties(embed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(embed SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(embed PRIVATE spvsan::static vulkan_loader)
add_dependencies(test-programs embed)
