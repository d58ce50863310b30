#include "base/images.h"

struct image *_Atomic images;

extern fortran_flush flush_fortran __asm__(FORTRAN_FLUSH) __attribute__((weak));

void flush_host_fortran(void) {
  if (flush_fortran) flush_fortran(NO_FORTRAN_LOCATION);
}

bool images_print_fortran(void) {
  for (struct image *image = images; image; image = image->next)
    if (image->flush_fortran) return true;
  return false;
}

void flush_images(void) {
  for (struct image *image = images; image; image = image->next)
    if (image->flush_fortran) image->flush_fortran(NO_FORTRAN_LOCATION);
}

const struct image *image_at(uintptr_t address) {
  const struct image *image = images;
  while (image && !(image->bias <= address && address < image->end)) image = image->next;
  return image;
}

int device_of_code(uintptr_t address) {
  const struct image *image = image_at(address);
  return image ? image->device : -1;
}
