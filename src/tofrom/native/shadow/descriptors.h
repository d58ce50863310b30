/* Flang's descriptors, and walking over the elements of the arrays that they describe. */
#pragma once
#include "base/common.h"

enum { MAXIMUM_RANK = 15 };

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
CHECK_OFFSET(descriptor, dimensions, DESCRIPTOR_HEADER_SIZE);

/* A position in an array, which moves in element order by one contiguous run at a time. */
struct cursor {
  const struct descriptor *array;
  uintptr_t address;
  int64_t indices[MAXIMUM_RANK];
};

static inline struct cursor start_of(const struct descriptor *array) {
  return (struct cursor){.array = array, .address = array->base};
}

static inline bool has_elements(const struct descriptor *array) {
  if (!array || !array->base || !array->element_size || array->rank > MAXIMUM_RANK) return false;
  for (int axis = 0; axis < array->rank; axis++)
    if (array->dimensions[axis].extent <= 0) return false;
  return true;
}

static inline size_t run_size(const struct descriptor *array, int axes) {
  size_t size = array->element_size;
  for (int axis = 0; axis < axes; axis++) size *= array->dimensions[axis].extent;
  return size;
}

static inline int contiguous_axes(const struct descriptor *array) {
  int axes = 0;
  while (axes < array->rank && array->dimensions[axes].stride == (int64_t)run_size(array, axes))
    axes++;
  return axes;
}

static inline bool advance(struct cursor *cursor, int first_axis) {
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
