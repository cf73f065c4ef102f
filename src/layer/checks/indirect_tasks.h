/* Shared with indirect.comp, so it has only macros. */
#pragma once

#define INDIRECT_JOB_BYTES 112
#define TRACE_RECORD_BYTES 64 /* The most that a device may ask of a binding table's alignment. */

#define TASK_ARGUMENTS 0
#define TASK_TRIANGLES 1 /* Details: bytes in an index or 0, firstVertex, maxVertex, bytes in a float x or 0. */
#define TASK_BOXES 2
#define TASK_INSTANCES 3 /* Details: whether the items are pointers. */
#define TASK_COPIES 4
#define TASK_UPLOADS 5 /* Details: the image's width, height and depth or 0, and the source's alignment. */
#define TASK_DEPTHS 6  /* Details: width, height, row length, image height, and the version of the command from 0. */
