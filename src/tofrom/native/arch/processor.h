/* Sizes and instructions of x86-64 that the rest of the C needs. */
#pragma once
#include <stdint.h>

#define ADDRESS_LIMIT (1ull << 47) /* A program's addresses all lie below this. */
enum { CACHE_LINE = 64 };

/* The registers, by their numbers in DWARF, and a bit for each that a call leaves unchanged. */
enum { REGISTER_COUNT = 16, KEPT_ACROSS_CALLS = 0xf0c8 };

/* For a loop over many states, where wider vectors repay a second version. */
#define VECTORISED __attribute__((target_clones("avx2", "default")))
/* Stops a loop from being vectorised. SSE2 has no 64-bit multiplication. */
#define KEEP_SCALAR(word) __asm__("" : "+r"(word))

static inline void pause_briefly(void) { __builtin_ia32_pause(); }

/* The floating-point unit's modes, together with the exceptions that it has raised. */
enum { USUAL_FLOAT_MODES = 0x1f80, RAISED_FLOAT_FLAGS = 0x3f };
static inline unsigned float_state(void) { return __builtin_ia32_stmxcsr(); }
static inline void set_float_state(unsigned state) { __builtin_ia32_ldmxcsr(state); }
