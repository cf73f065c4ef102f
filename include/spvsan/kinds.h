/* The kinds of fault. Options, help, suppressions and reports all follow this one table. */
#ifndef SPVSAN_KINDS_H
#define SPVSAN_KINDS_H

#include <stdint.h>

/* X(constant, name, whether it is on by default, its usual Vulkan rule or 0, what it finds). A '*' in a rule stands for
 * the command. Site maps store a kind's number, so new rows go at the end. */
/* clang-format off */
#define SPVSAN_KIND_TABLE(X) \
    X(SPVSAN_KIND_DESCRIPTOR_INDEX, "descriptor-index", 1, "VUID-*-None-10068", \
      "An index lies outside an array of descriptors") \
    X(SPVSAN_KIND_DESCRIPTOR_UNWRITTEN, "descriptor-unwritten", 1, "VUID-*-None-08114", \
      "A descriptor is used that was never written") \
    X(SPVSAN_KIND_DESCRIPTOR_DESTROYED, "descriptor-destroyed", 1, "VUID-*-None-08114", \
      "A descriptor is used after its resource was destroyed") \
    X(SPVSAN_KIND_DESCRIPTOR_MISMATCH, "descriptor-mismatch", 1, 0, \
      "A descriptor is not of the type that the shader declares") \
    X(SPVSAN_KIND_BUFFER_BOUNDS, "buffer-bounds", 1, 0, \
      "An access leaves a buffer's bound range") \
    X(SPVSAN_KIND_TEXEL_BOUNDS, "texel-bounds", 1, 0, \
      "A texel lies outside its image or buffer view") \
    X(SPVSAN_KIND_ADDRESS_BOUNDS, "address-bounds", 1, "VUID-RuntimeSpirv-PhysicalStorageBuffer64-11819", \
      "A pointer leads outside every buffer") \
    X(SPVSAN_KIND_ADDRESS_FREED, "address-freed", 1, "VUID-RuntimeSpirv-PhysicalStorageBuffer64-11819", \
      "A pointer leads into a destroyed buffer") \
    X(SPVSAN_KIND_ADDRESS_ALIGNMENT, "address-alignment", 1, "VUID-RuntimeSpirv-PhysicalStorageBuffer64-06315", \
      "A pointer lacks the alignment that the shader declares") \
    X(SPVSAN_KIND_ARRAY_BOUNDS, "array-bounds", 1, 0, \
      "An index lies outside an array, vector or matrix") \
    X(SPVSAN_KIND_INVALID_OPCODE, "invalid-opcode", 1, 0, \
      "An instruction is not allowed in its stage") \
    X(SPVSAN_KIND_SHARED_RACE, "shared-race", 0, 0, \
      "Invocations race on workgroup memory") \
    X(SPVSAN_KIND_SHARED_UNINITIALIZED, "shared-uninitialized", 0, 0, \
      "Workgroup memory is used before it is written") \
    X(SPVSAN_KIND_NONUNIFORM_INDEX, "nonuniform-index", 1, 0, \
      "A descriptor index diverges without the NonUniform decoration") \
    X(SPVSAN_KIND_ARITHMETIC, "arithmetic", 1, 0, \
      "An integer division is undefined, or unreachable code is reached") \
    X(SPVSAN_KIND_UNDEFINED_VALUE, "undefined-value", 0, 0, \
      "The result of an operation outside its domain is used") \
    X(SPVSAN_KIND_NON_FINITE, "non-finite", 0, 0, \
      "A NaN is made and stored, or a position or colour is not finite") \
    X(SPVSAN_KIND_ENDLESS_LOOP, "endless-loop", 1, "VUID-*-None-07288", \
      "A loop does not end") \
    X(SPVSAN_KIND_RAY_PARAMETER, "ray-parameter", 1, 0, \
      "A ray has illegal operands") \
    X(SPVSAN_KIND_MESH_OUTPUT, "mesh-output", 1, 0, \
      "A mesh shader outputs more than it declares") \
    X(SPVSAN_KIND_INDIRECT_ARGUMENT, "indirect-argument", 1, 0, \
      "An indirect command's arguments are illegal") \
    X(SPVSAN_KIND_VERTEX_FETCH, "vertex-fetch", 1, "VUID-*-None-02721", \
      "A vertex attribute lies outside its buffer") \
    X(SPVSAN_KIND_PRINTF, "printf", 1, 0, \
      "A shader printed a line") \
    X(SPVSAN_KIND_UNCHECKED, "unchecked", 1, 0, \
      "A shader or command ran without checks") \
    X(SPVSAN_KIND_BARRIER_DIVERGENCE, "barrier-divergence", 1, 0, \
      "Only a part of a workgroup reaches a barrier") \
    X(SPVSAN_KIND_ASSERT, "assert", 1, 0, \
      "A shader's own assertion fails") \
    X(SPVSAN_KIND_LOCAL_UNINITIALIZED, "local-uninitialized", 0, 0, \
      "A variable, output or push constant is used before it is written") \
    X(SPVSAN_KIND_SUBGROUP_LANE, "subgroup-lane", 0, 0, \
      "A value is used that was read from an inactive invocation") \
    X(SPVSAN_KIND_DERIVATIVE_DIVERGENCE, "derivative-divergence", 0, 0, \
      "A derivative is used that a part of its quad did not compute") \
    X(SPVSAN_KIND_MEMORY_RACE, "memory-race", 0, 0, \
      "Two accesses to a buffer or a storage image have nothing that orders them") \
    X(SPVSAN_KIND_MEMORY_UNINITIALIZED, "memory-uninitialized", 0, 0, \
      "Contents of a buffer or an image are used before anything has written them") \
    X(SPVSAN_KIND_IMAGE_LAYOUT, "image-layout", 0, "VUID-*-imageLayout-00344", \
      "An image is accessed in another layout than its descriptor states") \
    X(SPVSAN_KIND_ADDRESS_NEIGHBOR, "address-neighbor", 0, 0, \
      "An offset from a pointer leads from one buffer into another") \
    X(SPVSAN_KIND_MEMORY_POISONED, "memory-poisoned", 0, 0, \
      "An access touches bytes that the program has poisoned") \
    X(SPVSAN_KIND_DESCRIPTOR_CONTENTS, "descriptor-contents", 0, 0, \
      "Extends the checks of descriptors to what descriptor buffers and heaps hold")
