/* The slow path of each checked read, with stores.c and copies.c for the other accesses. They
   change only this side's states, and leave all judgement to Python. */
#include "shadow/accesses.h"

#include "base/traps.h"
#include "shadow/mutes.h"
#include "shadow/own_storage.h"
#include "shadow/probes.h"

int ask(int kind, uintptr_t address, size_t size, void *caller) {
  if (works_for_library) return REPLY_MUTE;
  /* An earlier team may yet get this instruction muted. */
  if (kind != TRAP_STALE_COPY) {
    if (!is_muted(caller, address)) keep_team_order();
    if (is_muted(caller, address)) return REPLY_MUTE;
  }
  struct trap trap = {kind, address, size, origin_of(address), (uintptr_t)&trap,
                      .frame_count = 1, .frames = {(uintptr_t)caller}};
  if (!relate_to_own_storage(&trap)) return REPLY_GO_ON;
  /* For the host's code, Python walks the stack itself if it needs to. */
  if ((this_device >= 0 && kind != TRAP_STALE_COPY) || trap.kind != kind) trace(&trap, caller);
  int reply = raise_trap(&trap);
  if (reply == REPLY_MUTE) mute(caller, trap.muted_begin, trap.muted_end);
  return reply;
}

/* Python clears what turns out to be harmless, so each block is looked at until it is clean. */
static int judge_block(uintptr_t block, uint64_t lanes, uintptr_t end,
                              bool undefined_is_fine, void *caller) {
  for (;;) {
    uint64_t states = *block_of(block);
    uint64_t special = lanes & lanes_with(states, SPECIAL), bad = lanes & lanes_with(states, BAD);
    uint64_t rewritten = rewritten_lanes(block, bad, 0), poisoned = poisoned_lanes(block, bad, 0);
    if (undefined_is_fine) bad &= ~poisoned;
    uint64_t chosen = special ? special : rewritten ? rewritten : bad;
    if (!chosen) return REPLY_GO_ON;
    if (chosen == rewritten && is_own_storage(block)) { /* Python knows nothing more about these */
      set_lanes(block, rewritten, OWN);
      continue;
    }
    uint64_t first = chosen & -chosen;
    int kind = special            ? TRAP_SPECIAL_READ
               : rewritten        ? TRAP_REWRITTEN
               : poisoned & first ? TRAP_UNDEFINED_READ
                                  : TRAP_STALE_READ;
    int reply = ask(kind, first_of(block, first), end - first_of(block, first), caller);
    if (reply == REPLY_MUTE) return reply;
    if (reply == REPLY_CLEAR) set_lanes(block, rewritten, SYNCED);
    lanes &= ~first;
  }
}

bool observe_range(uintptr_t first, size_t stride, size_t count, size_t size, uint64_t mask,
                   void *caller) {
  unsigned how = mask & 1 ? WRITES : 0;
  if (pending_observer.touches(first, stride * (count - 1) + size, how)) return false;
  if (!access_observer) return true;
  if (how & WRITES || !(mask & RANGE_ALWAYS_HAPPENS)) return false;
  access_observer->read_range(first, stride, count, size, caller);
  return true;
}

static inline void judge_read(uintptr_t address, size_t size, bool undefined_is_fine, void *caller) {
  FOR_EACH_BLOCK(block, lanes, address, address + size)
    if (*block_of(block) >> 1 & lanes &&
        (is_muted(caller, first_of(block, lanes)) ||
         judge_block(block, lanes, address + size, undefined_is_fine, caller)))
      return;
}

static inline void check_read(uintptr_t address, size_t size, unsigned how, bool undefined_is_fine,
                              void *caller) {
  if (address >= ADDRESS_LIMIT) return; /* The read itself is about to fault. */
  if (!checking || !size || observe(address, size, how, caller)) return;
  touch_probes(address, size, PROBE_READ);
  judge_read(address, size, undefined_is_fine, caller);
}

/* The bytes were read earlier, as part of a copy, so no observer may hear of it now. */
EXPORT void __tofrom_copied_load(const void *address, size_t size) {
  if (checking && !tofrom_find_state((uintptr_t)address, size, SPECIAL))
    judge_read((uintptr_t)address, size, false, CALLER);
}

void check_load(uintptr_t address, size_t size, void *caller) {
  check_read(address, size, 0, false, caller);
}

void check_atomic_load(uintptr_t address, size_t size, void *caller) {
  check_read(address, size, IS_ATOMIC, false, caller);
}

void check_output(uintptr_t address, size_t size, void *caller) {
  check_read(address, size, 0, true, caller);
}

EXPORT void __tofrom_load(const void *address, size_t size) {
  check_read((uintptr_t)address, size, 0, false, CALLER);
}

EXPORT void __tofrom_output(const void *address, size_t size) {
  check_read((uintptr_t)address, size, 0, true, CALLER);
}
