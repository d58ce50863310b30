/* One reader is enough. A strand runs on until it meets a barrier, so a later write that races
   with any reader also races with the first that is not ordered before the others. */
#include "observers/history.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/traps.h"
#include "observers/pending.h"
#include "shadow/own_storage.h"

/* From the top: its moment, the number of its instruction, IS_ATOMIC, and a hash of its value. */
typedef uint64_t record;
enum { HASH_BITS = 15, SITE_BITS = 16, SITE_SHIFT = HASH_BITS + 1, REPORTED_BITS = 10, SHORTEST_RUN = 8 };
#define ATOMIC_RECORD (1ull << HASH_BITS)
#define HASH_MASK (ATOMIC_RECORD - 1)
#define ARENA_SIZE (1ull << 40)

/* A record stands for 1 << shift bytes: 8, until some access splits them. */
struct page {
  uintptr_t number; /* plus one */
  unsigned shift;
  record *records[2]; /* of reads, and of writes; null until there is one */
};

/* A loop's reads of pages that nothing had written. Until one is, they need not be noted again. */
struct sweep {
  uintptr_t first;
  size_t stride, count, size;
  uint64_t epoch;
  moment when;
};
enum { SWEEP_BITS = 13 };

struct history {
  uint64_t epoch; /* changes when a page that was only read is written or forgotten */
  bool has_met_writes;
  struct sweep sweeps[1 << SWEEP_BITS];
  struct page *pages;
  size_t page_count;
  unsigned page_bits;
  char *arena;
  size_t used, unpaid_pages;
  unsigned site_count;
  void *sites[1 << SITE_BITS];
  uint64_t reported[1 << REPORTED_BITS];
};

static THREAD_LOCAL struct history *history; /* Its memory is kept for this thread's next launch. */

static void make_pages(unsigned bits) {
  history->pages = zeroed(sizeof(struct page) << bits);
  history->page_bits = bits;
}

static inline struct page *slot_of(uintptr_t number) {
  size_t at = slot_for(number, history->page_bits);
  while (history->pages[at].number != number && history->pages[at].number)
    at = (at + 1) & ((1ull << history->page_bits) - 1);
  return &history->pages[at];
}

static struct page *add_page(uintptr_t number) {
  size_t slots = 1ull << history->page_bits;
  if (++history->page_count > slots / 2) {
    struct page *old = history->pages;
    make_pages(history->page_bits + 2);
    for (size_t at = 0; at < slots; at++)
      if (old[at].number) *slot_of(old[at].number) = old[at];
    free(old);
  }
  struct page *page = slot_of(number);
  *page = (struct page){number, 3, {NULL, NULL}};
  return page;
}

static record *new_records(unsigned shift) {
  size_t size = sizeof(record) * PAGE_SIZE >> shift;
  history->used += size;
  history->unpaid_pages++;
  return memset(history->arena + history->used - size, 0, size);
}

static void split(struct page *page, unsigned shift) {
  for (int writes = 0; writes < 2; writes++) {
    const record *old = page->records[writes];
    if (!old) continue;
    page->records[writes] = new_records(shift);
    for (size_t at = 0; at < (size_t)PAGE_SIZE >> shift; at++)
      page->records[writes][at] = old[at >> (page->shift - shift)];
  }
  page->shift = shift;
}

/* Instructions past the limit share the number 0, which has no line. */
static inline record site_of(void *caller) {
  for (uint16_t at = slot_for((uintptr_t)caller, SITE_BITS);; at++) {
    if (history->sites[at] == caller) return at;
    if (history->sites[at] || !at) continue;
    if (history->site_count > (1 << SITE_BITS) * 7 / 8) return 0;
    history->site_count++;
    history->sites[at] = caller;
    return at;
  }
}

static inline bool is_within(moment when, struct stretch stretch) {
  return when - stretch.first <= stretch.last - stretch.first;
}

static bool ask_whether_ordered(moment when) {
  struct stretch alike;
  bool is_known = look_up(&ordering->running->known, when, &alike);
  *(is_known ? &ordering->ordered : &ordering->unordered) = alike;
  return is_known;
}

static inline bool is_ordered(record earlier) {
  moment when = earlier >> 32;
  if (!when || is_within(when, ordering->ordered)) return true;
  return !is_within(when, ordering->unordered) && ask_whether_ordered(when);
}

static struct party party_of(record access, bool writes) {
  moment when = access >> 32;
  struct identity who = ordering->identities[when % REMEMBERED_MOMENTS];
  if (who.when != when) who = (struct identity){-1, -1, -1, -1, -1, 0};
  return (struct party){(uintptr_t)history->sites[(uint16_t)(access >> SITE_SHIFT)],
                        (writes ? WRITES : 0) | (access & ATOMIC_RECORD ? IS_ATOMIC : 0),
                        who.team,
                        who.thread,
                        who.task,
                        who.first_iteration,
                        who.last_iteration};
}

