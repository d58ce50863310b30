#include "calls.h"

#include <string.h>

/* Words after the sixth go on the stack in order, just as a struct's fields do. */
#define CALL_WITH(capacity)                                                                        \
  do {                                                                                             \
    struct rest {                                                                                  \
      int64_t words[capacity];                                                                     \
    } rest = {{0}};                                                                                \
    if (count > 6) memcpy(rest.words, words + 6, (count - 6) * sizeof *words);                     \
    ((void (*)(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, struct rest))function)(       \
        first[0], first[1], first[2], first[3], first[4], first[5], rest);                         \
  } while (0)

CALLS_PROGRAM
void call_with_words(void *function, int count, const int64_t *words) {
  int64_t first[6] = {0};
  memcpy(first, words, (count < 6 ? count : 6) * sizeof *words);
  if (count <= 32)
    CALL_WITH(26);
  else
    CALL_WITH(MAX_ARGUMENTS);
}

void call_outlined(int *thread, int *bound, const struct outlined *outlined) {
  int64_t words[outlined->count + 2];
  words[0] = (intptr_t)thread;
  words[1] = (intptr_t)bound;
  for (int i = 0; i < outlined->count; i++) words[i + 2] = outlined->arguments[i];
  call_with_words(outlined->function, outlined->count + 2, words);
}
