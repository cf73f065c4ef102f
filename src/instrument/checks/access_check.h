/* What the checks of one access share, so that a faulty access gets one guard and one report. */
#pragma once

#include "instrument/resolve/descriptor.h"

/* What the checks so far have found of one instruction. Each is a boolean in the shader, false at first. */
struct verdict {
    ir_id faulted; /* A later check has nothing to add. */
    ir_id skip;
    ir_id discard; /* It runs, somewhere safe, and its result is replaced by zero. */
};

struct access_check {
    struct pass *pass;
    struct ir_builder b; /* Before the instruction. */
    const struct access *access;
    struct descriptor *descriptor; /* NULL if there is none, or it is unknown. */
    struct verdict verdict;
    /* In a dry run, 0 otherwise: whether any check finds a fault. Nothing is then reported. */
    ir_id finds_fault;
};

/* `descriptor` is room for the access's, if it has one. */
struct access_check access_begin(struct pass *pass, struct ir_builder b, const struct access *access,
                                 struct descriptor *descriptor);

/* A fault of this access, where `when` holds. */
struct fault access_fault(struct access_check *check, spvsan_kind kind, enum site_rule rule, ir_id when);
/* Unless an earlier check found one. */
void access_report(struct access_check *check, const struct fault *fault);
void access_skip(struct access_check *check, ir_id when);
/* The two above. */
void access_stop(struct access_check *check, const struct fault *fault);
/* For an overrun that Vulkan defines: it runs on, and is reported only in strict mode. */
void access_warn(struct access_check *check, struct fault *fault);
/* Guards the instruction with the verdict so far. Code added afterwards runs only if the instruction does. */
void access_guard(struct access_check *check);
