# The layer's manifest, written from the list of settings. Its path to the library is relative, so an installation
# can be moved, and the command looks for it at ../share from its own folder.
add_executable(write_manifest ${PROJECT_SOURCE_DIR}/tools/write_manifest.c)
set_target_properties(write_manifest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(write_manifest SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
target_link_libraries(write_manifest PRIVATE spvsan_core)

function(add_manifest kind folder)
    set(built ${PROJECT_BINARY_DIR}/${folder}/VkLayer_spvsan.json)
    set(installed ${CMAKE_CURRENT_BINARY_DIR}/${kind}/VkLayer_spvsan.json)
    file(RELATIVE_PATH to_built_library ${PROJECT_BINARY_DIR}/${folder} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
    file(RELATIVE_PATH to_installed_library ${CMAKE_INSTALL_PREFIX}/${folder} ${CMAKE_INSTALL_FULL_LIBDIR})
    add_custom_command(
        OUTPUT ${built} ${installed}
        COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/${folder} ${CMAKE_CURRENT_BINARY_DIR}/${kind}
        COMMAND write_manifest ${to_built_library}/$<TARGET_FILE_NAME:VkLayer_spvsan> ${built} ${kind}
        COMMAND write_manifest ${to_installed_library}/$<TARGET_FILE_NAME:VkLayer_spvsan> ${installed} ${kind}
        DEPENDS write_manifest
        VERBATIM)
    add_custom_target(spvsan_${kind}_manifest ALL DEPENDS ${built} ${installed})
    add_dependencies(VkLayer_spvsan spvsan_${kind}_manifest)
    install(FILES ${installed} DESTINATION ${folder})
endfunction()

add_manifest(explicit share/vulkan/explicit_layer.d)
# The loader finds this one only under `spvsan run`, which adds share/spvsan to its search path.
add_manifest(implicit share/spvsan/vulkan/implicit_layer.d)
