/* Running a compiled mapper, and collecting the components that it pushes. */
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

struct components {
  int64_t count;
  int64_t *words;
  int64_t capacity;
};

EXPORT void __tgt_push_mapper_component(struct components *list, int64_t base, int64_t begin,
                                        int64_t size, int64_t type, int64_t name) {
  if (list->count == list->capacity) {
    list->capacity = 2 * list->capacity + 64;
    list->words = reallocarray(list->words, list->capacity, COMPONENT_WORDS * sizeof(int64_t));
    if (!list->words) fail("out of host memory while expanding a mapper");
  }
  const int64_t words[COMPONENT_WORDS] = {base, begin, size, type, name};
  memcpy(list->words + COMPONENT_WORDS * list->count++, words, sizeof words);
}

/* The mapper adds this to each component's 16-bit MEMBER_OF field, which long arrays would
   overflow. We find parents by address, so the field is not needed. */
EXPORT int64_t __tgt_mapper_num_components(UNUSED struct components *list) { return 0; }

/* The result is good until the next call. */
EXPORT struct components *tofrom_run_mapper(void *mapper, int64_t base, int64_t begin,
                                            int64_t size, int64_t type, int64_t name) {
  static struct components list;
  list.count = 0;
  ((void (*)(void *, int64_t, int64_t, int64_t, int64_t, int64_t))mapper)(&list, base, begin, size,
                                                                          type, name);
  return &list;
}
