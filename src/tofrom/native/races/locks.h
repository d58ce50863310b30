/* Ordering through an address: locks, critical sections, atomic operations and dependences. */
#pragma once
#include "strands.h"

struct lock {
  uintptr_t address;
  moment scope;
  struct lock *next;
  struct knowledge known;
  struct strand *holder;
  int depth;
  /* For a dependence, `known` and `depth` are of the tasks that write, and these of the others. */
  struct knowledge readers;
  int unfinished_readers;
};

/* `scope` is the birth of the team, region or task within which the address has meaning. */
enum { WHOLE_LAUNCH = 0 };
struct lock *lock_at(uintptr_t address, moment scope);
void forget_locks(void);

/* Before an atomic or volatile read, and after an atomic write. */
void poll_address(uintptr_t address, size_t size);
void read_atomically(uintptr_t address, bool acquires);
void write_atomically(uintptr_t address, bool releases);
void fence(void);
