#include <cstdio>
#include <halogen/halogen.hpp>

using namespace halogen;

void smooth(Box domain, Field<double> out, Field<const double> in, double weight);

int main() {
  const Box domain{8, 6, 2};
  Array<double> in(domain.grow(1, 1, 0));
  Array<double> out(domain);
  for_each(in.box(), [&](int i, int j, int k) { in(i, j, k) = i * i + j; });
  smooth(domain, out, in, 0.125);
  std::printf("%.2f\n", out(3, 2, 1));
}
