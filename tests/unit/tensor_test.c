/* How far a tensor access reaches, against a walk over every element as SPV_NV_cooperative_matrix2 defines it. With
 * constant operands, the offset that the check tests ends up in the site table. */
#include "../dice.h"
#include "base/macros.h"
#include "base/text.h"
#include "sites/site.h"
#include "toolchain.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    ACCESSES = 1500,
    MAX_RANK = 3,
    ROWS = 4,
    COLUMNS = 6,
    LARGEST = 900, /* Of the constants, which start at -LARGEST. */
    FIRST_ID = 1000,
};

enum mode {
    UNDEFINED,
    CONSTANT,
    TO_EDGE,
    REPEAT,
    MIRROR,
    MODE_COUNT
};

enum view {
    NO_VIEW,
    PERMUTED,
    RESHAPED,
    VIEW_COUNT
};

struct tensor {
    int rank, mode, view;
    bool stores, own_strides;
    int size[MAX_RANK], block[MAX_RANK], stride[MAX_RANK], offset[MAX_RANK], span[MAX_RANK], order[MAX_RANK];
    int clip[4], view_size[MAX_RANK];
    bool is_plain; /* The matrix is exactly the slice, and nothing wraps. */
};

static int below(unsigned *seed, int limit)
{
    return next_random(seed) % limit;
}

static struct tensor random_tensor(unsigned *seed)
{
    static const int exact[MAX_RANK][MAX_RANK] = {{ROWS * COLUMNS}, {ROWS, COLUMNS}, {2, ROWS, COLUMNS / 2}};
    struct tensor t = {1 + below(seed, MAX_RANK), below(seed, MODE_COUNT), below(seed, VIEW_COUNT), below(seed, 3) == 0,
                       below(seed, 2)};
    bool is_exact = below(seed, 2);
    int turn = below(seed, t.rank);
    for (int axis = t.rank - 1, stride = 1; axis >= 0; axis--) {
        t.span[axis] = is_exact ? exact[t.rank - 1][axis] : 1 + below(seed, 7);
        t.offset[axis] = t.mode == UNDEFINED ? below(seed, 4) : below(seed, 18) - 7;
        t.size[axis] = 2 + below(seed, 8) + (t.mode == UNDEFINED ? t.span[axis] + t.offset[axis] : 0);
        t.block[axis] = t.stores ? 1 : 1 + below(seed, 3);
        t.stride[axis] = stride + (t.own_strides ? below(seed, 3) : 0);
        stride = t.stride[axis] * ((t.size[axis] + t.block[axis] - 1) / t.block[axis]);
        t.order[axis] = (axis + turn) % t.rank;
        t.view_size[axis] = is_exact ? exact[t.rank - 1][t.order[axis]] : 1 + below(seed, 5);
    }
    for (int i = 0; i < 4; i++)
        t.clip[i] = is_exact || t.view == NO_VIEW ? i % 2 * COLUMNS : below(seed, 3 + 5 * (i % 2));
    t.is_plain = is_exact && (t.stores || t.mode < REPEAT);
    return t;
}

static int through_view(const struct tensor *t, int index)
{
    const int *sizes = t->view == RESHAPED ? t->view_size : t->span;
    int coordinates[MAX_RANK] = {0};
    for (int i = t->rank - 1; i >= 0; i--) {
        coordinates[t->order[i]] = index % sizes[t->order[i]];
        index /= sizes[t->order[i]];
    }
    index = 0;
    for (int axis = 0; axis < t->rank; axis++)
        index = index * sizes[axis] + coordinates[axis];
    return index;
}

/* -1 if the element is dropped. */
static int clamp(const struct tensor *t, int coordinate, int size)
{
    if (coordinate >= 0 && coordinate < size)
        return coordinate;
    if (t->stores || t->mode == CONSTANT)
        return -1;
    if (t->mode == TO_EDGE)
        return coordinate < 0 ? 0 : size - 1;
    int period = t->mode == REPEAT ? size : 2 * size - 2;
    coordinate = (coordinate % period + period) % period;
    return coordinate < size ? coordinate : period - coordinate;
}

