/* Reductions. The compiler supplies the functions that move and combine a list of values. */
#include "team.h"

enum { CONTIGUOUS_LANES = 1 };

/* Lanes below `offset` combine their list with the one `offset` lanes up; the others copy it. */
typedef void shuffler(void *list, int16_t lane, int16_t offset, int16_t algorithm);
/* Thread n gets the list of warp n's first thread. It has barriers, so every thread calls it. */
typedef void gatherer(void *list, int32_t warps);
typedef void record_function(void *buffer, int32_t record, void *list);

PER_TEAM bool is_last_team;

int32_t __kmpc_shuffle_int32(int32_t value, int16_t offset, UNUSED int16_t width) {
  uint32_t members = ~0u >> (WARP_SIZE - SELF.lanes);
  return __nvvm_shfl_sync_down_i32(members, value, offset, WARP_SIZE - 1);
}

int64_t __kmpc_shuffle_int64(int64_t value, int16_t offset, int16_t width) {
  uint64_t low = (uint32_t)__kmpc_shuffle_int32(value, offset, width);
  return low | (uint64_t)__kmpc_shuffle_int32(value >> 32, offset, width) << 32;
}

/* Within each warp, among the team's first `count` threads. */
static inline INLINE void reduce_warps(void *list, uint32_t count, shuffler *shuffle) {
  if (hardware_thread() >= count) return;
  uint32_t lane = hardware_thread() % WARP_SIZE;
  uint32_t lanes = smaller(count - (hardware_thread() - lane), WARP_SIZE);
  SELF.lanes = lanes;
  for (; lanes > 1; lanes = (lanes + 1) / 2) shuffle(list, lane, lanes / 2, CONTIGUOUS_LANES);
}

static inline INLINE void reduce_threads(void *list, uint32_t count, shuffler *shuffle,
                                         gatherer *gather) {
  reduce_warps(list, count, shuffle);
  if (count <= WARP_SIZE) return;
  uint32_t warps = (count + WARP_SIZE - 1) / WARP_SIZE;
  gather(list, warps);
  reduce_warps(list, warps, shuffle);
}

/* Each returns 1 in the thread that is left with the result. */
INLINE int32_t __kmpc_nvptx_parallel_reduce_nowait_v2(UNUSED void *location, UNUSED uint64_t size,
                                                      void *list, shuffler *shuffle,
                                                      gatherer *gather) {
  if (thread_count() > 1) reduce_threads(list, thread_count(), shuffle, gather);
  return thread_number() == 0;
}

/* The host gives every team a record of its own, in the launch environment's buffer. */
void *__kmpc_reduction_get_fixed_buffer(void) { return NULL; }

INLINE int32_t __kmpc_nvptx_teams_reduce_nowait_v2(
    UNUSED void *location, UNUSED void *fixed_buffer, UNUSED uint32_t records, UNUSED uint64_t size,
    void *list, shuffler *shuffle, gatherer *gather, record_function *store,
    UNUSED record_function *add_to_record, record_function *load, record_function *add_to_list) {
  if (team_count() == 1) return hardware_thread() == 0;
  struct thread outside = get_self();
  if (!outside.generic && !outside.level) /* every thread is here, so let them all help */
    SELF.level = SELF.active_level = 1, SELF.active_size = hardware_threads();

  if (hardware_thread() == 0) {
    struct launch_environment *launch = launch_environment();
    store(launch->reduction_buffer, team_number(), list);
    __nvvm_membar_gl();
    uint32_t earlier = __atomic_fetch_add(&launch->finished_teams, 1, __ATOMIC_RELAXED);
    is_last_team = earlier == team_count() - 1;
    if (is_last_team) launch->finished_teams = 0; /* for the next launch */
  }
  region_barrier();
  bool is_last = is_last_team;
  if (is_last) {
    __nvvm_membar_gl();
    void *buffer = launch_environment()->reduction_buffer;
    uint32_t helpers = smaller(thread_count(), team_count()), record = hardware_thread();
    if (record < helpers) {
      load(buffer, record, list);
      while ((record += helpers) < team_count()) add_to_list(buffer, record, list);
    }
    reduce_threads(list, helpers, shuffle, gather);
  }
  set_self(outside);
  return is_last && hardware_thread() == 0;
}
