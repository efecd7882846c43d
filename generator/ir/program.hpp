// A program is a list of stages, some of them inside host loops. It is plain data: passes copy it,
// and whatever can be derived from it is left to generator/analysis.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "generator/ir/expr.hpp"
#include "generator/ir/traverse.hpp"

namespace halogen::ir {

struct Location {
  std::string file;  ///< Without its directory.
  unsigned line = 0;
  /// The front end's handles on the first and last token, or zero.
  unsigned first_token = 0;
  unsigned last_token = 0;
};

/// lo <= n < hi.
struct Bounds {
  Expr lo = nullptr;
  Expr hi = nullptr;

  Expr length() const;
  bool operator==(const Bounds&) const = default;
};

/// An axis of a stage, or a host loop. A producer's axes have no bounds.
struct Loop {
  std::string name;
  Bounds bounds;
  bool descending = false;
  /// A local field of flags. Such a host loop runs while any is on, and its bounds are 0 and 1.
  std::string repeats_while;
  /// For `explain`: why it is not an axis, and where it stands.
  std::string reason;
  unsigned line = 0;

  bool operator==(const Loop&) const = default;
};

struct Scalar {
  std::string name;
  Type type;
  bool by_address = false;  ///< The source reads it from memory that a field might share.
  /// It is what this element of a raw array holds on entry.
  std::string array;
  std::int64_t element = 0;
  /// The source reads that element only if this holds, and it is zero otherwise. It mentions only
  /// earlier scalars. Null stands for true.
  Expr read_when = nullptr;
  bool is_assigned = false;  ///< A field receives its final value.
  /// It only gives the overlap check the address of this other scalar, whose C++ type no kernel
  /// takes by address.
  std::string locates;
};

/// Where a field lies in a raw array. All of it is invariant, and counts elements.
struct Placement {
  std::string array;
  Expr offset;                ///< Of the point whose subscripts are all 0.
  std::vector<Expr> strides;  ///< A constant 0 is for an axis that only the generator has given it.
  std::optional<Bounds> extent;  ///< Of the array.
};

struct Field {
  enum class Role : std::uint8_t {
    kParameter,
    kScratch,  ///< A parameter whose contents are dead on entry and on return.
    kLocal,
  };

  std::string name;
  Type type;
  std::vector<int> axes;  ///< Which of i, j and k (0, 1, 2) each subscript is; ascending.
  Role role = Role::kParameter;
  std::vector<Bounds> bounds;  ///< Of a local, if it has any.
  std::optional<Placement> placement;
  int depth = 0;  ///< A local starts afresh in each iteration of this many host loops.
  /// The kernel passes a call on unless this axis has a stride of 1.
  std::optional<int> unit_axis;
  /// If there are any, it is an alarm: an output of i32 that the entry point owns, and fills with
  /// zeros. A call that leaves n in any element fails with the nth message, counting from 1.
  std::vector<std::string> alarms;
  /// In a raw array, only the elements that the source accesses are known to exist. This is set
  /// unless those provably fill the box around all that it may access.
  bool needs_masks = false;
};

struct Store {
  Expr target;  ///< A load of the element.
  Expr value;
  Expr condition;
};

/// Of the points that reach a condition, the share at which it holds. Of the vectors that do, the
/// shares in which it holds for some lane, and fails for some lane.
struct Share {
  double points;
  double some_hold;
  double some_fail;
};

/// What the user called a value, and where it stands. Nodes are shared, so stages hold these.
struct Label {
  Expr value;
  std::string name;  ///< May be empty.
  Location where;
  /// Under this name, a profile counts how often the value is not zero. It may be empty too.
  std::string site;
  std::optional<Share> share;  ///< Over all iterations of all calls. No result may rest on it.

  bool is_observed() const { return !site.empty() || share; }
};

/// A loop body. At each point all of its loads happen first, and then its stores.
struct Stage {
  enum class Kind : std::uint8_t {
    kNest,      ///< Runs over its bounds, and writes fields.
    kProducer,  ///< Defines results of its own, wherever later stages read them.
  };
  enum class Hint : std::uint8_t {
    kNone,
    kInline,
    kBuffer,
    kLazy,  ///< A producer that may be computed only at the points where it is read.
  };

  Kind kind = Kind::kNest;
  std::string name;
  std::vector<Loop> axes;  ///< Innermost first.
  std::vector<Store> stores;
  /// Outermost first. Consecutive nests that list the same loop run inside it together.
  std::vector<Loop> host_loops;
  Expr guard = nullptr;  ///< A nest runs only if this invariant condition holds.
  Hint hint = Hint::kNone;
  std::vector<Label> labels;
  Location where;

