/* Dealing a loop's iterations to teams and threads in turn, so that neighbours meet on different
   ones. Compilers number a loop's iterations upwards, in steps of one. */
#include <stdlib.h>
#include <string.h>

#include "../device/loops.h"
#include "../instrumentation.h"
#include "locks.h"

/* A longer loop is dealt in chunks, which the checks can take a range at a time. */
enum { MOST_CHUNKS = 8192, LARGEST_RETURNING_LOOP = 1 << 29 };

struct crew {
  uint64_t member, size;
};

static struct crew teams(void) { return (struct crew){SELF->team->number, SELF->team->count}; }

static struct crew threads(void) {
  return (struct crew){SELF->context.thread, SELF->context.region->size};
}

static uint64_t smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint64_t chunk_for(uint64_t count, uint64_t most) { return count / most + 1; }

static struct share in_turn(uint64_t lower, uint64_t count, struct crew crew, uint64_t chunk) {
  chunk = smaller(chunk, count ?: 1);
  return (struct share){lower, count, crew.member * chunk, crew.size * chunk, .chunk = chunk};
}

static struct share one_block(uint64_t lower, uint64_t count, struct crew crew) {
  uint64_t each = count / crew.size, extra = count % crew.size;
  uint64_t size = each + (crew.member < extra);
  uint64_t first = size ? crew.member * each + smaller(crew.member, extra) : count;
  return (struct share){lower, count, first, count, .chunk = size};
}

/* Sets the first and last iteration of the next chunk, if there is one. */
static bool take_chunk(struct share *share, uint64_t *first, uint64_t *last) {
  if (share->next >= share->count) return false;
  share->current = share->next;
  *first = share->lower + share->next;
  *last = *first + smaller(share->chunk, share->count - share->next) - 1;
  share->next += share->step;
  begin_iterations(*first, *last);
  return true;
}

static bool hand_out(struct share *share, int *is_last, void *lower, void *upper) {
  uint64_t first, last;
  if (!take_chunk(share, &first, &last)) return false;
  memcpy(lower, &first, share->width);
  memcpy(upper, &last, share->width);
  if (is_last) *is_last = last == share->lower + share->count - 1;
  return true;
}

static void end_loop(void) { begin_iterations(-1, -1); }
STAND_IN(__kmpc_for_static_fini, end_loop);
STAND_IN(__kmpc_distribute_static_fini, end_loop);

/* The compiler commands make a static loop come back for more; see instrument/chunks.py. */
static void announce_loop(int may_deal) {
  SELF->context.dealing = may_deal ? IN_TURN : ONE_BLOCK_EACH;
}
STAND_IN(__tofrom_announce_loop, announce_loop);

static bool next_chunk(int *is_last, void *lower, void *upper) {
  return hand_out(&SELF->context.share, is_last, lower, upper);
}
STAND_IN(__tofrom_next_chunk, next_chunk);

static void begin_static(int kind, int *is_last, void *lower, void *upper, void *stride,
                         uint64_t first, uint64_t count, int64_t chunk, int width) {
  struct context *context = &SELF->context;
  enum dealing dealing = count < LARGEST_RETURNING_LOOP ? context->dealing : NOT_ANNOUNCED;
  kind &= KIND_MASK;
  struct crew crew = kind == DISTRIBUTE || kind == DISTRIBUTE_CHUNKED ? teams() : threads();
  bool is_chunked = kind == STATIC_CHUNKED || kind == STATIC_SIMD || kind == DISTRIBUTE_CHUNKED;
  struct share share = is_chunked           ? in_turn(first, count, crew, chunk > 0 ? chunk : 1)
                       : dealing == IN_TURN ? in_turn(first, count, crew, chunk_for(count, MOST_CHUNKS))
                                            : one_block(first, count, crew);
  share.width = width;
  uint64_t step = dealing == NOT_ANNOUNCED ? share.step : count, after = first + count, last = after - 1;
  memcpy(stride, &step, width);
  *is_last = false;
  if (!hand_out(&share, is_last, lower, upper)) {
    memcpy(lower, &after, width);
    memcpy(upper, &last, width);
  } else if (dealing == NOT_ANNOUNCED && is_chunked) { /* the program takes the other chunks */
    *is_last = (count - 1) / share.chunk % crew.size == crew.member;
    share.next = count;
    end_loop();
  }
  context->share = share;
  context->dealing = NOT_ANNOUNCED;
}

