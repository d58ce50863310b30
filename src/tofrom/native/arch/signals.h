/* Reading the registers of the code that a signal has interrupted. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

static inline uintptr_t instruction_of(const ucontext_t *context) {
  return context->uc_mcontext.gregs[REG_RIP];
}

static inline void resume_at(ucontext_t *context, uintptr_t instruction) {
  context->uc_mcontext.gregs[REG_RIP] = instruction;
}

static inline uintptr_t stack_of(const ucontext_t *context) {
  return context->uc_mcontext.gregs[REG_RSP];
}

/* Valid only at the first instruction of a function. */
static inline uintptr_t return_address_of(const ucontext_t *context) {
  return *(const uintptr_t *)stack_of(context);
}

static inline bool fault_is_write(const ucontext_t *context) {
  return context->uc_mcontext.gregs[REG_ERR] & 2;
}

/* A hash of the registers, and of the innermost variables on the stack. It leaves out the place in
   the code, so a loop that computes nothing has only a few such hashes. */
static inline uint64_t hash_of_state(const ucontext_t *context) {
  enum { WORDS_BELOW = 16, WORDS_ABOVE = 64, VECTOR_WORDS = 32 };
  const uint64_t *stack = (const uint64_t *)stack_of(context), prime = 0x100000001b3;
  const uint64_t *vectors = (const uint64_t *)context->uc_mcontext.fpregs->_xmm;
  uint64_t hash = 0;
  for (int i = REG_R8; i <= REG_RSP; i++) hash = (hash ^ context->uc_mcontext.gregs[i]) * prime;
  for (int i = 0; i < VECTOR_WORDS; i++) hash = (hash ^ vectors[i]) * prime;
  for (int i = -WORDS_BELOW; i < WORDS_ABOVE; i++) hash = (hash ^ stack[i]) * prime;
  return hash;
}
