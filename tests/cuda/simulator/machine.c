/* A card that runs one team at a time, with a coroutine for each thread.

   Threads take turns in a seeded random order, and are interrupted at random accesses. It is
   stricter than hardware: new memory holds rubbish, and a thread's stack is its own. What a team
   took from the heap stays taken while a card would still be running it. It knows nothing else of
   teams that run at once, or of weak memory ordering. */
#include "machine.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { ILLEGAL_ADDRESS = 700, TIMEOUT = 702, ASSERTION = 710, ILLEGAL_INSTRUCTION = 715 };
enum { MISALIGNED = 716, WRONG_SPACE = 717, TRAPPED = 719 };
enum { WARP_SIZE = 32, MOST_THREADS = 1024, STACK_SIZE = 256 << 10, RUBBISH = 0xa5, HEAP_HEADER = 16 };

static struct thread {
  enum { RUNNING, AT_BARRIER, AT_SHUFFLE, GATHERING, ENDED } state;
  uint32_t barrier, count, members, value, offset, received;
  void *place; /* where it is gathering */
  ucontext_t context;
} threads[MOST_THREADS], *self;

static char stacks[MOST_THREADS][STACK_SIZE];
static ucontext_t scheduler;
static const struct launch *launch;
static int status;
static unsigned seed;
size_t heap_left = 8 << 20;
static size_t least_heap_left, held_by_residents;
uint32_t special_tid, special_ntid, special_ctaid, special_nctaid;

void give_way(void) { swapcontext(&self->context, &scheduler); }

static void fault(int code) {
  status = code;
  give_way();
}

/* Each reading takes a millisecond, so that a wait for some time to pass is short. */
uint64_t nanoseconds(void) {
  static uint64_t now;
  return now += 1000000;
}

void trap(void) { fault(TRAPPED); }

void end_thread(void) {
  self->state = ENDED;
  give_way();
}

static char *pointer_of(uint64_t address) { return (char *)(address << 8 >> 8); }

static bool lies_in(const char *bytes, size_t size, const char *begin, size_t room) {
  return begin <= bytes && bytes + size <= begin + room;
}

static bool exists(uint64_t address, size_t size) {
  const struct module *module = launch->module;
  char *bytes = pointer_of(address);
  switch (address >> 56) {
  case HOST:
    return address > 4096 && (getenv("FAKE_PAGEABLE") || bytes_at(address, size)); /* managed */
  case GLOBAL:
    return bytes_at(address, size);
  case GENERIC_SHARED:
    return lies_in(bytes, size, module->shared, module->shared_size + launch->shared_size);
  case GENERIC_LOCAL:
    return lies_in(bytes, size, stacks[special_tid], STACK_SIZE);
  }
  return address >> 56 == HEAP;
}

uint64_t to_generic(enum space space, uint64_t address) {
  if (space != SHARED && space != LOCAL) return address;
  return address >> 56 == space ? address + ADDRESS(GENERIC_SHARED - SHARED, 0) : 0;
}

uint64_t from_generic(enum space space, uint64_t address) {
  if (space != SHARED && space != LOCAL) return address;
  address -= ADDRESS(GENERIC_SHARED - SHARED, 0);
  return address >> 56 == space ? address : 0;
}

char *reach(enum space space, uint64_t address, size_t size) {
  if (space != LOCAL && rand_r(&seed) % 16 == 0) give_way();
  address = to_generic(space, address);
  if (!exists(address, size)) fault(ILLEGAL_ADDRESS);
  if (space == GLOBAL && (address >> 56 == GENERIC_SHARED || address >> 56 == GENERIC_LOCAL))
    fault(WRONG_SPACE);
  if (address % size) fault(MISALIGNED);
  return pointer_of(address);
}

char *reach_atomically(enum space space, uint64_t address, size_t size) {
  if (address >> 56 == GENERIC_LOCAL) fault(WRONG_SPACE);
  return reach(space, address, size);
}

void barrier(uint32_t number, uint32_t count) {
  if (count % WARP_SIZE) fault(ILLEGAL_INSTRUCTION);
  self->state = AT_BARRIER, self->barrier = number, self->count = count;
  give_way();
}

uint32_t shuffle_down(uint32_t value, uint32_t offset, uint32_t members) {
  if (!(members >> special_tid % WARP_SIZE & 1)) fault(ILLEGAL_INSTRUCTION);
  self->state = AT_SHUFFLE, self->value = value, self->offset = offset, self->members = members;
  give_way();
  return self->received;
}

/* The lanes that come to one place while the rest of the warp cannot move run on together. */
uint32_t active_lanes(void) {
  self->state = GATHERING, self->place = __builtin_return_address(0);
  give_way();
  return self->received;
}

static void finish_gathering(struct thread *warp, void *place) {
  uint32_t members = 0;
  for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
    if (warp[lane].state == RUNNING && rand_r(&seed) % 256) return; /* it may be spinning */
    members |= (uint32_t)(warp[lane].state == GATHERING && warp[lane].place == place) << lane;
  }
  for (unsigned lane = 0; lane < WARP_SIZE; lane++)
    if (members >> lane & 1) warp[lane].received = members, warp[lane].state = RUNNING;
}

static void finish_shuffle(struct thread *warp, uint32_t members) {
  for (unsigned lane = 0; lane < WARP_SIZE; lane++)
    if (members >> lane & 1 && warp[lane].state != ENDED &&
        (warp[lane].state != AT_SHUFFLE || warp[lane].members != members))
      return;
  for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
    if (!(members >> lane & 1) || warp[lane].state == ENDED) continue;
    unsigned source = lane + warp[lane].offset < WARP_SIZE ? lane + warp[lane].offset : lane;
    bool takes_part = members >> source & 1 && warp[source].state != ENDED;
    warp[lane].received = takes_part ? warp[source].value : RUBBISH * 0x01010101u;
    warp[lane].state = RUNNING;
  }
}

