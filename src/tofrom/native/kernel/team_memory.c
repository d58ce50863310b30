#include "kernel/team_memory.h"

#include <stdlib.h>
#include <string.h>

#include "kernel/heap.h"

struct team_copy {
  const void *original;
  void *bytes;
  struct team_copy *next;
};

/* A team gets its copy when it first asks. A GPU does not clear it, so it holds poison. */
static void *copy_of(const void *original, const struct tofrom_team_global *shape) {
  struct team *team = SELF->team;
  struct team_copy *copy = team->copies;
  while (copy && copy->original != original) copy = copy->next;
  if (copy) return copy->bytes;
  void *bytes = allocate_in_kernel(shape->size, shape->alignment, shape->variable, CALLER);
  if (!bytes) fail("there is no room for %zu bytes of a team's memory", shape->size);
  copy = zeroed(sizeof *copy);
  *copy = (struct team_copy){original, memset(bytes, POISON, shape->size), team->copies};
  team->copies = copy;
  return bytes;
}

EXPORT void *__tofrom_team_copy(const struct tofrom_team_global *mark) { return copy_of(mark, mark); }

/* Null on the host, and in a kernel that asked for none. */
EXPORT void *llvm_omp_target_dynamic_shared_alloc(void) {
  static const char name[] = "the dynamic team memory";
  static const struct tofrom_variable variable = {name, .name_length = sizeof name - 1};
  const struct launch *launch = running_context ? running_context->team->launch : NULL;
  if (!launch || !launch->team_memory) return NULL;
  return copy_of(launch, &(struct tofrom_team_global){launch->team_memory, CACHE_LINE, &variable});
}

void free_team_copies(struct team *team) {
  for (struct team_copy *copy; (copy = team->copies); free(copy)) {
    team->copies = copy->next;
    free_in_kernel(copy->bytes);
  }
}
