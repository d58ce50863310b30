#include "observers/ordering.h"

#include <stdlib.h>

#include "kernel/teams.h"
#include "shadow/own_storage.h"

enum { FIRST_BUCKET_BITS = 6 };

/* What a meeting holds. One that is found by an address also holds that meeting itself. */
struct place {
  struct knowledge known;
  struct place *next, *next_made;
  uintptr_t address;
  uint64_t scope;
  struct meeting meeting;
};

THREAD_LOCAL struct ordering *ordering; /* It is kept for this thread's next launch. */

/* A moment begins only with an access. Moments in which nothing happens would leave gaps in what
   others know, and make every later meeting slow. */
static inline void end_moment(void) { ordering->is_moment_over = true; }

void begin_moment(void) {
  struct actor *actor = ordering->running;
  ordering->is_moment_over = false;
  if (ordering->now == UINT32_MAX - 1)
    fail("a kernel takes too many steps to be watched for races");
  actor->identity.when = ++ordering->now;
  ordering->identities[ordering->now % REMEMBERED_MOMENTS] = actor->identity;
  learn_moment(&actor->known, ordering->now);
  ordering->ordered = actor->known.stretches[actor->known.count - 1];
  ordering->unordered = (struct stretch){UINT32_MAX, UINT32_MAX};
}

static void resumed(void) {
  ordering->running = running_context->observed;
  listen_to(&ordering->running->allowance);
  end_moment();
}

static void began(enum role role, const struct meeting *fork, const void *frame) {
  struct context *context = running_context;
  const struct actor *parent = context->observed;
  struct actor *actor = ordering->unused_actors;
  if (!actor) {
    actor = zeroed(sizeof *actor);
    actor->next_made = ordering->actors;
    ordering->actors = actor;
  }
  ordering->unused_actors = actor->outer;
  actor->outer = worker->running->observed;
  actor->frame = frame;
  worker->running->observed = context->observed = ordering->running = actor;
  /* A parent goes on, and may even end, while its task runs. A task begins before either. */
  actor->identity = parent ? parent->identity : (struct identity){-1, -1, -1, -1, 0, 0};
  if (role == AS_TEAM && context->team->league) actor->identity.team = context->team->number;
  if (role == AS_THREAD) actor->identity.thread = context->thread;
  if (role == AS_TASK) actor->identity.task = ++ordering->tasks;
  forget_all(&actor->known);
  forget_all(&actor->fenced);
  forget_all(&actor->seen);
  if (fork->observed) learn(&actor->known, &((struct place *)fork->observed)->known);
  else learn_moment(&actor->known, 0); /* which stands for no access */
  end_moment();
  actor->born = ordering->now + 1;
  grant_allowance(&actor->allowance);
  listen_to(&actor->allowance);
  spend(ACTOR_COST);
}

static void ended(void) {
  struct actor *actor = ordering->running;
  worker->running->observed = actor->outer;
  actor->outer = ordering->unused_actors;
  ordering->unused_actors = actor;
}

static void iterates(int64_t first, int64_t last) {
  ordering->running->identity.first_iteration = first;
  ordering->running->identity.last_iteration = last;
  end_moment();
  spend(1);
}

static struct place *new_place(void) {
  struct place *place = ordering->unused_places;
  if (!place) {
    place = zeroed(sizeof *place);
    place->next_made = ordering->places;
    ordering->places = place;
  }
  ordering->unused_places = place->next;
  forget_all(&place->known);
  return place;
}

static void free_place(struct place *place) {
  place->next = ordering->unused_places;
  ordering->unused_places = place;
}

static void released(struct meeting *meeting) {
  if (!meeting->observed) meeting->observed = new_place();
  learn(&((struct place *)meeting->observed)->known, &ordering->running->known);
  end_moment();
}

/* Teams that are not watched may have passed on anything, so here we assume that they did. */
static void learn_all(struct knowledge *known) {
  learn(known, &(struct knowledge){1, 1, &(struct stretch){0, ordering->now}});
}

static void acquired(const struct meeting *meeting) {
  const struct context *context = running_context;
  bool is_among_teams = context->team->league ? meeting == &context->team->league->reduction
                                              : !context->region->level;
  if (sample->has_gaps && is_among_teams) learn_all(&ordering->running->known), end_moment();
  if (!meeting->observed) return;
  learn(&ordering->running->known, &((struct place *)meeting->observed)->known);
  end_moment();
}

