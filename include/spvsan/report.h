/* From the fault log to words:
 *
 *   spvsan_log_next()          the log's new records, one for each distinct fault
 *   spvsan_report_create()     record + shader -> report
 *   spvsan_report_format()     report -> text or JSON
 *
 * There is no global state. A reader belongs to one thread at a time; a report is immutable. */
#ifndef SPVSAN_REPORT_H
#define SPVSAN_REPORT_H

#include <spvsan/instrument.h>
#include <spvsan/layout.h>

/* ---- Reading the log ---- */

typedef struct spvsan_log_reader spvsan_log_reader;

typedef struct spvsan_log_entry {
    spvsan_log_record record;
    uint32_t shader_id; /* As in spvsan_shader_info. */
    uint32_t count;     /* Faulting invocations so far. */
    uint32_t added;     /* The part of `count` that is new since the entry was last returned. */
    bool is_new;        /* Returned for the first time. */
    void *user;         /* NULL at first; kept for the caller. */
    bool varies;        /* It has also happened with other operands than the record's. */
} spvsan_log_entry;

/* `log` is the mapped or copied log with this many buckets, and must outlive the reader. It is never written, it may
 * hold anything, and shaders may be writing it. On success the caller owns *reader; on failure it is NULL. */
SPVSAN_API spvsan_status spvsan_log_reader_create(const void *log, uint32_t capacity, spvsan_log_reader **reader,
                                                  spvsan_error *error);

/* The next entry that is new or whose count has grown, valid until the next call. NULL ends a pass over the log, and
 * the call after that starts another. A pass reads the header and one word for each entry that is still counting. */
SPVSAN_API spvsan_log_entry *spvsan_log_next(spvsan_log_reader *reader);

/* Whether the last pass missed faults, because the log was full or the host had no memory. */
SPVSAN_API bool spvsan_log_overflowed(const spvsan_log_reader *reader);

/* NULL is allowed. */
SPVSAN_API void spvsan_log_reader_destroy(spvsan_log_reader *reader);

/* ---- What a record means ---- */

typedef enum spvsan_severity {
    SPVSAN_SEVERITY_ERROR,
    SPVSAN_SEVERITY_WARNING,
    SPVSAN_SEVERITY_INFO,
} spvsan_severity;

/* Which members of a fault hold. An invocation with many faults keeps the operands of only a few. */
enum {
    SPVSAN_HAS_BINDING = 1 << 0, /* With the set. */
    SPVSAN_HAS_ELEMENT = 1 << 1,
    SPVSAN_HAS_INDEX = 1 << 2,
    SPVSAN_HAS_LIMIT = 1 << 3,
    SPVSAN_HAS_ADDRESS = 1 << 4,
    SPVSAN_HAS_SIZE = 1 << 5,
    SPVSAN_HAS_INVOCATION = 1 << 6,
};

typedef struct spvsan_fault {
    spvsan_kind kind;
    spvsan_severity severity;
    spvsan_stage stage;
    uint32_t word_offset; /* Of the instruction in the original module; 0 if there is none. */
    uint32_t has;         /* SPVSAN_HAS_* bits. */
    uint32_t set;
    uint32_t binding;
    uint32_t element; /* The descriptor's index in its binding. */
    int64_t index;    /* For buffer-bounds, the byte offset. */
    int64_t limit;    /* For buffer-bounds, the bound size. */
    uint64_t address;
    uint32_t size;          /* Bytes accessed. */
    uint32_t invocation[3]; /* As in spvsan_log_record. */
} spvsan_fault;

/* Takes constant time, so a caller can look up its names for the resource before it makes the report.
 * False if the record is no fault of this shader. */
SPVSAN_API bool spvsan_fault_read(const spvsan_shader *shader, const spvsan_log_record *record, spvsan_fault *fault);

/* ---- Reports ---- */

/* A call on a stack, or another place that has to do with a fault. A string that is unknown is NULL, and a number 0. */
typedef struct spvsan_place {
    const char *role; /* Of a related one: "use", "birth", "other-access" or "destroyed". */
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t column;
    const char *source_line;
    const char *command;
    const char *detail; /* What happens there. */
} spvsan_place;

