#include "kernel/parallel.h"

#include <stdlib.h>
#include <string.h>

#include "base/images.h"
#include "kernel/ordered.h"
#include "kernel/teams.h"
#include "shadow/shadow.h"

static inline void open_region(struct region *region, const struct context *parent, int size,
                               int level) {
  static const struct region blank;
  *region = blank;
  region->size = region->present = region->sharers = size;
  region->level = level;
  region->parent = parent;
  region->is_watched = observer != NULL;
}

static void close_region(struct region *region) {
  WAIT_UNTIL(region->ended == region->present && !region->tasks, 0, NULL);
  if (region->doacross_loops) free_doacross_loops(region);
  if (!observer) return;
  observer->resumed();
  observer->acquired(&region->join);
  struct meeting *meetings[] = {&region->fork,       &region->join,      &region->barrier[0],
                                &region->barrier[1], &region->reduction, &region->ordered};
  for (size_t i = 0; i < sizeof meetings / sizeof *meetings; i++) observer->closed(meetings[i]);
}

/* A thread's tasks keep the address of its context. */
static inline void end_thread(struct context *context) {
  WAIT_UNTIL(!context->children, WAITS_FOR_TASK, NULL);
  TELL(closed(&context->children_ended));
  context->region->ended++;
}

void run_initial_thread(struct team *team, const struct context *parent,
                        const struct outlined *body) {
  struct context context, *outer = running_context;
  struct region region;
  open_region(&region, NULL, 1, 0);
  inherit(&context, parent, &region, 0);
  context.team = team;
  running_context = &context;
  note_progress();
  TELL(began(AS_TEAM, team->league ? &team->league->fork : &region.fork, &context));
  call_with_words(body->function, body->count, body->arguments);
  end_thread(&context);
  close_region(&region);
  if (team->league) TELL(released(&team->league->join));
  TELL(ended());
  running_context = outer;
}

void run_unstarted_threads(void *argument) {
  struct region *region = argument;
  struct context context, *outer = running_context;
  running_context = &context;
  while (region->started < region->present) {
    inherit(&context, region->parent, region, region->started++);
    if (region->size > 1) TELL(began(AS_THREAD, &region->fork, &context));
    call_with_words(region->body.function, region->body.count, region->body.arguments);
    end_thread(&context);
    note_progress();
    if (!observer || region->size == 1) continue;
    observer->released(&region->join);
    observer->ended();
  }
  running_context = outer;
}

int thread_limit(void) {
  const struct team *team = SELF->team;
  return smaller(team->thread_limit ?: team->device->thread_limit ?: MOST_THREADS, MOST_THREADS);
}

int default_threads(void) {
  return smaller(SELF->settings.threads ?: SELF->team->thread_limit ?: DEFAULT_THREADS, thread_limit());
}

/* In a binary that plain Clang built, a `distribute parallel for` shows only in that it hands the
   bounds of its team's share to the region. */
static int traits_of_unannounced(const struct team *team, const struct outlined *body) {
  if (!team->is_in_distribute || body->count < 4 ||
      (uint64_t)body->arguments[2] != team->first_iteration ||
      (uint64_t)body->arguments[3] != team->last_iteration)
    return 0;
  const struct image *image = image_at((uintptr_t)body->function);
  return LOOP_IS_WHOLE_REGION | (image && !image->asks_about_threads ? LOOP_IS_BLIND : 0);
}

/* As on a GPU, a region inside one that has several threads gets only one. */
static void run_parallel(struct outlined body, int wanted) {
  struct context *parent = SELF;
  int size = parent->active || !parent->settings.active_levels ? 1
             : wanted > 0 ? (int)smaller(wanted, thread_limit())
                          : default_threads();
  struct region region;
  open_region(&region, parent, size, parent->region->level + 1);
  region.body = body;
  region.traits = parent->pushed_traits ?: traits_of_unannounced(parent->team, &body);
  parent->pushed_threads = parent->pushed_traits = 0;
  if (size > 1) TELL(released(&region.fork));
  run_unstarted_threads(&region);
  close_region(&region);
}

EXPORT void __tofrom_announce_region(int traits) { SELF->pushed_traits = traits; }

static void fork_threads(UNUSED void *ident, int count, void *function, ...) {
  TAKE_ARGUMENTS(body, count, function);
  run_parallel(body, SELF->pushed_threads);
}
STAND_IN(__kmpc_fork_call, fork_threads);

EXPORT void __kmpc_parallel_60(UNUSED void *ident, UNUSED int caller, int condition, int threads,
                               UNUSED int binding, void *function, UNUSED void *wrapper,
                               const int64_t *arguments, int64_t count) {
  int64_t words[count + 2 + WORDS_ALWAYS_READ];
  words[0] = words[1] = WORD(&thread_identifier);
  for (int i = 0; i < count; i++) words[i + 2] = arguments[i];
  if (threads <= 0) threads = SELF->pushed_threads;
  run_parallel((struct outlined){function, count + 2, words}, condition ? threads : 1);
}
EXPORT __typeof__(__kmpc_parallel_60) __kmpc_parallel_51
    __attribute__((alias("__kmpc_parallel_60")));

