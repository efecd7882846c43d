// The meaning of the IR. It works back from the element that is asked for, so one point of a large
// domain costs only what that point depends on.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "generator/ir/arithmetic.hpp"
#include "generator/ir/program.hpp"

namespace halogen::ir {

using Point = llvm::SmallVector<std::int64_t, 4>;

/// What a call starts with.
struct Inputs {
  std::function<Number(Expr scalar)> scalar;
  std::function<std::optional<Number>(const Field& field, const Point& point)> element;
  std::map<std::string, std::string> twins;  ///< A field, and the one that stands for it.
};

class Evaluator {
 public:
  /// Thrown once the work has reached its limit.
  struct TooLarge {};

  /// One time that a nest runs.
  struct Run {
    const Stage* nest;
    std::size_t number;
    Point counters;
    Point lo;
    Point hi;
  };

  /// One point of a stage. A producer is visited anew for each run that reads it.
  struct Visit {
    const Stage* stage;
    const Run* run;
    Point point;
    llvm::DenseMap<Expr, Number> values;

   private:
    friend Evaluator;
    struct Source {
      Point element;
      Visit* visit = nullptr;
      int store = 0;
    };
    /// For each access, what came before it. That outlasts the values.
    std::map<std::pair<Expr, int>, Source> sources_;
  };

  /// May give a node another value.
  using Hook = std::function<std::optional<Number>(Visit&, Expr)>;

  /// The program must outlive it. `budget` counts operations, and each use takes from it.
  Evaluator(const Program& program, Inputs inputs, long& budget);

  const Program& program() const { return program_; }

  /// Forgets all values.
  void restart(Hook hook = nullptr);
  /// What the element holds in the end. Nothing if no store reaches it.
  std::optional<Number> result(const std::string& field, const Point& element);
  /// Whether, since the restart, zero has had to stand in for an element that the inputs lack.
  bool has_guessed() const { return has_guessed_; }
  /// Those since the restart, in the order in which the program makes them.
  std::vector<Visit*> visits() const;
  /// The same in any order.
  std::span<Visit* const> unordered_visits() const { return visited_; }

  Number value(Visit& visit, Expr node);
  /// The same without the hook for this node itself.
  Number compute(Visit& visit, Expr node);
  /// The value of `root` if its part `node` is `number`.
  Number value_with(Visit& visit, Expr root, Expr node, Number number);
  Number invariant(Expr node);

  /// Passes each element that a store may reach, perhaps more than once, until that returns false.
  void for_each_target(const std::string& field, llvm::function_ref<bool(const Point&)> take);

 private:
  using Source = Visit::Source;
  /// A run's number, the position in it, and a store's number. Loads come before the store 0.
  using Moment = std::tuple<std::size_t, Point, int>;
  struct Writer {
    const Stage* stage;
    int store;
    std::map<Point, std::vector<const Run*>> runs;  ///< By the subscripts that no index moves.
  };

  void spend(long operations);
  void schedule(std::span<const Stage* const> nests, Point& counters);
  void add_run(const Stage& nest, const Point& counters);
  bool any_is_on(const std::string& flags);
  Point subscripts(Visit& visit, Expr access);
  Visit& visit_at(const Stage& stage, const Run& run, const Point& point);
  const std::string& identity(const std::string& field) const;
  std::optional<Point> writing_point(const Run& run, int store, const Point& element,
                                     const Moment& before);
  Source last_writer(const std::string& field, const Point& element, const Moment& before);
  Source source_before(Visit& visit, Expr access, int store, const Point& element);
  std::optional<Number> stored(Source source);
  Number remember(Visit& visit, Expr node, Number number);
  Number read(Visit& visit, Expr load);

  const Program& program_;
  Inputs inputs_;
  long& budget_;
  Hook hook_;
  bool has_guessed_ = false;
  std::deque<Run> runs_;
  std::map<std::string, std::vector<Writer>> writers_;
  std::map<std::string, std::pair<const Stage*, int>> producers_;
  std::map<std::tuple<const Stage*, const Run*, Point>, Visit> visits_;
  std::vector<Visit*> visited_;
  llvm::DenseMap<Expr, Number> scalars_;
};

}  // namespace halogen::ir