static __attribute__((noinline)) void race(uintptr_t address, record earlier, bool earlier_writes,
                                           record later, bool later_writes) {
  if (earlier & later & ATOMIC_RECORD || earlier >> 32 < birth_of_stack(address)) return;
  if (is_between_own_blocks(address)) return; /* that is a stray, and is reported as one */
  bool is_same = earlier_writes && later_writes && !((earlier ^ later) & HASH_MASK);
  uint64_t pair = ((uint32_t)earlier >> SITE_SHIFT | (later & 0xffff0000)) << 2 | is_same << 1 | 1;
  uint64_t *reported = &history->reported[slot_for(pair, REPORTED_BITS)];
  if (*reported == pair) return;
  *reported = pair;
  struct trap trap = {TRAP_RACE, address, 1, is_same, .stack = is_on_stack(address)};
  trap.parties[0] = party_of(earlier, earlier_writes);
  trap.parties[1] = party_of(later, later_writes);
  trace(&trap, (void *)trap.parties[1].site);
  raise_kernel_trap(&trap);
}

static inline record hash_at(uintptr_t address, unsigned shift) {
  uint64_t value = shift == 3   ? *(uint64_t *)address
                   : shift == 2 ? *(uint32_t *)address
                   : shift == 1 ? *(uint16_t *)address
                                : *(uint8_t *)address;
  return (uint32_t)((value ^ value >> 32) * 0x9e3779b1u) >> (32 - HASH_BITS); /* this vectorises */
}

/* Whether the records agree in these bits. */
static VECTORISED bool are_alike(const record *records, size_t count, record bits) {
  record differences = 0;
  for (size_t i = 0; i < count; i++) differences |= records[i] ^ records[0];
  return !(differences & bits);
}

/* A loop's range mostly has one history from end to end, and is then judged once. Says if it was. */
static VECTORISED bool note_run(record *restrict ours, const record *others, size_t count,
                                uintptr_t address, unsigned shift, bool writes, record access) {
  const record moments = -1ull << 32;
  if (access & ATOMIC_RECORD || !are_alike(ours, count, moments | ATOMIC_RECORD) ||
      (others && !(are_alike(others, count, moments) && is_ordered(*others))))
    return false;
  if (!is_ordered(*ours)) return !writes && !(*ours & ATOMIC_RECORD);
  if (!writes)
    for (size_t i = 0; i < count; i++) ours[i] = access;
  else if (shift == 3)
    for (size_t i = 0; i < count; i++) ours[i] = access | hash_at(address + 8 * i, 3);
  else
    for (size_t i = 0; i < count; i++) ours[i] = access | hash_at(address + (i << shift), shift);
  return true;
}

/* The bytes lie in one page, and begin and end at multiples of 1 << shift. */
static inline __attribute__((always_inline)) void
note_in_page(uintptr_t address, size_t size, unsigned shift, bool writes, record access) {
  struct page *page = slot_of(address / PAGE_SIZE + 1);
  if (!page->number) page = add_page(address / PAGE_SIZE + 1);
  if (shift < page->shift) split(page, shift);
  shift = page->shift;
  if (!page->records[writes]) {
    history->epoch += writes && page->records[false] && !is_on_stack(address);
    page->records[writes] = new_records(shift);
  }
  record *restrict ours = page->records[writes], *restrict others = page->records[!writes];
  if (others) history->has_met_writes = true;
  size_t at = address % PAGE_SIZE >> shift, end = at + (size >> shift);
  if (end - at >= SHORTEST_RUN &&
      note_run(ours + at, others ? others + at : NULL, end - at, address, shift, writes, access))
    return;
  do {
    record now = writes ? access | hash_at(address, shift) : access, old = ours[at];
    if (is_ordered(old)) {
      /* A plain access races with all that an atomic one of the same moment does, and with more. */
      if (!(now & ~old & ATOMIC_RECORD) || (now ^ old) >> 32) ours[at] = now;
    } else if (writes) {
      if (!(old & now & ATOMIC_RECORD)) race(address, old, true, ours[at] = now, true);
    } else if (old & ~now & ATOMIC_RECORD) { /* a plain read races with more */
      ours[at] = now;
    }
    if (others && !is_ordered(others[at])) race(address, others[at], !writes, now, writes);
    address += 1u << shift;
  } while (++at < end);
}

static inline __attribute__((always_inline)) void note(uintptr_t address, size_t size, bool writes,
                                                       record access) {
  unsigned shift = __builtin_ctzll(address | size | 8);
  for (size_t room; size > (room = PAGE_SIZE - address % PAGE_SIZE); address += room, size -= room)
    note_in_page(address, room, shift, writes, access);
  note_in_page(address, size, shift, writes, access);
}

static inline record new_record(unsigned how, void *caller) {
  return (record)present_moment() << 32 | site_of(caller) << SITE_SHIFT |
         (how & IS_ATOMIC ? ATOMIC_RECORD : 0);
}