  bool is_nest() const { return kind == Kind::kNest; }
  bool is_producer() const { return kind == Kind::kProducer; }
  int rank() const { return static_cast<int>(axes.size()); }
  /// The conditions and values of the stores, and those of their subscripts that depend on data.
  std::vector<Expr> roots() const;
  /// The loads, and then the stores' targets.
  std::vector<Expr> accesses() const;
  /// Null if the stage does not write the field.
  const Store* store_to(const std::string& field) const;
  /// Where the node stands in the source, or else the stage.
  const Location& location_of(Expr node) const;
};

struct Assumption {
  Expr condition;
  std::string text;
};

/// The range that a number had on entry, over all recorded calls. No result may rest on it.
struct Fact {
  std::string name;      ///< In a profile.
  Expr value = nullptr;  ///< An invariant, or null for a property of a field.
  std::string field;
  std::string property;  ///< "alignment", or such as "size_i" and "stride_k".
  double least = 0;
  double most = 0;
};

/// What a profile knows a function by.
struct Origin {
  std::string file;
  std::string function;

  auto operator<=>(const Origin&) const = default;
};

enum class FloatingPoint : std::uint8_t { kExact, kFast };

struct Program {
  std::string name;
  FloatingPoint floating_point = FloatingPoint::kExact;
  std::vector<Scalar> scalars;
  std::vector<Field> fields;
  std::vector<Assumption> assumptions;
  std::vector<Stage> stages;
  /// A raw array of one int, which the entry point owns. It receives the line of an assumption on
  /// data that turns out false.
  std::string alarm;
  /// The scalar that says how ranks share the work, if the function takes a Domain.
  std::string partition;
  bool keeps_order = false;  ///< No two nests may share tiles, even if they are independent.
  /// The source rounds at run time what has been folded here, so it takes calls under other modes.
  bool assumes_default_rounding = false;
  std::vector<Fact> facts;
  /// Invariant conditions. The kernel passes a call on to the general one unless they hold.
  std::vector<Expr> expectations;
  /// If it has a value, the kernel records its facts and sites.
  std::optional<Origin> recorded_as;

  /// Whether it is right for some calls only.
  bool is_special() const;
  /// Null unless the profile has it.
  const Fact* fact(Expr value) const;
  const Fact* fact(const std::string& field_name, const std::string& property) const;
  /// Null for a producer's result.
  const Field* field(const std::string& field_name) const;
};

/// Pairs of fields, each in both orders. Twins are two fields that a caller passes one array for.
using FieldPairs = std::set<std::pair<std::string, std::string>>;

/// The conventional names of axes.
constexpr std::string_view kAxisNames = "ijk";

/// 0, 1, ..., rank - 1.
std::vector<int> first_axes(std::size_t rank);

/// Rewrites the roots. Labels follow their values.
[[nodiscard]] Stage rewrite(Stage stage, Rewriter& rewriter);

/// Drops the labels of values that the stage does not contain, and those that repeat another.
void prune_labels(Stage& stage);

std::set<std::string> written_fields(const Program& program);

/// The fields and results that the values of these depend on, and these themselves.
std::set<std::string> needed_by(const Program& program, const std::set<std::string>& names);

/// The nest with its host loops from `depth` on as further axes, for analyses to treat alike.
Stage with_loops_as_axes(Stage nest, std::size_t depth = 0);

/// Whether a host loop's counter chooses the elements that it uses, or data ends a loop around it.
bool is_sequential(const Stage& stage);

/// Whether the nest runs at any point at all.
Expr runs(const Stage& nest);

/// Walks items that stand inside `depth` host loops. Each item in no further loop goes to
/// `visit_item`, and each further loop goes to `visit_loop` with the items inside it.
template <class Item>
void for_each_block(std::span<const Item> items, std::size_t depth, const auto& host_loops_of,
                    const auto& visit_item, const auto& visit_loop) {
  const auto loop_of = [&](const Item& item) {
    const std::vector<Loop>& loops = host_loops_of(item);
    return loops.size() > depth ? &loops[depth] : nullptr;
  };
  while (!items.empty()) {
    std::size_t count = 1;
    if (const Loop* loop = loop_of(items[0])) {
      while (count < items.size() && loop_of(items[count]) && *loop_of(items[count]) == *loop)
        ++count;
      visit_loop(*loop, items.first(count));
    } else {
      visit_item(items[0]);
    }
    items = items.subspan(count);
  }
}

}  // namespace halogen::ir
