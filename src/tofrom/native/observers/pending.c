#include "observers/pending.h"

#include "base/traps.h"
#include "shadow/mutes.h"
#include "shadow/own_storage.h"

/* Python rewrites these while other threads read them. It also judges each hit, so a torn list
   costs no more than a question. */
struct watched {
  uint64_t count;
  struct {
    uintptr_t begin, end;
  } spans[MOST_WATCHED_SPANS]; /* sorted and apart */
};

struct footprint {
  uintptr_t begin, end, site;
  int64_t how, launch;
};
CHECK_WORDS(footprint, FOOTPRINT_WORDS);

struct pending_table {
  struct watched written, touched;
  uint64_t footprint_count;
  struct footprint footprints[MOST_FOOTPRINTS];
};
CHECK_OFFSET(pending_table, touched, PENDING_TOUCHED);
CHECK_OFFSET(pending_table, footprint_count, PENDING_FOOTPRINTS);

/* In the last quarter of each process's dirty list, which the host shares with it. */
EXPORT struct pending_table *tofrom_pending_table(int side) {
  return (struct pending_table *)(DIRTY_BASE + (side + 1) * DIRTY_LIST_SIZE + DIRTY_LIST_SIZE / 4 * 3);
}

static struct pending_table *own_table(void) {
  static struct pending_table *table;
  return table ?: (table = tofrom_pending_table(this_device));
}

EXPORT void tofrom_watch_host(bool wanted) { want_every_access(wanted); }

static bool touches_pending(uintptr_t address, size_t size, unsigned how) {
  const struct watched *list = how & ACCESS_WRITES ? &own_table()->touched : &own_table()->written;
  size_t count = list->count, low = 0, high = count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (list->spans[middle].end <= address) low = middle + 1;
    else high = middle;
  }
  return low < count && list->spans[low].begin < address + size;
}

static void check_pending(uintptr_t address, size_t size, unsigned how, void *caller) {
  void *key = (char *)caller - 1; /* so that muting this leaves the instruction's other checks */
  if (!touches_pending(address, size, how) || works_for_library || is_muted(key, address)) return;
  struct trap trap = {TRAP_PENDING_ACCESS, address, size, .frame_count = 1, .frames = {(uintptr_t)caller}};
  trap.parties[0].how = how;
  if (this_device < 0) trap.detail = OPENMP(omp_get_level, int, void)();
  else trace(&trap, caller);
  if (raise_trap(&trap) == REPLY_MUTE) mute(key, trap.muted_begin, trap.muted_end);
}

/* Each thread extends the last piece that the same instruction made. */
void add_to_footprint(uintptr_t address, size_t size, unsigned how, void *caller) {
  enum { RECENT_BITS = 4 };
  static THREAD_LOCAL uint16_t recent[1 << RECENT_BITS];
  _Static_assert(MOST_FOOTPRINTS <= UINT16_MAX, "`recent` is too narrow");
  if (is_own_storage(address)) return; /* another kernel may get the same addresses */
  struct pending_table *table = own_table();
  uint16_t *last = &recent[slot_for((uintptr_t)caller, RECENT_BITS)];
  struct footprint *piece = &table->footprints[*last];
  if (*last < table->footprint_count && piece->end == address && piece->site == (uintptr_t)caller &&
      piece->how == how) {
    piece->end += size;
  } else if (table->footprint_count < MOST_FOOTPRINTS) {
    uint64_t number = __atomic_fetch_add(&table->footprint_count, 1, __ATOMIC_RELAXED);
    if (number >= MOST_FOOTPRINTS) return;
    *last = number;
    table->footprints[number] =
        (struct footprint){address, address + size, (uintptr_t)caller, how, launch_tag};
  }
}

__attribute__((constructor)) static void begin_observing(void) {
  pending_observer = (struct pending_observer){touches_pending, check_pending, add_to_footprint};
}