/* clang-format on */

#define SPVSAN_KIND_CONSTANT(kind, name, is_default, rule, help) kind,
typedef enum spvsan_kind {
    SPVSAN_KIND_TABLE(SPVSAN_KIND_CONSTANT) SPVSAN_KIND_COUNT
} spvsan_kind;

/* A set of kinds. */
typedef uint64_t spvsan_kinds;
#define SPVSAN_KIND_BIT(kind) ((spvsan_kinds)1 << (kind))
#define SPVSAN_KINDS_ALL (SPVSAN_KIND_BIT(SPVSAN_KIND_COUNT) - 1)
#define SPVSAN_KIND_IF_DEFAULT(kind, name, is_default, rule, help) | (spvsan_kinds)(is_default) << (kind)
#define SPVSAN_KINDS_DEFAULT (0 SPVSAN_KIND_TABLE(SPVSAN_KIND_IF_DEFAULT))
#define SPVSAN_KINDS_OPT_IN (SPVSAN_KINDS_ALL & ~SPVSAN_KINDS_DEFAULT)
/* Those whose faults are values, which are reported only if they are used. */
#define SPVSAN_KINDS_UNDEFINED                                                                                         \
    (SPVSAN_KIND_BIT(SPVSAN_KIND_LOCAL_UNINITIALIZED) | SPVSAN_KIND_BIT(SPVSAN_KIND_SHARED_UNINITIALIZED) |            \
     SPVSAN_KIND_BIT(SPVSAN_KIND_SUBGROUP_LANE) | SPVSAN_KIND_BIT(SPVSAN_KIND_DERIVATIVE_DIVERGENCE) |                 \
     SPVSAN_KIND_BIT(SPVSAN_KIND_UNDEFINED_VALUE) | SPVSAN_KIND_BIT(SPVSAN_KIND_MEMORY_UNINITIALIZED))
/* Those that need to know what the device does with its memory, as only the layer can. */
#define SPVSAN_KINDS_MEMORY                                                                                            \
    (SPVSAN_KIND_BIT(SPVSAN_KIND_MEMORY_RACE) | SPVSAN_KIND_BIT(SPVSAN_KIND_MEMORY_UNINITIALIZED) |                    \
     SPVSAN_KIND_BIT(SPVSAN_KIND_IMAGE_LAYOUT) | SPVSAN_KIND_BIT(SPVSAN_KIND_ADDRESS_NEIGHBOR) |                       \
     SPVSAN_KIND_BIT(SPVSAN_KIND_MEMORY_POISONED))
#define SPVSAN_KINDS_DESCRIPTOR                                                                                        \
    (SPVSAN_KIND_BIT(SPVSAN_KIND_DESCRIPTOR_INDEX) | SPVSAN_KIND_BIT(SPVSAN_KIND_DESCRIPTOR_UNWRITTEN) |               \
     SPVSAN_KIND_BIT(SPVSAN_KIND_DESCRIPTOR_DESTROYED) | SPVSAN_KIND_BIT(SPVSAN_KIND_DESCRIPTOR_MISMATCH))

#endif
