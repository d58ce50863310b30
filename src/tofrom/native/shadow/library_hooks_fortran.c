/* Checks around calls to Fortran's runtime, which takes arrays by descriptor. */
#include <stdbool.h>

#include "shadow/descriptors.h"
#include "shadow/shadow.h"

/* Type codes. Those from CHARACTER to WIDEST_CHARACTER include derived types. */
enum { EXTENDED_REAL = 29, EXTENDED_COMPLEX = 36, CHARACTER = 40, WIDEST_CHARACTER = 44 };

typedef void check_function(uintptr_t address, size_t size, void *caller);

FOLLOWS_PROGRAM_POINTER
static void check_array(const struct descriptor *array, check_function *check, void *caller) {
  if (!has_elements(array)) return;
  int axes = contiguous_axes(array);
  size_t size = run_size(array, axes);
  struct cursor cursor = start_of(array);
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

/* The element of `other` that goes with the cursor's. `other` is a scalar, or has the cursor's
   axes without the `skipped` one, which is -1 for none. */
static uintptr_t address_beside(const struct descriptor *other, const struct cursor *cursor,
                                int skipped) {
  uintptr_t address = other->base;
  for (int axis = 0; axis < other->rank; axis++)
    address += cursor->indices[axis + (skipped >= 0 && axis >= skipped)] *
               other->dimensions[axis].stride;
  return address;
}

static int64_t integer_at(uintptr_t address, size_t size) {
  return size == 1   ? *(const int8_t *)address
         : size == 2 ? *(const int16_t *)address
         : size == 4 ? *(const int32_t *)address
                     : *(const int64_t *)address;
}

/* A mask is null, a scalar, or an array of the same shape. */
static bool fits_as_mask(const struct descriptor *mask, const struct descriptor *array) {
  return has_elements(array) &&
         (!mask || (has_elements(mask) && (!mask->rank || mask->rank == array->rank)));
}

/* The first byte of a logical says what it holds. */
static bool is_chosen(const struct descriptor *mask, const struct cursor *element) {
  return !mask || *(const char *)address_beside(mask, element, -1);
}

/* Positive if the element comes after the one that was found, and 0 if none was. */
static int64_t distance_from_found(const struct cursor *element, const struct descriptor *found,
                                   int64_t dimension) {
  int first = dimension ? dimension - 1 : 0, last = dimension ? first : element->array->rank - 1;
  for (int axis = last; axis >= first; axis--) {
    uintptr_t place = dimension ? address_beside(found, element, axis)
                                : found->base + axis * found->dimensions[0].stride;
    int64_t position = integer_at(place, found->element_size);
    if (position && position != element->indices[axis] + 1)
      return element->indices[axis] + 1 - position;
  }
  return 0;
}

FOLLOWS_PROGRAM_POINTER
static void check_first(const struct descriptor *array, size_t left, void *caller) {
  if (!has_elements(array)) return;
  int axes = contiguous_axes(array);
  size_t run = run_size(array, axes);
  struct cursor cursor = start_of(array);
  do {
    size_t size = run < left ? run : left;
    check_output(cursor.address, size, caller);
    left -= size;
  } while (left && advance(&cursor, axes));
}

/* EOSHIFT drops the elements that leave the array. `dimension` counts from 1. */
FOLLOWS_PROGRAM_POINTER
static void check_shifted(const struct descriptor *array, const struct descriptor *shifts,
                          int64_t dimension, void *caller) {
  if (!has_elements(array) || !has_elements(shifts) || dimension < 1 || dimension > array->rank)
    return;
  int axis = dimension - 1;
  struct cursor cursor = start_of(array);
  do {
    int64_t shift = integer_at(address_beside(shifts, &cursor, axis), shifts->element_size);
    int64_t index = cursor.indices[axis];
    if (index >= shift && index - array->dimensions[axis].extent < shift)
      check_output(cursor.address, array->element_size, caller);
  } while (advance(&cursor, 0));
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

FOLLOWS_PROGRAM_POINTER
void __tofrom_load_masked(const struct descriptor *array, const struct descriptor *mask) {
  void *caller = __builtin_return_address(0);
  if (!fits_as_mask(mask, array)) return;
  check_array(mask, check_load, caller);
  if (!mask || !mask->rank) {
    if (!mask || *(const char *)mask->base) check_array(array, load_check(array), caller);
    return;
  }
  struct cursor element = start_of(array);
  do
    if (is_chosen(mask, &element)) load_check(array)(element.address, array->element_size, caller);
  while (advance(&element, 0));
}

/* FINDLOC stops at the position that it returns, which is 0 if there is none. Without a
   `dimension` it searches the whole array, and returns a subscript for each axis. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_load_searched(const struct descriptor *array, const struct descriptor *mask,
                            const struct descriptor *found, int64_t dimension, int64_t backwards) {
  void *caller = __builtin_return_address(0);
  if (!fits_as_mask(mask, array) || !has_elements(found)) return;
  struct cursor element = start_of(array);
  do {
    int64_t beyond = distance_from_found(&element, found, dimension);
    if (backwards ? beyond < 0 : beyond > 0) continue;
    if (mask) check_load(address_beside(mask, &element, -1), mask->element_size, caller);
    if (is_chosen(mask, &element)) load_check(array)(element.address, array->element_size, caller);
  } while (advance(&element, 0));
}

/* RESHAPE and TRANSFER take only as much of their source as their result holds. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_output_first(const struct descriptor *array, const struct descriptor *result) {
  if (has_elements(result))
    check_first(array, run_size(result, result->rank), __builtin_return_address(0));
}

/* A READ from an internal file of several records may take no more than the first. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_output_record(const struct descriptor *file) {
  check_first(file, file->element_size, __builtin_return_address(0));
}

/* UNPACK takes the vector's next element where the mask is true, and the field's elsewhere. */
FOLLOWS_PROGRAM_POINTER
void __tofrom_output_unpacked(const struct descriptor *vector, const struct descriptor *mask,
                              const struct descriptor *field) {
  void *caller = __builtin_return_address(0);
  if (!has_elements(mask) || !fits_as_mask(field, mask)) return;
  size_t taken = 0;
  struct cursor choice = start_of(mask);
  do
    if (is_chosen(mask, &choice)) taken++;
    else check_output(address_beside(field, &choice, -1), field->element_size, caller);
  while (advance(&choice, 0));
  check_first(vector, taken * vector->element_size, caller);
}

FOLLOWS_PROGRAM_POINTER
void __tofrom_output_shifted(const struct descriptor *vector, int64_t shift) {
  struct descriptor shifts = {.base = (uintptr_t)&shift, .element_size = sizeof shift};
  check_shifted(vector, &shifts, 1, __builtin_return_address(0));
}

FOLLOWS_PROGRAM_POINTER
void __tofrom_output_shifted_by(const struct descriptor *array, const struct descriptor *shifts,
                                int64_t dimension) {
  check_shifted(array, shifts, dimension, __builtin_return_address(0));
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
void __tofrom_may_store_array(const struct descriptor *array) {
  check_array(array, check_possible_store, __builtin_return_address(0));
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
  struct cursor target = start_of(to);
  struct cursor source = start_of(from);
  do check_copy(target.address, source.address, size, caller);
  while (advance(&target, axes) && advance(&source, axes));
}
