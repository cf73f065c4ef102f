/* Shared with the GLSL in layer/checks/indirect.comp, so it has only macros. */
#pragma once

/* The rules on arguments. Rules 0 to 4: that word of the arguments is above its limit. */
#define INDIRECT_WORDS 5
#define INDIRECT_PRODUCT 5 /* Of words 0 to 2. */
#define INDIRECT_INDICES 6 /* A draw that is not empty uses indices from word 2, word 0 of them. */
#define INDIRECT_DIVISOR 7 /* The last word is not 0. */
#define INDIRECT_COUNT 8   /* The stored count. */
#define INDIRECT_ROOM 9    /* The number of draws. */
#define INDIRECT_RULE_COUNT 10

/* The rules on other data, each with its text in indirect_data.c. */
#define DATA_INDEX 0
#define DATA_BOX 1 /* One for each axis. */
#define DATA_GEOMETRY_TRANSFORM 4
#define DATA_INSTANCE_TRANSFORM 5
#define DATA_POINTER_ALIGNMENT 6
#define DATA_POINTER_WILD 7
#define DATA_REFERENCE_UNKNOWN 8
#define DATA_REFERENCE_DESTROYED 9
#define DATA_REFERENCE_UNBUILT 10
#define DATA_REFERENCE_TOP_LEVEL 11
#define DATA_UPDATE_INDICES 12
#define DATA_UPDATE_ACTIVATES 13
#define DATA_UPDATE_DEACTIVATES 14
#define DATA_COPY_ALIGNMENT 15 /* Of the source, the destination and the size. */
#define DATA_COPY_WILD 18      /* The source and the destination. */
#define DATA_UPLOAD_WILD 20
#define DATA_UPLOAD_ALIGNMENT 21
#define DATA_UPLOAD_PITCH 22  /* Along x and y. */
#define DATA_UPLOAD_EXTENT 24 /* Along each axis. */
#define DATA_DEPTH 27         /* For each version of the command. */
#define DATA_TABLE 29         /* Four for each binding table: its address, and then these. */
#define DATA_TABLE_ALIGNMENT 1
#define DATA_TABLE_STRIDE_ALIGNMENT 2
#define DATA_TABLE_STRIDE 3
#define DATA_RULE_COUNT 45

#define INDIRECT_FIRST_KEY 0xFFFE00 /* Above that of any site. */
#define INDIRECT_KEYS_PER_FORM 16
#define DATA_FIRST_KEY 0xFFFF00
