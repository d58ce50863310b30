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

/* What a finding says about one of a kernel's variables. */
struct tofrom_variable {
  const char *name;
  uint64_t name_length;
  uint64_t line;         /* of its declaration, or 0 */
  uint64_t element_size; /* 0 unless it is an array */
  uint64_t is_floating;  /* whether those elements are floats or doubles */
};

/* A device's global array. GLOBAL_PADDING bytes follow it, and as many usually lie just before it,
   at `lead`. */
struct tofrom_padded_global {
  void *address, *lead;
  uint64_t size;
  const struct tofrom_variable *variable;
};

/* What the build has repaired. The program's code sets `matters`, unless it is set from the start. */
struct tofrom_repair {
  uint64_t matters;
  const char *fault, *subject, *file;
  uint64_t line;
};

/* One for each translation unit and side. */
struct tofrom_module {
  uint32_t version;
  uint32_t flags;
  uint64_t requirements; /* `requires` bits, as in an offload entry; 0 when unknown */
  uint64_t global_count;
  const struct tofrom_global *globals;
  struct tofrom_repair *const *repairs; /* The last is null. */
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

/* Before the use of a struct's member that was BAD when it was copied from this address. */
void __tofrom_copied_load(const void *address, size_t size);
/* Before a call that takes these bytes by value; and in that function, to ask where they lay. The
   answer is null if none was BAD, and always while the byte at BAD_ARGUMENTS_FLAG is clear. */
void __tofrom_pass(const void *function, size_t position, const void *source, size_t size);
const void *__tofrom_passed_from(const void *function, size_t position);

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
  const struct tofrom_variable *variable;
};
void *__tofrom_team_copy(const struct tofrom_team_global *mark);

/* What a Flang loop's body gets, where the compiler commands made it do a block of iterations. */
struct tofrom_block {
  void *captured;
  uint64_t end;
};

/* Storage for a kernel's variable whose address escapes, in the place of its stack slot. Its bytes
   are undefined after each `begin`. Null may be given back. */
void *__tofrom_take_local(const struct tofrom_variable *variable, size_t size, size_t alignment);
void __tofrom_begin_local(void *address, size_t size);
void __tofrom_give_back_local(void *address);
/* A variable whose address does not escape is checked by the compiled code alone, which calls this
   with a TRAP_OWN kind when an access is wrong. */
void __tofrom_local_misused(const struct tofrom_variable *variable, int64_t kind, int64_t offset,
                            size_t size);
/* Called by a constructor and a destructor of each device module that has such arrays. */
void __tofrom_guard_globals(const struct tofrom_padded_global *globals, size_t count);
void __tofrom_unguard_globals(const struct tofrom_padded_global *globals);
/* After the compiler's own allocation for a variable. */
void __tofrom_name_block(void *address, const struct tofrom_variable *variable);

/* Around the life of a stack object whose address escapes. A missed end is harmless. */
void __tofrom_stack_begin(const void *address, size_t size);
void __tofrom_stack_end(const void *address, size_t size);

/* On the host, before and after a construct whose kernel gets this scalar as implicitly
   firstprivate parameter number `parameter`. A kernel that may write such parameters has an exported
   array `<kernel>_written` of WRITTEN_FLAGS bytes, and sets byte `parameter` when it does. */
void __tofrom_scalars_coming(void);
void __tofrom_scalar_passed(const void *address, size_t size, uint32_t parameter);
