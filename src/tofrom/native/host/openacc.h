#pragma once
#include "base/common.h"
#include "shadow/descriptors.h"

/* Whether this thread's launches belong to an OpenACC compute construct. */
extern THREAD_LOCAL bool is_in_compute_construct;

/* The value of a Fortran integer of any kind. */
int64_t integer_in(const struct descriptor *scalar);

/* Flang ends an external name with an underscore, unless a flag says otherwise. */
#define ALSO_WITHOUT_UNDERSCORE(name) EXPORT __typeof__(name##_) name __attribute__((alias(#name "_")))
