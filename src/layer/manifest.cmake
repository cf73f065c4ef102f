# The layer's manifest, written from the list of settings. Its path to the library is relative, so an installation
# can be moved, and the command looks for it at ../share from its own folder.
function(add_manifest kind folder)
    set(built ${PROJECT_BINARY_DIR}/${folder}/VkLayer_spvsan.json)
    set(installed ${CMAKE_CURRENT_BINARY_DIR}/${kind}/VkLayer_spvsan.json)
    file(RELATIVE_PATH to_built_library ${PROJECT_BINARY_DIR}/${folder} ${PROJECT_BINARY_DIR}/lib)
    file(RELATIVE_PATH to_installed_library ${CMAKE_INSTALL_PREFIX}/${folder} ${CMAKE_INSTALL_FULL_LIBDIR})
    set(script ${PROJECT_SOURCE_DIR}/tools/generate_manifest.py)
    set(generate Python3::Interpreter ${script} ${VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h ${PROJECT_VERSION}
                 ${CMAKE_SYSTEM_NAME} ${kind})
    add_custom_command(
        OUTPUT ${built} ${installed}
        COMMAND ${generate} ${to_built_library}/$<TARGET_FILE_NAME:VkLayer_spvsan> ${built}
        COMMAND ${generate} ${to_installed_library}/$<TARGET_FILE_NAME:VkLayer_spvsan> ${installed}
        DEPENDS ${script} ${PROJECT_SOURCE_DIR}/src/report/settings.h ${PROJECT_SOURCE_DIR}/include/spvsan/kinds.h
        VERBATIM)
    add_custom_target(spvsan_${kind}_manifest ALL DEPENDS ${built} ${installed})
    add_dependencies(VkLayer_spvsan spvsan_${kind}_manifest)
    install(FILES ${installed} DESTINATION ${folder})
endfunction()

add_manifest(explicit share/vulkan/explicit_layer.d)
# The loader finds this one only under `spvsan run`, which adds share/spvsan to its search path.
add_manifest(implicit share/spvsan/vulkan/implicit_layer.d)