static int element_at(const struct tensor *t, int row, int column)
{
    row -= t->clip[0];
    column -= t->clip[2];
    if (row < 0 || row >= t->clip[1] || column < 0 || column >= t->clip[3])
        return -1;
    int index = row * MIN(COLUMNS, t->clip[3]) + column;
    index = t->view == NO_VIEW ? index : through_view(t, index);
    int element = 0;
    for (int axis = t->rank - 1; axis >= 0; index /= t->span[axis--]) {
        int coordinate = clamp(t, index % t->span[axis] + t->offset[axis], t->size[axis]);
        if (coordinate < 0)
            return -1;
        element += coordinate / t->block[axis] * t->stride[axis];
    }
    return element;
}

static int last_element(const struct tensor *t)
{
    int last = -1;
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int element = element_at(t, i / COLUMNS, i % COLUMNS);
        last = MAX(last, element);
    }
    return last;
}

/* ---- The module ---- */

struct assembly {
    struct text types, code;
    int next_id;
};

static void add_numbers(struct text *text, const int *numbers, int count)
{
    for (int i = 0; i < count; i++)
        text_printf(text, " %%c%d", numbers[i] + LARGEST);
    text_add(text, "\n");
}

/* Applies an instruction to the latest value. */
static void apply(struct assembly *out, const char *op, const char *type, const int *numbers, int count)
{
    out->next_id++;
    text_printf(&out->code, "%%v%d = %s %s %%v%d", out->next_id, op, type, out->next_id - 1);
    add_numbers(&out->code, numbers, count);
}

static int add_layout(struct assembly *out, const struct tensor *t)
{
    char type[32];
    int slice[2 * MAX_RANK] = {0};
    for (int axis = 0; axis < t->rank; axis++) {
        slice[2 * axis] = t->offset[axis];
        slice[2 * axis + 1] = t->span[axis];
    }
    snprintf(type, sizeof type, "%%layout%d_%d", t->rank, t->mode);
    text_printf(&out->code, "%%v%d = OpCreateTensorLayoutNV %s\n", ++out->next_id, type);
    apply(out, "OpTensorLayoutSetBlockSizeNV", type, t->block, t->rank);
    apply(out, "OpTensorLayoutSetDimensionNV", type, t->size, t->rank);
    if (t->own_strides)
        apply(out, "OpTensorLayoutSetStrideNV", type, t->stride, t->rank);
    apply(out, "OpTensorLayoutSliceNV", type, slice, 2 * t->rank);
    return out->next_id;
}

static int add_view(struct assembly *out, const struct tensor *t)
{
    char type[32];
    snprintf(type, sizeof type, "%%view%d", ++out->next_id);
    text_printf(&out->types, "%s = OpTypeTensorViewNV %%c%d %%%s", type, t->rank + LARGEST,
                t->view == RESHAPED ? "yes" : "no");
    add_numbers(&out->types, t->order, t->rank);
    text_printf(&out->code, "%%v%d = OpCreateTensorViewNV %s\n", out->next_id, type);
    if (t->view == RESHAPED)
        apply(out, "OpTensorViewSetDimensionNV", type, t->view_size, t->rank);
    apply(out, "OpTensorViewSetClipNV", type, t->clip, 4);
    return out->next_id;
}

/* Each has a variable of its own, by which its site is found. */
static void add_access(struct assembly *out, const struct tensor *t, int number)
{
    int layout = add_layout(out, t);
    int view = t->view == NO_VIEW ? 0 : add_view(out, t);
    text_printf(&out->types, "%%%d = OpVariable %%block_pointer StorageBuffer\n", FIRST_ID + number);
    text_printf(&out->code, "%%p%d = OpAccessChain %%float_pointer %%%d %%c%d %%c%d\n", number, FIRST_ID + number,
                LARGEST, LARGEST);
    if (t->stores)
        text_printf(&out->code, "OpCooperativeMatrixStoreTensorNV %%p%d", number);
    else
        text_printf(&out->code, "%%m%d = OpCooperativeMatrixLoadTensorNV %%matrix %%p%d", number, number);
    text_printf(&out->code, " %%zeros %%v%d None ", layout);
    if (view)
        text_printf(&out->code, "TensorView %%v%d\n", view);
    else
        text_add(&out->code, "None\n");
}

