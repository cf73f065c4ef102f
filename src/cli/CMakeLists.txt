file(GLOB CLI_SOURCES CONFIGURE_DEPENDS *.c)
add_executable(spvsan_cli ${CLI_SOURCES})
set_target_properties(spvsan_cli PROPERTIES OUTPUT_NAME spvsan)
target_link_libraries(spvsan_cli PRIVATE spvsan_core)
