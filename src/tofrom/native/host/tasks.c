/* Telling Python when a `nowait` construct begins, and what may complete it. These come before
   libomp's own functions in load order. races/pending.py has the rules.

   On the emulated device such a construct runs at once, as OpenMP allows, since libomp's helper
   threads would spin on the cores that the kernel needs. With checks it then stays pending until
   the program waits for it, so what is found does not depend on which side was quicker.

   With checks, the same goes for a host task that does nothing but offload. */
#include "host/tasks.h"

#include <dlfcn.h>
#include <pthread.h>

#include "arch/calls.h"
#include "base/crossing.h"
#include "host/startup.h"

static bool any_pending;
EXPORT void tofrom_set_any_pending(bool any) { any_pending = any; }

/* The task that is to run at once when it is submitted. Only a host task's size is known. */
static THREAD_LOCAL struct task *allocated;
static THREAD_LOCAL size_t host_task_size;
static THREAD_LOCAL int taskgroups;
/* A task whose own host tasks have dependences. Waiting for those might never end. */
static THREAD_LOCAL int64_t has_host_dependences;
static _Atomic int manner = NOWAIT_UNDECIDED;

/* libomp keeps this handle inside its record of the task. */
int64_t current_task(void) {
  int thread = OPENMP(__kmpc_global_thread_num, int, void *)(&nowhere);
  return WORD(OPENMP(__kmpc_omp_get_target_async_handle_ptr, void *, int)(thread));
}

static int level(void) { return OPENMP(omp_get_level, int, void)(); }

static void tell(int event, int count, const struct dependence *list) {
  if (any_pending && can_cross())
    PYTHON(host_synchronized, event, current_task(), level(), taskgroups, count, WORD(list));
}

/* In a program that loads us late, libomp may come first, and its waits would go unseen. */
static bool hears_waits(void) {
  Dl_info first, ours;
  void *found = dlsym(RTLD_DEFAULT, "__kmpc_omp_taskwait");
  return found && dladdr(found, &first) && dladdr(tofrom_set_any_pending, &ours) &&
         first.dli_fbase == ours.dli_fbase;
}

static int chosen_manner(void) {
  if (manner == NOWAIT_UNDECIDED)
    manner = this_device < 0 && hears_waits() ? PYTHON(nowait_manner, 0) : NOWAIT_DEFERRED;
  return manner;
}

struct task *__tofrom_target_task_alloc(void *ident, int thread, int flags, size_t size,
                                        size_t shared_size, task_entry *entry, int64_t device) {
  host_task_size = 0;
  if (chosen_manner() == NOWAIT_DEFERRED)
    return OPENMP(__kmpc_omp_target_task_alloc, void *, void *, int, int, size_t, size_t, void *,
                  int64_t)(ident, thread, flags, size, shared_size, entry, device);
  return allocated = OPENMP(__kmpc_omp_task_alloc, void *, void *, int, int, size_t, size_t,
                            void *)(ident, thread, flags | TASK_IS_TIED, size, shared_size, entry);
}

EXPORT void __tofrom_task_offloads(struct task *task, size_t size) {
  if (chosen_manner() == NOWAIT_TRACKED) allocated = task, host_task_size = size;
}

/* The lowest address of this thread's stack. Asking for it is slow on the first thread. */
static int64_t stack_bottom(void) {
  static THREAD_LOCAL void *bottom;
  pthread_attr_t attributes;
  if (!bottom && !pthread_getattr_np(pthread_self(), &attributes)) {
    pthread_attr_getstack(&attributes, &bottom, &(size_t){0});
    pthread_attr_destroy(&attributes);
  }
  return WORD(bottom);
}

static int run_at_once(void *ident, int thread, struct task *task, int count,
                       struct dependence *list) {
  size_t size = host_task_size;
  /* A final task's children are complete when their constructs end. */
  bool is_tracked = manner == NOWAIT_TRACKED && !OPENMP(omp_in_final, int, void)();
  if (is_tracked) {
    int traits = (size ? TASK_RUNS_HOST_CODE : 0) |
                 (OPENMP(omp_in_explicit_task, int, void)() ? TASK_HAS_EXPLICIT_PARENT : 0);
    PYTHON(task_began, current_task(), level(), taskgroups, traits, count, WORD(list));
  }
  if (count)
    OPENMP(__kmpc_omp_wait_deps, void, void *, int, int, void *, int, void *)
    (ident, thread, count, list, 0, NULL);
  OPENMP(__kmpc_omp_task_begin_if0, void, void *, int, void *)(ident, thread, task);
  task->entry(thread, task);
  OPENMP(__kmpc_omp_task_complete_if0, void, void *, int, void *)(ident, thread, task);
  if (is_tracked)
    PYTHON(task_ended, size ? stack_bottom() : 0, WORD(__builtin_frame_address(0)), WORD(task),
           WORD(task) + size);
  return 0;
}

