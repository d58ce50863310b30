/* Hashes of BAD bytes, which show whether code without checks has written over them. */
#pragma once
#include "arch/vectors.h"
#include "shadow/shadow.h"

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
