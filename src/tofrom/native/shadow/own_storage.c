/* Own storage lies apart from every stack and from the C library's heap, and so do its records. An
   overrun can therefore harm only the program's other variables.

   Blocks of one size, a power of two, fill a region, so an address alone leads to its record. */
#include "shadow/own_storage.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "shadow/mutes.h"
#include "shadow/observers.h"

CHECK_WORDS(tofrom_variable, VARIABLE_WORDS);

/* A class is the logarithm of a block's size, and the number of its region. */
enum { REGION_BITS = 34, SMALLEST_CLASS = 8, LARGE_CLASS = 20, CLASSES = 32 };
enum { LEAST_PADDING = 96, MOST_PADDING = 64 << 10, GROWTH = 1 << 18, MOST_KEPT = 256 };
/* To poison a larger block would take memory that the program may never have touched. */
enum { LARGEST_POISONED = 64 << 20 };
_Static_assert((uint64_t)CLASSES << REGION_BITS == DEVICE_SPAN, "the regions must fill the span");

struct record {
  uintptr_t begin;
  size_t size;
  const struct tofrom_variable *variable;
  void *caller;
  struct record *next;
  bool is_taken, is_local;
};

/* They lie in the regions of the classes that are too small to be used. */
static struct record *const records = (struct record *)OWN_STORAGE_BASE;
#define RECORDS_SIZE (sizeof *records << (REGION_BITS - SMALLEST_CLASS + 1))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  size_t used, opened;
  struct record *unused;
} regions[CLASSES];

/* Each worker keeps some unused blocks, so that a call of a function seldom needs the lock. */
static THREAD_LOCAL struct kept {
  struct record *first;
  unsigned count;
} *kept;

static unsigned class_at(uintptr_t address) { return (address - OWN_STORAGE_BASE) >> REGION_BITS; }

static struct record *record_at(uintptr_t address) {
  uint64_t region_size = 1ull << REGION_BITS;
  return &records[(region_size + address % region_size) >> class_at(address)];
}

/* Null unless the address is in a block that has been used. */
static struct record *find_record(uintptr_t address) {
  if (!is_own_storage(address)) return NULL;
  bool is_used = address % (1ull << REGION_BITS) < regions[class_at(address)].used;
  return is_used ? record_at(address) : NULL;
}

static bool open_pages(uintptr_t begin, size_t size) {
  return mmap((void *)begin, size, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
              0) == (void *)begin;
}

/* A region grows as it is needed, so that a runaway loop soon faults. */
static struct record *new_record(unsigned class) {
  static bool has_records;
  uintptr_t base = OWN_STORAGE_BASE + ((uint64_t)class << REGION_BITS);
  size_t size = 1ull << class, used = regions[class].used, step = size > GROWTH ? size : GROWTH;
  if (!has_records && !(has_records = open_pages(OWN_STORAGE_BASE, RECORDS_SIZE))) return NULL;
  if (used == regions[class].opened) {
    if ((used + step) >> REGION_BITS || !open_pages(base + used, step)) return NULL;
    regions[class].opened += step;
    /* These bytes have no twins, so Python need not hear of their writes or their copies. */
    flag_pages(base + used, base + used + step, TRACKED | DIRTY | EXAMINED);
  }
  regions[class].used += size;
  record_at(base + used)->begin = base + used;
  return record_at(base + used);
}

static struct record *take_record(unsigned class) {
  if (!kept) kept = zeroed(CLASSES * sizeof *kept);
  struct record *record = kept[class].first;
  if (record) {
    kept[class] = (struct kept){record->next, kept[class].count - 1};
    return record;
  }
  pthread_mutex_lock(&lock);
  if ((record = regions[class].unused)) regions[class].unused = record->next;
  else record = new_record(class);
  pthread_mutex_unlock(&lock);
  return record;
}

static void keep_record(struct record *record, unsigned class) {
  if (class < LARGE_CLASS && kept && kept[class].count < MOST_KEPT) {
    record->next = kept[class].first;
    kept[class] = (struct kept){record, kept[class].count + 1};
    return;
  }
  pthread_mutex_lock(&lock);
  record->next = regions[class].unused;
  regions[class].unused = record;
  pthread_mutex_unlock(&lock);
}

static struct record *take_block(size_t size, size_t alignment) {
  if (size >> CLASSES || alignment >> CLASSES) return NULL;
  if (alignment < BLOCK) alignment = BLOCK;
  size_t padding = size < LEAST_PADDING ? LEAST_PADDING : smaller(size, MOST_PADDING);
  size_t lead = (padding + alignment - 1) & -alignment;
  unsigned class = 64 - __builtin_clzll(lead + size + padding - 1);
  struct record *record = class < CLASSES ? take_record(class) : NULL;
  if (!record) return NULL;
  uintptr_t start = record->begin & -(1ull << class), end = start + lead + size;
  if (record->begin != start + lead || record->size != size) {
    tofrom_set_state(start, lead, SPECIAL);
    tofrom_set_state(end, smaller(start + (1ull << class) - end, 2 * MOST_PADDING), SPECIAL);
    *record = (struct record){.begin = start + lead, .size = size};
  }
  record->is_taken = true;
  return record;
}

/* The block starts on a whole word of the shadow, which no other block shares. */
static void make_undefined(uintptr_t begin, size_t size) {
  tell_renewed(begin, size);
  if (size > LARGEST_POISONED) return tofrom_set_state(begin, size, OWN);
  memset((void *)begin, POISON, size);
  FOR_EACH_BLOCK(block, lanes, begin, begin + size) {
    admit_state(block, BAD);
    *block_of(block) = lanes * BAD | (ALL_LANES & ~lanes) * SPECIAL;
    if (*flags_of(block) & DIGESTED) *(uint64_t *)digest_of(block) = 0;
  }
}