static bool is_nowait(struct task *task) {
  bool is_ours = task == allocated;
  if (is_ours) allocated = NULL;
  return is_ours;
}

EXPORT int __kmpc_omp_task(void *ident, int thread, struct task *task) {
  if (is_nowait(task)) return run_at_once(ident, thread, task, 0, NULL);
  return OPENMP(__kmpc_omp_task, int, void *, int, void *)(ident, thread, task);
}

int __kmpc_omp_task_with_deps(void *ident, int thread, struct task *task, int count,
                              struct dependence *list, int other_count, void *others) {
  if (is_nowait(task) && !(count && has_host_dependences))
    return run_at_once(ident, thread, task, count, list);
  if (count && !has_host_dependences) has_host_dependences = current_task();
  tell(SYNCHRONIZED_BY_DEPENDENCES, count, list);
  return OPENMP(__kmpc_omp_task_with_deps, int, void *, int, void *, int, void *, int,
                void *)(ident, thread, task, count, list, other_count, others);
}

EXPORT void __kmpc_omp_wait_deps(void *ident, int thread, int count, struct dependence *list,
                                 int other_count, void *others) {
  tell(SYNCHRONIZED_BY_DEPENDENCES, count, list);
  OPENMP(__kmpc_omp_wait_deps, void, void *, int, int, void *, int, void *)
  (ident, thread, count, list, other_count, others);
}

EXPORT void __kmpc_omp_taskwait_deps_51(void *ident, int thread, int count, struct dependence *list,
                                        int other_count, void *others, int has_no_wait) {
  tell(SYNCHRONIZED_BY_DEPENDENCES, count, list);
  OPENMP(__kmpc_omp_taskwait_deps_51, void, void *, int, int, void *, int, void *, int)
  (ident, thread, count, list, other_count, others, has_no_wait);
}

EXPORT int __kmpc_omp_taskwait(void *ident, int thread) {
  if (has_host_dependences && has_host_dependences == current_task()) has_host_dependences = 0;
  tell(SYNCHRONIZED_BY_TASKWAIT, 0, NULL);
  return OPENMP(__kmpc_omp_taskwait, int, void *, int)(ident, thread);
}

EXPORT void __kmpc_taskgroup(void *ident, int thread) {
  taskgroups++;
  OPENMP(__kmpc_taskgroup, void, void *, int)(ident, thread);
}

EXPORT void __kmpc_end_taskgroup(void *ident, int thread) {
  OPENMP(__kmpc_end_taskgroup, void, void *, int)(ident, thread);
  tell(SYNCHRONIZED_BY_TASKGROUP, 0, NULL);
  taskgroups--;
}

/* Without checks this is a tail call, so that OpenMP tools still see the program as the caller. */
#define BARRIER(name, parameters, arguments)                                                       \
  EXPORT int name parameters {                                                                     \
    static int(*next) parameters;                                                                  \
    if (!next) next = openmp_symbol(#name);                                                        \
    if (manner == NOWAIT_DEFERRED || manner == NOWAIT_AT_ONCE || !first_library)                   \
      return next arguments;                                                                       \
    tell(SYNCHRONIZED_BY_ARRIVAL, 0, NULL);                                                        \
    int result = next arguments;                                                                   \
    tell(SYNCHRONIZED_BY_BARRIER, 0, NULL);                                                        \
    return result;                                                                                 \
  }

BARRIER(__kmpc_barrier, (void *ident, int thread), (ident, thread))
BARRIER(__kmpc_cancel_barrier, (void *ident, int thread), (ident, thread))
BARRIER(__kmpc_copyprivate, (void *ident, int thread, size_t size, void *list, void *copy, int did),
        (ident, thread, size, list, copy, did))

/* An earlier region at the level of the new one has ended, with all of its tasks. */
EXPORT void __kmpc_serialized_parallel(void *ident, int thread) {
  tell(SYNCHRONIZED_BY_JOIN, 0, NULL);
  OPENMP(__kmpc_serialized_parallel, void, void *, int)(ident, thread);
}

EXPORT void __kmpc_fork_call_if(void *ident, int count, void *function, int condition, void *rest) {
  tell(SYNCHRONIZED_BY_JOIN, 0, NULL);
  OPENMP(__kmpc_fork_call_if, void, void *, int, void *, int, void *)
  (ident, count, function, condition, rest);
}

static __attribute__((used)) void *before_fork(void) {
  tell(SYNCHRONIZED_BY_JOIN, 0, NULL);
  return OPENMP(__kmpc_fork_call, void, void);
}

FORWARD_WORDS(__kmpc_fork_call, before_fork);
