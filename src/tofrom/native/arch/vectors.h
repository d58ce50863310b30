/* Hashing and comparing a block of 32 bytes with SSE2. shadow/shadow.h explains groups and lanes. */
#pragma once
#include <emmintrin.h>
#include <stdint.h>

#include "arch/processor.h"
#include "layout.h"

/* The digests of four groups, each in its own word's low byte. A change to any one of the chosen
   bytes changes its group's. */
static inline __m128i hash_four(const __m128i *groups, __m128i bytes) {
  __m128i even = _mm_and_si128(_mm_xor_si128(_mm_loadu_si128(groups), _mm_set1_epi8((char)POISON)), bytes);
  __m128i odd = _mm_srli_epi16(even, 8);
  __m128i sum = _mm_add_epi32(_mm_madd_epi16(even, _mm_set1_epi32(1 | 29 << 16)),
                              _mm_madd_epi16(odd, _mm_set1_epi32(3 | 113 << 16)));
  return _mm_and_si128(sum, _mm_set1_epi32(0xff));
}

/* All the bits of the chosen bytes, for each half of a block. */
struct byte_mask {
  __m128i low, high;
};

/* The eight digests of a block's bytes. */
static inline uint64_t hash_block(uintptr_t bytes, struct byte_mask mask) {
  const __m128i *groups = (const __m128i *)bytes;
  __m128i hashes = _mm_packs_epi32(hash_four(groups, mask.low), hash_four(groups + 1, mask.high));
  return _mm_cvtsi128_si64(_mm_packus_epi16(hashes, hashes));
}

/* A mask of the bytes in the lanes of four groups, each of which fills a word of `copies`. */
static inline __m128i bytes_of_four(__m128i copies) {
  __m128i own_lane = _mm_set1_epi32(0x40100401);
  return _mm_cmpeq_epi8(_mm_and_si128(copies, own_lane), own_lane);
}

static inline struct byte_mask mask_of(uint64_t lanes) {
  __m128i pairs = _mm_unpacklo_epi8(_mm_cvtsi64_si128(lanes), _mm_cvtsi64_si128(lanes));
  return (struct byte_mask){bytes_of_four(_mm_unpacklo_epi16(pairs, pairs)),
                            bytes_of_four(_mm_unpackhi_epi16(pairs, pairs))};
}

/* All the bits of each byte that is not zero. */
static inline uint64_t whole_groups(uint64_t word) {
  return ~_mm_cvtsi128_si64(_mm_cmpeq_epi8(_mm_cvtsi64_si128(word), _mm_setzero_si128()));
}

/* Of `lanes`, those in groups where none of them differs between the two blocks. */
static inline uint64_t lanes_in_equal_groups(uint64_t lanes, const void *one, const void *other) {
  const __m128i *left = one, *right = other, zero = _mm_setzero_si128();
  __m128i low = _mm_xor_si128(_mm_loadu_si128(left), _mm_loadu_si128(right));
  __m128i high = _mm_xor_si128(_mm_loadu_si128(left + 1), _mm_loadu_si128(right + 1));
  struct byte_mask mask = mask_of(lanes);
  __m128i equal = _mm_packs_epi32(_mm_cmpeq_epi32(_mm_and_si128(low, mask.low), zero),
                                  _mm_cmpeq_epi32(_mm_and_si128(high, mask.high), zero));
  return lanes & _mm_cvtsi128_si64(_mm_packs_epi16(equal, equal));
}

/* Like memset, for bytes that this core will not use soon. It does not fetch their old contents. */
static inline void fill_past_caches(char *begin, uint8_t byte, size_t size) {
  char *end = begin + size, *line = (char *)(((uintptr_t)begin + CACHE_LINE - 1) & -CACHE_LINE);
  __builtin_memset(begin, byte, line - begin);
  for (; line + CACHE_LINE <= end; line += CACHE_LINE)
    for (size_t at = 0; at < CACHE_LINE; at += sizeof(__m128i))
      _mm_stream_si128((__m128i *)(line + at), _mm_set1_epi8(byte));
  __builtin_memset(line, byte, end - line);
  _mm_sfence();
}
