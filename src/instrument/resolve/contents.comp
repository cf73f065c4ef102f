// The routine behind descriptor-contents, which is linked into the modules that need it.
#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_GOOGLE_include_directive : require
#include "sites/contents.h"

layout(buffer_reference, buffer_reference_align = 4) readonly buffer Words { uint at[]; };
layout(buffer_reference) readonly buffer Known { uvec4 rows[]; };

// The spvsan_descriptor for the bytes at an address, or zeros if the driver has never written those.
uvec2 recognize(const uvec2 table, const uvec2 address, const uint count)
{
    uint low = count, high = 0;
    for (uint i = 0; i < count; i++) {
        uint word = Words(address).at[i];
        CONTENTS_MIX(low, high, word);
    }
    uvec2 found = uvec2(0);
    for (uint probe = 0; probe < CONTENTS_PROBES; probe++) {
        uvec4 row = Known(table).rows[(low + probe) % CONTENTS_ROWS];
        found = row.xy == uvec2(low, high | 1) ? row.zw : found;
        if (row.y == 0 || found.x != 0)
            break;
    }
    return found;
}

void main()
{
}