/* This comes last, since the sample may end here. */
static inline void pay_for(size_t accesses) {
  size_t pages = history->unpaid_pages;
  history->unpaid_pages = 0;
  spend(accesses + PAGE_COST * pages);
}

static void note_access(uintptr_t address, size_t size, unsigned how, void *caller) {
  if (!sample->is_listening) return;
  size_t words = affordable((size + 7) / 8);
  size = smaller(size, 8 * words);
  if (how & WRITES) note(address, size, true, new_record(how, caller));
  else note(address, size, false, new_record(how, caller));
  pay_for(words);
}

static void note_sweep(uintptr_t first, size_t stride, size_t count, size_t size, void *caller) {
  struct sweep *known = &history->sweeps[slot_for(first + count, SWEEP_BITS)];
  bool is_repeat = known->first == first && known->stride == stride && known->count == count &&
                   known->size == size && known->epoch == history->epoch;
  if (is_repeat && (known->when == present_moment() || !is_ordered((record)known->when << 32)))
    return;
  record access = new_record(0, caller);
  history->has_met_writes = false;
  if (stride <= size) note(first, stride * (count - 1) + size, false, access);
  else
    for (size_t i = 0; i < count; i++) note(first + i * stride, size, false, access);
  if (!history->has_met_writes && !is_on_stack(first))
    *known = (struct sweep){first, stride, count, size, history->epoch, ordering->now};
}

static void note_reads(uintptr_t first, size_t stride, size_t count, size_t size, void *caller) {
  if (!sample->is_listening) return;
  size_t cost_of_each = 1 + PAGE_COST * smaller(stride, PAGE_SIZE) / PAGE_SIZE;
  size_t noted = smaller(count, affordable(SIZE_MAX) / cost_of_each + 1);
  note_sweep(first, stride, noted, size, caller);
  pay_for(count);
}

static void forget_accesses(uintptr_t address, size_t size) {
  for (uintptr_t end = address + size, next; address < end; address = next) {
    next = (address | (PAGE_SIZE - 1)) + 1;
    const struct page *page = slot_of(address / PAGE_SIZE + 1);
    history->epoch += page->records[false] && !page->records[true] && !is_on_stack(address);
    size_t first = address % PAGE_SIZE >> page->shift;
    size_t last = ((next < end ? next : end) - 1) % PAGE_SIZE >> page->shift;
    for (int writes = 0; writes < 2; writes++)
      if (page->records[writes])
        memset(page->records[writes] + first, 0, (last - first + 1) * sizeof(record));
  }
}

static int by_number(const void *left, const void *right) {
  uintptr_t a = ((const struct page *)left)->number, b = ((const struct page *)right)->number;
  return (a > b) - (a < b);
}

/* Writes come first, since they matter more if there is no room for all. */
static void leave_footprint(void) {
  size_t slots = 1ull << history->page_bits;
  qsort(history->pages, slots, sizeof(struct page), by_number);
  uintptr_t last_end = 0, last_site = 0;
  for (int writes = 1; writes >= 0; writes--)
    for (const struct page *page = history->pages; page < history->pages + slots; page++) {
      uintptr_t begin = (page->number - 1) * PAGE_SIZE;
      if (!page->records[writes] || is_on_stack(begin)) continue;
      for (size_t at = 0; at < (size_t)PAGE_SIZE >> page->shift; at++) {
        struct party party = {0};
        if (page->records[writes][at]) party = party_of(page->records[writes][at], writes);
        if (!party.site) continue;
        /* A stencil's reads of one array would otherwise make a piece for each element. */
        uintptr_t address = begin + (at << page->shift);
        if (writes || address != last_end) last_site = party.site;
        last_end = address + (1u << page->shift);
        add_to_footprint(address, last_end - address, party.how, (void *)last_site);
      }
    }
}

void begin_history(void) {
  static const struct access_observer observer = {note_access, note_reads, forget_accesses};
  if (!history) {
    history = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (history == MAP_FAILED)
      fail("there is no address space to look for races (%s); use --no-races", strerror(errno));
    madvise(history, ARENA_SIZE, MADV_HUGEPAGE);
    madvise(history, ARENA_SIZE, MADV_DONTDUMP);
    history->arena = (char *)history + (sizeof *history / PAGE_SIZE + 1) * PAGE_SIZE;
  }
  history->epoch++;
  history->page_count = history->used = 0;
  memset(history->reported, 0, sizeof history->reported);
  make_pages(8);
  access_observer = &observer;
}

void end_history(bool leaves_footprint) {
  if (leaves_footprint) leave_footprint();
  free(history->pages);
  struct trap trap = {TRAP_WATCH_ENDED, .size = sample->spent,
                      .detail = sample->is_partial || sample->has_gaps};
  access_observer = NULL;
  raise_kernel_trap(&trap);
}
