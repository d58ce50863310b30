#pragma once
#include "base/common.h"

/* The object's life is over: tell Python if it knows of it, and otherwise just forget it. */
void end_object(uintptr_t begin, size_t size, int ending, void *caller);