static void add_declarations(struct text *text)
{
    text_add(text, "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n");
    for (int i = 0; i < ACCESSES; i++)
        text_printf(text, "OpDecorate %%%d DescriptorSet 0\nOpDecorate %%%d Binding 0\n", FIRST_ID + i, FIRST_ID + i);
    text_add(text, "OpDecorate %floats ArrayStride 4\nOpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0\n"
                   "%void = OpTypeVoid\n%type = OpTypeFunction %void\n%int = OpTypeInt 32 1\n%float = OpTypeFloat 32\n"
                   "%bool = OpTypeBool\n%yes = OpConstantTrue %bool\n%no = OpConstantFalse %bool\n"
                   "%floats = OpTypeRuntimeArray %float\n%block = OpTypeStruct %floats\n"
                   "%block_pointer = OpTypePointer StorageBuffer %block\n"
                   "%float_pointer = OpTypePointer StorageBuffer %float\n");
    for (int i = 0; i <= 2 * LARGEST; i++)
        text_printf(text, "%%c%d = OpConstant %%int %d\n", i, i - LARGEST);
    text_add(text, "%matrix = OpTypeCooperativeMatrixKHR %float");
    add_numbers(text, (int[]){3, ROWS, COLUMNS, 2}, 4);
    text_add(text, "%zeros = OpConstantNull %matrix\n");
    for (int i = 0; i < MAX_RANK * MODE_COUNT; i++) {
        int numbers[] = {1 + i / MODE_COUNT, i % MODE_COUNT};
        text_printf(text, "%%layout%d_%d = OpTypeTensorLayoutNV", numbers[0], numbers[1]);
        add_numbers(text, numbers, 2);
    }
}

static spvsan_shader *instrument_all(const struct tensor *tensors)
{
    struct assembly out = {0};
    add_declarations(&out.types);
    for (int i = 0; i < ACCESSES; i++)
        add_access(&out, &tensors[i], i);
    text_printf(&out.types, "%%main = OpFunction %%void None %%type\n%%entry = OpLabel\n%sOpReturn\nOpFunctionEnd\n",
                text_string(&out.code));
    struct module_words module = assemble_module(text_string(&out.types));
    spvsan_instrument_params params = {module.words, module.count,
                                       .checks = SPVSAN_KIND_BIT(SPVSAN_KIND_BUFFER_BOUNDS)};
    spvsan_shader *shader;
    spvsan_error error;
    if (spvsan_instrument(&params, &shader, &error) != SPVSAN_OK)
        fail_msg("%s", error.message);
    free(module.words);
    text_free(&out.types);
    text_free(&out.code);
    return shader;
}

static int checked_element(const spvsan_shader *shader, int number)
{
    for (const struct site *site = shader->sites; site != shader->sites + shader->site_count; site++) {
        if (site->variable == (uint32_t)(FIRST_ID + number)) {
            assert_true(site->constant_operands & 1 << OPERAND_INDEX);
            return (int)(site->constants[OPERAND_INDEX] / sizeof(float));
        }
    }
    return -1;
}

static void checks_the_last_element_and_never_one_beyond(void **state)
{
    (void)state;
    static struct tensor tensors[ACCESSES];
    unsigned seed = 1;
    for (int i = 0; i < ACCESSES; i++)
        tensors[i] = random_tensor(&seed);
    spvsan_shader *shader = instrument_all(tensors);
    int exact = 0;
    for (int i = 0; i < ACCESSES; i++) {
        int checked = checked_element(shader, i);
        int last = last_element(&tensors[i]);
        if (checked > last || (tensors[i].is_plain && checked != last))
            fail_msg("access %d ends at element %d, but %d is checked", i, last, checked);
        exact += tensors[i].is_plain && last > 0;
    }
    assert_true(exact > ACCESSES / 10);
    spvsan_shader_destroy(shader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(checks_the_last_element_and_never_one_beyond)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
