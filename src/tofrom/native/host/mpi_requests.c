/* MPI's pending requests, and the routines that start and complete them. */
#include <sched.h>
#include <stdlib.h>

#include "host/mpi.h"

enum { FEW = 8 };

/* Handles need not differ: a library may have one for all that were complete from the start, and
   may give one to another thread as soon as it completes. So Python knows requests by serial. */
static struct request {
  int64_t serial, handle;
  struct piece buffer; /* empty once it is Python's */
  int64_t receives, routine;
  void *caller;
  bool was_own; /* or else SYNCED, which a send leaves it */
} *requests;
CHECK_WORDS(request, MPI_REQUEST_WORDS);
static size_t request_count, capacity;
static int64_t last_serial;
static bool is_locked;
static bool has_persistent_requests;

/* A mutex would cost as much as a short message. */
static void lock(void) {
  while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE)) sched_yield();
}

static void unlock(void) { __atomic_clear(&is_locked, __ATOMIC_RELEASE); }

EXPORT void tofrom_set_persistent_requests(bool any) { has_persistent_requests = any; }

int64_t add_request(int64_t handle, struct piece buffer, bool receives, int routine, void *caller) {
  bool was_own = buffer.size && !(states_from(buffer.begin) & 3);
  lock();
  if (request_count == capacity) {
    /* Not realloc, which may call Python while we hold the lock. */
    extern void *__libc_realloc(void *, size_t);
    requests = __libc_realloc(requests, (capacity = 2 * capacity + FEW) * sizeof *requests);
    if (!requests) fail("out of memory");
  }
  int64_t serial = ++last_serial;
  requests[request_count++] =
      (struct request){serial, handle, buffer, receives, routine, caller, was_own};
  if (buffer.size) tofrom_guard(&buffer, 1, receives, NULL);
  unlock();
  return serial;
}

static void unguard(const struct request *request) {
  const struct piece *buffer = &request->buffer;
  if (request->was_own) tofrom_unguard(buffer, 1, request->receives, NULL);
  else watch_words(buffer->begin, buffer->begin + buffer->size, false);
}

/* Python wants to hear of this request's completion. */
EXPORT int64_t tofrom_follow_request(int64_t handle) {
  return add_request(handle, (struct piece){0, 0}, false, 0, NULL);
}

/* Hands Python one of the requests that it does not know yet, and says whether there was one. */
EXPORT int64_t tofrom_take_request(struct request *taken) {
  lock();
  struct request *request = requests;
  while (request < requests + request_count && !request->buffer.size) request++;
  bool is_found = request < requests + request_count;
  if (is_found) {
    *taken = *request;
    unguard(request);
    request->buffer.size = 0;
  }
  unlock();
  return is_found;
}

/* Completes the handle's requests up to the serial `newest`. `status` is null where it is not known
   how much was received. */
static void complete(int64_t handle, int64_t newest, const void *status, void *caller) {
  int64_t told = 0;
  lock();
  for (size_t i = request_count; i--;) {
    struct request *request = &requests[i];
    if (request->handle != handle || request->serial > newest) continue;
    if (request->buffer.size || request->serial == told || !can_cross()) {
      if (request->buffer.size) unguard(request);
      *request = requests[--request_count];
      continue;
    }
    /* It stays listed until Python knows, or a thread with the same handle would go on too early. */
    told = request->serial;
    unlock();
    PYTHON(mpi_completed, told, WORD(status), WORD(caller));
    lock();
    i = request_count;
  }
  unlock();
}

/* Positions among a routine's parameters, or -1. Without `indices`, all complete together. */
struct completion {
  int8_t count, requests, flag, done_count, indices, statuses;
};

