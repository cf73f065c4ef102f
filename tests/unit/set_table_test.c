/* Set tables and descriptor states, read the way a shader reads them. */
#include "base/macros.h"

#include <spvsan/tables.h>
#include <stdlib.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define NOT(use) SPVSAN_STATE_NOT_##use
#define WRITTEN(...) spvsan_descriptor_written(&(spvsan_descriptor_info){__VA_ARGS__})

static spvsan_descriptor look_up(const void *table, uint32_t entry, uint32_t index)
{
    const spvsan_binding_entry *binding = (const spvsan_binding_entry *)table + entry;
    spvsan_descriptor descriptor = ((const spvsan_descriptor *)table)[binding->start + MIN(index, binding->count)];
    if (index == 0)
        assert_memory_equal(&descriptor, &binding->first, sizeof(descriptor));
    return descriptor;
}

static void every_descriptor_has_a_place_of_its_own(void **state)
{
    (void)state;
    const spvsan_binding bindings[] = {{0, 1}, {2, 0}, {3, 5}, {9, 1000}};
    const uint32_t counts[] = {1, 0, 5, 3};
    const spvsan_set_layout layout = {bindings, COUNT_OF(bindings)};
    spvsan_table_place places[COUNT_OF(bindings)];
    spvsan_set_table_places(&layout, places);
    assert_int_equal(spvsan_set_table_size(&layout, 3), 4 * 16 + (9 + 2 * 4 + 1) * 8);
    void *table = test_malloc(spvsan_set_table_size(&layout, 3));
    spvsan_set_table_init(table, &layout, 3);

    for (uint32_t entry = 0; entry < COUNT_OF(bindings); entry++) {
        for (uint32_t index = 0; index < counts[entry]; index++) {
            assert_int_equal(look_up(table, entry, index).state, SPVSAN_STATE_UNWRITTEN | NOT(ANYTHING));
            spvsan_set_table_store(table, places[entry], index,
                                   WRITTEN(SPVSAN_DESCRIPTOR_STORAGE_BUFFER, .size = 100 * entry + index));
        }
    }
    for (uint32_t entry = 0; entry < COUNT_OF(bindings); entry++) {
        for (uint32_t index = 0; index < counts[entry]; index++)
            assert_int_equal(look_up(table, entry, index).size, 100 * entry + index);
        assert_int_equal(look_up(table, entry, counts[entry]).state, SPVSAN_STATE_PAST_END | NOT(ANYTHING));
        assert_int_equal(((spvsan_descriptor *)table)[places[entry].start - 1].size, MAX(counts[entry], 1) - 1);
    }
    test_free(table);
}

static void a_table_too_large_to_address_has_no_size(void **state)
{
    (void)state;
    const spvsan_set_layout layout = {(spvsan_binding[]){{0, 4}, {1, UINT32_MAX}}, 2};
    assert_int_equal(spvsan_set_table_size(&layout, SPVSAN_FIXED_COUNT), 0);
    assert_int_equal(spvsan_set_table_size(&layout, 2), 112);
    assert_int_equal(spvsan_set_table_size(&(spvsan_set_layout){0}, SPVSAN_FIXED_COUNT), 16);
}

static void a_uniform_table_shows_one_descriptor_everywhere(void **state)
{
    (void)state;
    void *table = test_malloc(spvsan_uniform_table_size(3));
    spvsan_uniform_table_init(table, 3, spvsan_descriptor_destroyed());
    for (uint32_t entry = 0; entry < 3; entry++) {
        assert_int_equal(look_up(table, entry, 0).state, SPVSAN_STATE_DESTROYED | NOT(ANYTHING));
        assert_int_equal(look_up(table, entry, 999).state, SPVSAN_STATE_DESTROYED | NOT(ANYTHING));
    }
    test_free(table);
}

static void expect_uses(spvsan_descriptor descriptor, uint32_t allowed, uint32_t refused)
{
    assert_int_equal(descriptor.state & (allowed | refused), refused);
}

