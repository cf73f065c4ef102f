/* The channel from the layer to the command, with both ends in one process. */
#include "report/journal.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void send_text(struct journal *journal, const char *text)
{
    assert_true(journal_send(journal, &(struct event){EVENT_REMARK, .size = strlen(text) + 1}, text));
}

static void expect_text(struct journal *journal, bool last, const char *text)
{
    struct event event;
    const void *payload = NULL;
    assert_int_equal(journal_next(journal, last, &event, &payload), text != NULL);
    if (text)
        assert_string_equal(payload, text);
}

static void ends_share_counters_and_claims(void **state)
{
    (void)state;
    struct journal command = {0};
    struct journal layer = {0};
    assert_int_equal(journal_create(&command), 0);
    assert_false(shared_file_is_joined(command.file));
    assert_true(journal_join(&layer));
    assert_true(shared_file_is_joined(command.file));
    layer.header->tally.commands += 3;
    assert_int_equal(command.header->tally.commands, 3);

    assert_true(journal_claim(&layer, 5));
    assert_true(journal_claim(&layer, 5 + JOURNAL_CLAIMS));
    assert_false(journal_claim(&command, 5 + JOURNAL_CLAIMS));
    journal_close(&layer);
    assert_false(shared_file_is_joined(command.file));
    journal_close(&command);
}

static void a_writer_that_was_killed_loses_only_its_own_event(void **state)
{
    (void)state;
    struct journal command = {0};
    struct journal layer = {0};
    assert_int_equal(journal_create(&command), 0);
    assert_true(journal_join(&layer));
    char long_text[1000] = "";
    memset(long_text, 'x', sizeof long_text - 1);
    send_text(&layer, long_text);
    char part[200];
    assert_int_equal(shared_file_read(command.file, sizeof *command.header, part, sizeof part), sizeof part);
    assert_int_equal(shared_file_append(layer.file, part, sizeof part), 0);
    send_text(&layer, "after");

    expect_text(&command, false, long_text);
    expect_text(&command, false, NULL);
    expect_text(&command, true, "after");
    expect_text(&command, true, NULL);
    journal_close(&layer);
    journal_close(&command);
}

static void a_path_that_now_leads_to_another_file_is_not_joined(void **state)
{
    (void)state;
    struct journal command = {0}, layer = {0};
    assert_int_equal(journal_create(&command), 0);
    char *stale = strdup(platform_getenv(JOURNAL_VARIABLE));
    stale[0] = stale[0] == '1' ? '2' : '1'; /* The file's identity comes before its path. */
    assert_int_equal(platform_setenv(JOURNAL_VARIABLE, stale), 0);
    assert_false(journal_join(&layer));
    free(stale);
    journal_close(&command);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ends_share_counters_and_claims),
        cmocka_unit_test(a_writer_that_was_killed_loses_only_its_own_event),
        cmocka_unit_test(a_path_that_now_leads_to_another_file_is_not_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
