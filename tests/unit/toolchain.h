/* Modules for unit tests, made by the assembler and the compiler on the PATH. */
#ifndef TESTS_TOOLCHAIN_H
#define TESTS_TOOLCHAIN_H

#include "spirv/ir.h"

#include <stddef.h>
#include <stdint.h>

/* The caller frees the words. */
struct module_words {
    uint32_t *words;
    size_t count;
};

/* For SPIR-V 1.3. Ids that are numbers keep them. */
struct module_words assemble_module(const char *assembly);

/* A compute shader in a file named "test.comp". `then` is a command that rewrites "out.spv", or NULL. */
struct module_words compile_module(const char *source, const char *flags, const char *then);

/* Assembles and reads a module, which lives until `examine` returns. The test fails if anything refuses it. */
void examine_assembly(const char *assembly, void (*examine)(struct ir_module *module, void *data), void *data);

#endif
