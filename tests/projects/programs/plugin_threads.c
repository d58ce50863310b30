// Threads load and use a library each, so that one is in dlopen while another starts the device.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static char **paths;
static double values[64];

static void *use(void *number) {
  usleep(30000 * (long)number);
  int (*scale)(double *, int, double) = dlsym(dlopen(paths[(long)number], RTLD_NOW), "scale");
  values[(long)number] = 1;
  scale(&values[(long)number], 1, 2);
  return NULL;
}

int main(int count, char **arguments) {
  pthread_t threads[64];
  double sum = 0;
  paths = arguments + 1;
  for (long i = 0; i < count - 1; i++) pthread_create(&threads[i], NULL, use, (void *)i);
  for (long i = 0; i < count - 1; i++) pthread_join(threads[i], NULL), sum += values[i];
  printf("%g\n", sum);
}
