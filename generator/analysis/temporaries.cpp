#include "generator/analysis/temporaries.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "generator/analysis/footprints.hpp"
#include "generator/ir/build.hpp"
#include "generator/ir/problem.hpp"
#include "generator/ir/text.hpp"

namespace halogen {
namespace {

using ir::Bounds;
using ir::Field;
using ir::Stage;

std::string describe(const Bounds& bounds, int axis) {
  return fmt::format("{} <= {} < {}", ir::print(bounds.lo), ir::kAxisNames[axis],
                     ir::print(bounds.hi));
}

/// The first subscript along which `box` provably reaches past the same end of each of `limits`.
std::optional<std::size_t> overhang(const SymbolicBox& box,
                                    const std::vector<SymbolicBox>& limits) {
  for (std::size_t n = 0; n < box.bounds.size(); ++n) {
    for (const auto end : {&Halo::below, &Halo::above}) {
      const auto passes = [&](const SymbolicBox& limit) {
        return halo_around(limit.bounds[n], box.bounds[n]).value_or(Halo{}).*end > 0;
      };
      if (std::ranges::all_of(limits, passes)) return n;
    }
  }
  return std::nullopt;
}

/// Where the source has an access to `field` that reaches past `limits`, or else any access to it.
ir::Location locate(const ir::Program& program, const Footprints& footprints, const Field& field,
                    const std::vector<SymbolicBox>& limits) {
  ir::Location where;
  for (const Stage& written : program.stages) {
    const Stage stage = ir::with_loops_as_axes(written);
    for (const ir::Expr access : stage.accesses()) {
      if (access->name != field.name) continue;
      where = stage.location_of(access);
      for (const SymbolicBox& points : footprints.stages.at(stage.name).boxes()) {
        if (overhang(image(points, access), limits)) return where;
      }
    }
  }
  return where;
}

/// An access beyond `limits` is an error if it is certain. If data may avoid it, the source may be
/// valid, and has to run as written.
Problem::Severity get_severity(const Region& certain, const std::vector<SymbolicBox>& limits) {
  return std::ranges::any_of(certain.boxes(),
                             [&](const auto& box) { return overhang(box, limits).has_value(); })
             ? Problem::Severity::kError
             : Problem::Severity::kRefusal;
}

}  // namespace

void check_local_bounds(const ir::Program& program) {
  const Footprints footprints = infer_footprints(program, Evaluation::kAsWritten);
  for (const Field& field : program.fields) {
    if (field.bounds.empty()) continue;
    const std::vector<SymbolicBox> declared = {{ir::boolean(true), field.bounds}};
    const Region touched = footprints.fields.at(field.name).get_touched();
    for (const SymbolicBox& box : touched.boxes()) {
      const auto n = overhang(box, declared);
      if (!n) continue;
      throw Problem(
          get_severity(
              infer_footprints(program, Evaluation::kCertain).fields.at(field.name).get_touched(),
              declared),
          "small-halo", locate(program, footprints, field, declared),
          fmt::format("the halo of '{}' is too small: it is used at {}, but holds only {}",
                      field.name, describe(box.bounds[*n], field.axes[*n]),
                      describe(field.bounds[*n], field.axes[*n])),
          fmt::format("grow the box that '{}' is declared with", field.name));
    }
  }
}

ir::Program assume_distinct_rows(ir::Program program) {
  const auto is_checked = [](const Field& field) {
    return field.role != Field::Role::kParameter && field.placement && field.axes.size() > 1;
  };
  if (std::ranges::none_of(program.fields, is_checked)) return program;
  const Footprints footprints = infer_footprints(program, Evaluation::kAsWritten);
  for (const Field& field : program.fields) {
    const Region touched = footprints.fields.at(field.name).get_touched();
    if (!is_checked(field) || touched.empty()) continue;
    const SymbolicBox box = touched.hull();
    ir::Expr distinct = ir::logical_not(box.when);
    std::vector<int> order = ir::first_axes(field.axes.size());
    std::erase_if(
        order, [&](int axis) { return field.placement->strides[axis] == ir::zero(Type::kInt64); });
    if (order.size() < 2) continue;
    do {
      ir::Expr covered = ir::integer(1, Type::kInt64);
      ir::Expr apart = ir::boolean(true);
      for (const int axis : order) {
        const ir::Expr stride =
            ir::maximum(field.placement->strides[axis], ir::negate(field.placement->strides[axis]));
        const ir::Expr steps = ir::convert(
            ir::plus(ir::binary(ir::Op::kSubtract, box.bounds[axis].hi, box.bounds[axis].lo), -1),
            Type::kInt64);
        apart = ir::both(apart, ir::either(ir::less(steps, ir::integer(1, Type::kInt64)),
                                           ir::binary(ir::Op::kLessEqual, covered, stride)));
        covered = ir::binary(ir::Op::kAdd, covered, ir::binary(ir::Op::kMultiply, steps, stride));
      }
      distinct = ir::either(distinct, apart);
    } while (std::ranges::next_permutation(order).found);
    program.assumptions.push_back(
        {distinct, fmt::format("the rows of {} do not overlap", field.placement->array)});
  }
  return program;
}

void check_temporaries_are_written(const ir::Program& program) {
  const Footprints all = infer_footprints(program, Evaluation::kAsWritten);
  ir::Program outputs = program;
  std::erase_if(outputs.stages, [&](const Stage& stage) {
    return stage.is_nest() && std::ranges::any_of(stage.stores, [&](const ir::Store& store) {
             return program.field(store.target->name)->role != Field::Role::kParameter;
           });
  });
  const Footprints needed = infer_footprints(outputs, Evaluation::kAsWritten);

  for (const Field& field : program.fields) {
    if (field.role == Field::Role::kParameter) continue;
    const std::vector<SymbolicBox>& written = all.fields.at(field.name).written.boxes();
    for (const SymbolicBox& read : needed.fields.at(field.name).read.boxes()) {
      const auto n = overhang(read, written);
      if (!n) continue;
      const ir::Location where = locate(outputs, needed, field, written);
      const auto writer = std::ranges::find_if(program.stages, [&](const Stage& stage) {
        return stage.store_to(field.name) != nullptr;
      });
      const Problem::Severity severity = get_severity(
          infer_footprints(outputs, Evaluation::kCertain).fields.at(field.name).read, written);
      if (written.empty()) {
        throw Problem(severity, "unwritten-halo", where,
                      fmt::format("'{}' is read, but nothing writes it", field.name),
                      "a temporary starts undefined: give it values first");
      }
      throw Problem(severity, "unwritten-halo", where,
                    fmt::format("'{}' is read at {}, but not all of that is written", field.name,
                                describe(read.bounds[*n], field.axes[*n])),
                    fmt::format("this loop writes only {}; extend it",
                                describe(written[0].bounds[*n], field.axes[*n])),
                    writer->where);
    }
  }
}

}  // namespace halogen
