/* Functions that kernels call in the place of a library's. device/imports.c binds them. */
#pragma once
#include "base/common.h"

struct stand_in {
  const char *name;
  void *function;
  bool tells_threads_apart;
} __attribute__((aligned(32)));

#define STAND_IN(name, ...)                                                                        \
  static const struct stand_in stand_in_##name                                                     \
      __attribute__((used, section("tofrom_stand_ins"))) = {#name, .function = __VA_ARGS__}

/* Fortran code that declares a routine itself calls it with an underscore. This is for a routine
   whose arguments, if it has any, are pointers in both languages. */
#define STAND_IN_BOTH(name, ...)                                                                   \
  STAND_IN(name, __VA_ARGS__);                                                                     \
  STAND_IN(name##_, __VA_ARGS__)

/* The same for a routine that takes one number, which Fortran passes by its address. */
#define STAND_IN_WITH_NUMBER(name, type, function, ...)                                            \
  FOLLOWS_PROGRAM_POINTER                                                                          \
  static int by_address_##name(const type *number) { return function(*number); }                   \
  STAND_IN(name, function, __VA_ARGS__);                                                           \
  STAND_IN(name##_, by_address_##name, __VA_ARGS__)

/* For calls that ask for nothing which this runtime has. */
static inline int do_nothing(void) { return 0; }
