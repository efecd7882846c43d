/* The types of the C interface that `halogen generate --bindings` writes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

/* The indices lo <= n < hi. */
typedef struct halogen_range {
  int lo, hi;
} halogen_range;

typedef struct halogen_box {
  halogen_range i, j, k;
} halogen_box;

/* Where a field's points lie, counted in elements from the point at the lower corner of `box`. */
typedef struct halogen_layout {
  halogen_box box;
  ptrdiff_t strides[3];
} halogen_layout;

/* The elements that a raw array has: lo <= n < hi. */
typedef struct halogen_extent {
  ptrdiff_t lo, hi;
} halogen_extent;

/* With i fastest, as in Fortran. An axis that the field lacks is {0, 1}. */
static inline halogen_layout halogen_dense(halogen_box box) {
  const ptrdiff_t row = (ptrdiff_t)box.i.hi - box.i.lo;
  const halogen_layout layout = {box, {1, row, row * ((ptrdiff_t)box.j.hi - box.j.lo)}};
  return layout;
}

/* The rest is for generated code. */

typedef struct halogen_raw_array {
  const void* data;
  const halogen_extent* extent;
} halogen_raw_array;

typedef struct halogen_call {
  const halogen_raw_array* arrays;
  int array_count;
  const char* error;
  struct halogen_call* outer;
} halogen_call;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */
