/* Flang's runtime keeps its own buffer for standard output, and the host and each image have a
   runtime of their own. These functions keep what they print whole and in order. */
#pragma once
#include "base/common.h"

/* The routines of one copy of that runtime. They are null in a program that prints nothing. */
struct fortran_output {
  /* This takes no lock, so it is safe only while no other thread prints. */
  void (*flush_at_once)(const char *const location[2]);
  void *(*begin_flush)(int unit, const char *file, int line);
  int (*end_statement)(void *statement);
};
struct fortran_output fortran_output_of(void *library);

/* A kernel has taken one of its library's locks, as each statement of input or output does. */
extern _Atomic bool kernels_may_have_printed;

/* Flush the host's buffer, and keep its other threads from printing until the release. */
void *hold_host_fortran(void);
void release_host_fortran(void *hold);

void flush_images(void);

/* For the thread that launches a kernel into its own process, before and after the kernel. */
void flush_host_and_images(void);

/* For a process that is about to end, and must not wait for any thread. */
void flush_fortran_at_once(void);
