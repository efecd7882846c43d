// The generator decides which rewrites fire. A plain build has none, so it checks them.
#pragma once

namespace halogen {

/// Their names, as `halogen explain` gives them.
namespace rules {
struct SumOfPlus;
struct SumOfTranspose;
struct SumOfMultiple;
struct TraceOfProduct;
struct ElementOfProduct;
}  // namespace rules

namespace detail {

/// Whether to take a rule that matches. Under `exact` it has to keep the bits.
template <class Rule>
bool fires(bool /*keeps_bits*/) {
  return false;
}

}  // namespace detail
}  // namespace halogen
