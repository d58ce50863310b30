/* Which device is this? libomp always says the host, so these come before it in load order. */
#include <string.h>

#include "base/crossing.h"
#include "base/images.h"

/* Under unified memory kernels run in the host's process, and only the caller tells. */
static int device_of(void *caller) {
  return this_device >= 0 ? this_device : device_of_code((uintptr_t)caller);
}

EXPORT int omp_get_num_devices(void) { return device_count; }
EXPORT int omp_is_initial_device(void) { return device_of(CALLER) < 0; }

EXPORT int omp_get_device_num(void) {
  int device = device_of(CALLER);
  return device < 0 ? device_count : device;
}

#define ALSO_NAMED(name, original) EXPORT int name(void) __attribute__((alias(#original)));
ALSO_NAMED(__tgt_get_num_devices, omp_get_num_devices)
ALSO_NAMED(omp_get_num_devices_, omp_get_num_devices)
ALSO_NAMED(omp_get_initial_device, omp_get_num_devices)
ALSO_NAMED(omp_get_initial_device_, omp_get_num_devices)
ALSO_NAMED(omp_is_initial_device_, omp_is_initial_device)
ALSO_NAMED(omp_get_device_num_, omp_get_device_num)

EXPORT const char *omp_get_uid_from_device(int device) {
  if (device == -1 || device == device_count) return "HOST";
  return 0 <= device && device < device_count ? device_names[device] : NULL;
}

EXPORT int omp_get_device_from_uid(const char *uid) {
  for (int device = 0; uid && device <= device_count; device++)
    if (!strcmp(uid, omp_get_uid_from_device(device))) return device;
  return INVALID_DEVICE;
}

EXPORT int64_t tofrom_parallel_level(void) {
  extern int omp_get_level(void) __attribute__((weak));
  return omp_get_level ? omp_get_level() : OPENMP(omp_get_level, int, void)();
}

/* Only for a thread that has already asked libomp for something, so that this takes no lock. */
EXPORT int tofrom_in_parallel(void) {
  extern int omp_in_parallel(void) __attribute__((weak)); /* found without the loader's lock */
  return (omp_in_parallel ? omp_in_parallel() : OPENMP(omp_in_parallel, int, void)()) != 0;
}
