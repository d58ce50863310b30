/* Checks on all the iterations of a loop at once: `count` accesses of `size` bytes, `stride`
   apart. toolchain/instrument/loops.py puts the calls in. */
#include <stdbool.h>
#include <string.h>

#include "check/shadow.h"

#define EVERY_BYTE 0x0101010101010101ull

/* Up to this stride, reading all the shadow in between is quicker than picking. */
enum { DENSE_STRIDE = 128, ANY_STATE = 0xff, LINE = 64 };

/* Within these limits, the pages' summaries are quicker to read than the elements' states. */
enum { FEWEST_SUMMARISED = 32, WIDEST_SUMMARISED = 16 * PAGE_SIZE };

typedef uint64_t lanes __attribute__((vector_size(16), aligned(1), may_alias));

static inline uint64_t bits_of_line(const uint8_t *states) {
  const lanes *line = (const lanes *)states;
  lanes any = line[0] | line[1] | line[2] | line[3];
  return any[0] | any[1];
}

static inline uint16_t pair_at(const uint8_t *states) {
  uint16_t pair;
  memcpy(&pair, states, sizeof pair);
  return pair;
}

static bool states_are_clean(uintptr_t first, size_t size, uint8_t mask) {
  uintptr_t last = first + size - 1;
  const uint8_t *at = shadow_of(first), *end = shadow_of(last);
  uint8_t head = mask & 0xff << 2 * (first & 3), tail = mask & 0xff >> 2 * (3 - (last & 3));
  if (at == end) return !(*at & head & tail);
  uint8_t bits = (*at++ & head) | (*end & tail);
  if (end - at >= LINE) {
    for (; end - at > LINE; at += LINE)
      if (bits_of_line(at) & mask * EVERY_BYTE) return false;
    return !((bits_of_line(end - LINE) | bits) & mask * EVERY_BYTE);
  }
  uint64_t words = 0, word;
  for (; end - at >= 8; at += 8) memcpy(&word, at, 8), words |= word;
  for (; at < end; at++) bits |= *at;
  return !((words | bits) & mask * EVERY_BYTE);
}

/* The states that have a bit of `mask`, as a page's summary has them. */
static inline uint8_t summary_for(uint8_t mask) {
  return summary_bit(BAD) | summary_bit(SPECIAL) | (mask & SYNCED ? summary_bit(SYNCED) : 0);
}

static bool span_is_clean(uintptr_t first, size_t size, uint8_t mask) {
  for (uintptr_t end = first + size, next; first < end; first = next) {
    next = page_end(first, end);
    if (*summary_of(first) & summary_for(mask) && !states_are_clean(first, next - first, mask))
      return false;
  }
  return true;
}

static bool each_is_clean(uintptr_t at, size_t stride, size_t count, size_t size,
                          uint8_t mask) {
  if ((at | stride) % 4 == 0 && (size == 4 || size == 8)) {
    uint16_t bits = 0, wanted = size == 4 ? mask : mask * 0x101;
    const uint8_t *states = shadow_of(at);
    size_t step = stride / 4;
    for (; count >= 4 && !(bits & wanted); count -= 4, states += 4 * step)
      bits |= pair_at(states) | pair_at(states + step) | pair_at(states + 2 * step) |
              pair_at(states + 3 * step);
    for (; count && !(bits & wanted); count--, states += step) bits |= pair_at(states);
    return !(bits & wanted);
  }
  for (; count; count--, at += stride)
    if (!span_is_clean(at, size, mask)) return false;
  return true;
}

/* The pages at the two ends often hold padding, so their elements are looked at in any case. */
static bool elements_are_clean(uintptr_t first, size_t stride, size_t count, size_t size,
                               uint8_t mask) {
  if (count < FEWEST_SUMMARISED || stride > WIDEST_SUMMARISED)
    return each_is_clean(first, stride, count, size, mask);
  size_t outer = (PAGE_SIZE + size) / stride + 1;
  if (count <= 2 * outer) return each_is_clean(first, stride, count, size, mask);
  uintptr_t tail = first + stride * (count - outer);
  const uint8_t *last = summary_of(tail - stride + size - 1);
  uint8_t summary = 0;
  for (const uint8_t *at = summary_of(first + stride * outer); at <= last; at++) summary |= *at;
  if (summary & summary_for(mask)) return each_is_clean(first, stride, count, size, mask);
  return each_is_clean(first, stride, outer, size, mask) &&
         each_is_clean(tail, stride, outer, size, mask);
}

static size_t magnitude(intptr_t stride) { return stride < 0 ? -(size_t)stride : (size_t)stride; }

/* False if the accesses would leave the address space, as those that never happen may. */
static bool find_hull(uintptr_t *first, intptr_t stride, size_t count, size_t size,
                      size_t *extent) {
  size_t reach;
  if (__builtin_mul_overflow(magnitude(stride), count - 1, &reach) || reach >= ADDRESS_LIMIT)
    return false;
  if (stride < 0) *first -= reach;
  *extent = reach + size;
  return *first < ADDRESS_LIMIT && *first + *extent < ADDRESS_LIMIT - 8;
}

#pragma GCC visibility push(default)

/* Whether none of the accesses has a shadow bit of `mask` set. Reports nothing. */
bool __tofrom_range_is_clean(uintptr_t first, intptr_t stride, size_t count, size_t size,
                             uint64_t mask) {
  size_t step = magnitude(stride), extent;
  if (!find_hull(&first, stride, count, size, &extent)) return false;
  if (*(volatile bool *)EVERY_ACCESS_FLAG &&
      !observe_range(first, step, count, size, mask, __builtin_return_address(0)))
    return false;
  if (step <= size) return span_is_clean(first, extent, mask);
  if (step <= DENSE_STRIDE && span_is_clean(first, extent, mask)) return true;
  return elements_are_clean(first, step, count, size, mask);
}

/* After a loop that made all of these stores. */
void __tofrom_store_range(uintptr_t first, intptr_t stride, size_t count, size_t size) {
  void *caller = __builtin_return_address(0);
  size_t step = magnitude(stride), extent;
  bool sees_all = *(volatile bool *)EVERY_ACCESS_FLAG;
  if (!find_hull(&first, stride, count, size, &extent)) return;
  if (!sees_all && (step <= DENSE_STRIDE ? span_is_clean(first, extent, ANY_STATE)
                                         : elements_are_clean(first, step, count, size, ANY_STATE)))
    return;
  if (step <= size) check_store(first, extent, caller);
  else check_stores(first, step, count, size, caller);
}
