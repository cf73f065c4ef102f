/* From records to words, for shaders that are only a site. */
#include "report/collection.h"
#include "report/packed.h"
#include "sites/site.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define LOGS(operand) (1 << OPERAND_##operand)
#define WITH_OPERANDS (1U << SPVSAN_KEY_OPERANDS_SHIFT)
#define BOUND .set = 1, .binding = 2

static const spvsan_report_context dispatch = {.command = "vkCmdDispatch"};

static spvsan_report *report_of(struct site site, spvsan_log_record record, const spvsan_report_context *context)
{
    site.instruction = 50;
    spvsan_shader shader = {.info.hash = 0xABC, .sites = &site, .site_count = 1};
    record.key |= 1 | (record.descriptor.state & (SPVSAN_STATE_NOT_UNIFORM_BUFFER - 1)) << SPVSAN_KEY_STATE_SHIFT;
    spvsan_report *report = NULL;
    assert_int_equal(spvsan_report_create(&shader, &(spvsan_log_entry){record, .count = 3}, context, &report, NULL),
                     SPVSAN_OK);
    return report;
}

/* Destroys the report. */
static void expect(spvsan_report *report, const char *message, const char *vuid)
{
    assert_string_equal(report->message, message);
    assert_string_equal(report->vuid ? report->vuid : "", vuid);
    spvsan_report_destroy(report);
}

static const struct site index_site = {
    BOUND,
    .kind = SPVSAN_KIND_DESCRIPTOR_INDEX,
    .rule = RULE_DESCRIPTOR,
    .flags = SITE_HAS_BINDING | SITE_ARRAYED | SITE_SIGNED_INDEX,
    .logged_operands = LOGS(ELEMENT),
};
static const spvsan_log_record index_record = {
    .key = WITH_OPERANDS,
    .operands = {UINT32_MAX},
    .descriptor = {SPVSAN_STATE_PAST_END | SPVSAN_STATE_NOT_ANYTHING},
    .descriptor_count = 8,
};
static const spvsan_log_record bare_index_record = {0};

static void descriptor_index(void **state)
{
    (void)state;
    const char *message = "index -1 is out of bounds for set 1, binding 2, which has 8 descriptors";
    expect(report_of(index_site, index_record, &dispatch), message, "VUID-vkCmdDispatch-None-10068");
    expect(report_of(index_site, index_record, &(spvsan_report_context){.command = "vkCmdDrawIndirectCountKHR"}),
           message, "VUID-vkCmdDrawIndirectCount-None-10068");
    expect(report_of(index_site, bare_index_record, NULL), "an index is out of bounds for set 1, binding 2", "");
}

static void descriptor_mismatch(void **state)
{
    (void)state;
    static const struct {
        uint32_t need, held;
        const char *message, *vuid;
    } cases[] = {
        {SPVSAN_STATE_NOT_2D, SPVSAN_STATE_NOT_CUBE, "set 1, binding 2 has a cube view, but the shader needs a 2D view",
         "VUID-vkCmdDispatch-viewType-07752"},
        {SPVSAN_STATE_NOT_SINGLE_SAMPLED, SPVSAN_STATE_NOT_MULTISAMPLED,
         "set 1, binding 2 has a multisampled image, but the shader needs a single-sampled image",
         "VUID-RuntimeSpirv-samples-08725"},
        {SPVSAN_STATE_NOT_ATOMIC | SPVSAN_STATE_NOT_TEXEL_BUFFER, SPVSAN_STATE_NOT_TEXEL_BUFFER,
         "set 1, binding 2 does not have a format with atomics, which the shader needs",
         "VUID-vkCmdDispatch-None-07888"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct site site = {BOUND, .kind = SPVSAN_KIND_DESCRIPTOR_MISMATCH, .rule = RULE_DESCRIPTOR,
                            .flags = SITE_HAS_BINDING, .need = cases[i].need};
        uint32_t held = SPVSAN_STATE_WRITTEN | (SPVSAN_STATE_NOT_ANYTHING & ~cases[i].held);
        expect(report_of(site, (spvsan_log_record){.key = WITH_OPERANDS, .descriptor = {held}}, &dispatch),
               cases[i].message, cases[i].vuid);
    }
}

static void buffer_bounds(void **state)
{
    (void)state;
    struct site site = {
        BOUND,
        .kind = SPVSAN_KIND_BUFFER_BOUNDS,
        .rule = RULE_BUFFER,
        .flags = SITE_HAS_BINDING | SITE_READS | SITE_COMPOSITE,
        .logged_operands = LOGS(INDEX),
        .need = SPVSAN_STATE_NOT_UNIFORM_BUFFER,
        .scale = 32,
        .bias = 16,
        .size = 12,
    };
    spvsan_log_record record = {.key = WITH_OPERANDS, .operands = {1U << 30}, .descriptor = {SPVSAN_STATE_WRITTEN, 64}};
    const char *message = "read of 12 bytes at offset 34359738384 (index 1073741824, stride 32) is out of bounds for "
                          "set 1, binding 2, whose bound range is 64 bytes";
    spvsan_report *report = report_of(site, record, &dispatch);
    assert_null(report->note);
    expect(report, message, "VUID-vkCmdDispatch-uniformBuffers-06935");
    spvsan_log_record partly = {.key = WITH_OPERANDS, .operands = {1}, .descriptor = {SPVSAN_STATE_WRITTEN, 52}};
    report = report_of(site, partly, &dispatch);
    assert_non_null(strstr(report->note, "the whole vector, struct or array"));
    spvsan_report_destroy(report);
    expect(report_of(site, record, &(spvsan_report_context){.command = "vkCmdDraw", .shader_object = true}), message,
           "VUID-vkCmdDraw-None-08612");
    site.flags |= SITE_WARNING;
    expect(report_of(site, record, &dispatch), message, "");
}

static void addresses(void **state)
{
    (void)state;
    static const struct {
        spvsan_kind kind;
        uint32_t low;
        const char *message;
    } cases[] = {
        {SPVSAN_KIND_ADDRESS_BOUNDS, 0xF8, "0x1000000f8 starts 8 bytes before buffer 'b' (64 bytes at 0x100000100)"},
        {SPVSAN_KIND_ADDRESS_BOUNDS, 0x13C, "runs 4 bytes past the end of buffer 'b'"},
        {SPVSAN_KIND_ADDRESS_BOUNDS, 0x140, "starts just past the end of buffer 'b'"},
        {SPVSAN_KIND_ADDRESS_BOUNDS, 0x141, "starts 1 byte past the end of buffer 'b'"},
        {SPVSAN_KIND_ADDRESS_FREED, 0x100, "is inside the destroyed buffer 'b'"},
        {SPVSAN_KIND_ADDRESS_ALIGNMENT, 0x104, "write of 8 bytes at address 0x100000104 is not aligned to 16 bytes"},
    };
    spvsan_report_context context = {.resource = "b", .buffer_address = 0x100000100, .buffer_size = 64};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct site site = {.kind = cases[i].kind,
                            .rule = RULE_ADDRESS,
                            .flags = SITE_WRITES,
                            .logged_operands = LOGS(DETAIL) | LOGS(INDEX),
                            .scale = 16,
                            .size = 8};
        spvsan_log_record record = {.key = WITH_OPERANDS, .operands = {1, cases[i].low}};
        spvsan_report *report = report_of(site, record, &context);
        assert_non_null(strstr(report->message, cases[i].message));
        spvsan_report_destroy(report);
    }
}

