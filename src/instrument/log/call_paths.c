#include "instrument/log/call_paths.h"

enum {
    MOST_PATHS = 256,   /* To one function. */
    SPARE_SITES = 2048, /* What paths may add, so that cost stays linear in the module. */
    MOST_ENTRIES = 1 << 16,
};

struct path_numbers {
    struct call_paths *by_function;
    ARRAY(struct site) table;
};
PASS_STATE(path_numbers, arena_new(pass->arena, struct call_paths, pass->calls->count))

struct call_paths call_paths_of(const struct pass *pass, const struct ir_function *function)
{
    bool is_known = function->index < pass->calls->count && path_numbers_of(pass)->by_function[function->index].count;
    return is_known ? path_numbers_of(pass)->by_function[function->index] : (struct call_paths){1};
}

const struct site *call_paths_table(const struct pass *pass, size_t *count)
{
    *count = path_numbers_of(pass)->table.count;
    return path_numbers_of(pass)->table.items;
}

static uint32_t count_paths(const struct pass *pass, const struct call_node *node, bool is_whole)
{
    uint32_t count = 0;
    array_foreach(call, &node->call_sites) {
        if (pass_stages(pass, *call) && count <= MOST_PATHS)
            count += is_whole ? call_paths_of(pass, (*call)->block->function).count : 1;
    }
    return count;
}

/* Without `is_whole`, only the innermost call is told. */
static void add_paths(struct pass *pass, struct call_paths *paths, const struct call_node *node, bool is_whole)
{
    struct path_numbers *numbers = path_numbers_of(pass);
    paths->first = (uint32_t)numbers->table.count + 1;
    paths->variable = paths->count > 1 ? pass_add_private(pass, ir_type_uint(pass->module)) : 0;
    array_foreach(call, &node->call_sites) {
        if (!pass_stages(pass, *call))
            continue;
        struct call_paths outer = call_paths_of(pass, (*call)->block->function);
        outer = is_whole || outer.count == 1 ? outer : (struct call_paths){1};
        struct ir_builder b = ir_before(pass->module, *call);
        uint32_t base = (uint32_t)numbers->table.count + 1 - paths->first;
        if (paths->variable)
            ir_store(&b, paths->variable,
                     ir_iadd_imm(&b, outer.variable ? ir_load(&b, outer.variable) : ir_imm(&b, 0), base));
        for (uint32_t i = 0; i < outer.count; i++)
            arena_push(pass->arena, &numbers->table,
                       ((struct site){.bias = (*call)->offset, .path = outer.first ? outer.first + i : 0}));
    }
}

void call_paths_number(struct pass *pass, const uint32_t *site_counts)
{
    function_list order = call_graph_order(pass->calls);
    bool *leads_to_sites = arena_new(pass->arena, bool, pass->calls->count);
    for (size_t i = order.count; i-- > 0;) {
        uint32_t index = order.items[i]->index;
        leads_to_sites[index] = site_counts[index];
        array_foreach(callee, &pass->calls->nodes[index].callees)
            leads_to_sites[index] |= leads_to_sites[(*callee)->index];
    }
    uint64_t spare = SPARE_SITES;
    array_foreach(function, &order) {
        uint32_t index = (*function)->index;
        const struct call_node *node = &pass->calls->nodes[index];
        for (int is_whole = 1; is_whole >= 0 && leads_to_sites[index] && !node->decodes_tensor; is_whole--) {
            uint32_t count = count_paths(pass, node, is_whole);
            if (!count || count > MOST_PATHS || (count - 1ULL) * site_counts[index] > spare ||
                path_numbers_of(pass)->table.count + count > MOST_ENTRIES)
                continue;
            spare -= (count - 1ULL) * site_counts[index];
            path_numbers_of(pass)->by_function[index].count = count;
            add_paths(pass, &path_numbers_of(pass)->by_function[index], node, is_whole);
            break;
        }
    }
}
