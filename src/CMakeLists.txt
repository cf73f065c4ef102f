set(GRAMMAR_DIR ${SPIRV_INCLUDE_DIR}/spirv/unified1)
add_custom_command(
    OUTPUT ${GENERATED_DIR}/spirv/grammar_enums.h ${GENERATED_DIR}/spirv/grammar_tables.c
    COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/generate_grammar.py ${GRAMMAR_DIR} ${GENERATED_DIR}/spirv
    DEPENDS ${PROJECT_SOURCE_DIR}/tools/generate_grammar.py ${GRAMMAR_DIR}/spirv.core.grammar.json)

# Routines in GLSL that the instrumenter links into shaders.
file(MAKE_DIRECTORY ${GENERATED_DIR}/instrument)
foreach(source instrument/shadow/memory.comp instrument/resolve/contents.comp)
    cmake_path(GET source STEM name)
    set(code ${GENERATED_DIR}/instrument/${name}_code.h)
    list(APPEND ROUTINES ${code})
    add_custom_command(
        OUTPUT ${code}
        COMMAND ${GLSLANG} --quiet --target-env vulkan1.1 --keep-uncalled -I${CMAKE_CURRENT_SOURCE_DIR} --vn ${name}_code
                -o ${code} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
        DEPENDS ${source} sites/tracking.h sites/contents.h)
endforeach()

# Everything below the layer and the command. They, the public library and the unit tests all link this.
file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS spirv/*.c analysis/*.c sites/*.c legalize/*.c instrument/*.c
     inspect/*.c tables/*.c report/*.c)
file(GLOB BASE_SOURCES CONFIGURE_DEPENDS base/*.c base/${SYSTEM_FOLDER}/*.c)
add_library(spvsan_core STATIC ${BASE_SOURCES} ${CORE_SOURCES} ${ROUTINES} ${GENERATED_DIR}/spirv/grammar_tables.c)
target_include_directories(spvsan_core PUBLIC ${PROJECT_SOURCE_DIR}/include . ${GENERATED_DIR})
target_include_directories(spvsan_core SYSTEM PUBLIC ${SPIRV_INCLUDE_DIR} PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(spvsan_core PUBLIC _GNU_SOURCE SPVSAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(spvsan_core PUBLIC ${SYSTEM_LIBRARIES})

add_subdirectory(layer)
add_subdirectory(cli)
