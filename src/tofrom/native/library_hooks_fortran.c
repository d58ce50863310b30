/* Checks around calls to Fortran's runtime, which takes arrays by descriptor. */
#include <stdbool.h>

#include "common.h"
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

FOLLOWS_PROGRAM_POINTER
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

static check_function *load_check(const struct descriptor *array) {
  return array && may_hold_undefined_bytes(array) ? check_output : check_load;
}

/* Flang's NamelistGroup. */
struct namelist {
  const char *name;
  size_t count;
  const struct {
    const char *name;
    const struct descriptor *array;
  } *items;
};

#pragma GCC visibility push(default)

FOLLOWS_PROGRAM_POINTER
void __tofrom_load_array(const struct descriptor *array) {
  check_array(array, load_check(array), __builtin_return_address(0));
}

/* A mask is null, a scalar, or an array of the same shape. Its first byte says what it holds. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_load_masked(const struct descriptor *array, const struct descriptor *mask) {
  void *caller = __builtin_return_address(0);
  if (mask && (!has_elements(mask) || (mask->rank && mask->rank != array->rank))) return;
  check_array(mask, check_load, caller);
  if (!mask || !mask->rank) {
    if (!mask || *(const char *)mask->base) check_array(array, load_check(array), caller);
    return;
  }
  if (!has_elements(array)) return;
  struct cursor element = {.array = array, .address = array->base};
  struct cursor choice = {.array = mask, .address = mask->base};
  do
    if (*(const char *)choice.address)
      load_check(array)(element.address, array->element_size, caller);
  while (advance(&element, 0) && advance(&choice, 0));
}

/* RESHAPE and TRANSFER take only as much of their source as their result holds. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_output_first(const struct descriptor *array, const struct descriptor *result) {
  if (!has_elements(array) || !has_elements(result)) return;
  int axes = contiguous_axes(array);
  size_t run = run_size(array, axes), left = run_size(result, result->rank);
  struct cursor cursor = {.array = array, .address = array->base};
  do {
    size_t size = run < left ? run : left;
    check_output(cursor.address, size, __builtin_return_address(0));
    left -= size;
  } while (left && advance(&cursor, axes));
}

/* EOSHIFT drops the elements that leave the array. `dimension` counts from 1. */
FOLLOWS_PROGRAM_POINTER
static void check_shifted(const struct descriptor *array, int64_t shift, int64_t dimension,
                          void *caller) {
  if (!has_elements(array) || dimension < 1 || dimension > array->rank) return;
  int64_t extent = array->dimensions[dimension - 1].extent;
  struct cursor cursor = {.array = array, .address = array->base};
  do {
    int64_t index = cursor.indices[dimension - 1];
    if (index >= shift && index - extent < shift)
      check_output(cursor.address, array->element_size, caller);
  } while (advance(&cursor, 0));
}

FOLLOWS_PROGRAM_POINTER
void __tofrom_output_shifted(const struct descriptor *array, int64_t shift, int64_t dimension) {
  check_shifted(array, shift, dimension, __builtin_return_address(0));
}

FOLLOWS_PROGRAM_POINTER
void __tofrom_output_shifted_by(const struct descriptor *array, const struct descriptor *shift,
                                int64_t dimension) {
  if (shift->rank || shift->element_size < sizeof(int32_t)) return;
  check_shifted(array, *(const int32_t *)shift->base, dimension, __builtin_return_address(0));
}

FOLLOWS_PROGRAM_POINTER
void __tofrom_output_namelist(const struct namelist *group) {
  for (size_t i = 0; i < group->count; i++) {
    const struct descriptor *array = group->items[i].array;
    check_array(array, load_check(array), __builtin_return_address(0));
  }
}

/* The input may leave out any of the group's variables. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_input_namelist(const struct namelist *group) {
  for (size_t i = 0; i < group->count; i++)
    check_array(group->items[i].array, check_possible_store, __builtin_return_address(0));
}

FOLLOWS_PROGRAM_POINTER
void __tofrom_output_array(const struct descriptor *array) {
  check_array(array, check_output, __builtin_return_address(0));
}

FOLLOWS_PROGRAM_POINTER
void __tofrom_store_array(const struct descriptor *array) {
  check_array(array, check_store, __builtin_return_address(0));
}

FOLLOWS_PROGRAM_POINTER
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
