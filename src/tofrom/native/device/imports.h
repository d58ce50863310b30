/* Putting functions of our own in the place of those that an image imports. */
#pragma once
#include "images.h"

struct stand_in {
  const char *name;
  void *function;
};

/* Says whether the image imports any of them. */
bool redirect_imports(const struct image *image, const struct stand_in *first, size_t count);
