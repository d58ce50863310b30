/* Beginning a kernel's worksharing loops, where libomp would not do as a GPU does. */
#pragma once
#include "images.h"

/* libomp's numbers for schedules. The bits outside KIND_MASK are modifiers. */
enum { STATIC_CHUNKED = 33, STATIC = 34, DYNAMIC = 35, GUIDED = 36, STATIC_SIMD = 45 };
enum { ORDERED_OFFSET = 32, FIRST_ORDERED = 65, LAST_ORDERED = 72 };
enum { DISTRIBUTE_CHUNKED = 91, DISTRIBUTE = 92, KIND_MASK = 0xff };
enum { MONOTONIC = 1 << 29, NONMONOTONIC = 1 << 30 };

void take_over_loops(const struct image *image);