static void complete_those_done(const struct completion *form, const int64_t *words, int count,
                                const int64_t *handles, int64_t newest, bool has_failed,
                                void *caller) {
  const char *statuses = (const char *)words[form->statuses];
  const int *indices = form->indices < 0 || has_failed ? NULL : (const int *)words[form->indices];
  if (!has_failed && form->flag >= 0 && !*(const int *)words[form->flag]) return;
  int done = !indices ? count : form->done_count < 0 ? 1 : *(const int *)words[form->done_count];
  for (int i = 0; i < done; i++) {
    int index = indices ? indices[i] : i;
    if (0 <= index && index < count)
      complete(handles[index], newest, has_failed ? NULL : statuses + i * abi.status_size, caller);
  }
}

static int wait_or_test(struct entry_point *entry, int64_t *words, void *caller,
                        struct completion form) {
  int count = form.count < 0 ? 1 : (int)words[form.count];
  if (!request_count || count <= 0 || !words[form.requests]) return call_next(entry, words);
  int64_t few[FEW * (1 + MPI_STATUS_WORDS)];
  int64_t *handles = count <= FEW ? few : malloc(count * sizeof few / FEW);
  if (!handles) fail("out of memory");
  for (int i = 0; i < count; i++)
    handles[i] = handle_at((const char *)words[form.requests] + i * abi.handle_size);
  if (is_ignored(words[form.statuses])) words[form.statuses] = WORD(handles + count);
  int64_t newest = last_serial;
  int result = call_next(entry, words);
  complete_those_done(&form, words, count, handles, newest, result != 0, caller);
  if (handles != few) free(handles);
  return result;
}

#define COMPLETES(name, lower, ...)                                                                \
  STAND_IN_FOR_ALL(name, lower, wait_or_test, (struct completion){__VA_ARGS__})
COMPLETES(Wait, wait, -1, 0, -1, -1, -1, 1)
COMPLETES(Test, test, -1, 0, 1, -1, -1, 2)
COMPLETES(Waitall, waitall, 0, 1, -1, -1, -1, 2)
COMPLETES(Testall, testall, 0, 1, 2, -1, -1, 3)
COMPLETES(Waitany, waitany, 0, 1, -1, -1, 2, 3)
COMPLETES(Testany, testany, 0, 1, 3, -1, 2, 4)
COMPLETES(Waitsome, waitsome, 0, 1, -1, 2, 3, 4)
COMPLETES(Testsome, testsome, 0, 1, -1, 2, 3, 4)
COMPLETES(Request_get_status_all, request_get_status_all, 0, 1, 2, -1, -1, 3)
COMPLETES(Request_get_status_any, request_get_status_any, 0, 1, 3, -1, 2, 4)
COMPLETES(Request_get_status_some, request_get_status_some, 0, 1, -1, 2, 3, 4)

/* This one takes its request by value. */
static int get_status(struct entry_point *entry, int64_t *words, void *caller, int flag) {
  int64_t status[MPI_STATUS_WORDS];
  if (!request_count) return call_next(entry, words);
  if (is_ignored(words[flag + 1])) words[flag + 1] = WORD(status);
  int64_t newest = last_serial;
  int result = call_next(entry, words);
  if (!result && *(const int *)words[flag])
    complete(handle_at(words), newest, (void *)words[flag + 1], caller);
  return result;
}
STAND_IN_FOR_ALL(Request_get_status, request_get_status, get_status, 1)

/* The program may learn in other ways that a freed request has completed, so we take it to have. */
static int free_request(struct entry_point *entry, int64_t *words, void *caller, int at) {
  if (abi.handle_size && words[at]) {
    int64_t handle = handle_at((const void *)words[at]);
    complete(handle, last_serial, NULL, caller);
    if (has_persistent_requests) PYTHON(mpi_freed, handle);
  }
  return call_next(entry, words);
}
STAND_IN_FOR_ALL(Request_free, request_free, free_request, 0)

static int start(struct entry_point *entry, int64_t *words, void *caller, bool is_list) {
  if (has_persistent_requests && words[is_list])
    PYTHON(mpi_started, words[is_list], is_list ? (int)words[0] : 1, WORD(caller));
  return call_next(entry, words);
}
STAND_IN_FOR_ALL(Start, start, start, false)
STAND_IN_FOR_ALL(Startall, startall, start, true)
