// Programs that fusion or inlining gets wrong if it ignores a dependence.
#include <halogen/halogen.hpp>

using namespace halogen;

using Out = Field<double>;
using In = Field<const double>;

#define AT(di, dj) (i + (di), j + (dj), k)
#define EACH(box, ...) for_each(box, [&](int i, int j, int k) { __VA_ARGS__; })

#pragma halogen stencil
void tiles_read_what_a_neighbour_overwrote(Box domain, Out a) {
  Array<double> t(domain.grow(1));
  EACH(domain.grow(1), t AT(0, 0) = a AT(0, 0));
  EACH(domain, a AT(0, 0) = t AT(1, 0) + t AT(0, 1) + t AT(-1, -1));
}

#pragma halogen stencil
void an_update_runs_once(Box domain, Out a, Out b) {
  EACH(domain.grow(1), a AT(0, 0) += 1);
  EACH(domain, b AT(0, 0) = a AT(-1, 0) + a AT(1, 1));
}

#pragma halogen stencil
void a_write_follows_a_read(Box domain, Out b, Out q, In c) {
  EACH(domain, b AT(0, 0) = q AT(0, 0));
  EACH(domain, q AT(0, 0) = c AT(0, 0));
}

#pragma halogen stencil
void an_output_is_read_beyond_what_was_written(Box domain, Out a, Out b, In c) {
  EACH(domain, a AT(0, 0) = 2 * c AT(0, 0));
  EACH(domain, b AT(0, 0) = a AT(1, 0) - a AT(0, -1));
}

#pragma halogen stencil
void an_output_is_a_producer(Box domain, Out a, Out b, In c) {
  EACH(domain.grow(1, 0, 0), a AT(0, 0) = c AT(0, 1) / c AT(0, 0));
  EACH(domain, b AT(0, 0) = a AT(1, 0) - a AT(-1, 0));
}

#pragma halogen stencil
void a_condition_reads_too(Box domain, Out b, In a) {
  Array<bool> m(domain.grow(1));
  EACH(domain.grow(1), m AT(0, 0) = a AT(0, 0) > 0);
  EACH(domain, if (m AT(0, -1) or m AT(0, 0)) b AT(0, 0) = 1);
}

#pragma halogen stencil
void a_conditional_write_keeps_the_old_value(Box domain, Out b, In a) {
  Array<double> t(domain);
  EACH(domain, t AT(0, 0) = 0);
  EACH(domain, if (a AT(0, 0) > 0) t AT(0, 0) = 1; b AT(0, 0) = t AT(0, 0));
}

#pragma halogen stencil
void two_fields_swap(Box domain, Out a, Out b) {
  EACH(domain, const double old = a AT(0, 0); a AT(0, 0) = b AT(0, 0); b AT(0, 0) = old);
}

#pragma halogen stencil
void a_loop_is_empty_on_short_domains(Box domain, Out a, In c) {
  auto slope = stage([&](int i, int j, int k) { return c(i, j, k + 30) - c(i, j, k); });
#pragma halogen buffer(slope)
  EACH(domain, a AT(0, 0) = 1);
  EACH((Box{domain.i, domain.j, {13, domain.k.hi}}), a AT(0, 0) = slope AT(0, 0) + slope AT(0, 1));
}

#pragma halogen stencil
void a_copy_is_a_double_buffer(Box domain, Out a) {
  Array<double> t(domain);
  EACH(domain, t AT(0, 0) = a AT(0, 0));
  EACH(domain.grow(-1, 0, 0), a AT(0, 0) = t AT(-1, 0) + t AT(1, 0));
}

#pragma halogen stencil
void a_sweep_needs_an_inlined_producer(Box domain, Out b, Out c, In a) {
  Array<double> t(domain.grow(1));
  EACH(domain.grow(1), t AT(0, 0) = 2 * a AT(0, 0));
  EACH(domain, b AT(0, 0) = t AT(1, 0));
  EACH(domain, c(i, j, k) = c(i, j, k - 1) + t(i, j, k));
}

