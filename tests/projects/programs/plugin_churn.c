// One thread loads and unloads a library without rest, while another starts the device, offloads
// and has a finding worded.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int is_done;

static void *churn(void *path) {
  while (!is_done) dlclose(dlopen(path, RTLD_NOW));
  return NULL;
}

int main(int count, char **arguments) {
  double (*wrong)(double *, int) = dlsym(dlopen(arguments[1], RTLD_NOW), "first_doubled_wrongly");
  pthread_t thread;
  pthread_create(&thread, NULL, churn, arguments[2]);
  double sum = 0;
  for (int i = 0; i < 20; i++) sum += wrong((double[]){1}, 1);
  is_done = 1;
  pthread_join(thread, NULL);
  printf("%g\n", sum);
}
