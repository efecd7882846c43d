#pragma once

#include "generator/ir/names.hpp"
#include "generator/schedule/schedule.hpp"

namespace halogen {

/// Merges the loops over levels in a group of columns, each as far behind those before it as their
/// dependences ask. A temporary that then lives for a few levels gets a window.
///
///     for k: t[k] = a[k];   for k: b[k] = b[k - 1] + t[k + 1]
///     =>    for level: { t[level] = a[level];   k = level - 1;  b[k] = b[k - 1] + t[k + 1] }
void merge_sweeps(Group& group, ir::Names& names);

/// How far past its sweep's counter a member's subscript lies, if it follows the level.
std::optional<int> level_offset(const Group& group, const Member& member, ir::Expr subscript);

}  // namespace halogen
