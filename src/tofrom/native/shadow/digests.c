/* Noticing that code without checks, such as BLAS, has written over BAD bytes. */
#include "shadow/digests.h"

#include <string.h>

void take_all_digests(uintptr_t begin, uintptr_t end, intptr_t window) {
  flag_pages(begin, end, DIGESTED);
  for (uintptr_t block = begin; block < end; block += BLOCK)
    *(uint64_t *)digest_of(block) = hash_block(block + window, mask_of(ALL_LANES));
}

/* It may undo what another thread has just done to a digest, which can only hide a finding. */
VECTORISED void take_page_digests(uintptr_t page, const uint64_t *changed, intptr_t window) {
  const uint64_t *states = block_of(page);
  uint64_t *digests = (uint64_t *)digest_of(page);
  /* To read new memory before writing it would take two page faults. */
  if (!(*flags_of(page) & DIGESTED)) __atomic_fetch_or(&digests[0], 0, __ATOMIC_RELAXED);
  flag_page(page, DIGESTED);
  for (size_t i = 0, end; i < PAGE_SIZE / BLOCK; i = end) {
    /* Strided writes leave runs of blocks that are alike. */
    uint64_t state = states[i], lanes = changed[i], groups = whole_groups(lanes);
    for (end = i + 1; end < PAGE_SIZE / BLOCK && states[end] == state && changed[end] == lanes;) end++;
    if (!lanes) continue;
    struct byte_mask mask = mask_of(lanes_with(state, BAD));
    for (; i < end; i++)
      digests[i] ^= (digests[i] ^ hash_block(page + i * BLOCK + window, mask)) & groups;
  }
}

void take_poison_digests(uintptr_t page) {
  if (!(*flags_of(page) & DIGESTED)) return;
  memset(digest_of(page), 0, PAGE_SIZE / GROUP);
  __atomic_fetch_and(flags_of(page), ~DIGESTED, __ATOMIC_RELAXED);
}

/* A block lies on one page, so all of it can be read if any of it can. */
void take_digests_of_groups(uintptr_t block, uint64_t bad, uint64_t groups, intptr_t window) {
  uint64_t digests = hash_block(block + window, mask_of(bad));
  if (!digests && !(*flags_of(block) & DIGESTED)) return;
  flag_page(block, DIGESTED);
  if (groups == -1ull) *(uint64_t *)digest_of(block) = digests;
  else /* other threads may be taking those of the other groups */
    for (groups &= 0x0101010101010101ull; groups; groups &= groups - 1) {
      unsigned shift = __builtin_ctzll(groups);
      digest_of(block)[shift / 8] = digests >> shift;
    }
}

uint64_t rewritten_lanes(uintptr_t block, uint64_t lanes, intptr_t window) {
  if (!lanes) return 0;
  uint64_t digests = hash_block(block + window, mask_of(lanes_with(*block_of(block), BAD)));
  return lanes & whole_groups(digests ^ *(const uint64_t *)digest_of(block));
}

uint64_t poisoned_lanes(uintptr_t block, uint64_t lanes, intptr_t window) {
  static const uint8_t poison[BLOCK] = {[0 ... BLOCK - 1] = POISON};
  return lanes ? lanes_in_equal_groups(lanes, (const void *)(block + window), poison) : 0;
}
