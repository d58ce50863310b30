/* Calls that C cannot make: with a number of arguments that is known only at run time, and from
   one stack to another. */
#pragma once
#include <stdint.h>

/* The first six words are read even if there are fewer. The C code that calls a kernel's functions
   must use this too, since its frame tells a crash in them from one in tofrom. */
enum { WORDS_ALWAYS_READ = 6 };
void call_with_words(void *function, int64_t count, const int64_t *words);
extern const char end_of_call_with_words[];

/* Leave this stack, and go on with the one that an earlier call saved as `resumed`. */
void switch_stacks(void **saved, void *resumed);
/* What to resume so that `function` runs on a new stack. It must never return. */
void *prepare_stack(void *top, void (*function)(void));

/* Define the exported function `name`, whose arguments are all words. It calls `choose`, and then
   goes on, with its own arguments, in the function that `choose` returns. */
#define FORWARD_WORDS(name, choose)                                                                \
  __asm__(".pushsection .text\n"                                                                   \
          ".globl " #name "\n"                                                                     \
          ".type " #name ", @function\n" #name ":\n"                                               \
          "  .cfi_startproc\n"                                                                     \
          "  push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9; push %rax\n"          \
          "  .cfi_adjust_cfa_offset 56\n"                                                          \
          "  call " #choose "\n"                                                                   \
          "  mov %rax, %r11\n"                                                                     \
          "  pop %rax; pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi\n"                 \
          "  .cfi_adjust_cfa_offset -56\n"                                                         \
          "  jmp *%r11\n"                                                                          \
          "  .cfi_endproc\n"                                                                       \
          ".size " #name ", . - " #name "\n"                                                       \
          ".popsection\n")
