/* Accesses that share one test, one look-up or one query still have their own faults and their own results. */
#include "placing.h"

#define EITHER_BUILD .builds = "plain optimized"

/* ---- Loads through a descriptor ---- */

/* shader last_member_past_range.comp
struct Light { uint kind, color, radius; };
layout(set = 1, binding = 0) readonly buffer Lights { Light lights[]; };
void main()
{
    for (uint i = 0; i < inputs[0]; i++) {
        uint radius = lights[i].radius; // FAULT buffer-bounds index=20 limit=20
        uint kind = lights[i].kind;
        uint color = lights[i].color;
        results[i] = 10000 * kind + 100 * color + radius;
    }
}
*/
CASE(last_member_past_range, ALL_BUILDS)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_range(g, set, 0, 0, make_counting_buffer(g, 64, 1), 0, TWIN(24, 20));
    SET_INPUTS(2);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(10203, TWIN(40506, 40500));
}

/* shader members_past_declared_array.comp
struct Pair { uint first, second; };
layout(set = 1, binding = 0) readonly buffer Pairs { Pair pairs[2]; Pair after; };
void main()
{
    for (uint i = 0; i < inputs[0]; i++) {
        uint first = pairs[i].first; // FAULT array-bounds index=2 limit=2
        uint second = pairs[i].second; // FAULT array-bounds index=2 limit=2
        results[i] = 10 * first + second;
    }
}
*/
CASE(members_past_declared_array, EITHER_BUILD)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 24, 1));
    SET_INPUTS(TWIN(2, 3));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(12, 34);
}

/* shader members_of_unwritten_buffer.comp
layout(set = 1, binding = 0) readonly buffer Pair { uint first, second; } pairs[];
void main()
{
    for (uint i = 0; i < inputs[0]; i++) {
        uint first = pairs[i].first; // FAULT descriptor-unwritten index=1
        uint second = pairs[i].second; // FAULT descriptor-unwritten index=1
        results[i] = 10 * first + second;
    }
}
*/
CASE(members_of_unwritten_buffer, .needs = BINDLESS, EITHER_BUILD)
{
    struct set *set = SET({0, STORAGE_BUFFER, 2, PARTIALLY_BOUND});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 8, 1));
    if (!g->faulty)
        write_buffer(g, set, 0, 1, make_counting_buffer(g, 8, 3));
    SET_INPUTS(2);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(12, TWIN(34, 0));
}

/* Each second load must see what happened after the first. */
/* shader changes_between_loads.comp
struct Pair { uint first, second; };
layout(set = 1, binding = 0) buffer Pairs { Pair pairs[]; };
uint at;
void step_on() { at++; }
void set_second(uint value) { pairs[0].second = value; }
void main()
{
    for (uint i = 0; i < inputs[0]; i++) {
        uint first = pairs[i].first;
        pairs[inputs[1]].second = 20;
        results[0] = first + pairs[i].second;

        first = pairs[i].first;
        atomicAdd(pairs[inputs[1]].second, 10);
        results[1] = first + pairs[i].second;

        first = pairs[i].first;
        set_second(40);
        results[2] = first + pairs[i].second;

        at = i;
        first = pairs[at].first;
        step_on();
        results[3] = first + pairs[at].second;

        uint index = i;
        first = pairs[index].first;
        index += 2;
        results[4] = first + pairs[index].second;
    }
}
*/
TRAP(changes_between_loads, ALL_BUILDS)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 24, 1));
    SET_INPUTS(1, 0);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(21, 31, 41, 5, 7);
}

/* shader index_changes_to_a_bad_one.comp
struct Pair { uint first, second; };
layout(set = 1, binding = 0) readonly buffer Pairs { Pair pairs[]; };
void main()
{
    for (uint i = 0; i < inputs[0]; i++) {
        uint index = i;
        uint step = inputs[1];
        uint second = pairs[index].second;
        index += step;
        results[0] = 10 * second + pairs[index].first; // FAULT buffer-bounds index=16 limit=16
    }
}
*/
CASE(index_changes_to_a_bad_one, EITHER_BUILD)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_range(g, set, 0, 0, make_counting_buffer(g, 64, 1), 0, 16);
    SET_INPUTS(1, TWIN(1, 2));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(23, 20));
}

/* ---- Loads through a pointer ---- */

