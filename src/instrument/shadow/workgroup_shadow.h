/* What a workgroup remembers of its own memory, in a slot of the shadow memory of <spvsan/layout.h>.
 *
 * Time is an epoch, which counts workgroup barriers, and a step within it, which counts subgroup barriers and atomic
 * writes. A team is a subgroup where the shader synchronizes those, and otherwise one invocation. Each access leaves
 * a note in its cells and reads the notes of others, so whichever of two accesses comes second finds the first. */
#pragma once

#include "instrument/core/pass.h"

/* A note, from its low bits up: a site, two flags, a lane, a step, a team and an epoch. The lane is as wide as a
 * subgroup needs, and the team has the rest. Two invocations whose numbers collide only hide a race. */
enum {
    NOTE_SITES = 1 << 10,
    NOTE_ATOMIC = 1 << 10,
    NOTE_BY_TEAM = 1 << 11, /* A cooperative matrix. */
    NOTE_LANE_SHIFT = 12,
    NOTE_EPOCH_SHIFT = 26,
    NOTE_AUTHOR_MASK = (1 << NOTE_EPOCH_SHIFT) - (1 << NOTE_LANE_SHIFT),
    NOTE_STEPS = 16,
    NOTE_EPOCHS = 64, /* The first is for notes that are older than any other. */

    TIME_EPOCH_SHIFT = 5, /* A time's step stops at NOTE_STEPS, which is later than any note's. */
    MAX_TEAMS = (NOTE_AUTHOR_MASK >> NOTE_LANE_SHIFT) / NOTE_STEPS + 1,
};

/* The words of a cell. Of many readers, or atomic writers, the highest and the lowest are kept: if a writer differs
 * from any, it differs from one of those. */
enum {
    CELL_WRITER,
    CELL_READERS,
    CELL_ATOMIC_WRITERS = CELL_READERS + 2,
    CELL_WORDS = CELL_ATOMIC_WRITERS + 2,
};

/* A slot: the sweep's cursor, the time that each team has published if any does, and the cells. */
enum {
    SLOT_CURSOR,
    SLOT_TIMES,
};

/* What an access can meet between the same two barriers. */
struct rivals {
    bool writers; /* Plain ones. */
    bool sharers; /* Readers and atomic writers. */
};

struct shadow {
    struct pass *pass;
    ir_id cell_count;
    bool finds_races;
    bool keeps_tags; /* Each cell ends in its tag plus one, so 0 is TAG_UNWRITTEN. A sweep leaves any other defined. */
    bool has_atomic_writes; /* To workgroup memory. */
    bool has_acquires;      /* Something depends on the result of an atomic. */
    bool has_teams;

    /* Private variables. */
    ir_id slot;      /* The address. */
    ir_id claim;     /* The address of the word that counts the slot's users. */
    ir_id cells;     /* `cell_count`, or 0 without a slot. */
    ir_id author;    /* The lane and team, as in a note. */
    ir_id step_unit; /* One step, as in a note. */
    ir_id time;
    ir_id team_time; /* Of the last barrier. */
    ir_id acquired;  /* In this epoch. */

    ir_id note_functions[2][2][2]; /* By whether it writes, whether it is atomic, and whether it can meet sharers. */
    ir_id epoch_function;
};

/* ---- slot.c ---- */

void shadow_init(struct shadow *shadow);
uint32_t shadow_cell_words(const struct shadow *shadow);
uint32_t shadow_first_cell_word(const struct shadow *shadow);
ir_id shadow_has_slot(const struct shadow *shadow, struct ir_builder *b);
ir_id shadow_atomic(const struct shadow *shadow, struct ir_builder *b, SpvOp op, ir_id word, ir_id value);
/* Keeps this invocation's uses of the slot in order, as its workgroup sees them. */
void shadow_fence(struct ir_builder *b);

struct mailbox;
/* These two are for the whole workgroup together. A sweep makes every note older than any to come, or with `erases`
 * removes it. */
void shadow_claim(const struct shadow *shadow, struct ir_builder *b, const struct mailbox *mailbox);
void shadow_sweep(const struct shadow *shadow, struct ir_builder *b, bool erases);
void shadow_release(const struct shadow *shadow, struct ir_builder *b);

/* ---- order.c ---- */

/* Each adds code on both sides of one of the application's instructions. */
/* Keeps the notes in order across an instruction. Returns the place after it. */
struct ir_builder shadow_fence_around(const struct shadow *shadow, struct ir_inst *inst);
void shadow_pass_workgroup_barrier(struct shadow *shadow, struct ir_inst *barrier);
void shadow_pass_subgroup_barrier(const struct shadow *shadow, struct ir_inst *barrier);
void shadow_pass_atomic(const struct shadow *shadow, const struct access *access, bool acquires);

/* Leaves a note, of which `tag` is the site and the flags. Returns a note that it races with, or 0. */
ir_id shadow_note(struct shadow *shadow, struct ir_builder *b, const struct access *access, struct rivals rivals,
                  ir_id cell, ir_id tag);
/* The invocation that left a note, counted through the teams. */
ir_id shadow_author_of(const struct shadow *shadow, struct ir_builder *b, ir_id note);

/* Applies an atomic operation to a cell's tag plus one, and returns the tag that it had: 0 if there is no such cell. */
ir_id shadow_tag(const struct shadow *shadow, struct ir_builder *b, SpvOp op, ir_id cell, ir_id value);