static void begin_dispatch(int kind, uint64_t first, uint64_t count, int64_t chunk, int width) {
  struct context *context = &SELF->context;
  kind &= KIND_MASK;
  bool is_ordered = FIRST_ORDERED <= kind && kind <= LAST_ORDERED;
  kind -= is_ordered * ORDERED_OFFSET;
  bool is_chunked = kind == STATIC_CHUNKED || kind == DYNAMIC || kind == GUIDED;
  context->share = kind == STATIC ? one_block(first, count, threads())
                                  : in_turn(first, count, threads(), is_chunked && chunk > 0 ? chunk : 1);
  context->share.width = width;
  context->share.is_ordered = is_ordered;
}

static int next_dispatch(UNUSED void *ident, UNUSED int thread, int *is_last, void *lower,
                         void *upper, void *stride) {
  struct context *context = &SELF->context;
  if (stride) memcpy(stride, &(uint64_t){1}, context->share.width);
  if (hand_out(&context->share, is_last, lower, upper)) return true;
  if (context->share.is_ordered) context->ordered_base += context->share.count;
  end_loop();
  return false;
}

static void await_turn(void *caller) {
  struct context *context = &SELF->context;
  uint64_t turn = context->ordered_base + context->share.current;
  WAIT_UNTIL(context->region->ordered_turn == turn, WAITS_FOR_TURN, caller);
}

static void begin_ordered(void) {
  if (!SELF->context.share.is_ordered) return;
  await_turn(CALLER);
  acquire(&SELF->context.region->ordered);
}
STAND_IN(__kmpc_ordered, begin_ordered);

static void end_ordered(void) {
  struct context *context = &SELF->context;
  if (!context->share.is_ordered) return;
  release(&context->region->ordered);
  context->region->ordered_turn++;
  context->share.has_had_turn = true;
}
STAND_IN(__kmpc_end_ordered, end_ordered);

/* After each iteration of an ordered loop, which may have skipped its `ordered` region. */
static void end_iteration(void) {
  struct context *context = &SELF->context;
  if (!context->share.is_ordered) return;
  if (!context->share.has_had_turn) {
    await_turn(CALLER);
    context->region->ordered_turn++;
  }
  context->share.has_had_turn = false;
  context->share.current++;
}

static void nothing(void) {}
STAND_IN(__kmpc_dispatch_deinit, nothing);

/* Flang hands over a function for one iteration. With no location, the compiler commands have made
   it do a block of them, whose size is ours to choose. */
typedef void loop_body(uint64_t index, void *captured);

static void run_loop(void *ident, loop_body *body, void *captured, uint64_t count,
                     struct crew crew, uint64_t chunk) {
  struct tofrom_blocks *blocks = ident ? NULL : captured;
  if (blocks) count = blocks->count;
  if (!chunk) chunk = chunk_for(count, MOST_CHUNKS * SELF->team->count);
  struct share share = in_turn(0, count, crew, chunk);
  if (blocks) blocks->size = share.chunk;
  for (uint64_t first, last; take_chunk(&share, &first, &last);)
    if (blocks) body(first / share.chunk, blocks);
    else
      for (; first <= last; first++) body(first, captured);
  end_loop();
}

static void run_combined_loop(void *ident, loop_body *body, void *captured, uint64_t count,
                              uint64_t team_chunk, uint64_t thread_chunk) {
  struct crew outer = teams(), inner = threads();
  if (!team_chunk) {
    struct crew all = {inner.member * outer.size + outer.member, inner.size * outer.size};
    return run_loop(ident, body, captured, count, all, thread_chunk);
  }
  struct share of_team = in_turn(0, count, outer, team_chunk);
  for (uint64_t begin, end, first, last; take_chunk(&of_team, &begin, &end);)
    for (struct share own = in_turn(begin, end - begin + 1, inner, thread_chunk ?: 1);
         take_chunk(&own, &first, &last);)
      for (; first <= last; first++) body(first, captured);
  end_loop();
}

