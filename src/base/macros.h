#pragma once

#include "base/compiler.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ALIGN_UP(value, power_of_two) (((value) + ((power_of_two)-1)) / (power_of_two) * (power_of_two))
#define ANY_TYPE_ALIGNMENT 16 /* Of any type. Microsoft's C has no max_align_t. */
