/* Noticing that code without checks, such as BLAS, has written over BAD bytes. */
#include <emmintrin.h>
#include <string.h>

#include "shadow.h"

enum { GROUP = 4 };

/* A change to any one byte changes the hash. */
static inline uint8_t hash(uint32_t word) {
  return 0x5b + word + 3 * (word >> 8) + 29 * (word >> 16) + 113 * (word >> 24);
}

/* The same for four words at once, each in its own word's low byte. */
static inline __m128i hash_four(const __m128i *words) {
  __m128i even = _mm_loadu_si128(words), odd = _mm_srli_epi16(even, 8);
  __m128i sum = _mm_add_epi32(_mm_madd_epi16(even, _mm_set1_epi32(1 | 29 << 16)),
                              _mm_madd_epi16(odd, _mm_set1_epi32(3 | 113 << 16)));
  return _mm_and_si128(_mm_add_epi32(sum, _mm_set1_epi32(0x5b)), _mm_set1_epi32(0xff));
}

void take_all_digests(uintptr_t begin, uintptr_t end, intptr_t window) {
  for (uintptr_t block = begin; block < end; block += BLOCK) {
    const __m128i *words = (const __m128i *)(block + window);
    __m128i hashes = _mm_packs_epi32(hash_four(words), hash_four(words + 1));
    _mm_storel_epi64((__m128i *)digest_of(block), _mm_packus_epi16(hashes, hashes));
  }
}

static inline uint32_t bytes_of(uint8_t lanes) {
  return ((lanes & 1) | (lanes & 4) << 6 | (lanes & 16) << 12 | (lanes & 64) << 18) * 0xffu;
}

static inline uint32_t group_at(uintptr_t address) {
  uint32_t word;
  memcpy(&word, (void *)address, sizeof word);
  return word;
}

#define FOR_EACH_GROUP(group, lanes)                                                               \
  for (unsigned group = 0; group < BLOCK / GROUP; group++)                                         \
    if ((uint8_t)((lanes) >> 8 * group))

void take_digests(uintptr_t block, uint64_t changed, intptr_t window) {
  uint64_t bad = lanes_with(*block_of(block), BAD);
  uint8_t *digests = digest_of(block);
  if (bad == ALL_LANES && changed == ALL_LANES) {
    take_all_digests(block, block + BLOCK, window);
    return;
  }
  FOR_EACH_GROUP(group, changed) {
    uint32_t bytes = bytes_of(bad >> 8 * group);
    if (bytes) digests[group] = hash(group_at(block + window + GROUP * group) & bytes);
  }
}

uint64_t rewritten_lanes(uintptr_t block, uint64_t lanes, intptr_t window) {
  uint64_t bad = lanes_with(*block_of(block), BAD), found = 0;
  FOR_EACH_GROUP(group, lanes) {
    uint32_t word = group_at(block + window + GROUP * group) & bytes_of(bad >> 8 * group);
    if (hash(word) != digest_of(block)[group]) found |= 0xffull << 8 * group;
  }
  return found & lanes;
}

uint64_t poisoned_lanes(uintptr_t block, uint64_t lanes, intptr_t window) {
  uint64_t found = 0;
  FOR_EACH_GROUP(group, lanes) {
    uint32_t difference = group_at(block + window + GROUP * group) ^ POISON * 0x01010101u;
    if (!(difference & bytes_of(lanes >> 8 * group))) found |= 0xffull << 8 * group;
  }
  return found & lanes;
}
