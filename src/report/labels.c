#include "report/labels.h"

#include <string.h>

static void add_bytes(struct label_stack *stack, const char *bytes, size_t size)
{
    if (size && array_reserve(&stack->bytes, stack->bytes.count + size)) {
        memcpy(stack->bytes.items + stack->bytes.count, bytes, size);
        stack->bytes.count += size;
    }
}

void label_stack_push(struct label_stack *stack, const char *name)
{
    name = name ? name : "";
    add_bytes(stack, name, strlen(name) + 1);
}

void label_stack_pop(struct label_stack *stack)
{
    stack->bytes.count -= stack->bytes.count > 0;
    while (stack->bytes.count && stack->bytes.items[stack->bytes.count - 1])
        stack->bytes.count--;
}

void label_stack_append(struct label_stack *stack, const struct label_stack *inner)
{
    add_bytes(stack, inner->bytes.items, inner->bytes.count);
}

static struct label label_at(const struct label_history *history, uint32_t state)
{
    return state ? history->states.items[state - 1] : (struct label){.name = NO_LABEL_NAME};
}

void label_history_apply(const struct label_history *history, uint32_t state, struct label_stack *stack)
{
    const struct label innermost = label_at(history, state);
    for (uint32_t i = 0; i < innermost.closed && stack->bytes.count; i++)
        label_stack_pop(stack);

    size_t end = stack->bytes.count;
    for (struct label label = innermost; label.name != NO_LABEL_NAME; label = label_at(history, label.parent))
        end += strlen(history->names.bytes.items + label.name) + 1;
    if (!array_reserve(&stack->bytes, end))
        return;
    stack->bytes.count = end;
    for (struct label label = innermost; label.name != NO_LABEL_NAME; label = label_at(history, label.parent)) {
        const char *name = history->names.bytes.items + label.name;
        size_t size = strlen(name) + 1;
        end -= size;
        memcpy(stack->bytes.items + end, name, size);
    }
}

static void enter(struct label_history *history, struct label label)
{
    if (array_push(&history->states, label))
        history->current = (uint32_t)history->states.count;
}

void label_history_begin(struct label_history *history, const char *name)
{
    size_t offset = history->names.bytes.count;
    label_stack_push(&history->names, name);
    if (offset < history->names.bytes.count && offset < NO_LABEL_NAME)
        enter(history, (struct label){history->current, (uint32_t)offset, label_at(history, history->current).closed});
}

void label_history_end(struct label_history *history)
{
    struct label label = label_at(history, history->current);
    if (label.name != NO_LABEL_NAME)
        history->current = label.parent;
    else
        enter(history, (struct label){0, NO_LABEL_NAME, label.closed + 1});
}

void label_history_reset(struct label_history *history)
{
    history->states.count = history->names.bytes.count = history->current = 0;
}

void label_history_free(struct label_history *history)
{
    array_free(&history->states);
    array_free(&history->names.bytes);
}

void label_list_make(struct label_list *list, const struct label_stack *outer, const struct label_history *history,
                     uint32_t state)
{
    label_stack_append(&list->stack, outer);
    label_history_apply(history, state, &list->stack);
    const char *bytes = list->stack.bytes.items;
    for (size_t offset = 0; offset < list->stack.bytes.count && array_push(&list->names, bytes + offset);)
        offset += strlen(bytes + offset) + 1;
}

void label_list_free(struct label_list *list)
{
    array_free(&list->stack.bytes);
    array_free(&list->names);
}
