#pragma once
#include "instrumentation.h"

/* Storage whose bytes are undefined, for a variable or else for the call at `caller`. Null if there
   is no room. `free` takes it back. */
void *allocate_in_kernel(size_t size, size_t alignment, const struct tofrom_variable *variable,
                         void *caller);
void free_in_kernel(void *block);

/* These fill a new block of `size` bytes, which may be null, on behalf of the call at `caller`. */
void *cleared(void *block, size_t size, void *caller);
void copy_block(void *block, size_t size, void *old, void *caller);