/* shader members.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 8, std430) readonly buffer Node { uvec2 head; uint rest[62]; uint tail; };
void main()
{
    Node node = Node(uvec2(inputs[0], inputs[1]));
    uint tail = node.tail; // @tail
    uvec2 head = node.head; // @head
    results[0] = head.x + head.y;
    results[1] = tail;
}
*/
static void read_members(struct gpu *g, VkDeviceAddress address, const char *head_fault, const char *tail_fault)
{
    SET_INPUTS(ADDRESS(address));
    run(g, PIPELINE(.shaders = "members.comp"), 1);
    if (g->faulty && head_fault)
        expect_report("%s @head", head_fault);
    if (g->faulty && tail_fault)
        expect_report("%s @tail", tail_fault);
    EXPECT_RESULTS(TWIN(3, head_fault ? 0 : 3), TWIN(65, tail_fault ? 0 : 65));
}

CASE(last_member_past_buffer, .needs = ADDRESSES, EITHER_BUILD)
{
    struct buffer *heap = make_heap(g, 4096);
    place(g, heap, 0, TWIN(STRIDE + 4, STRIDE + 3));
    read_members(g, heap->address, NULL, "address-bounds");
}

CASE(members_in_two_buffers, .needs = ADDRESSES, EITHER_BUILD)
{
    struct buffer *heap = make_heap(g, 4096);
    place(g, heap, 0, TWIN(8, 7));
    place(g, heap, STRIDE, 4);
    read_members(g, heap->address, "address-bounds", NULL);
}

CASE(members_of_freed_buffer, .needs = ADDRESSES, EITHER_BUILD)
{
    struct buffer *heap = make_heap(g, 4096);
    VkBuffer buffer = place(g, heap, 0, STRIDE + 4);
    if (g->faulty)
        DESTROY(buffer);
    read_members(g, heap->address, "address-freed", "address-freed");
}

CASE(members_misaligned, .needs = ADDRESSES, EITHER_BUILD)
{
    struct buffer *heap = make_heap(g, 4096);
    place(g, heap, 0, 4096);
    read_members(g, heap->address + TWIN(0, 2), "address-alignment", "address-alignment");
}

/* The table's two levels do not tell this address from the buffer's own. */
CASE(members_at_an_alias, .needs = ADDRESSES)
{
    struct buffer *heap = make_heap(g, 4096);
    place(g, heap, 0, 4096);
    read_members(g, heap->address ^ TWIN(0, (uint64_t)1 << 41), "address-bounds", "address-bounds");
}

CASE(members_at_null, .needs = ADDRESSES)
{
    struct buffer *heap = make_heap(g, 4096);
    place(g, heap, 0, 4096);
    read_members(g, TWIN(heap->address, 0), "address-bounds", "address-bounds");
}

/* shader array_of_structs.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
struct Pair { uint first, second; };
layout(buffer_reference, buffer_reference_align = 4) buffer Pairs { Pair pairs[]; };
void main()
{
    Pairs list = Pairs(uvec2(inputs[0], inputs[1]));
    for (uint i = 0; i < inputs[2]; i++) {
        uint first = list.pairs[i].first;
        uint second = list.pairs[i].second; // FAULT address-bounds
        list.pairs[i].second += 100 * first + second; // FAULT address-bounds reports=1..2
    }
}
*/
CASE(array_of_structs, .needs = ADDRESSES, EITHER_BUILD)
{
    struct buffer *heap = make_heap(g, 4096);
    place(g, heap, 0, TWIN(24, 20));
    SET_INPUTS(ADDRESS(heap->address), 3);
    run(g, PIPELINE(0), 1);
    EXPECT_WORDS(heap->words, 1, 104, 3, 308, 5, TWIN(512, 6));
}

/* shader read_then_write.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
void main()
{
    Words(uvec2(inputs[0], inputs[1])).words[ID] += 10; // FAULT address-bounds count=1 reports=2
}
*/
CASE(read_then_write, .needs = ADDRESSES, EITHER_BUILD)
{
    struct buffer *heap = make_heap(g, 4096);
    place(g, heap, 0, TWIN(8, 4));
    SET_INPUTS(ADDRESS(heap->address));
    run(g, PIPELINE(0), 2);
    EXPECT_WORDS(heap->words, 11, TWIN(12, 2));
}

/* ---- Images ---- */

/* The size is asked for above the loop, which for the unwritten and the missing image does not run. */
/* shader fetch_in_loops.comp
layout(set = 1, binding = 0) uniform utexture2D images[];
void main()
{
    uint element = inputs[2 * ID], count = inputs[2 * ID + 1], sum = 1;
    for (uint x = 0; x < count; x++)
        sum += texelFetch(images[nonuniformEXT(element)], ivec2(x, 0), 0).x; // FAULT texel-bounds index=2 limit=2
    results[ID] = sum;
}
*/
static void fetch_in_loops(struct gpu *g)
{
    struct set *set = SET({0, SAMPLED_IMAGE, 3, PARTIALLY_BOUND});
    write_image(g, set, 0, 0, IMAGE(.size = 4, .value = 10));
    write_image(g, set, 0, 1, IMAGE(.size = 2, .value = 100));
    SET_INPUTS(0, 4, 1, TWIN(2, 3), 2, 0, 1000000, 0);
    run(g, PIPELINE(.shaders = "fetch_in_loops.comp", .sets = {set}), 4);
    EXPECT_RESULTS(41, 201, 1, 1);
}

