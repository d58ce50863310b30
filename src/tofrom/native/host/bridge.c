/* With numbers.h, all that knows Python's C API. It starts the interpreter, calls handlers, and
   gives them the module tofrom.native.bridge, which bridge.pyi describes. */
#include "host/numbers.h"

#include <dlfcn.h>
#include <fenv.h>
#include <signal.h>

#include "base/crossing.h"
#include "host/journal.h"

enum { MAX_WORDS = 12 };

static PyObject *handlers; /* a dictionary of functions */
static bool ours;
static THREAD_LOCAL bool thread_is_known;
static pthread_key_t kept_state;

static int64_t word_of(PyObject *number) { return PyLong_AsUnsignedLongLongMask(number); }

typedef int64_t native_function(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                                int64_t);

#define CALL_NATIVE(name, before, after)                                                           \
  static PyObject *name(PyObject *address, PyObject *const *arguments, Py_ssize_t count) {         \
    int64_t w[8] = {0};                                                                            \
    for (Py_ssize_t i = 0; i < count && i < 8; i++) w[i] = word_of(arguments[i]);                  \
    if (PyErr_Occurred()) return NULL;                                                             \
    native_function *function = *(native_function **)PyBytes_AS_STRING(address);                   \
    before;                                                                                        \
    int64_t result = function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);                     \
    after;                                                                                         \
    return number_for(result);                                                                     \
  }

CALL_NATIVE(call_quick, , )
CALL_NATIVE(call_slow, PyThreadState *state = PyEval_SaveThread(), PyEval_RestoreThread(state))
CALL_NATIVE(call_unlocked, PyThreadState *state = PyEval_SaveThread();
            tofrom_unlock(), tofrom_lock(); PyEval_RestoreThread(state))

#define FAST(name, function) {name, (PyCFunction)(void (*)(void))function, METH_FASTCALL, NULL}

static PyObject *bind(UNUSED PyObject *module, PyObject *arguments) {
  static PyMethodDef modes[] = {[CALL_QUICK] = FAST("quick", call_quick),
                                [CALL_WITHOUT_GIL] = FAST("slow", call_slow),
                                [CALL_WITHOUT_LOCK] = FAST("unlocked", call_unlocked)};
  const char *name;
  unsigned mode;
  if (!PyArg_ParseTuple(arguments, "sI", &name, &mode)) return NULL;
  void *function = dlsym(RTLD_DEFAULT, name);
  if (!function || mode > CALL_WITHOUT_LOCK) return PyErr_Format(PyExc_LookupError, "cannot bind %s", name);
  PyObject *address = PyBytes_FromStringAndSize((char *)&function, sizeof function);
  return address ? PyCFunction_New(&modes[mode], address) : NULL;
}

static PyObject *read_word(UNUSED PyObject *module, PyObject *address) {
  int64_t word;
  const void *place = (const void *)word_of(address);
  memcpy(&word, place, sizeof word);
  if (tofrom_keeps_journal) tofrom_note_reads(place, 1);
  return number_for(word);
}

static PyObject *read_words(UNUSED PyObject *module, PyObject *const *arguments,
                            UNUSED Py_ssize_t count) {
  const int64_t *words = (const int64_t *)word_of(arguments[0]);
  Py_ssize_t length = word_of(arguments[1]);
  if (tofrom_keeps_journal) tofrom_note_reads(words, length);
  PyObject *list = PyList_New(length);
  for (Py_ssize_t i = 0; list && i < length; i++)
    PyList_SET_ITEM(list, i, PyLong_FromLongLong(words[i]));
  return list;
}

static PyObject *read_columns(UNUSED PyObject *module, PyObject *const *arguments,
                              UNUSED Py_ssize_t count) {
  const int64_t *const *columns = (const int64_t *const *)word_of(arguments[0]);
  Py_ssize_t width = word_of(arguments[1]), height = word_of(arguments[2]);
  PyObject *list = PyList_New(width * height);
  for (Py_ssize_t row = 0; list && row < height; row++)
    for (Py_ssize_t i = 0; i < width; i++)
      PyList_SET_ITEM(list, row * width + i, PyLong_FromLongLong(columns[i] ? columns[i][row] : 0));
  return list;
}