#pragma halogen stencil
void one_plane_serves_every_level(Box domain, Out b, In a) {
  Array<double, I, J> t(domain.grow(1));
  for (const int k : domain.k) {
    for (const int j : domain.j.grow(1, 0)) {
      for (const int i : domain.i.grow(0, 1)) t(i, j) = a(i, j, k);
    }
    for (const int j : domain.j) {
      for (const int i : domain.i) b(i, j, k) = t(i + 1, j) + t(i, j - 1);
    }
  }
}

#pragma halogen stencil
void levels_read_different_halos(Box domain, Out b, In a) {
  auto t = stage([&](int i, int j, int k) { return a(i, j, k) / 3; });
#pragma halogen buffer(t)
  EACH(domain, b AT(0, 0) = k == domain.k.lo ? t(i + 2, j, k) : t(i - 1, j, k - 1));
}

// `q` gets no level beyond the domain, and the emulator reports any read of one.
#pragma halogen stencil
void a_guard_keeps_a_read_inside(Box domain, Out v, In q) {
  EACH(domain, if (k < domain.k.hi - 1) if (q(i, j, k + 1) < 0.1) v AT(0, 0) = 0);
  EACH(domain, v AT(0, 0) += 1);
}

#pragma halogen stencil
void a_recurrence_runs_through_two_fields(Box domain, Out a, Out b) {
  EACH(domain, a(i, j, k) = b(i, j, k - 1); b(i, j, k) = a(i, j, k) + 1);
}

#pragma halogen stencil
void a_sweep_starts_from_the_callers_data(Box domain, Out a, In b) {
  EACH((Box{domain.i, domain.j, domain.k.grow(-1, 0)}), a(i, j, k) = a(i, j, k - 1) + b(i, j, k));
  EACH(domain, a AT(0, 0) *= 2);
}

static double grown(double x) { return 1.5 * x * x + 0.5; }

#pragma halogen stencil
void a_call_stays_in_its_loop(Box domain, Out b, In a) {
  EACH(domain, double x = a AT(0, 0); while (x < 40) x = grown(x); b AT(0, 0) = x);
}

// NOLINTBEGIN(bugprone-integer-division)
#pragma halogen stencil
void integers_divide_as_integers(Box domain, Out a, Field<const int> m) {
  EACH(domain, a AT(0, 0) = (m AT(0, 0) * 3 - i) / 5 + 1 / 2);
}
// NOLINTEND(bugprone-integer-division)

#pragma halogen stencil
void literals_keep_their_precision(Box domain, Field<float> a, Field<const float> b) {
  EACH(domain, a AT(0, 0) = static_cast<float>(b AT(0, 0) * 0.1F + b AT(1, 0) * 0.1) * 0.1F);
}

#pragma halogen stencil
void names_of_generated_code(Box box, Out tile, In walk, In uses, double gate, double verdict) {
  Array<double> workspace(box);
  EACH(box, const double row = walk AT(0, 0); const double body = uses AT(1, 0) * gate;
       workspace AT(0, 0) = row + body);
  EACH(box, const double pace = tile(i, j, k - 1); const double thread = pace * verdict;
       tile AT(0, 0) = thread / 4 + workspace AT(0, 0));
}

#pragma halogen stencil
void an_input_may_be_the_output(Box domain, Out same_out, In same_in) {
  EACH(domain, same_out AT(0, 0) = same_in AT(0, 0) + 1);
}

#pragma halogen stencil
void a_stage_updates_its_own_input(Box domain, Out same_out, In same_in, Out tendency) {
  EACH(domain, tendency AT(0, 0) = same_in AT(-1, 0) - same_in AT(1, 1));
  EACH(domain, same_out AT(0, 0) = same_in AT(0, 0) + tendency AT(0, 0));
  EACH(domain, tendency AT(0, 0) = same_in AT(1, 0));
}
