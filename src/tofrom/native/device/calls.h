/* Calling compiled code whose number of arguments is known only at run time. */
#pragma once
#include <stdarg.h>

#include "../common.h"

void call_with_words(void *function, int count, const int64_t *words);

/* The body of a `teams` or `parallel` region, and what it captures. */
struct outlined {
  void *function;
  int count;
  const int64_t *arguments;
};

void call_outlined(int *thread, int *bound, const struct outlined *outlined);

#define TAKE_ARGUMENTS(words, count, last)                                                         \
  int64_t words[count + 1];                                                                        \
  va_list list;                                                                                    \
  va_start(list, last);                                                                            \
  for (int i = 0; i < count; i++) words[i] = va_arg(list, int64_t);                                \
  va_end(list)
