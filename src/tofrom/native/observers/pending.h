/* Watching the bytes that pending constructs use, and noting those that a kernel uses. */
#pragma once
#include "shadow/observers.h"

void add_to_footprint(uintptr_t address, size_t size, unsigned how, void *caller);
