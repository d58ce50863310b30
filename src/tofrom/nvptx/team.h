/* The device runtime for NVIDIA GPUs. A team is a block, and its main thread is thread 0, which
   needs the independent thread scheduling of sm_70. toolchain/nvptx links this in as IR. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../native/lib/layout.h"

#define UNUSED __attribute__((unused))
#define INLINE __attribute__((always_inline))
#define AT UNUSED void *location, UNUSED int32_t thread /* how most entry points begin */
#define IN_TEAM_MEMORY __attribute__((address_space(3)))
#define PER_TEAM static IN_TEAM_MEMORY __attribute__((loader_uninitialized))

enum { WARP_SIZE = 32, MOST_HARDWARE_THREADS = 1024 };

/* Supplied by the driver. */
void *malloc(size_t size);
void free(void *address);
int vprintf(const char *format, void *arguments);
void __assertfail(const char *text, const char *file, unsigned line, const char *function,
                  size_t character_size);

/* Only its own thread touches one of these, so they need no barrier. */
struct thread {
  uint8_t level;        /* of nested parallel regions */
  uint8_t active_level; /* of the only region that has several threads, or 0 */
  uint8_t generic;      /* whether only the main thread runs the code outside regions */
  uint8_t lanes;        /* how many of the warp's threads take part in a shuffle */
  uint16_t active_size; /* threads in the active region */
  uint16_t wanted;      /* by omp_set_num_threads */
} __attribute__((aligned(8)));

/* What few programs change. A parallel region's threads start with those of its main thread. */
struct settings {
  int32_t chunk;
  int16_t default_device;
  uint8_t schedule, is_final;
} __attribute__((aligned(8)));

/* The link sets this. If no kernel can change the settings, nothing keeps them. */
extern const bool __tofrom_has_settings;

/* devices/cuda/kernels.py asks for one for each thread when it launches a kernel, and for the
   threads' settings after those. */
extern IN_TEAM_MEMORY struct thread __tofrom_threads[];

/* The layout is LLVM's, so that the host treats images with either runtime alike. */
struct launch_environment {
  uint32_t finished_teams;
  uint32_t unused;
  void *reduction_buffer;
};

_Static_assert(sizeof(struct thread) + sizeof(struct settings) == GPU_THREAD_SIZE, "see native/layout.py");
_Static_assert(sizeof(struct launch_environment) <= GPU_ENVIRONMENT_ROOM, "see native/layout.py");

struct launch_environment *launch_environment(void);
void region_barrier(void);
void *__kmpc_alloc_shared(size_t size);
void __kmpc_free_shared(void *address, size_t size);
void reset_team_stack(void);
void *allocate_or_stop(size_t size);

static inline uint32_t hardware_thread(void) { return __nvvm_read_ptx_sreg_tid_x(); }
static inline uint32_t hardware_threads(void) { return __nvvm_read_ptx_sreg_ntid_x(); }
static inline uint32_t team_number(void) { return __nvvm_read_ptx_sreg_ctaid_x(); }
static inline uint32_t team_count(void) { return __nvvm_read_ptx_sreg_nctaid_x(); }
static inline uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }

#define SELF (__tofrom_threads[hardware_thread()])

/* As one word, so that the optimiser can follow the state through an SPMD kernel. */
typedef IN_TEAM_MEMORY uint64_t __attribute__((may_alias)) thread_word;

static inline struct thread get_self(void) {
  return __builtin_bit_cast(struct thread, *(thread_word *)&SELF);
}

static inline void set_self(struct thread self) {
  *(thread_word *)&SELF = __builtin_bit_cast(uint64_t, self);
}

/* schedule(runtime) starts as `static, 1`. */
#define FIRST_SETTINGS ((struct settings){.chunk = 1, .schedule = 1})
#define SETTINGS_WORD (*(thread_word *)&__tofrom_threads[hardware_threads() + hardware_thread()])

static inline struct settings get_settings(void) {
  return __tofrom_has_settings ? __builtin_bit_cast(struct settings, SETTINGS_WORD) : FIRST_SETTINGS;
}

static inline void set_settings(struct settings settings) {
  if (__tofrom_has_settings) SETTINGS_WORD = __builtin_bit_cast(uint64_t, settings);
}

static inline bool in_active_region(void) { return SELF.level && SELF.level == SELF.active_level; }
static inline uint32_t thread_number(void) { return in_active_region() ? hardware_thread() : 0; }
static inline uint32_t thread_count(void) { return in_active_region() ? SELF.active_size : 1; }

/* Not the aligned kind: a warp's threads may arrive from different places. */
static inline void team_barrier(void) { __nvvm_barrier_sync(0); }
