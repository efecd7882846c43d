// Every decision about fusion, storage and vectors, as data. The emitters only spell it out.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "generator/analysis/choices.hpp"
#include "generator/analysis/footprints.hpp"
#include "generator/analysis/sides.hpp"
#include "generator/ir/program.hpp"
#include "generator/schedule/carries.hpp"
#include "generator/schedule/launch.hpp"
#include "generator/schedule/reach.hpp"
#include "generator/schedule/skips.hpp"

namespace halogen {

struct Reader {
  const ir::Stage* stage;
  Reach reach;
};

enum class Storage : std::uint8_t {
  kFields,     ///< A nest, which writes the fields that it names.
  kRows,       ///< A window of rows for each thread.
  kPlanes,     ///< A window of planes of each thread's tile.
  kWhole,      ///< An array that holds every point.
  kRegisters,  ///< Of the GPU threads that compute it.
};

enum class RowLoop : std::uint8_t {
  kOverlapping,
  kLight,    ///< Its body is so cheap that a second copy for whole rows pays.
  kInPlace,  ///< It reads what it writes, so no point may be computed twice.
};

/// One stage, computed by one loop.
struct Member {
  const ir::Stage* stage;
  Storage storage;
  std::vector<Reader> readers;  ///< Within the group. They determine a producer's box.
  int depth = 0;                ///< Of a window.
  Reach extent{};               ///< How far it reaches past the nests.
  /// How far ahead of the nests it runs, so that its readers find their last row ready.
  int lead_j = 0;
  int lead_k = 0;
  std::vector<ir::Expr> next_levels;  ///< What a sweep will load in its next step.
  /// Elements that the group is about to reach for the first time. Other members may load them.
  std::vector<ir::Expr> prefetched;
  bool vectorised = true;
  std::optional<Carries> carries;
  Skips skips;  ///< It has either these or carries, since every vector must compute a carry.
  Type widest = Type::kFloat;  ///< It sets the number of lanes.
  RowLoop loop = RowLoop::kOverlapping;
  /// In a group of columns, neighbours with the same sweep run their loops over levels as one. Each
  /// is `lag` behind that loop's counter. Sweep 0 is none.
  int sweep = 0;
  int lag = 0;
  std::shared_ptr<const ir::Stage> masked_stage;  ///< If some of its loads have masks.

  const ir::Stage& get_body() const { return masked_stage ? *masked_stage : *stage; }
};

/// A local field that only one group of columns uses.
struct ColumnLocal {
  struct Tie {
    int field_axis;
    int column_axis;
    int shift;
  };

  const ir::Field* field;
  std::vector<Tie> ties;  ///< The subscripts that say which column an element belongs to.
  bool is_one_value;      ///< For each column.
  /// If one sweep is all that uses it, the subscript that follows the level, and how many levels
  /// are needed at a time. The newest is `newest` past the sweep's counter.
  struct Window {
    int sweep;
    int subscript;
    int depth;
    int newest;
  };
  std::optional<Window> window;
};

/// Along an axis of some space, a group follows its own `axis`, or else stands at `position`.
struct Place {
  int axis = -1;
  ir::Expr position = nullptr;
};

/// The least and the greatest of some offsets.
struct Span {
  ir::Expr lowest;
  ir::Expr highest;

  bool operator==(const Span&) const = default;
};
using Offsets2d = std::array<Span, 2>;  ///< Along i and j.

/// That a group reads a field at these offsets from its columns, as rt::Need describes it.
struct Need {
  std::string field;
  std::size_t group;
  Offsets2d reach;

  bool has_halo() const;
};

/// How ranks share a field.
struct Cut {
  std::array<bool, 2> along{};  ///< i and j.
  Offsets2d reach;              ///< The widest of all needs.
};

/// Local fields that take turns in one piece of memory.
using Buffer = std::vector<const ir::Field*>;

/// Stages that run under the same host loops, and whose temporaries live and die together.
struct Group {
  std::vector<Member> members;   ///< In program order; the last is a nest.
  std::string reason;            ///< Why it is not part of the group before it.
  std::array<int, 3> overlap{};  ///< How many indices neighbouring tiles both touch.
  int plane_bytes = 0;           ///< For each (i, j), what the next k uses again.

