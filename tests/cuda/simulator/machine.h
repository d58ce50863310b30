/* What a module from translate.py and the fake driver share with the simulated card. */
#pragma once
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* An address is where its bytes really are, with its kind in the top byte. */
enum space { HOST, GLOBAL, SHARED, LOCAL, GENERIC_SHARED, GENERIC_LOCAL, HEAP, GENERIC };
#define ADDRESS(space, pointer) ((uint64_t)(space) << 56 | (uintptr_t)(pointer))

typedef void function(char *result, char **parameters);

struct symbol {
  const char *name;
  char *bytes; /* of a global, or */
  function *kernel;
  unsigned parameters, most_threads;
  unsigned registers, shared; /* as NVIDIA's assembler counts them */
  unsigned allowed_shared;
};

struct module {
  char *globals, *shared;
  size_t globals_size, shared_size; /* the launch's dynamic part follows the shared variables */
  void (*initialize)(void);
  struct symbol *symbols;
};

struct launch {
  const struct module *module;
  const struct symbol *kernel;
  unsigned teams, threads, shared_size;
  unsigned resident; /* how many of the teams a card would run at once */
  uint64_t parameters[512];
};

/* Returns the driver's status. */
int simulate(const struct launch *launch);
/* From the driver: where these bytes of global memory are, or null. */
char *bytes_at(uintptr_t address, size_t size);

extern size_t heap_left;
extern uint32_t special_tid, special_ntid, special_ctaid, special_nctaid;

char *reach(enum space space, uint64_t address, size_t size);
char *reach_atomically(enum space space, uint64_t address, size_t size);
uint64_t to_generic(enum space space, uint64_t address);
uint64_t from_generic(enum space space, uint64_t address);
void give_way(void);
void barrier(uint32_t number, uint32_t threads);
uint32_t shuffle_down(uint32_t value, uint32_t offset, uint32_t members);
uint32_t active_lanes(void);
uint64_t nanoseconds(void);
void end_thread(void);
void trap(void);
function call_vprintf, call_malloc, call_free, call___assertfail;

static inline float as_f32(uint64_t bits) { return (union { uint32_t b; float f; }){bits}.f; }
static inline double as_f64(uint64_t bits) { return (union { uint64_t b; double f; }){bits}.f; }
static inline uint64_t of_f32(float value) { return (union { float f; uint32_t b; }){value}.b; }
static inline uint64_t of_f64(double value) { return (union { double f; uint64_t b; }){value}.b; }

static inline uint32_t permute(uint32_t low, uint32_t high, uint32_t choices) {
  uint32_t result = 0;
  for (int byte = 0; byte < 4; byte++, choices >>= 4) {
    int8_t chosen = ((uint64_t)high << 32 | low) >> 8 * (choices & 7);
    result |= (uint32_t)(uint8_t)(choices & 8 ? chosen >> 7 : chosen) << 8 * byte;
  }
  return result;
}
