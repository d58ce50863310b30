/* The system's threads that run kernels. */
#pragma once
#include "base/common.h"

enum { KERNEL_STACK_SIZE = 64 << 20 };

/* Returns 0 or an error number. */
int start_thread(void *(*function)(void *), void *argument, size_t stack_size);

/* So that a thread which has overflowed its stack can still say so. */
void use_signal_stack(void);

/* `usual`, or less if that many stacks would take over a quarter of what `ulimit -v` allows. */
size_t affordable_stack_size(size_t usual, size_t stacks);
