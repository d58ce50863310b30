/* Noticing that code without checks, such as BLAS, has written over BAD bytes. */
#include <emmintrin.h>
#include <string.h>

#include "shadow.h"

/* digest_for on four groups at once, each in its own word's low byte. */
static inline __m128i hash_four(const __m128i *groups, __m128i bytes) {
  __m128i even = _mm_and_si128(_mm_xor_si128(_mm_loadu_si128(groups), _mm_set1_epi8((char)POISON)), bytes);
  __m128i odd = _mm_srli_epi16(even, 8);
  __m128i sum = _mm_add_epi32(_mm_madd_epi16(even, _mm_set1_epi32(1 | 29 << 16)),
                              _mm_madd_epi16(odd, _mm_set1_epi32(3 | 113 << 16)));
  return _mm_and_si128(sum, _mm_set1_epi32(0xff));
}

/* The eight digests of a block's bytes, given a mask for each half. */
static inline uint64_t hash_block(uintptr_t bytes, __m128i low, __m128i high) {
  const __m128i *groups = (const __m128i *)bytes;
  __m128i hashes = _mm_packs_epi32(hash_four(groups, low), hash_four(groups + 1, high));
  return _mm_cvtsi128_si64(_mm_packus_epi16(hashes, hashes));
}

/* bytes_of for the lanes of four groups, each of which fills a word of `copies`. */
static inline __m128i bytes_of_four(__m128i copies) {
  __m128i own_lane = _mm_set1_epi32(0x40100401);
  return _mm_cmpeq_epi8(_mm_and_si128(copies, own_lane), own_lane);
}

static inline void masks_of(uint64_t lanes, __m128i *low, __m128i *high) {
  __m128i pairs = _mm_unpacklo_epi8(_mm_cvtsi64_si128(lanes), _mm_cvtsi64_si128(lanes));
  *low = bytes_of_four(_mm_unpacklo_epi16(pairs, pairs));
  *high = bytes_of_four(_mm_unpackhi_epi16(pairs, pairs));
}

static inline uint64_t hash_lanes(uintptr_t bytes, uint64_t lanes) {
  __m128i low, high;
  masks_of(lanes, &low, &high);
  return hash_block(bytes, low, high);
}

/* All the bits of each byte that is not zero. */
static inline uint64_t whole_groups(uint64_t word) {
  return ~_mm_cvtsi128_si64(_mm_cmpeq_epi8(_mm_cvtsi64_si128(word), _mm_setzero_si128()));
}

void take_all_digests(uintptr_t begin, uintptr_t end, intptr_t window) {
  flag_pages(begin, end, DIGESTED);
  for (uintptr_t block = begin; block < end; block += BLOCK)
    *(uint64_t *)digest_of(block) = hash_block(block + window, _mm_set1_epi8(-1), _mm_set1_epi8(-1));
}

/* It may undo what another thread has just done to a digest, which can only hide a finding. */
void take_page_digests(uintptr_t page, const uint64_t *changed, intptr_t window) {
  flag_page(page, DIGESTED);
  const uint64_t *states = block_of(page);
  uint64_t *digests = (uint64_t *)digest_of(page);
  for (size_t i = 0; i < PAGE_SIZE / BLOCK;) {
    uint64_t state = states[i], lanes = changed[i], groups = whole_groups(lanes);
    __m128i low, high;
    masks_of(lanes_with(state, BAD), &low, &high);
    do /* strided writes leave runs of blocks that are alike */
      if (lanes) digests[i] ^= (digests[i] ^ hash_block(page + i * BLOCK + window, low, high)) & groups;
    while (++i < PAGE_SIZE / BLOCK && states[i] == state && changed[i] == lanes);
  }
}

void take_poison_digests(uintptr_t page) {
  if (!(*flags_of(page) & DIGESTED)) return;
  memset(digest_of(page), 0, PAGE_SIZE / GROUP);
  __atomic_fetch_and(flags_of(page), ~DIGESTED, __ATOMIC_RELAXED);
}

/* A block lies on one page, so all of it can be read if any of it can. */
void take_digests(uintptr_t block, uint64_t changed, intptr_t window) {
  uint64_t bad = lanes_with(*block_of(block), BAD);
  uint64_t groups = whole_groups(changed) & whole_groups(bad);
  if (!groups) return;
  uint64_t digests = hash_lanes(block + window, bad);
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
  uint64_t digests = hash_lanes(block + window, lanes_with(*block_of(block), BAD));
  return lanes & whole_groups(digests ^ *(const uint64_t *)digest_of(block));
}

uint64_t poisoned_lanes(uintptr_t block, uint64_t lanes, intptr_t window) {
  uint64_t found = 0;
  for (unsigned at = 0; at < BLOCK; at += GROUP) {
    uint8_t group = lanes >> 2 * at;
    if (group && !contents_of(block + window + at, group)) found |= (uint64_t)group << 2 * at;
  }
  return found;
}
