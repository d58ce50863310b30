#include "team_memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "../races/history.h"
#include "../races/strands.h"
#include "seats.h"

enum { ALIGNMENT = 64 };

/* Only the kernel knows how many teams it has, so each gets its block when it first asks. */
static struct offer {
  const struct launch *launch;
  void **blocks;
  int teams;
  struct offer *next;
} *offers;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void run_with_team_memory(const struct launch *launch, void (*run)(const struct launch *)) {
  pthread_mutex_lock(&lock);
  struct offer offer = {launch, NULL, 0, offers}, **link = &offers;
  offers = &offer;
  pthread_mutex_unlock(&lock);
  run(launch);
  pthread_mutex_lock(&lock);
  while (*link != &offer) link = &(*link)->next;
  *link = offer.next;
  pthread_mutex_unlock(&lock);
  for (int team = 0; team < offer.teams; team++) free(offer.blocks[team]);
  free(offer.blocks);
}

static void *block_in(struct offer *offer, int team) {
  size_t size = offer->launch->team_memory;
  if (team >= offer->teams) {
    int teams = 2 * team + 1;
    if (!(offer->blocks = realloc(offer->blocks, teams * sizeof *offer->blocks))) fail("out of memory");
    while (offer->teams < teams) offer->blocks[offer->teams++] = NULL;
  }
  if (!offer->blocks[team]) {
    if (posix_memalign(&offer->blocks[team], ALIGNMENT, size)) fail("out of memory");
    memset(offer->blocks[team], POISON, size); /* a GPU does not clear it either */
    forget_accesses((uintptr_t)offer->blocks[team], size);
  }
  return offer->blocks[team];
}

/* Null on the host, and in a kernel that asked for none. */
static void *block_of(int team) {
  int64_t tag = current_seat()->launch;
  void *block = NULL;
  pthread_mutex_lock(&lock);
  for (struct offer *offer = offers; offer; offer = offer->next)
    if (offer->launch->tag == tag) block = block_in(offer, team);
  pthread_mutex_unlock(&lock);
  return block;
}

EXPORT void *llvm_omp_target_dynamic_shared_alloc(void) {
  return block_of(current_seat()->team);
}

static void *block_of_strand(void) { return block_of(SELF->team->number); }
STAND_IN(llvm_omp_target_dynamic_shared_alloc, block_of_strand);
