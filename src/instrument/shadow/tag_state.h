/* What the tag_*.c files share. */
#pragma once

#include "analysis/operations.h"
#include "instrument/shadow/tags.h"

/* By id. A function's stands for its result, and the head of a class for all its variables. */
struct tag_node {
    uint8_t carries;
    uint8_t wanted;
    ir_id *tags; /* One for each leaf; NULL if all are 0. */
    struct origin *origins;
    ir_id *variables; /* For a parameter or a function: those that take each leaf's tag across the call. */
    ir_id parent;     /* For a variable or a join: on the way to the head of its class, or 0. */
    struct tag_class *class;
};

/* Variables that one pointer may lead to. Their tags are in one private array. */
struct tag_class {
    bool is_lost; /* Something writes one in a way that is not followed. */
    bool is_needed;
    uint32_t leaf_count;
    uint32_t spare; /* Leaves after those, for accesses that are out of range. */
    ir_id array;
    ir_id fill;        /* A function. */
    struct map starts; /* By variable: the constant. */
};

struct tagging {
    struct pass *pass;
    struct tag_node *nodes;
    size_t bound;
    ARRAY(struct origin *) origins;
    ARRAY(struct sink *) sinks;
    struct map sinks_by_inst;
    ARRAY(ir_id) variables;        /* Of every class. */
    struct map pointer_defs;       /* By struct pointer: the instruction that makes it. */
    ARRAY(struct origin *) births; /* Those of undefined values that reach a sink, by their tags. */
    ir_id births_used, birth_notes, note_use, latest_nan; /* See tag_log.c. */
};

struct tagging *tagging_of_pass(struct pass *pass);

static inline bool tag_is_followed(const struct tagging *all, ir_id id)
{
    return id && id < all->bound && all->nodes[id].carries & all->nodes[id].wanted;
}

/* 0 for a value with too many to follow. */
uint32_t tag_leaf_count(struct tagging *all, ir_id value);
ir_id tag_of(struct tagging *all, ir_id value, uint32_t leaf);

/* ---- tag_plan.c ---- */
/* Finds what each value carries and what is wanted of it. */
void tags_plan(struct tagging *all);

/* ---- tag_rules.c ---- */
/* The operands, all ids, whose tags go into the result. */
struct operand_span tag_inputs(const struct ir_module *module, const struct ir_inst *inst);
void tags_propagate(struct tagging *all, struct ir_builder *b, const struct ir_inst *inst, ir_id *tags, uint32_t count);

/* ---- tag_memory.c ---- */
void tag_classes_find(struct tagging *all);
/* The head of the class that a pointer leads into; 0 if there is none, or it is lost. */
ir_id tag_class_of(struct tagging *all, ir_id pointer);
/* Gives the classes that are needed their arrays. */
void tag_classes_declare(struct tagging *all);
void tags_load(struct tagging *all, struct ir_builder *b, ir_id pointer, ir_id *tags, uint32_t count);
void tags_store(struct tagging *all, struct ir_builder *b, ir_id pointer, ir_id value);
void tags_unwrite(struct tagging *all, struct ir_builder *b, ir_id variable);

/* ---- tag_log.c ---- */
/* Applies an instruction's origins to its tags. */
void tags_give_birth(struct tagging *all, struct ir_builder *b, struct origin *origin, ir_id *tags, uint32_t count);
void tags_report_use(struct tagging *all, struct ir_builder *b, const struct sink *sink, const ir_id *tags,
                     uint32_t count, uint8_t carries);
/* Once all births are known. */
void tags_finish_log(struct tagging *all);