static void closed(struct meeting *meeting) {
  if (meeting->observed) free_place(meeting->observed);
  meeting->observed = NULL;
}

static struct place **bucket_of(uintptr_t address, uint64_t scope) {
  return &ordering->buckets[slot_for(address ^ scope << 36, ordering->bucket_bits)];
}

static void insert(struct place *place) {
  struct place **bucket = bucket_of(place->address, place->scope);
  place->next = *bucket;
  *bucket = place;
}

/* Hands each place to `take`, and leaves a new table of that many bits. */
static void empty_table(void (*take)(struct place *), unsigned bits) {
  struct place **old = ordering->buckets;
  size_t count = old ? 1ull << ordering->bucket_bits : 0;
  ordering->buckets = zeroed(sizeof *old << bits);
  ordering->bucket_bits = bits;
  for (size_t at = 0; at < count; at++)
    for (struct place *place = old[at], *next; place; place = next) {
      next = place->next;
      take(place);
    }
  free(old);
}

static struct place *find_place(enum purpose purpose, uintptr_t address, uint64_t scope,
                                bool may_add) {
  scope = scope << 3 | purpose;
  struct place *place = *bucket_of(address, scope);
  while (place && (place->address != address || place->scope != scope)) place = place->next;
  if (place || !may_add) return place;
  if (ordering->place_count++ >> ordering->bucket_bits)
    empty_table(insert, ordering->bucket_bits + 2);
  place = new_place();
  place->address = address;
  place->scope = scope;
  place->meeting.observed = place;
  insert(place);
  return place;
}

static struct meeting *meeting_at(enum purpose purpose, uintptr_t address, uint64_t scope) {
  return &find_place(purpose, address, scope, true)->meeting;
}

static void read_atomically(uintptr_t address, bool acquires) {
  const struct place *place = find_place(FOR_ATOMICS, address, 0, false);
  if (sample->has_gaps) learn_all(acquires ? &ordering->running->known : &ordering->running->seen);
  if (sample->has_gaps && acquires) end_moment();
  if (place && acquires) acquired(&place->meeting);
  else if (place) learn(&ordering->running->seen, &place->known);
}

static void wrote_atomically(uintptr_t address, bool releases) {
  const struct knowledge *fenced = &ordering->running->fenced;
  if (releases) released(meeting_at(FOR_ATOMICS, address, 0));
  else if (fenced->count) learn(&find_place(FOR_ATOMICS, address, 0, true)->known, fenced);
}

static void fenced(void) {
  struct actor *actor = ordering->running;
  learn(&actor->known, &actor->seen);
  forget_all(&actor->seen);
  learn(&actor->fenced, &actor->known);
  end_moment();
}

void begin_ordering(void) {
  static const struct kernel_observer ours = {
      sample_wants_team, began,  ended,      resumed,         iterates,         released,
      acquired,          closed, meeting_at, read_atomically, wrote_atomically, fenced};
  if (!ordering) ordering = zeroed(sizeof *ordering);
  if (!ordering->buckets) empty_table(free_place, FIRST_BUCKET_BITS);
  ordering->now = ordering->tasks = 0;
  observer = &ours;
}

/* A team that lost its observer has told of no ends, so all records are taken back. */
static void take_all_back(void) {
  ordering->unused_actors = NULL;
  ordering->unused_places = NULL;
  for (struct actor *each = ordering->actors; each; each = each->next_made) {
    each->outer = ordering->unused_actors;
    ordering->unused_actors = each;
  }
  for (struct place *each = ordering->places; each; each = each->next_made) free_place(each);
  for (struct strand *each = &worker->own; each; each = each->next_made) each->observed = NULL;
}

void end_ordering(void) {
  observer = NULL;
  if (ordering->place_count) empty_table(free_place, FIRST_BUCKET_BITS);
  ordering->place_count = 0;
  if (sample->has_gaps) take_all_back();
}

bool is_on_stack(uintptr_t address) {
  return is_in_own_local(address) || (!is_device_memory(address) && strand_holding(address));
}

moment birth_of_stack(uintptr_t address) {
  const struct strand *strand = is_device_memory(address) ? NULL : strand_holding(address);
  const struct actor *actor = strand ? strand->observed : NULL;
  while (actor && address >= (uintptr_t)actor->frame) actor = actor->outer;
  return actor ? actor->born : 0;
}
