/* tofrom-device: starts a process in which no host address means anything.

   Linux puts libraries and mappings just below the room that it leaves for the stack. Asking for
   a huge stack and starting again moves them far from the host's, with or without address
   randomisation. The program itself is linked at an address of its own. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/debugger.h"
#include "device/process.h"

#define TEBIBYTE (1ull << 40)
#define THREAD_STACK_SIZE (16ull << 20)

static int start_again(char **arguments) {
  struct rlimit stack;
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = 104 * TEBIBYTE + atoi(arguments[2]) * (TEBIBYTE / 16);
  if (setrlimit(RLIMIT_STACK, &stack)) personality(personality(0xffffffff) | ADDR_COMPAT_LAYOUT);
  /* No child of the program's, which may wait for all of its own. */
  tofrom_tell_debugger("device-forks");
  pid_t child = fork();
  if (child > 0) _exit(0);
  arguments[1] = "serve";
  if (child == 0) execv(arguments[0], arguments);
  fprintf(stderr, "tofrom: cannot start the emulated device: %s\n", strerror(errno));
  _exit(FAILURE_STATUS);
}

static void restore_stack_sizes(void) {
  struct rlimit stack;
  getrlimit(RLIMIT_STACK, &stack);
  if (stack.rlim_cur > THREAD_STACK_SIZE) stack.rlim_cur = THREAD_STACK_SIZE;
  setrlimit(RLIMIT_STACK, &stack);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);
  pthread_setattr_default_np(&attributes);
}

/* The linker makes this the entry. Named `main`, it would catch a debugger's `break main`. */
int __wrap_main(int count, char **arguments) {
  if (count != 5) {
    fputs("tofrom-device is started by the runtime; use `tofrom run`\n", stderr);
    return 2;
  }
  /* These are for the program, which may want to finish its work on the device. */
  static const int ignored[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
  for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++) signal(ignored[i], SIG_IGN);
  if (strcmp(arguments[1], "serve")) return start_again(arguments);
  tofrom_tell_debugger("device-serves");
  closefrom(LIFELINE + 1);
  restore_stack_sizes();
  tofrom_device_main(arguments + 2);
  return FAILURE_STATUS;
}
