/* Fills in the message of a RULE_MESSAGE site. A site map may hold any text, so what is no placeholder is kept. */
#include "report/message.h"

#include "report/wording.h"
#include "sites/tracking.h"

#include <inttypes.h>
#include <string.h>

static bool skip(const char **cursor, const char *prefix)
{
    size_t length = strlen(prefix);
    bool found = strncmp(*cursor, prefix, length) == 0;
    *cursor += found ? length : 0;
    return found;
}

static const char *layout_name(uint32_t layout)
{
    static const char *const names[] = {
        [LAYOUT_UNDEFINED] = "the layout UNDEFINED",
        [LAYOUT_GENERAL] = "the layout GENERAL",
        [LAYOUT_READ_ONLY] = "a read-only layout",
        [LAYOUT_ATTACHMENT] = "an attachment layout",
        [LAYOUT_TRANSFER_SOURCE] = "the layout TRANSFER_SRC_OPTIMAL",
        [LAYOUT_TRANSFER_TARGET] = "the layout TRANSFER_DST_OPTIMAL",
    };
    return layout && layout < COUNT_OF(names) ? names[layout] : "another layout";
}

static void add_position(struct text *text, const struct source_map *source, uint32_t word_offset)
{
    struct source_position position = source ? source_locate(source, word_offset) : (struct source_position){0};
    if (position.file && position.line)
        text_printf(text, "%s:%" PRIu32, position.file, position.line);
    else
        text_printf(text, "word %" PRIu32, word_offset);
}

/* `*cursor` is just past the operand's digit, and moves past the closing brace. */
static void add_operand(struct text *text, const struct evidence *evidence, uint32_t operand, const char **cursor)
{
    const char *style = *cursor;
    *cursor = strchr(style, '}') + 1;
    uint32_t value = evidence->hit->operands[operand];
    if (!hit_knows(evidence->hit, operand))
        text_add(text, "(unknown)");
    else if (skip(&style, ":i}"))
        text_printf(text, "%" PRId32, (int32_t)value);
    else if (skip(&style, ":f}"))
        add_float(text, value);
    else if (skip(&style, ":x}"))
        text_printf(text, "0x%" PRIx32, value);
    else if (skip(&style, ":layout}"))
        text_add(text, layout_name(value));
    else if (skip(&style, ":at}"))
        add_position(text, evidence->source, value);
    else
        text_printf(text, "%" PRIu32, value);
}

void explain_template(const struct evidence *evidence, struct text *message)
{
    const struct site *site = &evidence->hit->site;
    const char *cursor = site->message && *site->message ? site->message : spvsan_kind_name(site->kind);
    const char *last_brace = strrchr(cursor, '}');
    while (*cursor) {
        if (skip(&cursor, "{name}")) {
            add_subject(message, evidence, true);
        } else if (last_brace && cursor < last_brace && cursor[0] == '{' && cursor[1] >= '0' &&
                   cursor[1] < '0' + SPVSAN_RECORD_OPERANDS) {
            uint32_t operand = (uint32_t)(cursor[1] - '0');
            cursor += 2;
            add_operand(message, evidence, operand, &cursor);
        } else {
            text_add_bytes(message, cursor++, 1);
        }
    }
}
