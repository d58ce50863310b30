/* Under --races, every STAND_IN takes the place of libomp's function in each image. */
#include "imports.h"

#include <pthread.h>

#include "strands.h"

extern const struct stand_in __start_tofrom_stand_ins[], __stop_tofrom_stand_ins[];

static void take_over(struct image *image) {
  if (image->is_redirected) return;
  image->is_redirected = true;
  redirect_imports(image, __start_tofrom_stand_ins, __stop_tofrom_stand_ins - __start_tofrom_stand_ins);
}

void take_over_images(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  for_each_image(take_over);
  pthread_mutex_unlock(&lock);
}
