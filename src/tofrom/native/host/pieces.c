#include "host/pieces.h"

#include <string.h>

#include "base/guarded.h"
#include "shadow/digests.h"
#include "shadow/probes.h"

enum { MOST_IMAGES = 64 };

static struct image {
  uintptr_t begin, end;
} images[MOST_IMAGES];
static size_t image_count;
bool has_devices;

/* Too wide a range only costs a question, so the last one takes all that do not fit. */
EXPORT void tofrom_add_device_range(uintptr_t begin, uintptr_t end) {
  has_devices = true;
  if (begin == end) return;
  struct image *last = &images[MOST_IMAGES - 1];
  if (image_count < MOST_IMAGES) images[image_count++] = (struct image){begin, end};
  else *last = (struct image){begin < last->begin ? begin : last->begin, end > last->end ? end : last->end};
}

bool is_on_device(uintptr_t address) {
  for (size_t i = 0; i < image_count; i++)
    if (images[i].begin <= address && address < images[i].end) return true;
  return has_devices && (is_device_memory(address) || is_device_memory(address - WINDOW));
}

#define FOR_EACH_PIECE(piece, end, pieces, count)                                                  \
  for (const struct piece *piece = (pieces); piece < (pieces) + (count); piece++)                  \
    for (uintptr_t end = piece->begin + piece->size; end; end = 0)

void watch_words(uintptr_t begin, uintptr_t end, bool on) {
  begin = (begin + 7) & -8, end &= -8;
  if (begin < end) tofrom_watch(begin, end - begin, on);
}

/* A byte of the shadow has the states of four. Storing whole ones needs no atomic operation. */
static bool set_all_quickly(uintptr_t begin, uintptr_t end, byte_state old, byte_state new) {
  if ((begin | end) % GROUP || end - begin > PAGE_SIZE) return false;
  uint8_t *states = shadow_of(begin), differences = 0;
  size_t count = (end - begin) / GROUP;
  for (size_t i = 0; i < count; i++) differences |= states[i] ^ 0x55 * old;
  if (differences) return false;
  admit_state(begin, new);
  admit_state(end - 1, new);
  memset(states, 0x55 * new, count);
  return true;
}

static void guard_piece(uintptr_t begin, uintptr_t end, bool receives, uint64_t **saved) {
  flag_pages(begin, end, TRACKED);
  for (uintptr_t page = begin & -PAGE_SIZE; receives && page < end; page += PAGE_SIZE)
    if (*flags_of(page) & EXAMINED) __atomic_fetch_and(flags_of(page), ~EXAMINED, __ATOMIC_RELAXED);
  if (!*saved && set_all_quickly(begin, end, OWN, receives ? BAD : SYNCED)) return;
  FOR_EACH_BLOCK(block, lanes, begin, end) {
    uint64_t states = *block_of(block);
    if (*saved) *(*saved)++ = states;
    if (receives) set_lanes(block, lanes & ~lanes_with(states, SPECIAL), BAD);
    else set_lanes(block, lanes & lanes_with(states, OWN), SYNCED);
  }
}

void tofrom_guard(const struct piece *pieces, size_t count, bool receives, uint64_t *saved) {
  FOR_EACH_PIECE(piece, end, pieces, count) {
    guard_piece(piece->begin, end, receives, &saved);
    watch_words(piece->begin, end, true);
  }
}

void tofrom_unguard(const struct piece *pieces, size_t count, bool receives,
                    const uint64_t *saved) {
  FOR_EACH_PIECE(piece, end, pieces, count) {
    watch_words(piece->begin, end, false);
    if (!saved && set_all_quickly(piece->begin, end, receives ? BAD : SYNCED, OWN)) continue;
    FOR_EACH_BLOCK(block, lanes, piece->begin, end) {
      uint64_t before = saved ? *saved++ : ALL_LANES * OWN;
      lanes &= lanes_with(*block_of(block), receives ? BAD : SYNCED);
      set_lanes(block, lanes & lanes_with(before, OWN), OWN);
      if (receives && saved) set_lanes(block, lanes & lanes_with(before, SYNCED), SYNCED);
    }
  }
}

/* How many words tofrom_guard saves. */
EXPORT size_t tofrom_count_blocks(const struct piece *pieces, size_t count) {
  size_t blocks = 0;
  FOR_EACH_PIECE(piece, end, pieces, count)
    blocks += (end + BLOCK - 1) / BLOCK - piece->begin / BLOCK;
  return blocks;
}

/* The first byte of the pieces that lies between the two addresses, or 0. */
EXPORT uintptr_t tofrom_first_within(const struct piece *pieces, size_t count, uintptr_t begin,
                                     uintptr_t limit) {
  FOR_EACH_PIECE(piece, end, pieces, count)
    if (piece->begin < limit && begin < end) return begin > piece->begin ? begin : piece->begin;
  return 0;
}

