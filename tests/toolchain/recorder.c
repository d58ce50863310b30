/* Stands in for the runtime: refuses every launch, and prints the hook calls on watched bytes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "shadow/shadow.h"

static uintptr_t watched;

static int state_of(uintptr_t address) { return *shadow_of(address) >> 2 * (address & 3) & 3; }

__attribute__((constructor)) static void map_shadow(void) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  void *first = (void *)(EVERY_ACCESS_FLAG & -PAGE_SIZE);
  if (mmap(first, (1ull << 45) + PAGE_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0) != first) abort();
}

/* Offsets in the log count from the first address that was watched. */
void watch(void *address, size_t size, int state) {
  uintptr_t first = (uintptr_t)address;
  if (!watched) watched = first;
  for (uintptr_t at = first; at < first + size; at++) {
    int shift = 2 * (at & 3);
    admit_state(at, state);
    *shadow_of(at) = (*shadow_of(at) & ~(3 << shift)) | state << shift;
  }
}

static void record(const char *hook, uintptr_t address, size_t size, int least, void *caller) {
  for (uintptr_t at = address; at < address + size; at++)
    if (state_of(at) >= least) {
      printf("%s %ld %zu %p\n", hook, (long)(address - watched), size, caller);
      return;
    }
}

void check_load(uintptr_t at, size_t size, void *caller) { record("load", at, size, 2, caller); }
void check_store(uintptr_t at, size_t size, void *caller) { record("store", at, size, 1, caller); }
void check_stores(uintptr_t at, size_t stride, size_t count, size_t size, void *caller) {
  for (; count; count--, at += stride) check_store(at, size, caller);
}
void check_possible_store(uintptr_t at, size_t size, void *caller) {
  check_store(at, size, caller);
}
bool observe_range(uintptr_t first, size_t stride, size_t count, size_t size, uint64_t mask,
                   void *caller) {
  abort(); /* the flag that calls for it is never set */
}
void check_output(uintptr_t at, size_t size, void *caller) {
  record("output", at, size, 2, caller);
}
void check_copy(uintptr_t to, uintptr_t from, size_t size, void *caller) {
  record("copy-from", from, size, 2, caller);
  record("store", to, size, 1, caller);
}

void __tofrom_load(const void *at, size_t size) { check_load((uintptr_t)at, size, CALLER); }
void __tofrom_store(const void *at, size_t size) { check_store((uintptr_t)at, size, CALLER); }
void __tofrom_output(const void *at, size_t size) { check_output((uintptr_t)at, size, CALLER); }
void __tofrom_copy(const void *to, const void *from, size_t size) {
  check_copy((uintptr_t)to, (uintptr_t)from, size, CALLER);
}

void __tofrom_copied_load(const void *at, size_t size) { record("late", (uintptr_t)at, size, 2, CALLER); }
void *__tofrom_take_local(const struct tofrom_variable *variable, size_t size, size_t alignment) {
  return aligned_alloc(alignment, size);
}
void __tofrom_local_misused(const struct tofrom_variable *variable, int64_t kind, int64_t offset,
                            size_t size) {}
void __tofrom_begin_local(void *address, size_t size) {}
void __tofrom_give_back_local(void *address) { free(address); }
void __tofrom_name_block(void *address, const struct tofrom_variable *variable) {}
void __tofrom_pass(const void *function, size_t position, const void *source, size_t size) {}
const void *__tofrom_passed_from(const void *function, size_t position) { return NULL; }

void __tofrom_stack_begin(const void *address, size_t size) {
  if (getenv("RECORD_STACK")) printf("begin %lu %zu\n", (uintptr_t)address, size);
}
void __tofrom_stack_end(const void *address, size_t size) {
  if (getenv("RECORD_STACK")) printf("end %lu %zu\n", (uintptr_t)address, size);
}
void __tofrom_scalars_coming(void) {}
void __tofrom_scalar_passed(const void *address, size_t size, uint32_t parameter) {
  printf("scalar %d %zu %u\n", *(const int *)address, size, parameter);
}

void __tofrom_register_module(struct tofrom_module *module) {
  if (!getenv("RECORD_MODULES")) return;
  printf("module %u %lu\n", module->flags, module->requirements);
  for (uint64_t index = 0; index < module->global_count; index++)
    printf("global %s %lu\n", module->globals[index].name, module->globals[index].size);
}
void __tofrom_unregister_module(struct tofrom_module *module) { (void)module; }

int __tgt_target_kernel(void) { return !getenv("PRETEND_TO_LAUNCH"); }

void __tofrom_announce_region(int traits) {}
void __tofrom_announce_loop(int traits, void *share) {}
bool __tofrom_next_chunk(void *share, int *last, void *low, void *high, void *by) { return false; }
void *__tofrom_team_copy(const struct tofrom_team_global *mark) { return NULL; }
void __tofrom_volatile_load(const void *at, size_t size) {}
void __tofrom_atomic_load(const void *at, size_t size) {}
void __tofrom_atomic_store(const void *at, size_t size) {}

void *__kmpc_omp_task_alloc(void *, int, int, size_t, size_t, void *);
void *__tofrom_target_task_alloc(void *ident, int thread, int flags, size_t size, size_t shared,
                                 void *entry) {
  return __kmpc_omp_task_alloc(ident, thread, flags, size, shared, entry);
}

#define IGNORED(name) \
  int name(void) { return 0; }
IGNORED(__tgt_register_lib)
IGNORED(__tgt_unregister_lib)
IGNORED(__tgt_target_data_begin_mapper)
IGNORED(__tgt_target_data_end_mapper)
IGNORED(__tgt_target_data_update_mapper)
IGNORED(__tgt_push_mapper_component)
IGNORED(__tgt_mapper_num_components)
IGNORED(__kmpc_target_init)
IGNORED(__kmpc_target_deinit)
IGNORED(__kmpc_parallel_60)
IGNORED(__kmpc_distribute_for_static_loop_4u)
IGNORED(__tofrom_external_call)
int64_t __tofrom_library_begin(void) { return 0; }
IGNORED(__tofrom_library_end)

/* For Fortran. */
void watch_(void *address, const int *size, const int *state) { watch(address, *size, *state); }
