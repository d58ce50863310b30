#pragma once
#include "../common.h"

/* check/lifetimes.py has the same numbers. */
enum ending { FREED, LEFT_SCOPE };

/* The object's life is over: tell Python if it knows of it, and otherwise just forget it. */
void end_object(uintptr_t begin, size_t size, enum ending ending, void *caller);
