/* The calls that toolchain/openacc puts in the place of directives. abi/openacc.py reads them. */
#include "host/openacc.h"

#include <stdarg.h>
#include <string.h>

#include "base/crossing.h"

THREAD_LOCAL bool is_in_compute_construct;

EXPORT long __tofrom_acc_directive(const char *text, long count, ...) {
  int64_t words[count + 1];
  va_list values;
  va_start(values, count);
  for (long i = 0; i < count; i++) words[i] = va_arg(values, long);
  va_end(values);
  is_in_compute_construct =
      PYTHON(openacc_directive, WORD(CALLER), WORD(text), WORD(words), count, false);
  return 0;
}

/* This is the `cleanup` function of a variable that lives as long as its region. */
EXPORT void __tofrom_acc_end(UNUSED long *variable) {
  is_in_compute_construct = false;
  PYTHON(openacc_end, WORD(CALLER), 0);
}

EXPORT int tofrom_acc_device(void) { return PYTHON(openacc_device, 0); }

/* A kernel gets kernel/routines.c's answer in place of this one. On the host, libomp would fail an
   assertion at a false `if` inside `teams`. */
EXPORT int tofrom_acc_is_workers_turn(void) { return true; }

/* Fortran passes its operands one by one. They form a stack, because a function that is called to
   work one out may have directives of its own. */
typedef int64_t operand[OPENACC_DESCRIPTOR_WORDS];
static THREAD_LOCAL operand *operands;
static THREAD_LOCAL size_t operand_count, operand_room;

static int64_t *pushed(void) {
  if (operand_count == operand_room)
    operands = resized(operands, (operand_room = 2 * operand_room + 16) * sizeof *operands);
  return memset(operands[operand_count++], 0, DESCRIPTOR_HEADER_SIZE);
}

int64_t integer_in(const struct descriptor *scalar) {
  switch (scalar->element_size) {
  case 1: return *(const int8_t *)scalar->base;
  case 2: return *(const int16_t *)scalar->base;
  case 4: return *(const int32_t *)scalar->base;
  default: return *(const int64_t *)scalar->base;
  }
}

EXPORT void tofrom_acc_number_(const struct descriptor *number) { *pushed() = integer_in(number); }
ALSO_WITHOUT_UNDERSCORE(tofrom_acc_number);

/* The last word is the address of the derived type's description. */
EXPORT void tofrom_acc_data_(const struct descriptor *data) {
  int64_t *copy = pushed();
  if (!data) return;
  size_t size = DESCRIPTOR_HEADER_SIZE + smaller(data->rank, MAXIMUM_RANK) * DESCRIPTOR_DIMENSION_SIZE;
  memcpy(copy, data, size + (data->extra & 1) * sizeof *copy);
}
ALSO_WITHOUT_UNDERSCORE(tofrom_acc_data);

EXPORT void tofrom_acc_start_(const char *text, const int32_t *count, size_t length) {
  char terminated[length + 1];
  *(char *)mempcpy(terminated, text, length) = 0;
  operand_count -= *count;
  is_in_compute_construct = PYTHON(openacc_directive, WORD(CALLER), WORD(terminated),
                                   WORD(operands + operand_count), *count, true);
}
ALSO_WITHOUT_UNDERSCORE(tofrom_acc_start);

EXPORT void tofrom_acc_finish_(const int32_t *line) {
  is_in_compute_construct = false;
  PYTHON(openacc_end, WORD(CALLER), *line);
}
ALSO_WITHOUT_UNDERSCORE(tofrom_acc_finish);
