/* The device memory routines. The asynchronous ones become libomp tasks. */
#include <stdlib.h>
#include <string.h>

#include "base/crossing.h"
#include "base/traps.h"
#include "host/tasks.h"

EXPORT void *omp_target_alloc(size_t size, int device) {
  return (void *)PYTHON(omp_target_alloc, WORD(CALLER), size, device);
}

EXPORT void omp_target_free(void *address, int device) {
  PYTHON(omp_target_free, WORD(CALLER), WORD(address), device);
}

EXPORT int omp_target_is_present(const void *address, int device) {
  return PYTHON(omp_target_is_present, WORD(address), device);
}

EXPORT int omp_target_is_accessible(const void *address, size_t size, int device) {
  return PYTHON(omp_target_is_accessible, WORD(address), size, device);
}

EXPORT void *omp_get_mapped_ptr(const void *address, int device) {
  return (void *)PYTHON(omp_get_mapped_ptr, WORD(address), device);
}

EXPORT int omp_target_associate_ptr(const void *host, const void *storage, size_t size,
                                    size_t offset, int device) {
  return PYTHON(omp_target_associate_ptr, WORD(CALLER), WORD(host), WORD(storage) + offset, size,
                device);
}

EXPORT int omp_target_disassociate_ptr(const void *host, int device) {
  return PYTHON(omp_target_disassociate_ptr, WORD(CALLER), WORD(host), device);
}

/* libomp's target allocators need all six. */
EXPORT __typeof__(omp_target_alloc) llvm_omp_target_alloc_device
    __attribute__((alias("omp_target_alloc")));
EXPORT __typeof__(omp_target_free) llvm_omp_target_free_device
    __attribute__((alias("omp_target_free")));

EXPORT void *llvm_omp_target_alloc_host(size_t size, UNUSED int device) {
  return (void *)PYTHON(llvm_omp_target_alloc_host, size);
}

EXPORT void *llvm_omp_target_alloc_shared(size_t size, UNUSED int device) {
  return (void *)PYTHON(llvm_omp_target_alloc_shared, size);
}

EXPORT void llvm_omp_target_free_host(void *address, UNUSED int device) {
  PYTHON(llvm_omp_target_free_host, WORD(address));
  free(address); /* outside the runtime, so that the checker sees it */
}

EXPORT void llvm_omp_target_free_shared(void *address, UNUSED int device) {
  if (!PYTHON(llvm_omp_target_free_shared, WORD(CALLER), WORD(address))) free(address);
}

/* Page locking only makes copies faster. */
EXPORT void *llvm_omp_target_lock_mem(void *address, UNUSED size_t size, UNUSED int device) {
  return address;
}
EXPORT void llvm_omp_target_unlock_mem(UNUSED void *address, UNUSED int device) {}

/* Any of the copies, with everything that it needs in case it runs later. */
struct transfer {
  enum { LINEAR, RECTANGLE, FILL } kind;
  void *caller;
  int64_t to, from, to_device, from_device, size;
  int64_t dimensions;
  size_t shape[RECTANGLE_ROWS][MAX_DIMENSIONS]; /* volume, two offsets, two extents */
};

static int perform(const struct transfer *t) {
  if (t->kind == FILL)
    return PYTHON(omp_target_memset, WORD(t->caller), t->to, t->from, t->size, t->to_device);
  if (t->kind == LINEAR)
    return PYTHON(omp_target_memcpy, WORD(t->caller), t->to, t->from, t->size, t->to_device,
                  t->from_device);
  return PYTHON(omp_target_memcpy_rect, WORD(t->caller), t->to, t->from, t->size, t->to_device,
                t->from_device, t->dimensions, WORD(t->shape));
}

static int run_task(UNUSED int thread, struct task *task) {
  perform(task->shared);
  return 0;
}

