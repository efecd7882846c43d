#include <stdio.h>

#include "smooth.halogen.h"

int main(void) {
  static double in[2][8][10];
  static double out[2][6][8];
  const halogen_box domain = {{0, 8}, {0, 6}, {0, 2}};
  const halogen_layout out_layout = halogen_dense(domain);
  const halogen_layout in_layout = halogen_dense((halogen_box){{-1, 9}, {-1, 7}, {0, 2}});
  for (int k = 0; k < 2; ++k) {
    for (int j = -1; j < 7; ++j) {
      for (int i = -1; i < 9; ++i) in[k][j + 1][i + 1] = i * i + j;
    }
  }
  const char* error = halogen_smooth(domain, out[0][0], &out_layout, in[0][0], &in_layout, 0.125);
  if (error != NULL) return fprintf(stderr, "%s\n", error), 1;
  printf("%.2f\n", out[1][2][3]);
}
