#include "arch/calls.h"

/* Words after the sixth go on the stack, which must stay aligned to 16 bytes. */
__asm__(".pushsection .text\n"
        ".hidden call_with_words, end_of_call_with_words\n"
        ".globl call_with_words, end_of_call_with_words\n"
        ".type call_with_words, @function\n"
        "call_with_words:\n"
        "  .cfi_startproc\n"
        "  push %rbp\n"
        "  .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
        "  mov %rsp, %rbp\n"
        "  .cfi_def_cfa_register rbp\n"
        "  mov %rdi, %r11; mov %rdx, %r10\n"
        "  cmp $6, %rsi; jle 2f\n"
        "  test $1, %sil; jz 1f\n"
        "  push %rax\n"
        "1:push -8(%r10, %rsi, 8)\n"
        "  dec %rsi; cmp $6, %rsi; jg 1b\n"
        "2:mov (%r10), %rdi; mov 8(%r10), %rsi; mov 16(%r10), %rdx\n"
        "  mov 24(%r10), %rcx; mov 32(%r10), %r8; mov 40(%r10), %r9\n"
        "  call *%r11\n"
        "  leave\n"
        "  .cfi_def_cfa rsp, 8\n"
        "  ret\n"
        "  .cfi_endproc\n"
        "end_of_call_with_words:\n"
        ".size call_with_words, . - call_with_words\n"
        ".popsection\n");

void enter_stack(void);
__asm__(".pushsection .text\n"
        ".hidden switch_stacks, enter_stack\n"
        ".globl switch_stacks, enter_stack\n"
        "switch_stacks:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi)\n"
        "  mov %rsi, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        "  .cfi_startproc\n"
        "  .cfi_undefined rip\n" /* A backtrace ends here. */
        "enter_stack:\n"
        "  call *%rbx\n"
        "  ud2\n"
        "  .cfi_endproc\n"
        ".popsection\n");

void *prepare_stack(void *top, void (*function)(void)) {
  enum { SAVED_WORDS = 7, SAVED_RBX = 4, SAVED_RETURN = 6 };
  void **saved = (void **)((uintptr_t)top & -16) - SAVED_WORDS;
  saved[SAVED_RBX] = function;
  saved[SAVED_RETURN] = enter_stack;
  return saved;
}
