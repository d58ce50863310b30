/* Comparing and hashing ranges of memory. A range may be unreadable, as the copy will then find. */
#include <string.h>

#include "base/guarded.h"

struct job {
  const char *bytes, *others;
  size_t size;
  uint64_t result;
};

static void compare(void *context) {
  struct job *job = context;
  job->result = !memcmp(job->bytes, job->others, job->size);
}

EXPORT int64_t tofrom_are_equal(const char *bytes, const char *others, size_t size) {
  struct job job = {bytes, others, size, false};
  return !guarded(compare, &job) && job.result;
}

/* Each step is invertible, so a change to any one word changes the hash. */
static inline uint64_t mix(uint64_t state, uint64_t word) {
  state = (state ^ word) * 0x9e3779b97f4a7c15ull;
  return state ^ state >> 29;
}

static void hash(void *context) {
  enum { STREAMS = 8 }; /* independent ones keep the multiplier busy */
  struct job *job = context;
  const char *at = job->bytes, *end = at + job->size;
  uint64_t states[STREAMS] = {1, 2, 3, 4, 5, 6, 7, 8}, word, result = job->size;
  for (; end - at >= 8 * STREAMS; at += 8 * STREAMS)
    for (int i = 0; i < STREAMS; i++) {
      memcpy(&word, at + 8 * i, 8);
      KEEP_SCALAR(word);
      states[i] = mix(states[i], word);
    }
  for (; at < end; at++) result = mix(result, (uint8_t)*at);
  for (int i = 0; i < STREAMS; i++) result = mix(result, states[i]);
  job->result = result ?: 1;
}

/* 0 if the range cannot be read. */
EXPORT int64_t tofrom_hash(const char *bytes, size_t size) {
  struct job job = {bytes, NULL, size, 0};
  return guarded(hash, &job) ? 0 : job.result;
}
