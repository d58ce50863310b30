#include "kernel/ordered.h"

#include <stdlib.h>
#include <string.h>

static void await_turn(struct context *context, void *caller) {
  uint64_t turn = context->ordered_base + context->dispatched.current;
  WAIT_UNTIL(context->region->ordered_turn == turn, WAITS_FOR_TURN, caller);
}

static void begin_ordered(void) {
  struct context *context = SELF;
  if (!context->dispatched.is_ordered) return;
  await_turn(context, CALLER);
  TELL(acquired(&context->region->ordered));
}
STAND_IN(__kmpc_ordered, begin_ordered);

static void end_ordered(void) {
  struct context *context = running_context;
  if (!context->dispatched.is_ordered) return;
  TELL(released(&context->region->ordered));
  context->region->ordered_turn++;
  context->dispatched.has_had_turn = true;
}
STAND_IN(__kmpc_end_ordered, end_ordered);

/* After each iteration of an ordered loop, which may have skipped its `ordered` region. */
static void end_iteration(void) {
  struct context *context = running_context;
  if (!context->dispatched.is_ordered) return;
  if (!context->dispatched.has_had_turn) {
    await_turn(context, CALLER);
    context->region->ordered_turn++;
  }
  context->dispatched.has_had_turn = false;
  context->dispatched.current++;
}
STAND_IN(__kmpc_dispatch_fini_4, end_iteration);
STAND_IN(__kmpc_dispatch_fini_4u, end_iteration);
STAND_IN(__kmpc_dispatch_fini_8, end_iteration);
STAND_IN(__kmpc_dispatch_fini_8u, end_iteration);

/* A loop with `ordered(n)`. The region's threads share it, and know it by its place among those
   that they have begun. */
struct doacross {
  struct doacross *next;
  unsigned number;
  int rank, finished;
  uint64_t serial;
  uint8_t *posted; /* a bit for each iteration */
  struct axis {
    int64_t lower, upper, step;
  } axes[];
};

static int64_t extent_of(struct axis axis) { return (axis.upper - axis.lower) / axis.step + 1; }

static struct doacross **running_loop(void) {
  struct doacross **link = &SELF->region->doacross_loops;
  while (*link && (*link)->number != running_context->doacross_loops) link = &(*link)->next;
  return link;
}

static void begin_doacross(UNUSED void *ident, UNUSED int thread, int rank,
                           const struct axis *axes) {
  SELF->doacross_loops++;
  struct doacross **link = running_loop();
  if (*link) return;
  struct doacross *loop = *link = zeroed(sizeof *loop + rank * sizeof *axes);
  uint64_t iterations = 1;
  for (int i = 0; i < rank; i++) iterations *= extent_of(axes[i]) > 0 ? extent_of(axes[i]) : 0;
  *loop = (struct doacross){NULL,
                            running_context->doacross_loops,
                            rank,
                            0,
                            ++worker->serials,
                            .posted = zeroed(iterations / 8 + 1)};
  memcpy(loop->axes, axes, rank * sizeof *axes);
}
STAND_IN(__kmpc_doacross_init, begin_doacross);

/* -1 for an iteration outside the loop, which nobody has to wait for. */
static int64_t number_of(const struct doacross *loop, const int64_t *indices) {
  int64_t number = 0;
  for (int i = 0; i < loop->rank; i++) {
    int64_t index = (indices[i] - loop->axes[i].lower) / loop->axes[i].step;
    if (index < 0 || index >= extent_of(loop->axes[i])) return -1;
    number = number * extent_of(loop->axes[i]) + index;
  }
  return number;
}

static void await_iteration(UNUSED void *ident, UNUSED int thread, const int64_t *indices) {
  const struct doacross *loop = *running_loop();
  int64_t number = number_of(loop, indices);
  if (number < 0 || running_context->region->present == 1) return;
  WAIT_UNTIL(loop->posted[number / 8] >> number % 8 & 1, WAITS_FOR_TURN, CALLER);
  TELL(acquired(observer->meeting_at(FOR_ITERATION, number, loop->serial)));
}
STAND_IN(__kmpc_doacross_wait, await_iteration);

static void post_iteration(UNUSED void *ident, UNUSED int thread, const int64_t *indices) {
  const struct doacross *loop = *running_loop();
  int64_t number = number_of(loop, indices);
  if (number < 0) return;
  loop->posted[number / 8] |= 1 << number % 8;
  TELL(released(observer->meeting_at(FOR_ITERATION, number, loop->serial)));
}
STAND_IN(__kmpc_doacross_post, post_iteration);

static void drop(struct doacross **link) {
  struct doacross *loop = *link;
  *link = loop->next;
  free(loop->posted);
  free(loop);
}

static void end_doacross(void) {
  struct doacross **link = running_loop();
  if (*link && ++(*link)->finished == running_context->region->present) drop(link);
}
STAND_IN(__kmpc_doacross_fini, end_doacross);

void free_doacross_loops(struct region *region) {
  while (region->doacross_loops) drop(&region->doacross_loops);
}
