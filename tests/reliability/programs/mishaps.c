// Takes the steps that its arguments name, in order. Most of them are things going wrong.
#define _GNU_SOURCE
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Kernels call the host's library through these, so that no check calls them unportable.
#pragma omp begin declare target
#define UNCHECKED __attribute__((noinline, disable_sanitizer_instrumentation)) static
UNCHECKED int own_process(void) { return getpid(); }
UNCHECKED void find_cores(cpu_set_t *cores) { sched_getaffinity(0, sizeof *cores, cores); }
UNCHECKED void run_for_ever(void) {
  for (fclose(fopen("running", "w"));;) sleep(1);
}
#pragma omp end declare target

static void say(const char *word, long number) { printf("%s %ld\n", word, number), fflush(stdout); }

static int doubled(int value) {
  int values[4] = {value};
#pragma omp target map(tofrom: values)
  values[0] *= 2;
  return values[0];
}

static void stale(void) {
  int values[4] = {1};
#pragma omp target map(to: values)
  values[0] = 2;
  say("stale", values[0]);
}

static int device_process(void) {
  int process;
#pragma omp target map(from: process)
  process = own_process();
  return process;
}

static int device_cores(void) {
  cpu_set_t cores;
#pragma omp target map(from: cores)
  find_cores(&cores);
  return CPU_COUNT(&cores);
}

// The marker's file appears once the kernel is running.
static void *endless_kernel(void *nothing) {
#pragma omp target
  run_for_ever();
  return nothing;
}

static void *endless_directives(void *nothing) {
  for (doubled(1), fclose(fopen("running", "w"));;) doubled(1);
  return nothing;
}

static void *exit_when_running(void *nothing) {
  while (access("running", F_OK)) usleep(1000);
  exit(7);
}

static void *one_kernel(void *nothing) { return doubled(1), nothing; }

static pthread_t in_thread(void *(*function)(void *)) {
  pthread_t thread;
  pthread_create(&thread, NULL, function, NULL);
  return thread;
}

static int recurse(int depth) {
  volatile char frame[1024];
  frame[0] = depth;
  return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

static long resident_kibibytes(int process) {
  char path[64];
  long pages = 0;
  snprintf(path, sizeof path, "/proc/%d/statm", process);
  FILE *file = fopen(path, "r");
  fscanf(file, "%*d %ld", &pages);
  fclose(file);
  return pages * 4;
}

// Mappings of files in /dev/shm, other than libomp's.
static int shared_memory_mappings(void) {
  char line[512];
  int count = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) count += strstr(line, "/dev/shm") && !strstr(line, "KMP");
  fclose(maps);
  return count;
}

static void five_directives(int round) {
  int size = 16 + round % 64, *values = calloc(size, sizeof *values);
#pragma omp target enter data map(to: values[0:size])
#pragma omp target update to(values[0:1])
#pragma omp target
  values[1] = round;
#pragma omp target update from(values[1:1])
#pragma omp target exit data map(delete: values[0:size])
  if (values[1] != round) abort();
  free(values);
}

static void short_lived_thread(int round) { pthread_join(in_thread(one_kernel), NULL); }

// Prints how much both processes grow after the first fifth of the rounds.
static void measure_growth(void (*work)(int), int rounds) {
  long before = 0;
  int device = device_process();
  for (int round = 0; round < rounds; round++) {
    if (round == rounds / 5) before = resident_kibibytes(getpid()) + resident_kibibytes(device);
    work(round);
  }
  say("growth", resident_kibibytes(getpid()) + resident_kibibytes(device) - before);
}

// The child takes the steps up to "join", and the parent those after it.
static char **fork_and_join(char **step) {
  pid_t child = fork();
  if (child == 0) return step;
  int status;
  waitpid(child, &status, 0);
  say("child", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
  while (strcmp(*step, "join")) step++;
  return step;
}

static void on_interrupt(int number) { fclose(fopen("interrupted", "w")); }

static int kept[4];

int main(int count, char **arguments) {
#define IS(name) !strcmp(*step, name)
  for (char **step = arguments + 1; *step; step++) {
    if (IS("kernel")) say("doubled", doubled(21));
    if (IS("stale")) stale();
    if (IS("processes")) say("host", getpid()), say("device", device_process());
    if (IS("cores")) say("cores", device_cores());
    if (IS("shared-memory")) say("in-shm", shared_memory_mappings());
    if (IS("fork")) step = fork_and_join(step);
    else if (IS("join")) exit(0);
    if (IS("exec")) execv(arguments[0], step);
    if (IS("system")) say("system", system("exit 3") >> 8);
    if (IS("wait")) say("wait", wait(NULL));
    if (IS("endless-kernel")) endless_kernel(NULL);
    if (IS("endless-directives")) endless_directives(NULL);
    if (IS("busy-thread")) in_thread(endless_directives);
    if (IS("exiting-thread")) in_thread(exit_when_running);
    if (IS("segfault")) raise(SIGSEGV);
    if (IS("many-directives")) measure_growth(five_directives, 70000);
    if (IS("many-threads")) measure_growth(short_lived_thread, 25000);
    if (IS("close-files")) closefrom(3);
    if (IS("await-interrupt")) {
      signal(SIGINT, on_interrupt);
      for (fclose(fopen("running", "w")); access("interrupted", F_OK);) usleep(1000);
    }
    if (IS("parallel")) {
#pragma omp parallel
      sched_yield();
    }
    if (IS("enter")) {
#pragma omp target enter data map(to: kept)
    }
    if (IS("leave")) {
#pragma omp target exit data map(from: kept)
    }
    if (IS("abort")) {
#pragma omp target
      abort();
    }
    if (IS("overflow")) {
#pragma omp target teams distribute parallel for num_teams(1) num_threads(2) map(kept)
      for (int i = 0; i < 2; i++) kept[i] = recurse(i - 1);
    }
  }
}