/* What only the caller knows about a fault. Every member may be zero. Strings are read only during the call. */
typedef struct spvsan_report_context {
    const char *program;
    const char *command;        /* Such as "vkCmdDispatch"; it also selects the VUID. */
    uint32_t command_number;    /* Among the draws, dispatches and traces of its command buffer, from 1. */
    const char *command_buffer; /* This and the other names are the application's own. */
    const char *const *labels;  /* The open debug labels, outermost first. */
    uint32_t label_count;
    const char *pipeline;
    const char *shader_name;
    bool shader_object; /* The shader is a VkShaderEXT, for which some VUIDs differ. */
    /* What the descriptor holds or held. For an address, the buffer below. */
    const char *resource;
    /* For an address: the destroyed buffer that held it, or else the nearest live one. A size of 0 means none. */
    uint64_t buffer_address;
    uint64_t buffer_size;
    const spvsan_place *related; /* One place to add to the report's own. */

    bool has_submit; /* Then these count the presents and submits before the faulting one. */
    uint64_t frame, submit;
    uint32_t process_id;
    const char *arguments;      /* The process's command line, with a line feed after each word. */
    const char *push_constants; /* As words in hexadecimal. */
    const char *host_stack;     /* The calls that recorded the command, innermost first, with a line feed after each. */
    const char *positions;      /* Of faulting pixels or workgroups, as "x,y x,y". */
    uint64_t command_buffer_handle, pipeline_handle, resource_handle;
    uint32_t resource_type; /* A VkObjectType. */
} spvsan_report_context;

/* A string that is unknown is NULL, and a number 0. Only `message` is always there. */
typedef struct spvsan_report {
    spvsan_fault fault;
    const char *message;
    const char *note; /* What helps to understand the message. */
    const char *vuid;
    uint64_t count; /* Faulting invocations. */

    uint64_t shader_hash; /* As in spvsan_shader_info. */
    const char *instruction;
    const char *file;
    uint32_t line;
    uint32_t column;
    const char *source_line; /* From the module's own copy of the source, or else from the file. */
    const char *function;
    const char *variable;

    spvsan_report_context context;

    const spvsan_place *stack; /* The shader's calls, innermost first. The first is the fault's own place. */
    uint32_t stack_count;
    const spvsan_place *related;
    uint32_t related_count;
    uint64_t call_path; /* Tells apart the ways to one instruction; 0 if it is in no called function. */
    bool varies;        /* As in spvsan_log_entry. */
    /* The lines around it, each with a line feed: of the source, from `excerpt_line` on, or if that is 0, of the module. */
    const char *excerpt;
    uint32_t excerpt_line;
} spvsan_report;

/* `context` may be NULL. On success the caller owns *report; on failure it is NULL. A record that is no fault of this
 * shader gives SPVSAN_ERROR_ARGUMENT. Takes time in proportion to the module. */
SPVSAN_API spvsan_status spvsan_report_create(const spvsan_shader *shader, const spvsan_log_entry *entry,
                                              const spvsan_report_context *context, spvsan_report **report,
                                              spvsan_error *error);

/* Something that was found without a record, such as an invalid opcode or a shader that could not be checked. */
typedef struct spvsan_finding {
    spvsan_fault fault; /* Set at least the kind. `unchecked` is always a warning and `printf` always info. */
    const char *message;
    const char *vuid;
    const uint32_t *words; /* The original module, which may be malformed; NULL if no shader is involved. */
    size_t word_count;
} spvsan_finding;

/* As spvsan_report_create(), with a count of 1. */
SPVSAN_API spvsan_status spvsan_report_from_finding(const spvsan_finding *finding, const spvsan_report_context *context,
                                                    spvsan_report **report, spvsan_error *error);

/* NULL is allowed. */
SPVSAN_API void spvsan_report_destroy(spvsan_report *report);

typedef enum spvsan_format {
    SPVSAN_FORMAT_TEXT,
    SPVSAN_FORMAT_COLOR_TEXT, /* With ANSI escapes. */
    SPVSAN_FORMAT_JSON,       /* One object on one line. */
} spvsan_format;

/* Valid UTF-8 that ends in a newline. The caller frees it with free(). NULL if there is no memory. */
SPVSAN_API char *spvsan_report_format(const spvsan_report *report, spvsan_format format);

#endif
