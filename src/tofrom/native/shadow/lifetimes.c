/* The extents and lifetimes of globals and stack objects. */
#include "shadow/lifetimes.h"

#include <pthread.h>
#include <sys/mman.h>

#include "base/crossing.h"
#include "shadow/observers.h"
#include "shadow/probes.h"
#include "shadow/shadow.h"

enum { STACK_OBJECTS = 48 };

CHECK_WORDS(tofrom_module, MODULE_WORDS);
CHECK_WORDS(tofrom_repair, REPAIR_WORDS);
CHECK_WORDS(tofrom_global, MODULE_GLOBAL_WORDS);

static struct tofrom_module *modules;
static int64_t module_changes;
static pthread_mutex_t module_lock = PTHREAD_MUTEX_INITIALIZER;

EXPORT void __tofrom_register_module(struct tofrom_module *module) {
  if (module->version != MODULE_VERSION)
    fail("part of this program was built by another release of tofrom; rebuild all its files");
  if (module->flags & MODULE_CHECKED) reserve_shadow();
  if (module->flags & MODULE_DEVICE) return;
  pthread_mutex_lock(&module_lock);
  module->next = modules;
  modules = module;
  module_changes++;
  pthread_mutex_unlock(&module_lock);
}

EXPORT void __tofrom_unregister_module(struct tofrom_module *module) {
  pthread_mutex_lock(&module_lock);
  for (struct tofrom_module **link = &modules; *link; link = &(*link)->next)
    if (*link == module) {
      *link = module->next;
      module_changes++;
      break;
    }
  pthread_mutex_unlock(&module_lock);
}

EXPORT struct tofrom_module *tofrom_modules(void) { return modules; }
EXPORT int64_t tofrom_module_changes(void) { return module_changes; }

void end_object(uintptr_t begin, size_t size, int ending, void *caller) {
  if (!any_page(begin, begin + size, TRACKED)) return;
  if (this_device < 0 && any_mapped(begin, begin + size) && can_cross())
    PYTHON(object_ended, WORD(caller), begin, size, ending);
  else
    tofrom_forget(begin, size);
}

/* This thread's live objects. In deep recursion the newest go unrecorded. */
struct stack_object {
  uintptr_t begin;
  size_t size;
};
static THREAD_LOCAL struct {
  struct stack_object *objects; /* a library that dlopen loads gets little thread-local storage */
  unsigned count, capacity;
} stack;
static pthread_key_t objects_key;

static void free_objects(void *objects) {
  size_t size = stack.capacity * sizeof *stack.objects;
  stack.count = stack.capacity = 0;
  munmap(objects, size);
}

__attribute__((constructor)) static void prepare(void) {
  pthread_key_create(&objects_key, free_objects);
}

