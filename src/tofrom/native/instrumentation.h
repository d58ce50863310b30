/* What code built by the compiler commands calls. Host and device code use the same names. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "layout.h"

/* Two shadow bits for each byte: those of `address` are bits 2 * (address & 3) and up of the
   byte at SHADOW_BASE + (address >> 2). Inline code calls a hook for a load when a high bit is
   set, and for a store when any bit is. It may call when in doubt: the hooks are exact.
   It always calls while the byte at EVERY_ACCESS_FLAG is set. */

struct tofrom_global {
  void *address;
  uint64_t size;
  const char *name;
};

/* One for each translation unit and side. */
struct tofrom_module {
  uint32_t version;
  uint32_t flags;
  uint64_t requirements; /* `requires` bits, as in an offload entry; 0 when unknown */
  uint64_t global_count;
  const struct tofrom_global *globals;
  struct tofrom_module *next; /* null; the runtime links modules through it */
};

/* Called by a constructor and a destructor of priority 1, around all instrumented code. */
void __tofrom_register_module(struct tofrom_module *module);
void __tofrom_unregister_module(struct tofrom_module *module);

/* Before a read. */
void __tofrom_load(const void *address, size_t size);
/* Before bytes leave the program unexamined, as through fwrite: they may be undefined. */
void __tofrom_output(const void *address, size_t size);
/* After a write, so that the hook sees the new value. */
void __tofrom_store(const void *address, size_t size);
/* After a copy, which passes state on and is no read. */
void __tofrom_copy(const void *to, const void *from, size_t size);

/* In kernels, in the place of the load and store hooks. */
void __tofrom_volatile_load(const void *address, size_t size);
void __tofrom_atomic_load(const void *address, size_t size);
void __tofrom_acquiring_load(const void *address, size_t size);
void __tofrom_atomic_store(const void *address, size_t size);
void __tofrom_releasing_store(const void *address, size_t size);
void __tofrom_fence(void);

/* Before a parallel region that is nothing but a loop. `traits` has layout.py's LOOP bits. */
void __tofrom_announce_region(int traits);
/* Before a kernel's static loop begins, and after each of its chunks. `share` is SHARE_WORDS of room
   for the runtime, or null for a loop of Flang's. */
void __tofrom_announce_loop(int traits, void *share);
bool __tofrom_next_chunk(void *share, int *is_last, void *lower, void *upper, void *stride);

/* The calling team's copy of the team-shared global that has this mark. */
struct tofrom_team_global {
  uint64_t size, alignment;
};
void *__tofrom_team_copy(const struct tofrom_team_global *mark);

/* What a Flang loop's body gets, where the compiler commands made it do a block of iterations. */
struct tofrom_block {
  void *captured;
  uint64_t end;
};

/* Around the life of a stack object whose address escapes. A missed end is harmless. */
void __tofrom_stack_begin(const void *address, size_t size);
void __tofrom_stack_end(const void *address, size_t size);

/* On the host, straight after a launch that got this scalar as implicitly firstprivate
   parameter number `parameter`. A kernel that may write such parameters has an exported array
   `<kernel>_written` of WRITTEN_FLAGS bytes, and sets byte `parameter` when it does. */
void __tofrom_scalar_passed(const void *address, size_t size, uint32_t parameter);