static PyObject *copy_columns(UNUSED PyObject *module, PyObject *const *arguments,
                              UNUSED Py_ssize_t count) {
  const int64_t *const *columns = (const int64_t *const *)word_of(arguments[0]);
  Py_ssize_t width = word_of(arguments[1]), height = word_of(arguments[2]);
  PyObject *bytes = PyBytes_FromStringAndSize(NULL, width * height * sizeof(int64_t));
  int64_t *words = bytes ? (int64_t *)PyBytes_AS_STRING(bytes) : NULL;
  for (Py_ssize_t i = 0; words && i < width; i++)
    for (Py_ssize_t row = 0; row < height; row++) *words++ = columns[i] ? columns[i][row] : 0;
  return bytes;
}

static PyObject *write_words(UNUSED PyObject *module, PyObject *const *arguments,
                             UNUSED Py_ssize_t count) {
  char *to = (char *)word_of(arguments[0]);
  for (Py_ssize_t i = 0; i < PyList_GET_SIZE(arguments[1]); i++) {
    int64_t word = word_of(PyList_GET_ITEM(arguments[1], i));
    memcpy(to + i * sizeof word, &word, sizeof word);
  }
  Py_RETURN_NONE;
}

static PyObject *read_string(UNUSED PyObject *module, PyObject *address) {
  return PyUnicode_DecodeFSDefault((const char *)word_of(address));
}

static PyObject *address_of(UNUSED PyObject *module, PyObject *buffer) {
  Py_buffer view;
  if (PyObject_GetBuffer(buffer, &view, PyBUF_SIMPLE)) return NULL;
  PyBuffer_Release(&view);
  return PyLong_FromVoidPtr(view.buf);
}

struct loader_work {
  PyObject *function, *result;
  PyThreadState *state;
};

static void call_with_both_locks(void *context) {
  struct loader_work *work = context;
  tofrom_lock();
  PyEval_RestoreThread(work->state);
  work->result = PyObject_CallNoArgs(work->function);
}

/* A Python program's own imports wait for the loader while they hold the GIL, so there we must
   not wait for the GIL while we hold the loader. */
static PyObject *under_loader(UNUSED PyObject *module, PyObject *function) {
  static THREAD_LOCAL bool holds_loader;
  if (!ours || holds_loader) return PyObject_CallNoArgs(function);
  struct loader_work work = {function, NULL, PyEval_SaveThread()};
  tofrom_unlock();
  holds_loader = true;
  tofrom_under_loader(call_with_both_locks, &work);
  holds_loader = false;
  return work.result;
}

