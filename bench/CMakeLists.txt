# Builds the workloads and their shaders into one folder, which can be copied to another machine.
find_program(GLSLC glslc HINTS $ENV{VULKAN_SDK}/bin)
if(NOT GLSLC)
    return()
endif()

file(GLOB SHADERS CONFIGURE_DEPENDS shaders/*)
list(FILTER SHADERS EXCLUDE REGEX [[\.glsl$]])
foreach(shader IN LISTS SHADERS)
    cmake_path(GET shader FILENAME name)
    add_custom_command(OUTPUT ${name}.spv COMMAND ${GLSLC} -O --target-env=vulkan1.3 -o ${name}.spv ${shader}
                       DEPENDS ${shader} shaders/frame.glsl)
    list(APPEND MODULES ${name}.spv)
endforeach()

add_executable(workloads main.c gpu.c images.c pipelines.c compute.c graphics.c frames.c descriptors.c ${MODULES})
target_include_directories(workloads PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(workloads PRIVATE _GNU_SOURCE)
target_link_libraries(workloads PRIVATE vulkan_loader)
set_target_properties(workloads PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test-programs workloads)

add_custom_target(bench
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run.py --built ${CMAKE_CURRENT_BINARY_DIR}
            --spvsan ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/spvsan --toolchain ${VULKAN_INCLUDE_DIR}/..
            --json ${CMAKE_CURRENT_BINARY_DIR}/results.json
    DEPENDS workloads
    USES_TERMINAL VERBATIM)