static void a_view_allows_only_its_own_uses(void **state)
{
    (void)state;
    spvsan_view view = {SPVSAN_VIEW_2D_ARRAY, SPVSAN_NUMERIC_SIGNED, .samples = 4, .no_comparison = true};
    expect_uses(WRITTEN(SPVSAN_DESCRIPTOR_STORAGE_IMAGE, .view = view),
                NOT(STORAGE) | NOT(2D) | NOT(ARRAYED) | NOT(MULTISAMPLED) | NOT(SIGNED) | NOT(ATOMIC),
                NOT(SAMPLED) | NOT(SAMPLER) | NOT(1D) | NOT(3D) | NOT(CUBE) | NOT(TEXEL_BUFFER) | NOT(UNARRAYED) |
                    NOT(SINGLE_SAMPLED) | NOT(FLOAT) | NOT(UNSIGNED) | NOT(COMPARABLE));
    expect_uses(WRITTEN(SPVSAN_DESCRIPTOR_INPUT_ATTACHMENT, .view = view), NOT(INPUT_ATTACHMENT) | NOT(UNARRAYED),
                NOT(SINGLE_SAMPLED) | NOT(FLOAT));
    expect_uses(WRITTEN(SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER, .view = view),
                NOT(SAMPLED) | NOT(TEXEL_BUFFER) | NOT(UNARRAYED) | NOT(SINGLE_SAMPLED), NOT(2D) | NOT(FLOAT));
    view.either_arrayed = true;
    expect_uses(WRITTEN(SPVSAN_DESCRIPTOR_SAMPLED_IMAGE, .view = view), NOT(ARRAYED) | NOT(UNARRAYED), NOT(CUBE));
}

static void null_and_unknown_descriptors_have_no_limits(void **state)
{
    (void)state;
    spvsan_descriptor null = WRITTEN(SPVSAN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER, .null = true, .unnormalized = true,
                                     .view = {SPVSAN_VIEW_1D, SPVSAN_NUMERIC_FLOAT});
    expect_uses(null, NOT(SAMPLED) | NOT(SAMPLER) | NOT(CUBE) | NOT(ARRAYED) | NOT(SIGNED),
                SPVSAN_STATE_NULL | NOT(STORAGE) | NOT(NORMALIZED));
    assert_int_equal(WRITTEN(SPVSAN_DESCRIPTOR_UNIFORM_BUFFER, .null = true).size, UINT32_MAX);
    assert_int_equal(WRITTEN(SPVSAN_DESCRIPTOR_STORAGE_BUFFER, .size = (uint64_t)1 << 32).size, UINT32_MAX);
    expect_uses(WRITTEN(SPVSAN_DESCRIPTOR_UNKNOWN), NOT(ANYTHING), SPVSAN_STATE_WRITTEN);
}

static void an_immutable_sampler_needs_no_write(void **state)
{
    (void)state;
    expect_uses(spvsan_descriptor_with_sampler(spvsan_descriptor_unwritten(), false), NOT(SAMPLER) | NOT(NORMALIZED),
                SPVSAN_STATE_UNWRITTEN | NOT(SAMPLED));
    expect_uses(spvsan_descriptor_with_sampler(spvsan_descriptor_destroyed(), true), NOT(SAMPLER), NOT(NORMALIZED));
}

static void a_command_record_leads_to_its_tables(void **state)
{
    (void)state;
    assert_int_equal(spvsan_command_record_size(3), 64);
    spvsan_command_record *record = test_malloc(spvsan_command_record_size(3));
    const uint64_t tables[] = {0x100, 0x200, 0x300};
    spvsan_command_record_init(record, 0x5000, 7, tables, 3);
    assert_memory_equal(record, &((spvsan_command_record){.context = 0x5000, .command = 7}), sizeof(*record));
    assert_memory_equal(record + 1, tables, sizeof(tables));
    test_free(record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_descriptor_has_a_place_of_its_own),
        cmocka_unit_test(a_table_too_large_to_address_has_no_size),
        cmocka_unit_test(a_uniform_table_shows_one_descriptor_everywhere),
        cmocka_unit_test(a_view_allows_only_its_own_uses),
        cmocka_unit_test(null_and_unknown_descriptors_have_no_limits),
        cmocka_unit_test(an_immutable_sampler_needs_no_write),
        cmocka_unit_test(a_command_record_leads_to_its_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
