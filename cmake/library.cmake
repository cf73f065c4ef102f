# libspvsan, shared (spvsan::spvsan) and static (spvsan::static).
if(WIN32)
    set(LIBRARY_OBJECTS $<TARGET_OBJECTS:spvsan_core>)
    file(GLOB PUBLIC_HEADERS ${PROJECT_SOURCE_DIR}/include/spvsan/*.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PUBLIC_HEADERS})
    set(EXPORTS EXPORTS)
    foreach(header IN LISTS PUBLIC_HEADERS)
        file(READ ${header} text)
        string(REGEX MATCHALL "\nSPVSAN_API [^(]+" functions "${text}")
        list(TRANSFORM functions REPLACE ".*[ *\n]" "")
        list(APPEND EXPORTS ${functions})
    endforeach()
    list(JOIN EXPORTS "\n" EXPORTS)
    file(CONFIGURE OUTPUT ${GENERATED_DIR}/spvsan.def CONTENT "${EXPORTS}\n")
    add_custom_target(spvsan_object)
else()
    # An archive has no visibility, so the core is first linked into one object whose internal names are made local.
    set(LIBRARY_OBJECTS ${PROJECT_BINARY_DIR}/spvsan.o)
    add_custom_command(
        OUTPUT ${LIBRARY_OBJECTS}
        COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ${LIBRARY_OBJECTS} -Wl,--whole-archive $<TARGET_FILE:spvsan_core>
        COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${LIBRARY_OBJECTS}
        DEPENDS spvsan_core)
    add_custom_target(spvsan_object DEPENDS ${LIBRARY_OBJECTS})
endif()

function(spvsan_add_library target type public_name)
    add_library(${target} ${type} ${LIBRARY_OBJECTS})
    add_library(spvsan::${public_name} ALIAS ${target})
    add_dependencies(${target} spvsan_object spvsan_core)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME spvsan EXPORT_NAME ${public_name} LINKER_LANGUAGE C)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${target} PRIVATE ${SYSTEM_LIBRARIES})
endfunction()

spvsan_add_library(spvsan_shared SHARED spvsan)
spvsan_add_library(spvsan_static STATIC static)
# Before 1.0, every minor version may change the interface.
set_target_properties(spvsan_shared PROPERTIES VERSION ${PROJECT_VERSION}
                                               SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(WIN32)
    target_sources(spvsan_shared PRIVATE ${GENERATED_DIR}/spvsan.def)
    set_target_properties(spvsan_static PROPERTIES OUTPUT_NAME spvsan-static) # spvsan.lib is the DLL's.
    # Microsoft's linker reads MinGW's import library, and looks for it under this name.
    set_target_properties(spvsan_shared PROPERTIES IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
endif()