  /// Its row loops are compiled as one function, which saves much on short rows.
  bool one_function = true;
  int prefetch_bytes = 0;       ///< How far ahead, if the data is beyond the caches.
  int near_prefetch_bytes = 0;  ///< And if it is not.

  std::vector<Launch> launches;  ///< On a GPU, the kernels that run the members, in order.

  std::vector<Side> sides;  ///< If there are any, they are all that the members do.

  /// On several ranks, where it stands along i and j. With neither an axis nor a position, all
  /// ranks along that axis do the same.
  std::array<Place, 2> places;
  std::vector<Need> needs;  ///< Its own, and then those of later groups that share its exchange.

  std::vector<ir::Loop> outer_loops;
  /// For a group of columns, how many of its nests' axes tell them apart. The other axes, and the
  /// host loops that are not outer ones, run in order within each column.
  std::optional<int> column_rank;
  std::vector<ColumnLocal> locals;
  /// Nests whose last axis has become a loop, so that they can join a sweep.
  std::vector<std::shared_ptr<const ir::Stage>> own_stages;
  int column_width = 0;  ///< How many columns a CPU thread takes at a time, at most.
  int column_bytes = 0;  ///< Of the temporaries of one.

  /// How many axes threads can share out.
  int rank() const { return column_rank.value_or(members.back().stage->rank()); }
  /// The fields and results that it uses, and the fields that it writes.
  std::set<std::string> fields() const;
  std::set<std::string> written() const;
  /// Null unless the group keeps the field to itself.
  const ColumnLocal* local(const std::string& field) const {
    const auto found = std::ranges::find(
        locals, field,
        [](const ColumnLocal& own) -> const std::string& { return own.field->name; });
    return found == locals.end() ? nullptr : &*found;
  }
};

/// One group of a time loop, as rt::Phase describes it.
struct Phase {
  struct Touch {
    struct Along {
      int axis = -1;
      std::optional<ir::Bounds> range;  ///< Nothing if it could be anywhere.
    };
    int field;
    bool writes;
    std::vector<Along> along;
  };

  std::array<Place, 3> places;
  std::vector<Touch> touches;
};

/// A host loop that may run several steps on each tile.
struct TimeLoop {
  std::size_t first_group;
  std::vector<Phase> phases;  ///< One for each of its groups.
  int bytes = 0;
  std::array<int, 3> recomputed{};
  int steps = 0;  ///< To run together, or zero for the runtime to choose.
};

struct Schedule {
  const ir::Program* program;
  std::vector<Group> groups;
  std::vector<TimeLoop> time_loops;
  Footprints footprints;
  Footprints certain_footprints;  ///< Empty in a baseline.
  std::vector<Buffer> buffers;
  std::map<std::string, Cut> cuts;  ///< If ranks share the work.
  /// Fields that computing both arms of a condition would read where the source does not.
  std::set<std::string> guarded;
  /// Fields with bounds of their own, which only data may keep the source from passing.
  std::set<std::string> paddable;
  /// Outputs that nothing reads, so their stores may bypass the cache.
  std::set<std::string> streamed;
  /// Those of them whose whole footprint is stored to, so that their old values need no upload.
  std::set<std::string> overwritten;

  ir::FieldPairs twins;  ///< That the entry check lets through.

  /// For fields whose last axis is the contiguous one, the same with its axes reversed.
  std::shared_ptr<const ir::Program> reversed_program;
  std::shared_ptr<const Schedule> reversed;

  /// Whether ranks may share the work.
  bool is_distributed() const { return !cuts.empty(); }
  /// The estimated time of all launches.
  double cost() const;
};

/// Fuses independent nests with their producers, which slide along j and k in windows.
/// Sweeps and other sequential loops become groups of columns, where they can.
/// Expects: parallel nests of at most three axes, and producers that are read regularly.
/// The result points into `program`.
Schedule schedule_sliding(const ir::Program& program, const Choices& choices = {});

/// One loop nest for each stage, with every producer stored whole. It expects the same.
Schedule schedule_staged(const ir::Program& program);

/// Cuts each group into the kernels that the cost model likes best. It expects the same.
Schedule schedule_device(const ir::Program& program, const Choices& choices = {});

/// One kernel for each stage, with one thread for each point.
Schedule schedule_device_staged(const ir::Program& program);

/// For example "kept in 3 rows".
std::string describe(const Member& member);

}  // namespace halogen
