// Generated code computes both arms of a condition. A load whose element may not exist therefore
// gets a mask: the condition under which lazy evaluation of the stage reaches it.
//
//   out[i] = select(wet[i], in[i] - in[i - 1], 0.0)
//
// gives both loads of `in` the mask `wet[i]`. A masked load has its mask as a last operand, and is
// zero where that is false. Masks exist only in schedules; passes never see one.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "generator/ir/program.hpp"

namespace halogen {

inline bool is_masked_load(ir::Expr node) {
  return node->op == ir::Op::kLoad && !node->operands.empty() &&
         node->operands.back()->type == Type::kBool;
}

/// The condition under which lazy evaluation of `root` evaluates `node`. It does not contain
/// `node`, and its own lazy evaluation loads only what that of `root` loads.
ir::Expr find_use_condition(ir::Expr root, ir::Expr node);

/// Masks each load that satisfies `needs_mask` and is conditional. Throws a Problem if the masks
/// would be far larger than the stage.
ir::Stage mask_loads(ir::Stage stage, llvm::function_ref<bool(ir::Expr load)> needs_mask);

}  // namespace halogen