/* A barrier counts warps, and a warp arrives once all its living threads have. */
static void finish_barrier(uint32_t number) {
  uint32_t living = 0, absent = 0, count = 0;
  for (unsigned i = 0; i < special_ntid; i++) {
    if (threads[i].state == ENDED) continue;
    living |= 1u << i / WARP_SIZE;
    if (threads[i].state == AT_BARRIER && threads[i].barrier == number)
      count = threads[i].count;
    else
      absent |= 1u << i / WARP_SIZE;
  }
  uint32_t arrived = living & ~absent;
  if (count ? (uint32_t)__builtin_popcount(arrived) * WARP_SIZE < count : absent != 0) return;
  for (unsigned i = 0; i < special_ntid; i++)
    if (arrived >> i / WARP_SIZE & 1 && threads[i].state != ENDED) threads[i].state = RUNNING;
}

static void run_thread(void) {
  char *parameters[512];
  for (unsigned i = 0; i < launch->kernel->parameters; i++)
    parameters[i] = (char *)&launch->parameters[i];
  launch->kernel->kernel(NULL, parameters);
  end_thread();
}

static void start_thread(unsigned number) {
  ucontext_t *context = &threads[number].context;
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = stacks[number], .ss_size = STACK_SIZE};
  makecontext(context, run_thread, 0);
  threads[number].state = RUNNING;
}

/* Says whether any thread could run. */
static bool take_turns(void) {
  bool ran = false;
  unsigned count = WARP_SIZE;
  while (count < special_ntid) count *= 2;
  unsigned first = rand_r(&seed) % count, step = rand_r(&seed) % count | 1;
  for (unsigned turn = 0; turn < count && !status; turn++) {
    self = &threads[special_tid = (first + turn * step) & (count - 1)];
    if (self->state != RUNNING) continue;
    ran = true;
    swapcontext(&scheduler, &self->context);
  }
  return ran;
}

static void run_team(void) {
  memset(launch->module->shared, RUBBISH, launch->module->shared_size + launch->shared_size);
  for (unsigned i = 0; i < MOST_THREADS; i++) threads[i].state = ENDED;
  for (unsigned i = 0; i < special_ntid; i++) start_thread(i);
  while (take_turns()) {
    for (unsigned i = 0; i < special_ntid; i++) {
      struct thread *warp = &threads[i - i % WARP_SIZE];
      if (threads[i].state == AT_SHUFFLE) finish_shuffle(warp, threads[i].members);
      if (threads[i].state == GATHERING) finish_gathering(warp, threads[i].place);
    }
    finish_barrier(0), finish_barrier(1);
  }
  for (unsigned i = 0; i < special_ntid && !status; i++)
    if (threads[i].state != ENDED) status = TIMEOUT;
}

int simulate(const struct launch *next) {
  launch = next, special_ntid = launch->threads, special_nctaid = launch->teams;
  size_t *peaks = calloc(launch->resident, sizeof *peaks);
  held_by_residents = 0;
  for (unsigned team = 0; team < launch->teams && !status; team++) {
    size_t *peak = &peaks[team % launch->resident];
    held_by_residents -= *peak;
    special_ctaid = (team + launch->teams / 2) % launch->teams;
    least_heap_left = heap_left;
    run_team();
    held_by_residents += *peak = heap_left - least_heap_left;
  }
  free(peaks);
  return status;
}

static uint64_t word_at(const char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

/* Each argument is aligned to its size. */
void call_vprintf(char *result, char **parameters) {
  const char *format = reach(GENERIC, word_at(parameters[0]), 1);
  uint64_t next = word_at(parameters[1]);
  while (*format) {
    size_t length = *format == '%' ? 2 + strspn(format + 1, "0123456789.+- #hlz") : 1;
    char piece[32] = "", kind = format[length - 1];
    memcpy(piece, format, length), format += length;
    if (length == 1 || kind == '%') {
      putchar(kind);
      continue;
    }
    size_t size = strchr("cdiouxX", kind) && !strpbrk(piece, "lz") ? 4 : 8;
    uint64_t value = 0;
    next = (next + size - 1) / size * size + size;
    memcpy(&value, reach(GENERIC, next - size, size), size);
    if (strchr("aefgAEFG", kind))
      printf(piece, as_f64(value));
    else
      printf(piece, kind == 's' ? (uintptr_t)reach(GENERIC, value, 1) : value);
  }
  memset(result, 0, 4);
}

void call_malloc(char *result, char **parameters) {
  size_t size = word_at(parameters[0]);
  uint64_t address = 0;
  if (size + held_by_residents <= heap_left) {
    size_t *block = memset(malloc(HEAP_HEADER + size), RUBBISH, HEAP_HEADER + size);
    heap_left -= *block = size;
    if (heap_left < least_heap_left) least_heap_left = heap_left;
    address = ADDRESS(HEAP, (char *)block + HEAP_HEADER);
  }
  memcpy(result, &address, sizeof address);
}

void call_free(char *result, char **parameters) {
  uint64_t address = word_at(parameters[0]);
  if (address && address >> 56 != HEAP) fault(ILLEGAL_ADDRESS);
  size_t *block = address ? (size_t *)(pointer_of(address) - HEAP_HEADER) : NULL;
  if (block) heap_left += *block, free(block);
}

void call___assertfail(char *result, char **parameters) {
  fprintf(stderr, "Assertion `%s` failed.\n", reach(GENERIC, word_at(parameters[0]), 1));
  fault(ASSERTION);
}
