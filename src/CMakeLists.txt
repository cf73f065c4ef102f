set(GRAMMAR_DIR ${SPIRV_INCLUDE_DIR}/spirv/unified1)
add_custom_command(
    OUTPUT ${GENERATED_DIR}/spirv/grammar_enums.h ${GENERATED_DIR}/spirv/grammar_tables.c
    COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/generate_grammar.py ${GRAMMAR_DIR} ${GENERATED_DIR}/spirv
    DEPENDS ${PROJECT_SOURCE_DIR}/tools/generate_grammar.py ${GRAMMAR_DIR}/spirv.core.grammar.json)

set(MEMORY_CODE ${GENERATED_DIR}/instrument/memory_code.h)
file(MAKE_DIRECTORY ${GENERATED_DIR}/instrument)
add_custom_command(
    OUTPUT ${MEMORY_CODE}
    COMMAND ${GLSLANG} --quiet --target-env vulkan1.1 --keep-uncalled -I${CMAKE_CURRENT_SOURCE_DIR} --vn memory_code
            -o ${MEMORY_CODE} ${CMAKE_CURRENT_SOURCE_DIR}/instrument/shadow/memory.comp
    DEPENDS instrument/shadow/memory.comp sites/tracking.h)

# Everything below the layer and the command. They, the public library and the unit tests all link this.
file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS spirv/*.c analysis/*.c sites/*.c legalize/*.c instrument/*.c
     inspect/*.c tables/*.c report/*.c)
file(GLOB BASE_SOURCES CONFIGURE_DEPENDS base/*.c base/${SYSTEM_FOLDER}/*.c)
add_library(spvsan_core STATIC ${BASE_SOURCES} ${CORE_SOURCES} ${MEMORY_CODE} ${GENERATED_DIR}/spirv/grammar_tables.c)
target_include_directories(spvsan_core PUBLIC ${PROJECT_SOURCE_DIR}/include . ${GENERATED_DIR})
target_include_directories(spvsan_core SYSTEM PUBLIC ${SPIRV_INCLUDE_DIR} PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(spvsan_core PUBLIC _GNU_SOURCE SPVSAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(spvsan_core PUBLIC ${SYSTEM_LIBRARIES})

add_subdirectory(layer)
add_subdirectory(cli)
