/* Reads the state of a device whose work was cut short: by the end of its process, or by the device's loss. A program's
 * wild writes may have damaged it, so nothing in it is trusted. */
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "report/device_state.h"
#include <spvsan/report.h>

/* Set the first member, and leave the rest zero. No block may be removed while it is in use. */
struct post_mortem {
    struct device_region *region;
    struct map blocks[BLOCK_KIND_COUNT]; /* By key. */
    struct map notes;                    /* By a command's id: the block with its note. */
    struct map shaders;                  /* By id, once loaded. */
};

/* False if it is another build's. With no memory, later calls leave things out. */
bool post_mortem_open(struct post_mortem *mortem);
void post_mortem_close(struct post_mortem *mortem);

/* Hands over the faults and the printf lines that the layer had not told of, one report at a time; NULL for one that
 * cannot be made. Returns how many more lines were dropped. */
uint32_t post_mortem_read_logs(struct post_mortem *mortem, void (*take)(void *data, spvsan_report *report), void *data);

/* Adds " with N commands in flight", then a line for each of the first few, and one for the loop among them that had run
 * the longest. Returns N: those that were submitted and not seen to finish. */
size_t post_mortem_list_commands(struct post_mortem *mortem, struct text *text);
