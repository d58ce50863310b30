/* The omp_* routines that ask where a thread is, and the compiler's own such questions. */
#include "team.h"

/* The host fills this in when it loads the image. The name and layout are LLVM's. */
extern const struct {
  uint32_t debug_kind, device_count, device_number;
} __omp_rtl_device_environment;

int32_t __kmpc_global_thread_num(UNUSED void *location) { return hardware_thread(); }
INLINE int32_t __kmpc_get_hardware_thread_id_in_block(void) { return hardware_thread(); }
INLINE int32_t __kmpc_get_hardware_num_threads_in_block(void) { return hardware_threads(); }
INLINE int32_t __kmpc_get_warp_size(void) { return WARP_SIZE; }
int8_t __kmpc_is_spmd_exec_mode(void) { return !SELF.generic; }

/* The launch has settled these. */
void __kmpc_push_proc_bind(UNUSED void *location, UNUSED int32_t thread, UNUSED int32_t binding) {}
void __kmpc_push_num_teams_51(UNUSED void *location, UNUSED int32_t thread, UNUSED int32_t fewest,
                              UNUSED int32_t most, UNUSED int32_t threads) {}

int omp_is_initial_device(void) { return 0; }
int omp_get_num_devices(void) { return __omp_rtl_device_environment.device_count; }
int omp_get_initial_device(void) { return __omp_rtl_device_environment.device_count; }
int omp_get_device_num(void) { return __omp_rtl_device_environment.device_number; }

int omp_get_team_num(void) { return team_number(); }
int omp_get_num_teams(void) { return team_count(); }
int omp_get_max_teams(void) { return INT32_MAX; }
int omp_get_thread_num(void) { return thread_number(); }
int omp_get_num_threads(void) { return thread_count(); }
int omp_get_max_threads(void) { return SELF.wanted; }
int omp_get_thread_limit(void) { return hardware_threads(); }
int omp_get_teams_thread_limit(void) { return hardware_threads(); }
int omp_get_num_procs(void) { return hardware_threads(); }
int omp_get_level(void) { return SELF.level; }
int omp_get_active_level(void) { return SELF.active_level != 0; }
int omp_in_parallel(void) { return SELF.active_level != 0; }

void omp_set_num_threads(int count) {
  if (count > 0) SELF.wanted = smaller(count, hardware_threads());
}

int omp_get_team_size(int level) {
  if (level < 0 || level > SELF.level) return -1;
  return level && level == SELF.active_level ? SELF.active_size : 1;
}

int omp_get_ancestor_thread_num(int level) {
  if (level < 0 || level > SELF.level) return -1;
  return level && level == SELF.active_level ? hardware_thread() : 0;
}

/* The specification lets an implementation ignore what it does not support of these. */
void omp_set_dynamic(UNUSED int enabled) {}
void omp_set_nested(UNUSED int enabled) {}
void omp_set_max_active_levels(UNUSED int levels) {}
int omp_get_dynamic(void) { return 0; }
int omp_get_nested(void) { return 0; }
int omp_get_max_active_levels(void) { return 1; }
int omp_get_supported_active_levels(void) { return 1; }
int omp_get_cancellation(void) { return 0; }
int omp_get_max_task_priority(void) { return 0; }
int omp_get_proc_bind(void) { return 0; }
int omp_get_num_places(void) { return 0; }
int omp_get_place_num(void) { return -1; }
int omp_get_place_num_procs(UNUSED int place) { return 0; }
void omp_get_place_proc_ids(UNUSED int place, UNUSED int *processors) {}
int omp_get_partition_num_places(void) { return 0; }
void omp_get_partition_place_nums(UNUSED int *places) {}

int omp_in_final(void) { return get_settings().is_final; }
int omp_get_default_device(void) { return get_settings().default_device; }

void omp_set_default_device(int number) {
  struct settings settings = get_settings();
  settings.default_device = number;
  set_settings(settings);
}

/* The top bit of a kind is the `monotonic` modifier, which we keep in the top bit of a byte. */
void omp_get_schedule(uint32_t *kind, int *chunk) {
  struct settings settings = get_settings();
  *kind = (settings.schedule & 0x7f) | (uint32_t)(settings.schedule >> 7) << 31;
  *chunk = settings.chunk;
}

void omp_set_schedule(uint32_t kind, int chunk) {
  enum { SCHEDULE_STATIC = 1, SCHEDULE_AUTO = 4 };
  struct settings settings = get_settings();
  uint32_t plain = kind << 1 >> 1;
  if (plain < SCHEDULE_STATIC || plain > SCHEDULE_AUTO) return;
  settings.schedule = plain | kind >> 31 << 7;
  settings.chunk = chunk > 0 && plain != SCHEDULE_AUTO ? chunk : plain != SCHEDULE_STATIC;
  set_settings(settings);
}

double omp_get_wtick(void) { return 1e-9; }

double omp_get_wtime(void) {
  uint64_t nanoseconds;
  __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds * 1e-9;
}
