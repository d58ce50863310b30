// Loads, uses and unloads a library again and again. It knows nothing of OpenMP.
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>

static int open_files(void) {
  int count = 0;
  DIR *folder = opendir("/proc/self/fd");
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

int main(int count, char **arguments) {
  double value = 1;
  int calls = 0, files = 0;
  for (int round = 0; round < 40; round++) {
    void *library = dlopen(arguments[1], RTLD_NOW);
    if (!library) return puts(dlerror());
    int (*scale)(double *, int, double) = dlsym(library, "scale");
    calls += scale(&value, 1, 2);
    dlclose(library);
    if (round == 0) files = open_files();
  }
  printf("%.0f after %d calls, %d more files\n", value, calls, open_files() - files);
}
