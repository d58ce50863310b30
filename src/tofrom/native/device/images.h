/* Device images, loaded into whichever process runs the kernels. */
#pragma once
#include "../common.h"

/* devices/served.py reads the first fields. */
struct image {
  uintptr_t bias, end;
  uintptr_t data_begin, data_end; /* the writable part */
  char error[480];
  char path[40];
  void *handle;
  const void *dynamic; /* its dynamic section */
  bool is_redirected;
  int file, device;
  fortran_flush *flush_fortran;
  struct image *next;
};
CHECK_OFFSET(image, error, IMAGE_ERROR);

/* Fills in `description`, and returns the image or null. */
struct image *load_image(const void *bytes, size_t size, int device, struct image *description);
void unload_image(struct image *image);
bool images_print_fortran(void);
void flush_images(void);

void for_each_image(void (*visit)(struct image *));
bool has_images(void);
/* The device whose image holds this code address, or -1. */
int device_of_code(uintptr_t address);
