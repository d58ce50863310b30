#include "base/images.h"

struct image *_Atomic images;

const struct image *image_at(uintptr_t address) {
  const struct image *image = images;
  while (image && !(image->bias <= address && address < image->end)) image = image->next;
  return image;
}

int device_of_code(uintptr_t address) {
  const struct image *image = image_at(address);
  return image ? image->device : -1;
}
