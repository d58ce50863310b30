#include "kernel/team_memory.h"

#include <stdlib.h>
#include <string.h>

#include "shadow/observers.h"

struct team_copy {
  const void *original;
  void *bytes;
  size_t size;
  struct team_copy *next;
};

/* A team gets its copy when it first asks. A GPU does not clear it, so it holds poison. */
static void *copy_of(const void *original, size_t size, size_t alignment) {
  struct team *team = SELF->team;
  for (const struct team_copy *copy = team->copies; copy; copy = copy->next)
    if (copy->original == original) return copy->bytes;
  void *bytes;
  if (posix_memalign(&bytes, alignment > CACHE_LINE ? alignment : CACHE_LINE, size)) fail("out of memory");
  tell_renewed((uintptr_t)bytes, size);
  struct team_copy *copy = resized(NULL, sizeof *copy);
  *copy = (struct team_copy){original, memset(bytes, POISON, size), size, team->copies};
  team->copies = copy;
  return bytes;
}

EXPORT void *__tofrom_team_copy(const struct tofrom_team_global *mark) {
  return copy_of(mark, mark->size, mark->alignment);
}

/* Null on the host, and in a kernel that asked for none. */
EXPORT void *llvm_omp_target_dynamic_shared_alloc(void) {
  const struct launch *launch = running_context ? running_context->team->launch : NULL;
  return launch && launch->team_memory ? copy_of(launch, launch->team_memory, 0) : NULL;
}

void free_team_copies(struct team *team) {
  for (struct team_copy *copy; (copy = team->copies); free(copy)) {
    team->copies = copy->next;
    tell_renewed((uintptr_t)copy->bytes, copy->size);
    if (checking) tofrom_forget((uintptr_t)copy->bytes, copy->size);
    free(copy->bytes);
  }
}
