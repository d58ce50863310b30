/* Making Python integers. Most addresses that pass between C and Python did so a moment before,
   and allocating an object for each would take a tenth of a directive's time. */
#pragma once
#define PY_SSIZE_T_CLEAN
#include <Python.h>

enum { RECENT_NUMBER_BITS = 9 };

static inline PyObject *number_for(int64_t word) {
  static struct {
    int64_t word;
    PyObject *number;
  } recent[1 << RECENT_NUMBER_BITS];
  __auto_type slot = &recent[word * 0x9E3779B97F4A7C15ull >> (64 - RECENT_NUMBER_BITS)];
  if (!slot->number || slot->word != word) {
    Py_XSETREF(slot->number, PyLong_FromLongLong(word));
    slot->word = word;
  }
  return Py_XNewRef(slot->number);
}

/* setup.py puts this file before the code that mypyc writes, which makes its integers so. */
#define PyLong_FromLong number_for
