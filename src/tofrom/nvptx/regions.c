/* Starting a kernel, and running its parallel regions. */
#include "team.h"

enum { MODE_SPMD = 2, RUN_THE_BODY = -1, FEW_ARGUMENTS = 32 };

struct kernel_environment {
  uint8_t uses_state_machine, may_nest, mode;
};

/* toolchain/nvptx/regions.py passes one in place of the source location. It calls `body`. */
typedef void region_caller(void *body, int32_t *thread, void **arguments);
/* Clang makes a wrapper for each region that a generic kernel may reach. The same module numbers
   them from 1, and gives each kernel a joiner, which calls __tofrom_join_region for its own. */
typedef bool joiner(void);
typedef void wrapper_caller(uint32_t number, uint32_t thread);

typedef struct launch_environment *launch_pointer;
PER_TEAM launch_pointer launch;
PER_TEAM struct {
  void **arguments;
  uint32_t number; /* 0 when the kernel is over */
  uint32_t size;
  uint64_t settings;
} posted;
typedef void *argument;
PER_TEAM argument few_arguments[FEW_ARGUMENTS];
PER_TEAM uint32_t arrivals;

struct launch_environment *launch_environment(void) { return launch; }

static inline void enter_region(struct thread self, uint32_t size) {
  self.level++;
  if (size > 1) self.active_level = self.level, self.active_size = size;
  set_self(self);
}

/* False when the kernel is over. */
INLINE bool __tofrom_join_region(wrapper_caller *call) {
  team_barrier();
  uint32_t number = posted.number;
  if (!number) return false;
  struct thread outside = {.generic = true, .wanted = SELF.wanted};
  enter_region(outside, posted.size);
  struct settings settings = __builtin_bit_cast(struct settings, posted.settings);
  set_settings(settings);
  if (hardware_thread() < posted.size) call(number, hardware_thread());
  team_barrier();
  set_self(outside), set_settings(settings);
  return true;
}

/* In place of __kmpc_target_init. */
INLINE int32_t __tofrom_target_init(const struct kernel_environment *kernel,
                                    struct launch_environment *environment, joiner *join) {
  bool generic = !(kernel->mode & MODE_SPMD);
  if (hardware_thread() == 0) launch = environment, reset_team_stack();
  set_self((struct thread){.generic = generic, .wanted = hardware_threads()});
  set_settings(FIRST_SETTINGS);
  if (!generic || hardware_thread() == 0) return RUN_THE_BODY;
  while (join()) continue;
  return hardware_thread();
}

INLINE void __kmpc_target_deinit(void) {
  if (!SELF.generic) return;
  posted.number = 0;
  team_barrier();
}

static inline INLINE void share_region(joiner *join, uint32_t number, void **arguments,
                                       int64_t count, uint32_t size) {
  bool are_few = count <= FEW_ARGUMENTS;
  void **copy = are_few ? (void **)few_arguments : __kmpc_alloc_shared(count * sizeof *copy);
  for (int64_t i = 0; i < count; i++) copy[i] = arguments[i];
  posted.number = number, posted.arguments = copy, posted.size = size;
  if (__tofrom_has_settings) posted.settings = SETTINGS_WORD;
  arrivals = 0;
  join();
  if (!are_few) __kmpc_free_shared(copy, count * sizeof *copy);
}

INLINE void __kmpc_get_shared_variables(void ***arguments) { *arguments = posted.arguments; }

static inline bool fits_hardware_barrier(uint32_t size) {
  return size == hardware_threads() || size % WARP_SIZE == 0;
}

/* Nested regions have one thread. So have those that toolchain/nvptx/flang_regions.py could give no
   wrapper, since what they share lies on the main thread's stack.
   `is_alone` says that only the main thread of a generic kernel can come here. */
INLINE void __kmpc_parallel_60(region_caller *call, int32_t is_alone, int32_t condition,
                               int32_t requested, uint32_t number, void *body,
                               joiner *join, void **arguments, int64_t count,
                               UNUSED int32_t strict) {
  struct thread outside = get_self();
  bool all_are_here = !outside.generic && !outside.level;
  uint32_t size = smaller(requested > 0 ? requested : outside.wanted, hardware_threads());
  if (!condition || outside.level || (outside.generic && !join)) size = 1;
  if (join && (is_alone || (outside.generic && size > 1)))
    return share_region(join, number, arguments, count, size);

  if (all_are_here && !fits_hardware_barrier(size)) {
    if (hardware_thread() == 0) arrivals = 0;
    team_barrier();
  }
  enter_region(outside, size);
  struct settings settings = get_settings();
  int32_t thread = hardware_thread();
  if (!all_are_here || hardware_thread() < size) call(body, &thread, arguments);
  if (all_are_here) team_barrier();
  set_self(outside), set_settings(settings);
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