/* Not from malloc, since the program may be in a signal handler. */
static void allocate_objects(void) {
  enum { CAPACITY = STACK_OBJECTS * 8 };
  stack.objects = mmap(NULL, CAPACITY * sizeof *stack.objects, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (stack.objects == MAP_FAILED) return;
  stack.capacity = CAPACITY;
  pthread_setspecific(objects_key, stack.objects);
}

static void drop_objects(uintptr_t begin, uintptr_t end, uintptr_t stack_top) {
  unsigned kept = stack.count > STACK_OBJECTS ? stack.count - STACK_OBJECTS : 0;
  for (unsigned i = kept; i < stack.count; i++) {
    struct stack_object object = stack.objects[i];
    bool overlaps = object.begin < end && begin < object.begin + object.size;
    if (!overlaps && object.begin >= stack_top) stack.objects[kept++] = object;
  }
  stack.count = kept;
}

/* True of most stack objects: they are small, and have had nothing to do with a device. */
static inline bool has_nothing_to_forget(uintptr_t begin, size_t size) {
  if (access_observer || size > BLOCK || !is_on_one_page(begin, size)) return false;
  uint8_t flags = *flags_of(begin);
  return !(flags & TRACKED) ||
         !(flags & WATCHED || states_from(begin) & 3 * first_lanes(size) || *mapped_of(begin) ||
           *mapped_of(begin + size - 1) || probes_of(this_device)->used);
}

/* After a longjmp or an exception, the last owner may have left its states behind. */
static void forget_last_owner(uintptr_t begin, size_t size) {
  tell_renewed(begin, size);
  if (any_page(begin, begin + size, TRACKED) &&
      (this_device >= 0 || !any_mapped(begin, begin + size)))
    tofrom_forget(begin, size);
}

static inline void push_object(uintptr_t begin, size_t size, uintptr_t stack_top) {
  /* Newer objects come first in a search, so a dead one can wait until it is on top. */
  struct stack_object *objects = stack.objects;
  unsigned count = stack.count;
  while (count && (objects[count - 1].begin < stack_top || objects[count - 1].begin == begin)) count--;
  if (count < stack.capacity) objects[count++] = (struct stack_object){begin, size};
  stack.count = count;
}

static __attribute__((noinline)) void begin_slowly(uintptr_t begin, size_t size, uintptr_t stack_top) {
  if (!has_nothing_to_forget(begin, size)) forget_last_owner(begin, size);
  if (this_device >= 0) return;
  if (!stack.objects) allocate_objects();
  push_object(begin, size, stack_top);
}

static __attribute__((noinline)) void end_slowly(uintptr_t begin, size_t size, uintptr_t stack_top,
                                                 void *caller) {
  if (!has_nothing_to_forget(begin, size)) {
    tell_renewed(begin, size);
    end_object(begin, size, ENDING_LEFT_SCOPE, caller);
  }
  if (this_device >= 0) return;
  if (stack.count && stack.objects[stack.count - 1].begin == begin) stack.count--;
  else drop_objects(begin, begin + size, stack_top);
}

/* These two run at each call of many a small function, so the usual case needs no frame. */
static inline bool is_untracked(uintptr_t begin, size_t size) {
  return !access_observer && is_on_one_page(begin, size) && !(*flags_of(begin) & TRACKED);
}

EXPORT void __tofrom_stack_begin(const void *address, size_t size) {
  uintptr_t begin = (uintptr_t)address, stack_top = (uintptr_t)__builtin_dwarf_cfa();
  if (!checking || !size) return;
  if (stack.objects && is_untracked(begin, size)) push_object(begin, size, stack_top);
  else begin_slowly(begin, size, stack_top);
}

EXPORT void __tofrom_stack_end(const void *address, size_t size) {
  uintptr_t begin = (uintptr_t)address;
  if (!checking || !size) return;
  if (stack.count && stack.objects[stack.count - 1].begin == begin && is_untracked(begin, size))
    stack.count--;
  else end_slowly(begin, size, (uintptr_t)__builtin_dwarf_cfa(), CALLER);
}

/* The calling thread's stack object that holds an address, or null. */
EXPORT const struct stack_object *tofrom_stack_object(uintptr_t address) {
  for (unsigned i = stack.count; i--;)
    if (address - stack.objects[i].begin < stack.objects[i].size) return &stack.objects[i];
  return NULL;
}

/* Python says which of the last launch's parameters the kernel wrote. */
static THREAD_LOCAL uint64_t written_parameters;
EXPORT void tofrom_set_written_parameters(uint64_t bits) { written_parameters = bits; }

/* A construct may end without a launch, or leave its launch to another thread. */
EXPORT void __tofrom_scalars_coming(void) { written_parameters = 0; }

EXPORT void __tofrom_scalar_passed(const void *address, size_t size, uint32_t parameter) {
  if (parameter >= WRITTEN_FLAGS || !(written_parameters >> parameter & 1)) return;
  written_parameters &= ~(1ull << parameter);
  if (checking && can_cross()) PYTHON(scalar_lost, WORD(address), size, parameter);
}
