/* The acc_ routines, for C and for Fortran. runtime/openacc/routines.py carries them out. */
#include <string.h>

#include "base/crossing.h"
#include "base/images.h"
#include "base/traps.h"
#include "host/openacc.h"

#pragma GCC visibility push(default)
#include <../include/openacc.h>
#pragma GCC visibility pop

static int64_t call(void *caller, const char *name, int64_t queue, int count, const int64_t *words) {
  if (this_device >= 0) refuse_in_kernel(name);
  return PYTHON(openacc_routine, WORD(caller), WORD(name), queue, count, WORD(words));
}

#define QUEUED(name, queue, ...)                                                                   \
  ({                                                                                               \
    const int64_t words[] = {0, ##__VA_ARGS__};                                                    \
    call(CALLER, #name, queue, sizeof words / sizeof *words - 1, words + 1);                       \
  })
#define CALL(name, ...) QUEUED(name, acc_async_sync, ##__VA_ARGS__)
#define FUNCTION(result, name, parameters, ...)                                                    \
  result name parameters { return (result)CALL(name, ##__VA_ARGS__); }
#define ASYNC(name, parameters, ...)                                                               \
  void name parameters { QUEUED(name, queue, ##__VA_ARGS__); }
#define SUBROUTINE(name, parameters, ...)                                                          \
  void name parameters { CALL(name, ##__VA_ARGS__); }

int acc_on_device(acc_device_t type) {
  bool is_host = this_device < 0 && device_of_code((uintptr_t)CALLER) < 0;
  return is_host ? type == acc_device_host : type > acc_device_host;
}

FUNCTION(int, acc_get_num_devices, (acc_device_t type), type)
SUBROUTINE(acc_set_device_type, (acc_device_t type), type)
FUNCTION(acc_device_t, acc_get_device_type, (void))
SUBROUTINE(acc_set_device_num, (int device, acc_device_t type), device, type)
FUNCTION(int, acc_get_device_num, (acc_device_t type), type)
#define PROPERTY_PARAMETERS (int device, acc_device_t type, acc_device_property_t property)
FUNCTION(size_t, acc_get_property, PROPERTY_PARAMETERS, device, type, property)
FUNCTION(const char *, acc_get_property_string, PROPERTY_PARAMETERS, device, type, property)
SUBROUTINE(acc_init, (acc_device_t type), type)
SUBROUTINE(acc_init_device, (int device, acc_device_t type), device, type)
SUBROUTINE(acc_shutdown, (acc_device_t type), type)
SUBROUTINE(acc_shutdown_device, (int device, acc_device_t type), device, type)

FUNCTION(int, acc_async_test, (int awaited), awaited)
FUNCTION(int, acc_async_test_device, (int awaited, int device), awaited, device)
FUNCTION(int, acc_async_test_all, (void))
FUNCTION(int, acc_async_test_all_device, (int device), device)
SUBROUTINE(acc_wait, (int awaited), awaited)
SUBROUTINE(acc_wait_device, (int awaited, int device), awaited, device)
ASYNC(acc_wait_async, (int awaited, int queue), awaited)
ASYNC(acc_wait_device_async, (int awaited, int queue, int device), awaited, device)
SUBROUTINE(acc_wait_all, (void))
SUBROUTINE(acc_wait_all_device, (int device), device)
ASYNC(acc_wait_all_async, (int queue))
ASYNC(acc_wait_all_device_async, (int queue, int device), device)
FUNCTION(int, acc_wait_any, (int count, int *queues), count, WORD(queues))
FUNCTION(int, acc_wait_any_device, (int count, int *queues, int device), count, WORD(queues), device)
SUBROUTINE(acc_async_wait, (int awaited), awaited)
SUBROUTINE(acc_async_wait_all, (void))
FUNCTION(int, acc_get_default_async, (void))
SUBROUTINE(acc_set_default_async, (int queue), queue)

FUNCTION(void *, acc_malloc, (size_t bytes), bytes)
SUBROUTINE(acc_free, (void *address), WORD(address))
SUBROUTINE(acc_map_data, (void *data, void *address, size_t bytes), WORD(data), WORD(address), bytes)
SUBROUTINE(acc_unmap_data, (void *data), WORD(data))
FUNCTION(void *, acc_deviceptr, (void *data), WORD(data))
FUNCTION(void *, acc_hostptr, (void *address), WORD(address))

#define POINTER_ROUTINE(name)                                                                      \
  SUBROUTINE(name, (void *pointer), WORD(pointer), sizeof pointer)                               \
  ASYNC(name##_async, (void *pointer, int queue), WORD(pointer), sizeof pointer)
POINTER_ROUTINE(acc_attach)
POINTER_ROUTINE(acc_detach)
POINTER_ROUTINE(acc_detach_finalize)

#define COPY_ROUTINE(name)                                                                         \
  SUBROUTINE(name, (void *to, void *from, size_t bytes), WORD(to), WORD(from), bytes)              \
  ASYNC(name##_async, (void *to, void *from, size_t bytes, int queue), WORD(to), WORD(from), bytes)
COPY_ROUTINE(acc_memcpy_to_device)
COPY_ROUTINE(acc_memcpy_from_device)
COPY_ROUTINE(acc_memcpy_device)
SUBROUTINE(acc_memcpy_d2d, (void *to, void *from, size_t bytes, int to_device, int from_device),
           WORD(to), WORD(from), bytes, to_device, from_device)
ASYNC(acc_memcpy_d2d_async,
      (void *to, void *from, size_t bytes, int to_device, int from_device, int queue), WORD(to),
      WORD(from), bytes, to_device, from_device)

/* Fortran passes an array, or a first element and a length. Then it may pass a queue. */
typedef const struct descriptor *argument;
#define DESCRIBED(data, bytes) (data)->base, bytes ? integer_in(bytes) : 0, bytes ? 0 : WORD(data)
#define IN_FORTRAN(name)                                                                           \
  EXPORT int name##_(argument data, argument bytes) { return CALL(name, DESCRIBED(data, bytes)); }
#define DATA_FUNCTION(result, name)                                                                \
  FUNCTION(result, name, (void *data, size_t bytes), WORD(data), bytes) IN_FORTRAN(name)
#define DATA_ASYNC(name)                                                                           \
  ASYNC(name, (void *data, size_t bytes, int queue), WORD(data), bytes)                            \
  EXPORT void name##_(argument data, argument bytes, argument queue) {                             \
    if (!queue) queue = bytes, bytes = NULL;                                                       \
    QUEUED(name, queue ? integer_in(queue) : acc_async_noval, DESCRIBED(data, bytes));             \
  }
#define DATA_SUBROUTINE(name)                                                                      \
  SUBROUTINE(name, (void *data, size_t bytes), WORD(data), bytes)                                  \
  IN_FORTRAN(name) DATA_ASYNC(name##_async)

DATA_FUNCTION(int, acc_is_present)
DATA_FUNCTION(void *, acc_copyin)
DATA_FUNCTION(void *, acc_pcopyin)
DATA_FUNCTION(void *, acc_present_or_copyin)
DATA_ASYNC(acc_copyin_async)
DATA_FUNCTION(void *, acc_create)
DATA_FUNCTION(void *, acc_pcreate)
DATA_FUNCTION(void *, acc_present_or_create)
DATA_ASYNC(acc_create_async)
DATA_SUBROUTINE(acc_copyout)
DATA_SUBROUTINE(acc_copyout_finalize)
DATA_SUBROUTINE(acc_delete)
DATA_SUBROUTINE(acc_delete_finalize)
DATA_SUBROUTINE(acc_update_device)
DATA_SUBROUTINE(acc_update_self)

/* Fortran counts positions from 1, but has -1 for none too. */
static int from_one(int position) { return position + (position >= 0); }

EXPORT int acc_wait_any_(const int *count, const int *queues) {
  return from_one(CALL(acc_wait_any, *count, WORD(queues)));
}

EXPORT int acc_wait_any_device_(const int *count, const int *queues, const int *device) {
  return from_one(CALL(acc_wait_any_device, *count, WORD(queues), *device));
}

EXPORT void acc_get_property_string_(const int *device, const int *type, const int *property,
                                     char *string, size_t length) {
  const char *text = (const char *)CALL(acc_get_property_string, *device, *type, *property) ?: "";
  memset(string, ' ', length);
  memcpy(string, text, smaller(strlen(text), length));
}