CASE(size_above_loop, .needs = BINDLESS, ALL_BUILDS)
{
    fetch_in_loops(g);
}

CASE(size_above_loop_without_descriptor_checks, .needs = BINDLESS,
     .options = "--disable descriptor-index,descriptor-unwritten,descriptor-destroyed,descriptor-mismatch")
{
    fetch_in_loops(g);
}

/* shader size_of_unusable_images.comp
layout(set = 1, binding = 0, r32ui) uniform uimage2D storage_image;
layout(set = 1, binding = 1) uniform utextureBuffer texels;
layout(set = 1, binding = 2) uniform usampler2D textures[];
void main()
{
    results[0] = imageLoad(storage_image, ivec2(0)).x; // FAULT descriptor-unwritten
    results[1] = texelFetch(texels, 0).x; // FAULT descriptor-destroyed
    results[2] = texelFetch(textures[inputs[0]], ivec2(0), 0).x; // FAULT descriptor-index
}
*/
CASE(size_of_unusable_images, .needs = BINDLESS, EITHER_BUILD)
{
    struct set *set = SET({0, STORAGE_IMAGE, 1, PARTIALLY_BOUND}, {1, UNIFORM_TEXELS, 1, PARTIALLY_BOUND},
                          {2, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    VkBufferView view = make_texel_view(g, make_counting_buffer(g, 16, 20), VK_FORMAT_R32_UINT, 0, VK_WHOLE_SIZE);
    write_texels(g, set, 1, 0, view);
    write_image(g, set, 2, 1, IMAGE(.value = 30));
    if (g->faulty)
        DESTROY(view);
    else
        write_image(g, set, 0, 0, IMAGE(.value = 10));
    SET_INPUTS(TWIN(1, 50000000));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(10, 0), TWIN(20, 0), TWIN(30, 0));
}

/* shader size_from_own_query.comp
layout(set = 1, binding = 0) uniform utexture2D images[2];
void main()
{
    uint element = inputs[0];
    ivec2 size = textureSize(images[element], 0);
    int smaller = textureSize(images[element], 1).x;
    results[0] = 10 * size.x + smaller;
    results[1] = texelFetch(images[element], ivec2(inputs[1], 0), 0).x; // FAULT texel-bounds index=4 limit=4
    results[2] = texelFetch(images[element ^ 1], ivec2(7, 0), 0).x;
}
*/
CASE(size_from_own_query, .needs = BINDLESS, EITHER_BUILD)
{
    struct set *set = SET({0, SAMPLED_IMAGE, 2});
    write_image(g, set, 0, 0, IMAGE(.size = 4, .levels = 2, .value = 10));
    write_image(g, set, 0, 1, IMAGE(.size = 8, .value = 20));
    SET_INPUTS(0, TWIN(3, 4));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(42, TWIN(10, 0), 20);
}

/* shader size_of_null_image.comp
layout(set = 1, binding = 0) uniform utexture2D image;
void main()
{
    results[0] = textureSize(image, 0).x;
    results[1] = texelFetch(image, ivec2(inputs[0], 0), 0).x;
}
*/
TRAP(size_of_null_image, .needs = "VK_EXT_robustness2 nullDescriptor")
{
    struct set *set = SET({0, SAMPLED_IMAGE});
    write_image(g, set, 0, 0, NULL);
    SET_INPUTS(5);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(0, 0);
}

/* ---- One condition for several sites ---- */

/* shader divisions_around_a_discard.frag
layout(location = 0) out uvec4 color;
void leave(bool wanted)
{
    if (wanted)
        discard;
}
void main()
{
    uint divisor = inputs[0];
    results[0] = 12 / divisor; // FAULT arithmetic
    results[1] = 14 % divisor; // FAULT arithmetic
    leave(divisor == 0);
    results[2] = 16 / divisor;
    color = uvec4(1);
}
*/
CASE(divisions_around_a_discard, .needs = STAGE_STORES, EITHER_BUILD)
{
    SET_INPUTS(TWIN(4, 0));
    run(g, PIPELINE(0), 3);
    EXPECT_RESULTS(TWIN(3, 12), TWIN(2, 0), TWIN(4, UNTOUCHED));
}
