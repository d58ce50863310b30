#include "kernel/team_memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "shadow/observers.h"

enum { GUARD_SIZE = 1 << 16, SMALLEST_ALIGNMENT = 16 };

/* A copy lies at the end of pages of its own, so that an overrun faults and harms nothing. */
struct team_copy {
  const void *original;
  char *bytes, *end;
  size_t size, capacity;
  struct team_copy *next;
};

static THREAD_LOCAL struct team_copy *unused;

static struct team_copy *take_room(size_t size) {
  size_t capacity = PAGE_SIZE;
  while (capacity < size) capacity *= 2;
  struct team_copy **link = &unused;
  while (*link && (*link)->capacity != capacity) link = &(*link)->next;
  struct team_copy *copy = *link;
  if (copy) {
    *link = copy->next;
    return copy;
  }
  char *pages =
      mmap(NULL, capacity + 2 * GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + GUARD_SIZE, capacity, PROT_READ | PROT_WRITE))
    fail("there is no room for %zu bytes of a team's memory: %s", size, strerror(errno));
  copy = zeroed(sizeof *copy);
  copy->capacity = capacity;
  copy->end = pages + GUARD_SIZE + capacity;
  return copy;
}

/* A team gets its copy when it first asks. A GPU does not clear it, so it holds poison. */
static void *copy_of(const void *original, size_t size, size_t alignment) {
  struct team *team = SELF->team;
  struct team_copy *copy = team->copies;
  while (copy && copy->original != original) copy = copy->next;
  if (copy) return copy->bytes;
  if (alignment < SMALLEST_ALIGNMENT) alignment = SMALLEST_ALIGNMENT;
  copy = take_room(size + alignment);
  copy->original = original;
  copy->size = size;
  copy->bytes = memset((char *)((uintptr_t)(copy->end - size) & -alignment), POISON, size);
  copy->next = team->copies;
  team->copies = copy;
  tell_renewed((uintptr_t)copy->bytes, size);
  return copy->bytes;
}

EXPORT void *__tofrom_team_copy(const struct tofrom_team_global *mark) {
  return copy_of(mark, mark->size, mark->alignment);
}

/* Null on the host, and in a kernel that asked for none. */
EXPORT void *llvm_omp_target_dynamic_shared_alloc(void) {
  const struct launch *launch = running_context ? running_context->team->launch : NULL;
  return launch && launch->team_memory ? copy_of(launch, launch->team_memory, CACHE_LINE) : NULL;
}

void free_team_copies(struct team *team) {
  for (struct team_copy *copy; (copy = team->copies); unused = copy) {
    team->copies = copy->next;
    copy->next = unused;
    if (checking) tofrom_forget((uintptr_t)copy->bytes, copy->size);
  }
}
