# Installing and packing. Every path inside an installation is relative, so it may be moved.
include(CMakePackageConfigHelpers)

# The command finds the layer's manifest, which installs itself, at ../share.
install(TARGETS spvsan_cli DESTINATION bin)
install(TARGETS VkLayer_spvsan DESTINATION ${CMAKE_INSTALL_LIBDIR})

install(TARGETS spvsan_shared spvsan_static EXPORT spvsan INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/spvsan TYPE INCLUDE)

set(PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/spvsan)
write_basic_package_version_file(${GENERATED_DIR}/spvsan-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT spvsan NAMESPACE spvsan:: FILE spvsan-targets.cmake DESTINATION ${PACKAGE_DIR})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/spvsan-config.cmake ${GENERATED_DIR}/spvsan-config-version.cmake
        DESTINATION ${PACKAGE_DIR})

file(RELATIVE_PATH LIBDIR_TO_INCLUDEDIR ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/spvsan.pc.in ${GENERATED_DIR}/spvsan.pc @ONLY)
install(FILES ${GENERATED_DIR}/spvsan.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

configure_file(${PROJECT_SOURCE_DIR}/docs/spvsan.1.in ${GENERATED_DIR}/spvsan.1 @ONLY)
install(FILES ${GENERATED_DIR}/spvsan.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC PATTERN *.in EXCLUDE)

if(WIN32)
    set(CPACK_GENERATOR ZIP)
else()
    set(CPACK_GENERATOR TGZ)
endif()
# For `cpack -G DEB`.
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The spvsan project")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libvulkan1)
set(CPACK_PACKAGE_DESCRIPTION "Stops the bugs of Vulkan shaders on the GPU, and reports them with their source line.")
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
string(TOLOWER spvsan-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
include(CPack)