static void templates(void **state)
{
    (void)state;
    struct site site = {
        .kind = SPVSAN_KIND_ARITHMETIC,
        .logged_operands = LOGS(ELEMENT) | LOGS(DETAIL),
        .message = "{0} {0:i} {0:x} {1:f} {0:at} {name} {9} {x} {0",
        .vuid = "VUID-*-None-1",
    };
    spvsan_log_record record = {.key = WITH_OPERANDS, .operands = {UINT32_MAX, 0xBFC00000}};
    expect(report_of(site, record, &dispatch), "4294967295 -1 0xffffffff -1.5 word 4294967295 a variable {9} {x} {0",
           "VUID-vkCmdDispatch-None-1");
}

static void merging_prefers_errors_then_operands_and_sums_counts(void **state)
{
    (void)state;
    struct site warning = index_site;
    warning.flags |= SITE_WARNING;
    struct collection collection = {0};
    struct collected *item = collection_add(&collection, report_of(warning, index_record, NULL));
    item->announced = true;
    assert_ptr_equal(collection_add(&collection, report_of(index_site, bare_index_record, NULL)), item);
    assert_false(item->announced);
    collection_add(&collection, report_of(index_site, index_record, NULL));
    collection_add(&collection, report_of(index_site, bare_index_record, NULL));
    assert_int_equal(collection.items.count, 1);
    assert_int_equal(item->report->fault.severity, SPVSAN_SEVERITY_ERROR);
    assert_true(item->report->fault.index == -1);
    assert_int_equal(item->report->count, 12);
    collection_free(&collection);
}

static void a_coordinate_that_is_no_number_stays_json(void **state)
{
    (void)state;
    spvsan_log_record record = index_record;
    record.stage = SPVSAN_STAGE_FRAGMENT;
    memcpy(record.invocation, (const uint32_t[]){0x40200000, 0x7FC00000}, 2 * sizeof(uint32_t));
    spvsan_report *report = report_of(index_site, record, NULL);
    char *json = spvsan_report_format(report, SPVSAN_FORMAT_JSON);
    assert_non_null(strstr(json, "\"invocation\":[2.5,null]"));
    free(json);
    spvsan_report_destroy(report);
}

static void a_finding_needs_no_readable_module(void **state)
{
    (void)state;
    spvsan_finding finding = {{SPVSAN_KIND_UNCHECKED}, "why", .words = (const uint32_t[]){1, 2}, .word_count = 2};
    spvsan_report *report = NULL;
    assert_int_equal(spvsan_report_from_finding(&finding, NULL, &report, NULL), SPVSAN_OK);
    char *text = spvsan_report_format(report, SPVSAN_FORMAT_TEXT);
    assert_non_null(strstr(text, ": warning: why [unchecked]\n"));
    assert_int_not_equal(report->shader_hash, 0);
    free(text);
    spvsan_report_destroy(report);
}

static void a_packed_report_that_is_cut_short_is_refused(void **state)
{
    (void)state;
    spvsan_report draft = {.message = "m", .context = {.labels = (const char *[]){"", "b"}, .label_count = 2}};
    size_t size = 0;
    spvsan_report *block = report_pack(&draft, &size);
    for (size_t cut = 0; cut < size; cut++)
        assert_null(report_unpack(block, cut));
    spvsan_report *copy = report_unpack(block, size);
    spvsan_report_destroy(block);
    assert_string_equal(copy->context.labels[0], "");
    assert_string_equal(copy->context.labels[1], "b");
    expect(copy, "m", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(descriptor_index),
        cmocka_unit_test(descriptor_mismatch),
        cmocka_unit_test(buffer_bounds),
        cmocka_unit_test(addresses),
        cmocka_unit_test(templates),
        cmocka_unit_test(merging_prefers_errors_then_operands_and_sums_counts),
        cmocka_unit_test(a_coordinate_that_is_no_number_stays_json),
        cmocka_unit_test(a_finding_needs_no_readable_module),
        cmocka_unit_test(a_packed_report_that_is_cut_short_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
