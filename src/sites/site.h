/* What the host must know to turn a fault record into a report: the original module and its table of sites. */
#pragma once

#include <spvsan/instrument.h>
#include <spvsan/layout.h>

/* Where an operand belongs, so that every check fills the report's fields alike. */
enum site_operand {
    OPERAND_ELEMENT, /* The descriptor's index in its binding. */
    OPERAND_DETAIL,
    OPERAND_INDEX,
    OPERAND_LIMIT,
};

/* How to read a site's operands. */
enum site_rule {
    /* `message` says it all. {0} to {3} stand for operands, as unsigned; {0:i} as signed, {0:f} as the bits of a
     * float, {0:x} in hexadecimal, {0:layout} as an image's LAYOUT, {0:at} as the source position of the instruction at that word offset; {name} is
     * the variable. INDEX and LIMIT are the report's own if the site has SITE_HAS_INDEX. */
    RULE_MESSAGE,
    /* ELEMENT is the index. The record has the descriptor and the binding's count; an untracked set has the count
     * in LIMIT. `need` holds the NOT bits that are faults, and `scale` the SpvImageFormat that it wants, or 0. For a
 * descriptor that was told by its bytes, DETAIL is the state. */
    RULE_DESCRIPTOR,
    /* The access covers `size` bytes from byte INDEX * `scale` + `bias`; a `scale` of 1 with an INDEX of UINT32_MAX
     * means 4 GiB or more. The bound size is the record's descriptor's, or LIMIT if the site has that operand. */
    RULE_BUFFER,
    /* The access covers `size` bytes, or LIMIT bytes if the site has that operand, from the address whose low word
     * is INDEX and whose high word is DETAIL. `scale` is the alignment that the instruction promises. */
    RULE_ADDRESS,
    /* INDEX, signed, is not below LIMIT along the texel_axis in DETAIL. */
    RULE_TEXEL,
    /* As RULE_MESSAGE, for a descriptor's place in a heap. ELEMENT is the report's index. */
    RULE_HEAP,
    /* The message is the OpString at the word offset `bias`, formatted as by debugPrintfEXT. The operands are the words
     * of its values, and each byte of `need` has one's number of components, with ASSERT_WIDE if they take two words. */
    RULE_ASSERT,
    /* LIMIT has the other access's serial and OTHER bits, and DETAIL the low word of its cell: see sites/tracking.h.
 * INDEX is a buffer's byte offset, and `bias` this access's own CELL_SITE with its stage. */
    RULE_RACE,
    RULE_COUNT
};

#define ASSERT_PREFIX "assert:"

enum {
    ASSERT_WIDE = 1 << 7
};

enum texel_axis {
    AXIS_X,
    AXIS_Y,
    AXIS_Z,
    AXIS_LAYER,
    AXIS_LEVEL,
    AXIS_SAMPLE,
};

enum site_flag {
    SITE_READS = 1 << 0,
    SITE_WRITES = 1 << 1,       /* An atomic has both. */
    SITE_WARNING = 1 << 2,      /* Defined behaviour, reported only in strict mode. */
    SITE_HAS_BINDING = 1 << 3,  /* `set` and `binding` hold. */
    SITE_HAS_INDEX = 1 << 4,    /* See RULE_MESSAGE. */
    SITE_SIGNED_INDEX = 1 << 5, /* INDEX, or ELEMENT under RULE_DESCRIPTOR, has a signed type. */
    SITE_COMPOSITE = 1 << 6,    /* A whole vector, struct or array is accessed, perhaps for one member's sake. */
    /* One site stands for every fault of a descriptor that is known at compile time, and the state decides. */
    SITE_KIND_FROM_STATE = 1 << 7,
    /* Several variables reach the access, and DETAIL holds the SITE_LOCATION of the one that did. */
    SITE_LOCATION_IN_DETAIL = 1 << 8,
    SITE_ARRAYED = 1 << 9, /* The variable is an array of descriptors. */
    /* DETAIL, unless it is 0, is the word offset of a related instruction. */
    SITE_DETAIL_IS_USE = 1 << 10,
    SITE_DETAIL_IS_BIRTH = 1 << 11, /* Of a NaN, and ELEMENT and LIMIT are its float operands, or NaNs. */
    SITE_DETAIL_IS_OTHER_ACCESS = 1 << 12,
};

/* The bits of a descriptor's state that say which fault a use of it is. */
#define STATE_KIND_BITS (SPVSAN_STATE_PAST_END | SPVSAN_STATE_UNWRITTEN | SPVSAN_STATE_DESTROYED | SPVSAN_STATE_WRITTEN)

/* A set, and the number of a binding's entry in the set's table. */
#define SITE_LOCATION(set, entry) ((uint32_t)(set) << 24 | (uint32_t)(entry))
#define SITE_LOCATION_ENTRY_MASK ((1u << 24) - 1)

/* One way in which one instruction can fault. */
struct site {
    uint32_t instruction; /* Word offset in the original module. */
    uint32_t variable;    /* Id in the original module of what is accessed; 0 if there is no one variable. */
    uint32_t set;
    uint32_t binding;
    uint8_t kind; /* spvsan_kind */
    uint8_t rule; /* enum site_rule */
    uint16_t flags;
    uint8_t constant_operands; /* Bit N: operand N is constants[N]. */
    uint8_t logged_operands;   /* Bit N: operand N is in the record, where the logged ones are packed in order. */
    uint32_t constants[SPVSAN_RECORD_OPERANDS];
    uint32_t need;
    uint32_t scale;
    uint32_t bias;
    uint32_t size;
    /* The call that led here, counted back from the end of the shader's sites; 0 if there is none, or it is unknown. Such an
 * entry has no instruction. Its `bias` is the call's word offset, and its `path` the call before. */
    uint32_t path;
    const char *message; /* Under RULE_MESSAGE. */
    const char *vuid;    /* NULL where it depends on the command, or there is none. */
};

/* A descriptor variable, for sites with SITE_LOCATION_IN_DETAIL. */
struct site_resource {
    uint32_t location;
    uint32_t variable;
    uint32_t set;
    uint32_t binding;
};

struct spvsan_shader {
    spvsan_shader_info info;
    uint32_t *original; /* In the host's byte order. */
    size_t original_word_count;
    struct site *sites;
    uint32_t site_count;
    struct site_resource *resources;
    uint32_t resource_count;
    /* Sites' and gaps' strings are static, unless the shader was loaded from a map: then they point in here. */
    char *strings;
};

/* A record read in the light of its site. */
struct site_hit {
    struct site site; /* With the kind, variable, set and binding that this record means. */
    uint32_t operands[SPVSAN_RECORD_OPERANDS];
    /* Bit N: operand N is known. An invocation keeps the operands of only a few of its faults. */
    uint32_t known_operands;
    bool has_descriptor; /* The record's descriptor and count hold. */
};

/* False if the record is no fault: it names no site of this shader, or is an overrun of a null descriptor. */
bool site_read_record(const spvsan_shader *shader, const spvsan_log_record *record, struct site_hit *hit);

/* The word offset of the access that the low word of a cell names, if it can be this shader's; else 0. */
uint32_t race_access_in(const spvsan_shader *shader, uint32_t cell);

/* The entry for the call that led to a site or another call; NULL if there is none. */
const struct site *site_caller(const spvsan_shader *shader, const struct site *site);