static int defer(const struct transfer *transfer, int count, struct dependence **objects) {
  static const char *const names[] = {[LINEAR] = "omp_target_memcpy_async",
                                      [RECTANGLE] = "omp_target_memcpy_rect_async",
                                      [FILL] = "omp_target_memset_async"};
  if (this_device >= 0) refuse_in_kernel(names[transfer->kind]);
  if (count < 0 || (count && !objects)) return -1;
  /* Nobody could be told of a wrong device number later. */
  if (!PYTHON(device_exists, transfer->to_device) || !PYTHON(device_exists, transfer->from_device))
    return -1;
  struct dependence dependences[count + 1];
  for (int i = 0; i < count; i++) dependences[i] = *objects[i];
  int thread = OPENMP(__kmpc_global_thread_num, int, void *)(&nowhere);
  struct task *task =
      __tofrom_target_task_alloc(&nowhere, thread, 0, sizeof *task, sizeof *transfer, run_task, -1);
  *(struct transfer *)task->shared = *transfer;
  __kmpc_omp_task_with_deps(&nowhere, thread, task, count, dependences, 0, NULL);
  return 0;
}

#define LINEAR_PARAMETERS                                                                          \
  char *to, const char *from, size_t size, size_t to_offset, size_t from_offset, int to_device,    \
      int from_device
#define LINEAR_TRANSFER                                                                            \
  (&(struct transfer){LINEAR, CALLER, to ? WORD(to + to_offset) : 0,                               \
                      from ? WORD(from + from_offset) : 0, to_device, from_device, size, 0, {{0}}})

EXPORT int omp_target_memcpy(LINEAR_PARAMETERS) { return perform(LINEAR_TRANSFER); }

EXPORT int omp_target_memcpy_async(LINEAR_PARAMETERS, int count, struct dependence **objects) {
  return to && from ? defer(LINEAR_TRANSFER, count, objects) : -1;
}

#define RECTANGLE_PARAMETERS                                                                       \
  void *to, const void *from, size_t element_size, int dimensions, const size_t *volume,           \
      const size_t *to_offsets, const size_t *from_offsets, const size_t *to_extents,              \
      const size_t *from_extents, int to_device, int from_device

static bool describe(struct transfer *transfer, void *caller, RECTANGLE_PARAMETERS) {
  const size_t *rows[] = {volume, to_offsets, from_offsets, to_extents, from_extents};
  if (!to || !from || dimensions < 1 || dimensions > MAX_DIMENSIONS) return false;
  *transfer = (struct transfer){RECTANGLE,   caller,       WORD(to),   WORD(from), to_device,
                                from_device, element_size, dimensions, {{0}}};
  for (int row = 0; row < RECTANGLE_ROWS; row++) {
    if (!rows[row]) return false;
    memcpy(transfer->shape[row], rows[row], dimensions * sizeof(size_t));
  }
  return true;
}

#define DESCRIBE(transfer)                                                                         \
  describe(transfer, CALLER, to, from, element_size, dimensions, volume, to_offsets, from_offsets, \
           to_extents, from_extents, to_device, from_device)

EXPORT int omp_target_memcpy_rect(RECTANGLE_PARAMETERS) {
  struct transfer transfer;
  if (!to && !from) return MAX_DIMENSIONS;
  return DESCRIBE(&transfer) ? perform(&transfer) : -1;
}

EXPORT int omp_target_memcpy_rect_async(RECTANGLE_PARAMETERS, int count,
                                        struct dependence **objects) {
  struct transfer transfer;
  if (!to && !from) return MAX_DIMENSIONS;
  return DESCRIBE(&transfer) ? defer(&transfer, count, objects) : -1;
}

#define FILL_TRANSFER                                                                              \
  (&(struct transfer){FILL, CALLER, WORD(to), value & 0xff, device, device, size, 0, {{0}}})

EXPORT void *omp_target_memset(void *to, int value, size_t size, int device) {
  perform(FILL_TRANSFER);
  return to;
}

EXPORT void *omp_target_memset_async(void *to, int value, size_t size, int device, int count,
                                     struct dependence **objects) {
  defer(FILL_TRANSFER, count, objects);
  return to;
}
