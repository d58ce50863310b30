/* Preloaded into one of LLVM's commands, this forks it for each request. See warm_llvm.py.

   A request on standard input is three lists of strings: the working directory and the files
   for the three streams; the arguments; and the environment. The answer is a wait status. */

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int main_function(int, char **, char **);

static main_function *real_main;

static char *read_string(FILE *requests) {
  char *string = NULL;
  size_t room = 0;
  if (getdelim(&string, &room, '\0', requests) < 0) _exit(0); /* the tests have ended */
  return string;
}

/* A list begins with its length. */
static char **read_list(FILE *requests, int *length) {
  *length = atoi(read_string(requests));
  char **list = calloc(*length + 1, sizeof *list);
  for (int i = 0; i < *length; i++) list[i] = read_string(requests);
  return list;
}

static void enter(char **places) {
  if (chdir(places[0])) abort();
  for (int stream = 0; stream < 3; stream++) {
    int file = open(places[1 + stream], O_RDWR);
    if (dup2(file, stream) < 0) abort();
    close(file);
  }
}

static int serve(int count, char **arguments, char **environment) {
  FILE *requests = fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "r");
  for (;;) {
    int length, status;
    char **places = read_list(requests, &length);
    arguments = read_list(requests, &count);
    environment = read_list(requests, &length);
    pid_t child = fork();
    if (child == 0) {
      enter(places);
      environ = environment;
      return real_main(count, arguments, environment);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) abort();
    dprintf(STDOUT_FILENO, "%d\n", status);
  }
}

/* The C library runs the program's constructors, and then calls `serve` in the place of main. */
int __libc_start_main(main_function *main, int count, char **arguments, void *initializer,
                      void *finalizer, void *loader_finalizer, void *stack_end) {
  __typeof__(__libc_start_main) *start = dlsym(RTLD_NEXT, "__libc_start_main");
  real_main = main;
  return start(serve, count, arguments, initializer, finalizer, loader_finalizer, stack_end);
}
