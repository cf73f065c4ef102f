# The layer's manifest, written from the list of settings. Its path to the library is relative, so an installation
# can be moved, and the command looks for it at ../share from its own folder.
add_executable(write_manifest ${PROJECT_SOURCE_DIR}/tools/write_manifest.c)
set_target_properties(write_manifest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(write_manifest SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
target_link_libraries(write_manifest PRIVATE spvsan_core)

set(MANIFEST_DIR share/vulkan/explicit_layer.d)
set(BUILT_MANIFEST ${PROJECT_BINARY_DIR}/${MANIFEST_DIR}/VkLayer_spvsan.json)
set(INSTALLED_MANIFEST ${CMAKE_CURRENT_BINARY_DIR}/VkLayer_spvsan.json)
file(RELATIVE_PATH MANIFEST_TO_LIBDIR ${CMAKE_INSTALL_PREFIX}/${MANIFEST_DIR} ${CMAKE_INSTALL_FULL_LIBDIR})
add_custom_command(
    OUTPUT ${BUILT_MANIFEST} ${INSTALLED_MANIFEST}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/${MANIFEST_DIR}
    COMMAND write_manifest ../../../lib/$<TARGET_FILE_NAME:VkLayer_spvsan> ${BUILT_MANIFEST}
    COMMAND write_manifest ${MANIFEST_TO_LIBDIR}/$<TARGET_FILE_NAME:VkLayer_spvsan> ${INSTALLED_MANIFEST}
    DEPENDS write_manifest
    VERBATIM)
add_custom_target(spvsan_manifest ALL DEPENDS ${BUILT_MANIFEST} ${INSTALLED_MANIFEST})
add_dependencies(VkLayer_spvsan spvsan_manifest)
install(FILES ${INSTALLED_MANIFEST} DESTINATION ${MANIFEST_DIR})