/* A byte that both lists of pieces have, or 0. One may be missed unless both lists ascend. */
EXPORT uintptr_t tofrom_first_shared(const struct piece *one, size_t count,
                                     const struct piece *other, size_t other_count) {
  const struct piece *last = one + count - 1, *other_last = other + other_count - 1;
  for (;;) {
    uintptr_t shared = tofrom_first_within(one, 1, other->begin, other->begin + other->size);
    if (shared || (one == last && other == other_last)) return shared;
    if (other == other_last || (one < last && one->begin < other->begin)) one++;
    else other++;
  }
}

/* The first piece that has a SPECIAL byte among the first `limit` of them all, or null. */
EXPORT const struct piece *tofrom_find_stray(const struct piece *pieces, size_t count,
                                             size_t limit) {
  for (const struct piece *piece = pieces; piece < pieces + count && limit; piece++) {
    size_t size = piece->size < limit ? piece->size : limit;
    if (tofrom_find_state(piece->begin, size, SPECIAL)) return piece;
    limit -= size;
  }
  return NULL;
}

/* Reads the pieces. Returns the first byte that is stale, or else undefined if that is asked. */
EXPORT uintptr_t tofrom_find_bad(const struct piece *pieces, size_t count, intptr_t window,
                                 bool undefined) {
  FOR_EACH_PIECE(piece, end, pieces, count) {
    touch_probes(piece->begin, piece->size, PROBE_READ);
    uintptr_t first = tofrom_find_state(piece->begin, piece->size, BAD);
    FOR_EACH_BLOCK(block, lanes, first ? first : end, first ? end : 0) {
      lanes &= lanes_with(*block_of(block), BAD);
      uint64_t poisoned = poisoned_lanes(block, lanes, window);
      if ((lanes &= undefined ? poisoned : ~poisoned)) return block + __builtin_ctzll(lanes) / 2;
    }
  }
  return 0;
}

static void write_on_device(uintptr_t begin, uintptr_t end, intptr_t window) {
  touch_probes(begin, end - begin, PROBE_WRITE);
  FOR_EACH_BLOCK(block, lanes, begin, end) {
    uint64_t states = *block_of(block);
    set_lanes(block, lanes & ~lanes_with(states, SPECIAL), OWN);
    if (lanes != ALL_LANES) take_digests(block, lanes & lanes_with(states, BAD), window);
  }
  mark_dirty(begin, end, NULL);
}

static void write_piece(uintptr_t begin, size_t size, intptr_t window, void *caller) {
  if (window) write_on_device(begin, begin + size, window);
  else check_store(begin, size, caller);
}

/* Writes the first `limit` bytes of the pieces. */
EXPORT void tofrom_write_pieces(const struct piece *pieces, size_t count, intptr_t window,
                                size_t limit, void *caller) {
  for (const struct piece *piece = pieces; piece < pieces + count && limit; piece++) {
    size_t size = piece->size < limit ? piece->size : limit;
    write_piece(piece->begin, size, window, caller);
    limit -= size;
  }
}

struct comparison {
  uintptr_t begin, end;
  intptr_t window;
  const uint8_t *earlier;
  void *caller;
  bool has_rewritten;
};

static void compare(void *context) {
  struct comparison *that = context;
  const uint8_t *now = (const uint8_t *)(that->begin + that->window);
  if (!memcmp(now, that->earlier, that->end - that->begin)) return;
  FOR_EACH_BLOCK(block, lanes, that->begin, that->end) {
    uint64_t states = *block_of(block), changed = 0;
    uint64_t rewritten = rewritten_lanes(block, lanes & lanes_with(states, BAD), that->window);
    for (uint64_t rest = lanes & (lanes_with(states, SYNCED) | rewritten); rest; rest &= rest - 1) {
      unsigned at = __builtin_ctzll(rest) / 2;
      size_t offset = block + at - that->begin;
      if (now[offset] != that->earlier[offset]) changed |= 0x55ull << 2 * (at & -GROUP);
    }
    changed &= lanes;
    that->has_rewritten |= (changed & rewritten) != 0;
    while (changed) {
      unsigned first = __builtin_ctzll(changed) / 2, last = first;
      for (; last < BLOCK && changed >> 2 * last & 1; last++) changed ^= 1ull << 2 * last;
      write_piece(block + first, last - first, that->window, that->caller);
    }
  }
}

/* Writes the bytes that differ from an earlier copy. Says whether BAD ones were among them. */
EXPORT int64_t tofrom_write_changes(uintptr_t begin, size_t size, intptr_t window,
                                    const uint8_t *earlier, void *caller) {
  struct comparison that = {begin, begin + size, window, earlier, caller, false};
  guarded(compare, &that); /* the library may have freed it */
  return that.has_rewritten;
}