static PyMethodDef functions[] = {
    {"under_loader", under_loader, METH_O, NULL},
    {"bind", bind, METH_VARARGS, NULL},
    {"read_word", read_word, METH_O, NULL},
    {"read_string", read_string, METH_O, NULL},
    {"address_of", address_of, METH_O, NULL},
    FAST("read_words", read_words),
    FAST("read_columns", read_columns),
    FAST("copy_columns", copy_columns),
    FAST("write_words", write_words),
    {NULL, NULL, 0, NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tofrom.native.bridge",
                                 .m_size = -1, .m_methods = functions};

/* Importing _signal takes over Ctrl-C, whatever the configuration says. It happens only once. */
static void leave_interrupts_alone(void) {
  struct sigaction earlier;
  sigaction(SIGINT, NULL, &earlier);
  Py_XDECREF(PyImport_ImportModule("_signal"));
  sigaction(SIGINT, &earlier, NULL);
}

/* The user's PYTHON* variables, locale, signal handlers and stdio are left alone. */
static const char *initialize(const char *python) {
  PyPreConfig early;
  PyPreConfig_InitIsolatedConfig(&early);
  early.utf8_mode = 1;
  PyStatus status = Py_PreInitialize(&early);
  if (PyStatus_Exception(status)) return status.err_msg;
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  config.site_import = 0; /* imported later, if a finding needs another package */
  status = PyConfig_SetBytesString(&config, &config.executable, python);
  if (!PyStatus_Exception(status)) status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  if (PyStatus_Exception(status)) return status.err_msg;
  leave_interrupts_alone();
  return NULL;
}

static const char *describe_exception(void) {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  PyObject *text = value ? PyObject_Repr(value) : NULL;
  return text ? PyUnicode_AsUTF8(text) : "unknown error";
}

static const char *import_handlers(const char *package_parent) {
  PyObject *module = PyModule_Create(&definition);
  PyObject *path = PyUnicode_DecodeFSDefault(package_parent);
  if (module && path && !PyModule_AddIntConstant(module, "OWNS_INTERPRETER", ours) &&
      !PyDict_SetItemString(PyImport_GetModuleDict(), definition.m_name, module) &&
      !PyList_Append(PySys_GetObject("path"), path))
    if ((module = PyImport_ImportModule("tofrom.session.handlers")))
      handlers = PyObject_CallMethod(module, "begin_session", NULL);
  return handlers ? NULL : describe_exception();
}

static void release_state(void *state) {
  PyEval_RestoreThread(state);
  PyGILState_Release(PyGILState_UNLOCKED);
}

/* Our key is older than Python's, so the C library comes here before it clears that one. */
static void end_thread(void *state) {
  thread_is_known = false;
  if (ours && PyGILState_GetThisThreadState() == state) tofrom_under_lock(release_state, state);
}

static const char *start(const char *python, const char *package_parent) {
  const char *error = NULL;
  pthread_key_create(&kept_state, end_thread);
  fenv_t environment; /* the program may trap floating-point exceptions, or print those raised */
  feholdexcept(&environment);
  ours = python != NULL;
  if (ours && !(error = initialize(python))) PyEval_SaveThread();
  if (!error) {
    PyGILState_STATE state = PyGILState_Ensure();
    error = import_handlers(package_parent);
    PyGILState_Release(state);
  }
  fesetenv(&environment);
  return error;
}

static int64_t call(struct handler *handler, int count, const int64_t *words) {
  if (!Py_IsInitialized()) return 0; /* a Python program is ending, and so are its mappings */
  unsigned floating_point = float_state();
  if ((floating_point & ~RAISED_FLOAT_FLAGS) != USUAL_FLOAT_MODES) set_float_state(USUAL_FLOAT_MODES);
  if (!thread_is_known && !PyGILState_GetThisThreadState()) {
    PyGILState_Ensure(); /* kept until the thread ends: a new state for each call would be slow */
    pthread_setspecific(kept_state, PyEval_SaveThread());
  }
  thread_is_known = true;
  PyGILState_STATE state = PyGILState_Ensure();
  if (!handler->function) handler->function = PyMapping_GetItemString(handlers, handler->name);
  PyObject *slots[1 + MAX_WORDS], **arguments = slots + 1; /* a `partial` borrows the first */
  for (int i = 0; i < count; i++) arguments[i] = number_for(words[i]);
  size_t passed = count | PY_VECTORCALL_ARGUMENTS_OFFSET;
  PyObject *result =
      handler->function ? PyObject_Vectorcall(handler->function, arguments, passed, NULL) : NULL;
  if (!result) { /* `stop` ends the program */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback) PyException_SetTraceback(value, traceback);
    PyObject_CallOneArg(PyDict_GetItemString(handlers, "stop"), value);
    dprintf(STDERR_FILENO, "tofrom: internal error: %s\n", describe_exception());
    _exit(FAILURE_STATUS);
  }
  for (int i = 0; i < count; i++) Py_DECREF(arguments[i]);
  int64_t word = result == Py_None ? 0 : word_of(result);
  Py_DECREF(result);
  PyGILState_Release(state);
  if (float_state() != floating_point) set_float_state(floating_point);
  return word;
}

static void after_fork(void) {
  if (!ours) return; /* a Python program has done this itself */
  PyGILState_STATE state = PyGILState_Ensure();
  PyOS_BeforeFork(); /* late, but from 3.13 on the next call releases what this one takes */
  PyOS_AfterFork_Child();
  PyGILState_Release(state);
}

static void without_gil(void (*wait)(void)) {
  bool held = !ours && Py_IsInitialized() && PyGILState_Check();
  PyThreadState *state = held ? PyEval_SaveThread() : NULL;
  wait();
  if (state) PyEval_RestoreThread(state);
}

EXPORT const struct bridge tofrom_bridge = {start, call, after_fork, without_gil};
