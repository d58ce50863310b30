/* The device images that this process has loaded. */
#pragma once
#include "base/fortran_output.h"

/* devices/served.py reads the first fields. */
struct image {
  uintptr_t bias, end;            /* `end` is 0 once the image is unloaded. */
  uintptr_t data_begin, data_end; /* the writable part */
  char error[480];
  char path[40];
  void *handle;
  bool asks_about_threads; /* It imports a routine such as omp_get_thread_num. */
  int file, device;
  struct fortran_output output;
  struct image *next;
};
CHECK_OFFSET(image, error, IMAGE_ERROR);

/* Records are added at the front and never removed, so threads read the list without a lock. */
extern struct image *_Atomic images;

/* The image that holds this address, or null; and its device, or -1. */
const struct image *image_at(uintptr_t address);
int device_of_code(uintptr_t address);
