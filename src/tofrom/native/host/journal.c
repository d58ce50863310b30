#include "host/journal.h"

#include <stdlib.h>
#include <string.h>

#include "base/guarded.h"

typedef int64_t any_word __attribute__((aligned(1)));

struct read {
  const any_word *address;
  int64_t value;
};

bool tofrom_keeps_journal;
static struct read *reads;
static size_t read_count, capacity;

void tofrom_note_reads(const int64_t *first, size_t count) {
  for (const any_word *word = first; tofrom_keeps_journal && count; count--, word++) {
    if (read_count && reads[read_count - 1].address == word) continue;
    if (read_count == capacity) {
      capacity = 2 * capacity + 64;
      reads = reallocarray(reads, capacity, sizeof *reads);
      if (!reads) fail("out of host memory while reading a directive's arguments");
    }
    reads[read_count++] = (struct read){word, *word};
  }
}

EXPORT void tofrom_begin_journal(void) {
  tofrom_keeps_journal = true;
  read_count = 0;
}

/* Returns its size in bytes. */
EXPORT int64_t tofrom_end_journal(void) {
  tofrom_keeps_journal = false;
  return read_count * sizeof *reads;
}

EXPORT void tofrom_copy_journal(void *to) {
  if (read_count) memcpy(to, reads, read_count * sizeof *reads);
}

struct replay {
  const struct read *next, *end;
};

static void replay(void *context) {
  struct replay *rest = context;
  const struct read *next = rest->next;
  while (next < rest->end && *next->address == next->value) next++;
  rest->next = next;
}

/* Whether each word of a copied journal still has its value. */
EXPORT int64_t tofrom_journal_holds(const struct read *first, size_t size) {
  struct replay rest = {first, first + size / sizeof *first};
  return !guarded(replay, &rest) && rest.next == rest.end;
}