void *take_own_block(size_t size, size_t alignment, const struct tofrom_variable *variable,
                     void *caller) {
  struct record *record = checking ? take_block(size, alignment) : NULL;
  if (!record) return NULL;
  record->variable = variable;
  record->caller = caller;
  record->is_local = false;
  make_undefined(record->begin, size);
  return (void *)record->begin;
}

bool give_back_own_block(void *address) {
  struct record *record = find_record((uintptr_t)address);
  if (!record || !record->is_taken || record->begin != (uintptr_t)address) return false;
  unsigned class = class_at(record->begin);
  record->is_taken = false;
  if (!record->is_local) tofrom_set_state(record->begin, record->size, SPECIAL);
  if (class >= LARGE_CLASS)
    madvise((void *)(record->begin & -(1ull << class)), 1ull << class, MADV_DONTNEED);
  keep_record(record, class);
  return true;
}

size_t size_of_own_block(const void *address) {
  const struct record *record = find_record((uintptr_t)address);
  return record ? record->size : 0;
}

bool is_in_own_local(uintptr_t address) {
  const struct record *record = find_record(address);
  return record && record->is_local;
}

bool is_between_own_blocks(uintptr_t address) {
  const struct record *record = find_record(address);
  if (!record) return is_own_storage(address);
  return !record->is_taken || address - record->begin >= record->size;
}

EXPORT void *__tofrom_take_local(const struct tofrom_variable *variable, size_t size,
                                 size_t alignment) {
  struct record *record = take_block(size, alignment);
  if (!record) refuse_in_kernel("more than 2 GiB for one of its variables, or for all of one size");
  record->variable = variable;
  record->caller = CALLER;
  record->is_local = true;
  return (void *)record->begin;
}

EXPORT void __tofrom_begin_local(void *address, size_t size) {
  make_undefined((uintptr_t)address, size);
}

EXPORT void __tofrom_give_back_local(void *address) { give_back_own_block(address); }

EXPORT void __tofrom_name_block(void *address, const struct tofrom_variable *variable) {
  struct record *record = find_record((uintptr_t)address);
  if (record) record->variable = variable;
}

EXPORT void __tofrom_local_misused(const struct tofrom_variable *variable, int64_t kind,
                                   int64_t offset, size_t size) {
  if (!checking || is_muted(CALLER, 0)) return;
  keep_team_order();
  if (is_muted(CALLER, 0)) return;
  struct trap trap = {kind, offset, size, .detail = WORD(variable)};
  trace(&trap, CALLER);
  if (raise_trap(&trap) == REPLY_MUTE) mute(CALLER, 0, 0);
}

/* An image's list of padded globals. Only the thread that loads images changes these. */
static struct guarded {
  const struct tofrom_padded_global *globals;
  size_t count;
  struct guarded *next;
} *guarded;

static void set_padding(const struct guarded *list, byte_state state) {
  for (const struct tofrom_padded_global *each = list->globals; each < list->globals + list->count;
       each++) {
    tofrom_set_state((uintptr_t)each->lead, GLOBAL_PADDING, state);
    tofrom_set_state((uintptr_t)each->address + each->size, GLOBAL_PADDING, state);
  }
}

/* Under unified memory a kernel uses the host's globals, which have no padding. */
EXPORT void __tofrom_guard_globals(const struct tofrom_padded_global *globals, size_t count) {
  if (this_device < 0) return;
  struct guarded *list = zeroed(sizeof *list);
  *list = (struct guarded){globals, count, guarded};
  set_padding(guarded = list, SPECIAL);
}

/* The entry stays in the list, which kernels may be reading. */
EXPORT void __tofrom_unguard_globals(const struct tofrom_padded_global *globals) {
  for (struct guarded *list = guarded; list; list = list->next)
    if (list->globals == globals) {
      set_padding(list, OWN);
      list->count = 0;
    }
}

static bool find_padded_global(uintptr_t address, struct record *found) {
  for (const struct guarded *list = guarded; list; list = list->next)
    for (size_t i = 0; i < list->count; i++) {
      const struct tofrom_padded_global *each = &list->globals[i];
      uintptr_t begin = (uintptr_t)each->address;
      *found = (struct record){begin, each->size, .variable = each->variable};
      if (address - (uintptr_t)each->lead < GLOBAL_PADDING ||
          address - (begin + each->size) < GLOBAL_PADDING)
        return true;
    }
  return false;
}

bool relate_to_own_storage(struct trap *trap) {
  bool is_stray = trap->kind == TRAP_SPECIAL_READ || trap->kind == TRAP_SPECIAL_WRITE;
  /* Undefined bytes are blamed on the storage that they were first copied from. */
  uintptr_t address = is_stray ? trap->address : trap->detail ?: trap->address;
  struct record global, *record = find_record(address);
  if (!record && is_stray && find_padded_global(address, &global)) record = &global;
  if (!record || !(is_stray || trap->kind == TRAP_UNDEFINED_READ))
    return !record || trap->kind != TRAP_STALE_READ;
  trap->kind = trap->kind == TRAP_SPECIAL_WRITE ? TRAP_OWN_STRAY_WRITE
               : is_stray                       ? TRAP_OWN_STRAY_READ
                                                : TRAP_OWN_UNDEFINED_READ;
  trap->address = address - record->begin;
  trap->size = record->size;
  trap->detail = WORD(record->variable);
  trap->stack = WORD(record->caller);
  return true;
}
