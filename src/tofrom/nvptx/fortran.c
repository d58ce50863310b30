/* The part of Flang's runtime that array assignments, array arguments and `stop` call. */
#include "team.h"

enum { DERIVED_TYPE = 42 };

/* CFI_cdesc_t of ISO_Fortran_binding.h. */
struct descriptor {
  char *data;
  size_t element_size;
  int32_t version;
  uint8_t rank;
  int8_t type;
  uint8_t attribute, extra;
  struct {
    int64_t lower, extent, stride;
  } dimensions[];
};

static int64_t element_count(const struct descriptor *array) {
  int64_t count = 1;
  for (int i = 0; i < array->rank; i++) count *= array->dimensions[i].extent;
  return count;
}

/* In array element order. A scalar is its own every element. */
static char *element_at(const struct descriptor *array, int64_t index) {
  char *address = array->data;
  for (int i = 0; i < array->rank; i++) {
    address += index % array->dimensions[i].extent * array->dimensions[i].stride;
    index /= array->dimensions[i].extent;
  }
  return address;
}

/* Flang has made a temporary wherever the two sides may overlap. */
void _FortranAAssign(const struct descriptor *to, const struct descriptor *from, const char *file,
                     int line) {
  int64_t count = element_count(to);
  if (!to->data || to->type == DERIVED_TYPE || to->element_size != from->element_size ||
      (from->rank && element_count(from) != count))
    __assertfail("both sides have one intrinsic type, length and shape", file, line, "=", 1);
  for (int64_t i = 0; i < count; i++)
    __builtin_memcpy(element_at(to, i), element_at(from, i), to->element_size);
}

bool _FortranAIsContiguous(const struct descriptor *array) {
  int64_t stride = array->element_size;
  bool has_gap = false;
  for (int i = 0; i < array->rank; i++) {
    has_gap |= array->dimensions[i].extent != 1 && array->dimensions[i].stride != stride;
    stride *= array->dimensions[i].extent;
  }
  return !has_gap || !stride;
}

/* An array with gaps is passed to a procedure as a contiguous copy. */
void _FortranACopyInAssign(struct descriptor *copy, const struct descriptor *array, const char *file,
                           int line) {
  *copy = *array;
  int64_t size = array->element_size;
  for (int i = 0; i < array->rank; i++) {
    copy->dimensions[i] = array->dimensions[i];
    copy->dimensions[i].stride = size;
    size *= array->dimensions[i].extent;
  }
  copy->data = allocate_or_stop(size);
  _FortranAAssign(copy, array, file, line);
}

void _FortranACopyOutAssign(const struct descriptor *array, struct descriptor *copy, const char *file,
                            int line) {
  if (array) _FortranAAssign(array, copy, file, line);
  free(copy->data);
}

void _FortranAStopStatement(UNUSED int code, UNUSED bool is_error, UNUSED bool quiet) {
  __builtin_trap();
}

void _FortranAStopStatementText(UNUSED const char *text, UNUSED size_t length, UNUSED bool is_error,
                                UNUSED bool quiet) {
  __builtin_trap();
}
