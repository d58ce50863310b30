/* Loading an image into whichever process runs its kernels. */
#pragma once
#include "base/images.h"

/* Fills in `description`, and returns the image or null. */
struct image *load_image(const void *bytes, size_t size, int device, struct image *description);
void unload_image(struct image *image);
