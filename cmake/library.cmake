# libspvsan, shared (spvsan::spvsan) and static (spvsan::static).

# An archive has no visibility, so the core is first linked into one object whose internal names are made local.
set(LIBRARY_OBJECT ${PROJECT_BINARY_DIR}/spvsan.o)
add_custom_command(
    OUTPUT ${LIBRARY_OBJECT}
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ${LIBRARY_OBJECT} -Wl,--whole-archive $<TARGET_FILE:spvsan_core>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${LIBRARY_OBJECT}
    DEPENDS spvsan_core)
add_custom_target(spvsan_object DEPENDS ${LIBRARY_OBJECT})

function(spvsan_add_library target type public_name)
    add_library(${target} ${type} ${LIBRARY_OBJECT})
    add_library(spvsan::${public_name} ALIAS ${target})
    add_dependencies(${target} spvsan_object)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME spvsan EXPORT_NAME ${public_name} LINKER_LANGUAGE C)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    target_link_libraries(${target} PRIVATE Threads::Threads)
endfunction()

spvsan_add_library(spvsan_shared SHARED spvsan)
spvsan_add_library(spvsan_static STATIC static)
# Before 1.0, every minor version may change the interface.
set_target_properties(spvsan_shared PROPERTIES VERSION ${PROJECT_VERSION}
                                               SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
