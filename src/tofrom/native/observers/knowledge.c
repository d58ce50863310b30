#include "observers/knowledge.h"

#include <stdlib.h>
#include <string.h>

/* A larger set has some gaps filled in, which can hide a race but never invent one. */
enum { MOST_STRETCHES = 256, KEPT_OLDEST = 16, FILLED_AT_ONCE = 64 };

static void make_room(struct knowledge *known, uint32_t count) {
  if (count <= known->capacity) return;
  known->capacity = 2 * count + 2;
  known->stretches = resized(known->stretches, known->capacity * sizeof(struct stretch));
}

static void limit(struct knowledge *known) {
  if (known->count <= MOST_STRETCHES) return;
  uint32_t filled = known->count - MOST_STRETCHES + FILLED_AT_ONCE;
  struct stretch *kept = &known->stretches[KEPT_OLDEST];
  kept->last = kept[filled].last;
  known->count -= filled;
  memmove(kept + 1, kept + filled + 1, (known->count - KEPT_OLDEST - 1) * sizeof *kept);
}

static void append(struct knowledge *known, struct stretch next) {
  struct stretch *last = known->count ? &known->stretches[known->count - 1] : NULL;
  if (!last || next.first > last->last + 1)
    known->stretches[known->count++] = next;
  else if (next.last > last->last)
    last->last = next.last;
}

void learn(struct knowledge *known, const struct knowledge *news) {
  if (!news->count) return;
  make_room(known, known->count + news->count);
  /* The old stretches move to the end, so that the merged ones never overtake them. */
  struct stretch *old = known->stretches + news->count, *old_end = old + known->count;
  const struct stretch *new = news->stretches, *new_end = new + news->count;
  memmove(old, known->stretches, known->count * sizeof *old);
  known->count = 0;
  while (old < old_end || new < new_end)
    append(known, new == new_end || (old < old_end && old->first < new->first) ? *old++ : *new++);
  limit(known);
}

void learn_moment(struct knowledge *known, moment now) {
  make_room(known, known->count + 1);
  append(known, (struct stretch){now, now});
  limit(known);
}

void free_knowledge(struct knowledge *known) {
  free(known->stretches);
  *known = (struct knowledge){0};
}

bool look_up(const struct knowledge *known, moment when, struct stretch *alike) {
  uint32_t low = 0, high = known->count;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (known->stretches[middle].last < when) low = middle + 1;
    else high = middle;
  }
  if (low < known->count && known->stretches[low].first <= when) {
    *alike = known->stretches[low];
    return true;
  }
  alike->first = low ? known->stretches[low - 1].last + 1 : 0;
  alike->last = low < known->count ? known->stretches[low].first - 1 : UINT32_MAX;
  return false;
}
