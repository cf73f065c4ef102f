/* The numbers that the layer's tracking of device memory shares with the shader's routines in memory.comp, which also
 * includes this file. layer/state/memory/layout.h has the structures. */
#ifndef SITES_TRACKING_H
#define SITES_TRACKING_H

/* What new memory is filled with. As a float or two halves it is nearly zero, and as a signed count it is negative. */
#define POISON_WORD 0x81B302A5u
/* In a larger buffer a word may match by chance, so one of its neighbours must match too. */
#define POISON_LONE_BYTES (1u << 20)

/* Below a set's table, in reverse order, each of its descriptors has a 64-bit target: the address of a buffer's range,
 * or that of a view's record plus the descriptor's LAYOUT; or 0. This is how far below the table the first one is. */
#define TARGETS_BELOW_TABLE 24u

#define QUEUE_SLOTS 4u
#define COMMAND_TRANSFERS 8u

/* An execution's flags. */
#define SKIPS_IMAGES 1u  /* The order in which it runs is unknown. */
#define UNSEEN_STORES 2u /* Some shader may store to images without saying so. */

/* ---- Images ---- */

#define IMAGE_EVENTS 32u
#define IMAGE_LEVELS 16u

/* An event's state has a LAYOUT in its low four bits and CONTENTS in the next. 0 leaves either as it was. */
#define LAYOUT_UNDEFINED 1u
#define LAYOUT_GENERAL 2u
#define LAYOUT_READ_ONLY 3u
#define LAYOUT_ATTACHMENT 4u
#define LAYOUT_TRANSFER_SOURCE 5u
#define LAYOUT_TRANSFER_TARGET 6u
#define LAYOUT_UNKNOWN 15u
#define CONTENTS_SHIFT 4u
#define CONTENTS_UNDEFINED 1u
#define CONTENTS_WRITTEN 2u

/* ---- Races ----
 *
 * Each word of a buffer, and each texel, has two 64-bit cells: its latest write, and its readers. */
#define SHADOW_BYTES 16u

/* A cell's high word is its command's serial, above six bits: of a write, a hash of the value. */
#define CELL_SERIAL_SHIFT 6u
#define CELL_SERIAL_LIMIT (1u << 26)
#define CELL_SEVERAL_INVOCATIONS 1u
#define CELL_SEVERAL_GROUPS 2u

/* Its low word. Two invocations whose hashes are equal are taken for one, which can only hide a race. */
#define CELL_BYTES 0xFu
#define CELL_ATOMIC 0x10u
#define CELL_QUEUE_SHIFT 5u
#define CELL_PHASE_SHIFT 7u /* Workgroup barriers passed. At its highest value it is ordered with every other. */
#define CELL_PHASE (15u << CELL_PHASE_SHIFT)
#define CELL_LOCAL_SHIFT 11u
#define CELL_LOCAL (31u << CELL_LOCAL_SHIFT)
#define CELL_GROUP_SHIFT 16u
#define CELL_GROUP (63u << CELL_GROUP_SHIFT)
#define CELL_SITE_SHIFT 22u  /* The access's number in its shader, from 1; 0 if that does not fit. */
#define CELL_STAGE_SHIFT 29u /* Outside compute shaders, the site's top bits tell the stages of a command apart. */

/* How an access is made. */
#define RACE_HAS_STAGES 1u
#define RACE_HAS_ACQUIRED 2u
#define RACE_IS_INTERLOCKED 4u

/* What is known of the other access of a race, above its command's serial. */
#define OTHER_WRITES (1u << 26)
#define OTHER_IN_COMMAND (1u << 27)
#define OTHER_IN_GROUP (1u << 28)
#define OTHER_IS_TRANSFER (1u << 29)
#define OTHER_IN_ANOTHER_QUEUE (1u << 30)

/* Which of a command's accesses race with a transfer. */
#define CONFLICTS_WITH_READS 1u
#define CONFLICTS_WITH_WRITES 2u

#endif
