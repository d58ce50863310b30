/* Starting a kernel, and running its parallel regions. */
#include "team.h"

enum { MODE_SPMD = 2, RUN_THE_BODY = -1 };

struct kernel_environment {
  uint8_t uses_state_machine, may_nest, mode;
};

/* toolchain/nvptx/regions.py passes one in place of the source location. It calls `body`. */
typedef void region_caller(void *body, int32_t *thread, void **arguments);
/* Clang makes a wrapper for each region that a generic kernel may reach. The same module numbers
   them from 1, passes the number in place of the pointer, and defines this function. */
void __tofrom_run_wrapper(uintptr_t number, uint32_t thread);

typedef struct launch_environment *launch_pointer;
PER_TEAM launch_pointer launch;
PER_TEAM struct {
  uintptr_t wrapper; /* 0 when the kernel is over */
  void **arguments;
  uint32_t size;
} posted;
PER_TEAM uint32_t arrivals;

struct launch_environment *launch_environment(void) { return launch; }

static inline void enter_region(struct thread self, uint32_t size) {
  self.level++;
  if (size > 1) self.active_level = self.level, self.active_size = size;
  set_self(self);
}

/* Not inlined, so that the main thread can converge with the rest of its warp. */
static __attribute__((noinline)) bool join_posted_region(void) {
  team_barrier();
  uintptr_t wrapper = posted.wrapper;
  if (!wrapper) return false;
  struct thread outside = get_self();
  enter_region(outside, posted.size);
  if (hardware_thread() < posted.size) __tofrom_run_wrapper(wrapper, hardware_thread());
  team_barrier();
  set_self(outside);
  return true;
}

INLINE int32_t __kmpc_target_init(const struct kernel_environment *kernel,
                                  struct launch_environment *environment) {
  bool generic = !(kernel->mode & MODE_SPMD);
  if (hardware_thread() == 0) launch = environment, reset_team_stack();
  set_self((struct thread){.generic = generic, .wanted = hardware_threads()});
  if (!generic || hardware_thread() == 0) return RUN_THE_BODY;
  while (join_posted_region()) continue;
  return hardware_thread();
}

INLINE void __kmpc_target_deinit(void) {
  if (!SELF.generic) return;
  posted.wrapper = 0;
  team_barrier();
}

static void share_region(uintptr_t wrapper, void **arguments, int64_t count, uint32_t size) {
  void **copy = __kmpc_alloc_shared(count * sizeof *copy);
  for (int64_t i = 0; i < count; i++) copy[i] = arguments[i];
  posted.wrapper = wrapper, posted.arguments = copy, posted.size = size;
  arrivals = 0;
  join_posted_region();
  __kmpc_free_shared(copy, count * sizeof *copy);
}

void __kmpc_get_shared_variables(void ***arguments) { *arguments = posted.arguments; }

static inline bool fits_hardware_barrier(uint32_t size) {
  return size == hardware_threads() || size % WARP_SIZE == 0;
}

/* Nested regions have one thread. So have those of Flang's generic kernels, which have no
   wrapper: what they share lies on the main thread's stack, where no other thread can reach. */
INLINE void __kmpc_parallel_60(region_caller *call, UNUSED int32_t caller, int32_t condition,
                               int32_t requested, UNUSED int32_t binding, void *body,
                               void *wrapper, void **arguments, int64_t count,
                               UNUSED int32_t strict) {
  struct thread outside = get_self();
  bool all_are_here = !outside.generic && !outside.level;
  uint32_t size = smaller(requested > 0 ? requested : outside.wanted, hardware_threads());
  if (!condition || outside.level || (outside.generic && !wrapper)) size = 1;
  if (wrapper && outside.generic && size > 1)
    return share_region((uintptr_t)wrapper, arguments, count, size);

  if (all_are_here && !fits_hardware_barrier(size)) {
    if (hardware_thread() == 0) arrivals = 0;
    team_barrier();
  }
  enter_region(outside, size);
  int32_t thread = hardware_thread();
  if (!all_are_here || hardware_thread() < size) call(body, &thread, arguments);
  if (all_are_here) team_barrier();
  set_self(outside);
}

/* The upper half of `arrivals` counts the barriers passed. */
static __attribute__((noinline)) void software_barrier(uint32_t size) {
  uint32_t *counter = (uint32_t *)&arrivals;
  __nvvm_membar_cta();
  uint32_t before = __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
  if ((before & 0xffff) == size - 1) __atomic_fetch_add(counter, 0x10000 - size, __ATOMIC_RELAXED);
  while (*(volatile uint32_t *)counter >> 16 == before >> 16) __asm__ volatile("nanosleep.u32 20;");
  __nvvm_membar_cta();
}

void region_barrier(void) {
  uint32_t size = thread_count();
  if (size == 1) return;
  if (size == hardware_threads())
    team_barrier();
  else if (fits_hardware_barrier(size))
    __nvvm_barrier_sync_cnt(1, size);
  else
    software_barrier(size);
}
