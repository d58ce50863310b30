/* Checks around calls to Fortran's runtime, which takes arrays by descriptor. */
#include <stdbool.h>

#include "instrumentation.h"

enum { MAXIMUM_RANK = 15 };
/* Type codes. Those from CHARACTER to WIDEST_CHARACTER include derived types. */
enum { EXTENDED_REAL = 29, EXTENDED_COMPLEX = 36, CHARACTER = 40, WIDEST_CHARACTER = 44 };

/* Flang's CFI_cdesc_t. */
struct descriptor {
  uintptr_t base;
  size_t element_size;
  int32_t version;
  uint8_t rank;
  int8_t type;
  uint8_t attribute, extra;
  struct {
    int64_t lower_bound, extent, stride;
  } dimensions[];
};

/* A position in an array, which moves in element order by one contiguous run at a time. */
struct cursor {
  const struct descriptor *array;
  uintptr_t address;
  int64_t indices[MAXIMUM_RANK];
};

typedef void check_function(uintptr_t address, size_t size, void *caller);

static bool has_elements(const struct descriptor *array) {
  if (!array || !array->base || !array->element_size || array->rank > MAXIMUM_RANK) return false;
  for (int axis = 0; axis < array->rank; axis++)
    if (array->dimensions[axis].extent <= 0) return false;
  return true;
}

static size_t run_size(const struct descriptor *array, int axes) {
  size_t size = array->element_size;
  for (int axis = 0; axis < axes; axis++) size *= array->dimensions[axis].extent;
  return size;
}

static int contiguous_axes(const struct descriptor *array) {
  int axes = 0;
  while (axes < array->rank && array->dimensions[axes].stride == (int64_t)run_size(array, axes))
    axes++;
  return axes;
}

static bool advance(struct cursor *cursor, int first_axis) {
  for (int axis = first_axis; axis < cursor->array->rank; axis++) {
    int64_t extent = cursor->array->dimensions[axis].extent;
    int64_t stride = cursor->array->dimensions[axis].stride;
    cursor->address += stride;
    if (++cursor->indices[axis] < extent) return true;
    cursor->address -= extent * stride;
    cursor->indices[axis] = 0;
  }
  return false;
}

static void check_array(const struct descriptor *array, check_function *check, void *caller) {
  if (!has_elements(array)) return;
  int axes = contiguous_axes(array);
  size_t size = run_size(array, axes);
  struct cursor cursor = {.array = array, .address = array->base};
  do check(cursor.address, size, caller);
  while (advance(&cursor, axes));
}

static bool have_same_shape(const struct descriptor *left, const struct descriptor *right) {
  if (left->rank != right->rank || left->element_size != right->element_size) return false;
  for (int axis = 0; axis < left->rank; axis++)
    if (left->dimensions[axis].extent != right->dimensions[axis].extent) return false;
  return true;
}

/* Derived types have padding, REAL(10) too, and a string's tail is often never set. */
static bool may_hold_undefined_bytes(const struct descriptor *array) {
  return array->type < 0 || array->type == EXTENDED_REAL || array->type == EXTENDED_COMPLEX ||
         (array->type >= CHARACTER && array->type <= WIDEST_CHARACTER);
}

#pragma GCC visibility push(default)

void __tofrom_load_array(const struct descriptor *array) {
  check_function *check = array && may_hold_undefined_bytes(array) ? check_output : check_load;
  check_array(array, check, __builtin_return_address(0));
}

void __tofrom_output_array(const struct descriptor *array) {
  check_array(array, check_output, __builtin_return_address(0));
}

void __tofrom_store_array(const struct descriptor *array) {
  check_array(array, check_store, __builtin_return_address(0));
}

void __tofrom_assign_array(const struct descriptor *to, const struct descriptor *from) {
  void *caller = __builtin_return_address(0);
  if (!has_elements(to) || !has_elements(from) || !have_same_shape(to, from)) {
    check_array(to, check_store, caller);
    return;
  }
  int axes = contiguous_axes(to);
  if (contiguous_axes(from) < axes) axes = contiguous_axes(from);
  size_t size = run_size(to, axes);
  struct cursor target = {.array = to, .address = to->base};
  struct cursor source = {.array = from, .address = from->base};
  do check_copy(target.address, source.address, size, caller);
  while (advance(&target, axes) && advance(&source, axes));
}
