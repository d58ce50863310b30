/* The last writer and one reader of each byte that a launch has touched. */
#pragma once
#include "strands.h"

enum access_bit { WRITES = ACCESS_WRITES, IS_ATOMIC = ACCESS_IS_ATOMIC };

/* Null unless this thread runs a launch whose accesses are watched. */
extern THREAD_LOCAL struct history *history;

void begin_history(void);
void end_history(bool leaves_footprint);

/* A write is noted after it is made, so that its value can be compared with another's. */
void note_access(uintptr_t address, size_t size, unsigned how, void *caller);
void note_reads(uintptr_t first, size_t stride, size_t count, size_t size, void *caller);
/* For storage that begins or ends its life. */
void forget_accesses(uintptr_t address, size_t size);
