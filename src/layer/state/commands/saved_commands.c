#include "layer/state/commands/saved_commands.h"

#include "layer/core/names.h"

#include <string.h>

static char *append(char *end, const void *bytes, size_t size)
{
    return size ? (char *)memcpy(end, bytes, size) + size : end;
}

/* Most command buffers have only a few different commands. */
static void name_commands(struct device *device, const struct saved_commands *saved)
{
    const char *recent[4] = {0};
    for (uint32_t i = 0, next = 0; i < saved->note_count; i++) {
        const char *command = saved->notes[i].command;
        if (command != recent[0] && command != recent[1] && command != recent[2] && command != recent[3])
            name_command(device, recent[next++ % COUNT_OF(recent)] = command);
    }
}

void commands_save(struct command_buffer *commands)
{
    const struct label_history *labels = &commands->labels;
    struct saved_commands head = {.label_count = (uint32_t)labels->states.count, (uint32_t)labels->names.bytes.count};
    for (const struct chunk *chunk = commands->records.first; chunk; chunk = chunk->next)
        head.note_count += chunk->note_count;
    size_t label_bytes = head.label_count * sizeof(struct label);
    size_t size = sizeof head + head.note_count * sizeof(struct note) + label_bytes + head.names_size;
    commands_forget(commands);
    commands->saved = head.note_count ? block_add(&commands->device->state, (uintptr_t)commands->handle, size) : NULL;
    if (!commands->saved)
        return;

    char *end = append(commands->saved->payload, &head, sizeof head);
    for (const struct chunk *chunk = commands->records.first; chunk; chunk = chunk->next)
        end = append(end, chunk->notes, chunk->note_count * sizeof(struct note));
    append(append(end, labels->states.items, label_bytes), labels->names.bytes.items, head.names_size);
    name_commands(commands->device, (const struct saved_commands *)commands->saved->payload);
    block_publish(commands->saved, BLOCK_COMMANDS);
}

void commands_save_submission(struct command_buffer *commands, uint32_t queue_slot)
{
    if (!commands->saved)
        return;
    struct device_state *state = &commands->device->state;
    const struct label_stack *outer = &commands->outer_labels;
    block_remove(state, commands->saved_labels);
    commands->saved_labels = outer->bytes.count ? block_add_copy(state, BLOCK_OUTER_LABELS, commands->saved->key,
                                                                 outer->bytes.items, outer->bytes.count)
                                                : NULL;
    struct saved_commands *saved = (struct saved_commands *)commands->saved->payload;
    saved->queue_slot = queue_slot;
    saved->serial = commands->serial;
}

void commands_forget(struct command_buffer *commands)
{
    block_remove(&commands->device->state, commands->saved);
    block_remove(&commands->device->state, commands->saved_labels);
    commands->saved = commands->saved_labels = NULL;
}
