/* Hashing and comparing the bytes of a block. */
#pragma once
#include <emmintrin.h>

#include "shadow.h"

/* The digests of four groups, each in its own word's low byte. A change to any one of the chosen
   bytes changes its group's. */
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

/* A mask of the bytes in the lanes of four groups, each of which fills a word of `copies`. */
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

/* Of `lanes`, those in groups where none of them differs, given the differences of each half. */
static inline uint64_t lanes_in_equal_groups(uint64_t lanes, __m128i low, __m128i high) {
  __m128i low_mask, high_mask, zero = _mm_setzero_si128();
  masks_of(lanes, &low_mask, &high_mask);
  __m128i equal = _mm_packs_epi32(_mm_cmpeq_epi32(_mm_and_si128(low, low_mask), zero),
                                  _mm_cmpeq_epi32(_mm_and_si128(high, high_mask), zero));
  return lanes & _mm_cvtsi128_si64(_mm_packs_epi16(equal, equal));
}

void take_digests_of_groups(uintptr_t block, uint64_t bad, uint64_t groups, intptr_t window);

/* `window` is what to add to an address to reach its byte from this process. */
static inline void take_digests(uintptr_t block, uint64_t changed, intptr_t window) {
  uint64_t bad = lanes_with(*block_of(block), BAD);
  uint64_t groups = whole_groups(changed) & whole_groups(bad);
  if (groups) take_digests_of_groups(block, bad, groups, window);
}

/* The same for whole blocks that are all BAD. */
void take_all_digests(uintptr_t begin, uintptr_t end, intptr_t window);
/* The same for a page, given the changed lanes of each of its blocks. */
void take_page_digests(uintptr_t page, const uint64_t *changed, intptr_t window);
/* The same for a page of poison. Its digests take no memory, unless they once had other values. */
void take_poison_digests(uintptr_t page);
/* Of the given BAD lanes, those whose bytes no longer match their digest, or hold poison. */
uint64_t rewritten_lanes(uintptr_t block, uint64_t lanes, intptr_t window);
uint64_t poisoned_lanes(uintptr_t block, uint64_t lanes, intptr_t window);