#define LOOPS(suffix, type, signed_type, unsigned_type)                                            \
  static uint64_t count_##suffix(type first, type last) {                                          \
    return last < first ? 0 : (uint64_t)((unsigned_type)last - (unsigned_type)first) + 1;          \
  }                                                                                                \
  static void static_##suffix(UNUSED void *ident, UNUSED int thread, int kind, int *is_last,       \
                              type *lower, type *upper, void *stride, UNUSED type step,            \
                              signed_type chunk) {                                                 \
    begin_static(kind, is_last, lower, upper, stride, *lower, count_##suffix(*lower, *upper),      \
                 chunk, sizeof(type));                                                             \
  }                                                                                                \
  static void dispatch_##suffix(UNUSED void *ident, UNUSED int thread, int kind, type first,       \
                                type last, UNUSED type step, signed_type chunk) {                  \
    begin_dispatch(kind, first, count_##suffix(first, last), chunk, sizeof(type));                 \
  }                                                                                                \
  static void combined_##suffix(void *ident, loop_body *body, void *captured, unsigned_type count, \
                                UNUSED type size, unsigned_type outer, unsigned_type inner) {      \
    run_combined_loop(ident, body, captured, count, outer, inner);                                 \
  }                                                                                                \
  static void distribute_##suffix(void *ident, loop_body *body, void *captured,                    \
                                  unsigned_type count, unsigned_type chunk) {                      \
    run_loop(ident, body, captured, count, teams(), chunk);                                        \
  }                                                                                                \
  static void for_##suffix(void *ident, loop_body *body, void *captured, unsigned_type count,      \
                           UNUSED type size, unsigned_type chunk) {                                \
    run_loop(ident, body, captured, count, threads(), chunk);                                      \
  }                                                                                                \
  STAND_IN(__kmpc_for_static_init_##suffix, static_##suffix);                                      \
  STAND_IN(__kmpc_distribute_static_init_##suffix, static_##suffix);                               \
  STAND_IN(__kmpc_dispatch_init_##suffix, dispatch_##suffix);                                      \
  STAND_IN(__kmpc_dispatch_next_##suffix, next_dispatch);                                          \
  STAND_IN(__kmpc_dispatch_fini_##suffix, end_iteration);                                          \
  STAND_IN(__kmpc_distribute_for_static_loop_##suffix, combined_##suffix);                         \
  STAND_IN(__kmpc_distribute_static_loop_##suffix, distribute_##suffix);                           \
  STAND_IN(__kmpc_for_static_loop_##suffix, for_##suffix)

LOOPS(4, int32_t, int32_t, uint32_t);
LOOPS(4u, uint32_t, int32_t, uint32_t);
LOOPS(8, int64_t, int64_t, uint64_t);
LOOPS(8u, uint64_t, int64_t, uint64_t);

/* `ordered(n)`: each iteration that is posted gets a lock, at an address that no object has. */
struct doacross {
  int rank;
  struct axis {
    int64_t lower, upper, step;
  } axes[];
};

static void begin_doacross(UNUSED void *ident, UNUSED int thread, int rank, const struct axis *axes) {
  struct doacross *loop = resized(NULL, sizeof *loop + rank * sizeof *axes);
  loop->rank = rank;
  memcpy(loop->axes, axes, rank * sizeof *axes);
  SELF->context.doacross = loop;
  SELF->context.doacross_loops++;
}
STAND_IN(__kmpc_doacross_init, begin_doacross);

static struct lock *lock_of_iteration(const int64_t *indices) {
  const struct context *context = &SELF->context;
  uint64_t number = 0;
  for (int i = 0; i < context->doacross->rank; i++) {
    struct axis axis = context->doacross->axes[i];
    int64_t index = (indices[i] - axis.lower) / axis.step;
    int64_t extent = (axis.upper - axis.lower) / axis.step + 1;
    if (index < 0 || index >= extent) return NULL;
    number = number * extent + index;
  }
  return lock_at(1ull << 63 | (uint64_t)context->doacross_loops << 40 | number, context->region->born);
}

static void await_iteration(UNUSED void *ident, UNUSED int thread, const int64_t *indices) {
  const struct lock *lock = lock_of_iteration(indices);
  if (!lock || SELF->context.region->size == 1) return;
  WAIT_UNTIL(lock->known.count, WAITS_FOR_TURN, CALLER);
  acquire(&lock->known);
}
STAND_IN(__kmpc_doacross_wait, await_iteration);

static void post_iteration(UNUSED void *ident, UNUSED int thread, const int64_t *indices) {
  struct lock *lock = lock_of_iteration(indices);
  if (lock) release(&lock->known);
}
STAND_IN(__kmpc_doacross_post, post_iteration);

static void end_doacross(void) { free(SELF->context.doacross); }
STAND_IN(__kmpc_doacross_fini, end_doacross);
