/* A kernel's own storage: its variables whose addresses escape, its teams' globals, its heap, and
   the padding around the device's global arrays. */
#pragma once
#include "base/traps.h"
#include "shadow/shadow.h"

static inline bool is_own_storage(uintptr_t address) {
  return address - OWN_STORAGE_BASE < DEVICE_SPAN;
}

/* Whether a SPECIAL byte here is padding. On the host it may also mark a scalar or a heap block. */
static inline bool special_means_stray(uintptr_t address) {
  return this_device >= 0 || is_device_memory(address) || is_own_storage(address);
}

/* A block with padding around it, whose bytes are undefined. It is for a variable, or else for the
   call at `caller`. Null if checks are off or there is no room, and the C library must then serve. */
void *take_own_block(size_t size, size_t alignment, const struct tofrom_variable *variable,
                     void *caller);
/* Says whether this was the start of a block that was in use. */
bool give_back_own_block(void *address);
/* The size of the block at an address in own storage. */
size_t size_of_own_block(const void *address);

/* Whether it is in a variable that `__tofrom_take_local` made room for, or in no block at all. */
bool is_in_own_local(uintptr_t address);
bool is_between_own_blocks(uintptr_t address);

/* If the trap is about own storage, this turns it into one of the TRAP_OWN kinds. It returns false
   if the access is harmless, because code without checks has written the bytes. */
bool relate_to_own_storage(struct trap *trap);
