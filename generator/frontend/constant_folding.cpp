#include "generator/frontend/constant_folding.hpp"

#include <mpfr.h>

#include <map>
#include <ranges>
#include <vector>

namespace halogen::frontend {

ir::Expr fold_math_call(const ir::MathFunction& function, std::span<const ir::Expr> arguments) {
  static const std::map<std::string_view, decltype(&mpfr_exp)> kUnaryFunctions = {
      {"acos", mpfr_acos},   {"acosh", mpfr_acosh}, {"asin", mpfr_asin},   {"asinh", mpfr_asinh},
      {"atan", mpfr_atan},   {"atanh", mpfr_atanh}, {"cbrt", mpfr_cbrt},   {"cos", mpfr_cos},
      {"cosh", mpfr_cosh},   {"erf", mpfr_erf},     {"erfc", mpfr_erfc},   {"exp", mpfr_exp},
      {"exp2", mpfr_exp2},   {"expm1", mpfr_expm1}, {"log", mpfr_log},     {"log10", mpfr_log10},
      {"log1p", mpfr_log1p}, {"log2", mpfr_log2},   {"sin", mpfr_sin},     {"sinh", mpfr_sinh},
      {"tan", mpfr_tan},     {"tanh", mpfr_tanh},   {"tgamma", mpfr_gamma}};
  static const std::map<std::string_view, decltype(&mpfr_pow)> kBinaryFunctions = {
      {"atan2", mpfr_atan2}, {"hypot", mpfr_hypot}, {"pow", mpfr_pow}};
  const std::vector numbers(std::from_range, arguments | std::views::transform(ir::number_of));
  const auto unary = kUnaryFunctions.find(function.name);
  const auto binary = kBinaryFunctions.find(function.name);
  // IEEE 754 fixes the results of the other functions.
  if (unary == kUnaryFunctions.end() && binary == kBinaryFunctions.end())
    return ir::constant(function.evaluate(numbers));

  const Type type = numbers[0].type;
  mpfr_t first;
  mpfr_t second;
  mpfr_inits2(type == Type::kFloat ? 24 : 53, first, second, nullptr);
  mpfr_set_d(first, numbers.front().real(), MPFR_RNDN);
  mpfr_set_d(second, numbers.back().real(), MPFR_RNDN);
  if (unary != kUnaryFunctions.end()) {
    unary->second(first, first, MPFR_RNDN);
  } else {
    binary->second(first, first, second, MPFR_RNDN);
  }
  const double result = mpfr_get_d(first, MPFR_RNDN);
  mpfr_clears(first, second, nullptr);
  return ir::constant(ir::real_number(result, type));
}

}  // namespace halogen::frontend
