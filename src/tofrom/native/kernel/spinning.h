/* A thread that waits by reading memory over and over must let the others run. */
#pragma once
#include "kernel/strands.h"

/* How many of the C library's locks this worker holds. Meanwhile no other strand may run. */
extern THREAD_LOCAL int held_library_locks;

/* The running thread has looked for a change that another must make, and found none. */
void poll_in_vain(void);

/* For a worker that joins a launch: notice spinning in code that has no checks. */
void watch_for_spinning(void);