static void fork_threads_if(void *ident, int count, void *function, int condition,
                            int64_t captured) {
  __kmpc_parallel_60(ident, 0, condition, 0, 0, function, NULL, &captured, count > 0);
}
STAND_IN(__kmpc_fork_call_if, fork_threads_if);

static void push_threads(UNUSED void *ident, UNUSED int thread, int count) {
  SELF->pushed_threads = count;
}
STAND_IN(__kmpc_push_num_threads, push_threads);
STAND_IN(__kmpc_push_num_threads_strict, push_threads);
STAND_IN(__kmpc_push_proc_bind, do_nothing);

static void set_thread_limit(UNUSED void *ident, UNUSED int thread, int limit) {
  if (limit > 0) SELF->team->thread_limit = limit;
}
STAND_IN(__kmpc_set_thread_limit, set_thread_limit);

/* The program itself calls the body of a region whose `if` is false, between these two. */
struct serialized {
  struct context context;
  struct region region;
};

static void begin_serialized(void) {
  struct context *parent = SELF;
  struct serialized *own = resized(NULL, sizeof *own);
  open_region(&own->region, parent, 1, parent->region->level + 1);
  inherit(&own->context, parent, &own->region, 0);
  parent->pushed_threads = parent->pushed_traits = 0;
  running_context = &own->context;
}
STAND_IN(__kmpc_serialized_parallel, begin_serialized);

static void end_serialized(void) {
  struct serialized *own = (struct serialized *)running_context;
  end_thread(&own->context);
  close_region(&own->region);
  running_context = (struct context *)own->region.parent;
  free(own);
}
STAND_IN(__kmpc_end_serialized_parallel, end_serialized);

/* A thread may reach the next barrier before others have left this one, so two meetings alternate.
   The last to arrive goes to the back too, which keeps the threads in the order of their numbers.
 */
static inline int meet_at_barrier(void *caller) {
  struct region *region = SELF->region;
  unsigned number = region->barriers;
  TELL(released(&region->barrier[number % 2]));
  if (++region->arrived == region->present) {
    WAIT_UNTIL(!region->tasks, 0, NULL);
    region->arrived = region->loop_is_cancelled = 0;
    region->barriers++;
    if (region->present > 1) give_way();
  }
  WAIT_UNTIL(region->barriers != number || region->is_cancelled, WAITS_FOR_BARRIER, caller);
  TELL(acquired(&region->barrier[number % 2]));
  return region->is_cancelled;
}

static int barrier(void) { return meet_at_barrier(CALLER); }
STAND_IN(__kmpc_barrier, barrier);
STAND_IN(__kmpc_cancel_barrier, barrier);

/* A GPU gives a `single` to thread 0, but any thread may get it. So while races are looked for,
   each goes to another thread, and the first not to thread 0. */
static int single(void) {
  struct context *context = SELF;
  const struct region *region = context->region;
  return (int)(region->is_watched ? ++context->singles % region->size : 0) == context->thread;
}
STAND_IN(__kmpc_single, single);
STAND_IN(__kmpc_end_single, do_nothing);

static int masked(UNUSED void *ident, UNUSED int thread, int filter) {
  return SELF->thread == filter;
}
STAND_IN(__kmpc_masked, masked);
STAND_IN(__kmpc_end_masked, do_nothing);

static int master(void) { return SELF->thread == 0; }
STAND_IN(__kmpc_master, master);
STAND_IN(__kmpc_end_master, do_nothing);
STAND_IN(__kmpc_scope, do_nothing);
STAND_IN(__kmpc_end_scope, do_nothing);

static void copy_private(UNUSED void *ident, UNUSED int thread, UNUSED size_t size, void *list,
                         void *copy, int is_source) {
  struct region *region = SELF->region;
  if (is_source) region->copied = list;
  meet_at_barrier(CALLER);
  if (!is_source) CALL_PROGRAM(copy, WORD(list), WORD(region->copied));
  meet_at_barrier(CALLER);
}
STAND_IN(__kmpc_copyprivate, copy_private);

/* toolchain/faults/broadcasts.py calls this for each of Flang's `copyprivate` variables. */
EXPORT void __tofrom_broadcast(void *variable, size_t size, int64_t is_source) {
  struct region *region = SELF->region;
  if (is_source) region->copied = variable;
  meet_at_barrier(CALLER);
  if (!is_source && variable != region->copied) {
    memcpy(variable, region->copied, size);
    check_copy((uintptr_t)variable, (uintptr_t)region->copied, size, CALLER);
  }
  meet_at_barrier(CALLER);
}
