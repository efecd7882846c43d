#include "generator/ir/evaluator.hpp"

#include <algorithm>
#include <ranges>

namespace halogen::ir {
namespace {

/// They take memory, so they count for more than an operation.
constexpr long kCostOfARun = 100;
constexpr long kCostOfAVisit = 1000;

bool is_pinned(Expr subscript) { return (subscript->variation & kIndices) == 0; }

/// Points in the order in which a nest takes them compare as these do.
Point position(const Stage& nest, const Point& point) {
  Point order;
  for (int axis = nest.rank(); axis-- > 0;)
    order.push_back(nest.axes[axis].descending ? -point[axis] : point[axis]);
  return order;
}

/// Steps through a box that is not empty. Returns false after its last point.
bool advance(Point& point, const Point& lo, const Point& hi) {
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    if (++point[axis] < hi[axis]) return true;
    point[axis] = lo[axis];
  }
  return false;
}

/// One that leaves no trace.
Evaluator::Visit passing_visit(const Stage* stage, const Evaluator::Run* run, Point point = {}) {
  Evaluator::Visit visit{};
  std::tie(visit.stage, visit.run, visit.point) = std::tuple(stage, run, std::move(point));
  return visit;
}

}  // namespace

Evaluator::Evaluator(const Program& program, Inputs inputs, long& budget)
    : program_(program), inputs_(std::move(inputs)), budget_(budget) {
  std::vector<const Stage*> nests;
  for (const Stage& stage : program.stages) {
    if (stage.is_nest()) nests.push_back(&stage);
    for (int n = 0; n < std::ssize(stage.stores); ++n) {
      const std::string& name = stage.stores[n].target->name;
      if (stage.is_nest()) {
        writers_[identity(name)].push_back({&stage, n});
      } else {
        producers_[name] = {&stage, n};
      }
    }
  }
  Point counters;
  schedule(nests, counters);
  restart();
}

void Evaluator::spend(long operations) {
  budget_ -= operations;
  if (budget_ < 0) throw TooLarge();
}

const std::string& Evaluator::identity(const std::string& field) const {
  const auto twin = inputs_.twins.find(field);
  return twin != inputs_.twins.end() ? twin->second : field;
}

void Evaluator::schedule(std::span<const Stage* const> nests, Point& counters) {
  for_each_block(
      nests, counters.size(), [](const Stage* nest) -> const auto& { return nest->host_loops; },
      [&](const Stage* nest) { add_run(*nest, counters); },
      [&](const Loop& loop, std::span<const Stage* const> inside) {
        const Run outside{inside[0], runs_.size(), counters};
        Visit here = passing_visit(nullptr, &outside);
        const std::int64_t lo = value(here, loop.bounds.lo).bits;
        const std::int64_t hi = value(here, loop.bounds.hi).bits;
        const bool repeats = !loop.repeats_while.empty();
        for (std::int64_t n = lo; repeats ? any_is_on(loop.repeats_while) : n < hi; ++n) {
          counters.push_back(repeats ? lo : loop.descending ? hi - 1 - (n - lo) : n);
          schedule(inside, counters);
          counters.pop_back();
        }
      });
}

void Evaluator::add_run(const Stage& nest, const Point& counters) {
  spend(kCostOfARun);
  Run run{&nest, runs_.size(), counters};
  Visit here = passing_visit(nullptr, &run);
  if (value(here, nest.guard).bits == 0) return;
  for (const Loop& axis : nest.axes) {
    run.lo.push_back(value(here, axis.bounds.lo).bits);
    run.hi.push_back(value(here, axis.bounds.hi).bits);
    if (run.hi.back() <= run.lo.back()) return;
  }
  here.run = &runs_.emplace_back(std::move(run));
  for (int n = 0; n < std::ssize(nest.stores); ++n) {
    const Expr target = nest.stores[n].target;
    Point pinned;
    for (const Expr subscript : target->operands) {
      if (is_pinned(subscript)) pinned.push_back(value(here, subscript).bits);
    }
    for (Writer& writer : writers_.at(identity(target->name))) {
      if (writer.stage == &nest && writer.store == n) writer.runs[pinned].push_back(here.run);
    }
  }
}

bool Evaluator::any_is_on(const std::string& flags) {
  bool found = false;
  for_each_target(flags, [&](const Point& element) {
    return !(found = result(flags, element).value_or(Number{}).bits != 0);
  });
  return found;
}

void Evaluator::for_each_target(const std::string& field,
                                llvm::function_ref<bool(const Point&)> take) {
  const auto writers = writers_.find(identity(field));
  if (writers == writers_.end()) return;
  for (const Writer& writer : writers->second) {
    const Expr target = writer.stage->stores[writer.store].target;
    for (const Run* run : writer.runs | std::views::values | std::views::join) {
      Visit here = passing_visit(nullptr, run, run->lo);
      do {
        here.values.clear();
        if (!take(subscripts(here, target))) return;
      } while (advance(here.point, run->lo, run->hi));
    }
  }
}

void Evaluator::restart(Hook hook) {
  for (Visit* visit : visited_) visit->values.clear();
  visited_.clear();
  hook_ = std::move(hook);
  has_guessed_ = false;
}

std::vector<Evaluator::Visit*> Evaluator::visits() const {
  std::vector<Visit*> ordered = visited_;
  std::ranges::sort(ordered, {}, [](const Visit* visit) {
    return std::tuple(visit->run->number, visit->stage, position(*visit->stage, visit->point));
  });
  return ordered;
}

Evaluator::Visit& Evaluator::visit_at(const Stage& stage, const Run& run, const Point& point) {
  const auto [entry, is_new] = visits_.try_emplace({&stage, &run, point});
  if (!is_new) return entry->second;
  entry->second = passing_visit(&stage, &run, point);
  spend(kCostOfAVisit);
  return entry->second;
}

Point Evaluator::subscripts(Visit& visit, Expr access) {
  Point element;
  for (const Expr subscript : access->operands) element.push_back(value(visit, subscript).bits);
  return element;
}

std::optional<Point> Evaluator::writing_point(const Run& run, int store, const Point& element,
                                              const Moment& before) {
  const Expr target = run.nest->stores[store].target;
  const auto at = [&](Point point, Expr subscript) {
    Visit here = passing_visit(nullptr, &run, std::move(point));
    return value(here, subscript).bits;
  };
  // A subscript that follows one index says where that stands. The other indices are tried.
  Point lo = run.lo;
  Point hi = run.hi;
  for (std::size_t n = 0; n < element.size(); ++n) {
    const Expr subscript = target->operands[n];
    const std::uint32_t moves = subscript->variation & ~kCounters;
    if (!std::has_single_bit(moves) || moves == kMemory) continue;
    const int axis = std::countr_zero(moves);
    Point next = run.lo;
    ++next[axis];
    const std::int64_t first = at(run.lo, subscript);
    const std::int64_t slope = at(next, subscript) - first;
    if (slope == 0) continue;
    lo[axis] = run.lo[axis] + (element[n] - first) / slope;
    hi[axis] = lo[axis] + 1;
    if (lo[axis] < run.lo[axis] || hi[axis] > run.hi[axis]) return std::nullopt;
  }
  std::optional<Point> last;
  Point point = lo;
  do {
    Visit here = passing_visit(nullptr, &run, point);
    if (Moment(run.number, position(*run.nest, point), store) < before &&
        subscripts(here, target) == element &&
        (!last || position(*run.nest, *last) < position(*run.nest, point)))
      last = point;
  } while (advance(point, lo, hi));
  return last;
}

Evaluator::Source Evaluator::last_writer(const std::string& field, const Point& element,
                                         const Moment& before) {
  const auto writers = writers_.find(identity(field));
  if (writers == writers_.end()) return {element};
  std::optional<Moment> latest;
  Point latest_point;
  for (const Writer& writer : writers->second) {
    spend(1);
    Point pinned;
    for (int n = 0; const Expr subscript : writer.stage->stores[writer.store].target->operands) {
      if (is_pinned(subscript)) pinned.push_back(element[n]);
      ++n;
    }
    const auto runs = writer.runs.find(pinned);
    if (runs == writer.runs.end()) continue;
    for (auto next = std::ranges::upper_bound(runs->second, std::get<0>(before), {}, &Run::number);
         next != runs->second.begin() && (!latest || next[-1]->number >= std::get<0>(*latest));
         --next) {
      const std::optional<Point> point = writing_point(*next[-1], writer.store, element, before);
      if (!point) continue;
      const Moment moment(next[-1]->number, position(*writer.stage, *point), writer.store);
      if (latest < moment) std::tie(latest, latest_point) = std::pair(moment, *point);
      break;
    }
  }
  if (!latest) return {element};
  const Run& run = runs_[std::get<0>(*latest)];
  return {element, &visit_at(*run.nest, run, latest_point), std::get<2>(*latest)};
}

Evaluator::Source Evaluator::source_before(Visit& visit, Expr access, int store,
                                           const Point& element) {
  const auto known = visit.sources_.find({access, store});
  if (known != visit.sources_.end() && known->second.element == element) return known->second;
  const auto producer = producers_.find(access->name);
  const bool in_order = visit.stage != nullptr && visit.stage->is_nest();
  const Source source =
      producer != producers_.end()
          ? Source{element,
                   &visit_at(*producer->second.first, runs_.at(visit.run->number), element),
                   producer->second.second}
          : last_writer(access->name, element,
                        {visit.run->number,
                         in_order ? position(*visit.stage, visit.point) : Point(), store});
  return visit.sources_[{access, store}] = source;
}

std::optional<Number> Evaluator::stored(Source source) {
  while (source.visit != nullptr) {
    const Store& store = source.visit->stage->stores[source.store];
    if (value(*source.visit, store.condition).bits != 0) return value(*source.visit, store.value);
    source = source_before(*source.visit, store.target, source.store, source.element);
  }
  return std::nullopt;
}

std::optional<Number> Evaluator::result(const std::string& field, const Point& element) {
  return stored(last_writer(field, element, {runs_.size(), {}, 0}));
}

Number Evaluator::read(Visit& visit, Expr load) {
  const Point element = subscripts(visit, load);
  const std::optional<Number> written = stored(source_before(visit, load, -1, element));
  if (written) return *written;
  const std::optional<Number> given =
      inputs_.element(*program_.field(identity(load->name)), element);
  has_guessed_ = has_guessed_ || !given;
  return given.value_or(Number{load->type, 0});
}

Number Evaluator::invariant(Expr node) {
  Visit nowhere{};
  return value(nowhere, node);
}

Number Evaluator::value(Visit& visit, Expr node) {
  spend(1);
  if (const auto known = visit.values.find(node); known != visit.values.end()) return known->second;
  const std::optional<Number> other =
      hook_ && visit.stage != nullptr ? hook_(visit, node) : std::nullopt;
  return remember(visit, node, other ? *other : compute(visit, node));
}

Number Evaluator::value_with(Visit& visit, Expr root, Expr node, Number number) {
  remember(visit, node, number);
  return root == node ? number : compute(visit, root);
}

Number Evaluator::remember(Visit& visit, Expr node, Number number) {
  if (visit.values.empty() && visit.stage != nullptr) visited_.push_back(&visit);
  return visit.values[node] = number;
}

Number Evaluator::compute(Visit& visit, Expr node) {
  const auto operand = [&](std::size_t n) { return value(visit, node->operands[n]); };
  switch (node->op) {
    case Op::kConstant: return number_of(node);
    case Op::kIndex: return {node->type, visit.point[node->bits]};
    case Op::kScalar: {
      const auto [known, is_new] = scalars_.try_emplace(node);
      if (is_new) known->second = inputs_.scalar(node);
      return known->second;
    }
    case Op::kCounter: {
      const std::vector<Loop>& loops = visit.run->nest->host_loops;
      return {
          node->type,
          visit.run->counters[std::ranges::find(loops, node->name, &Loop::name) - loops.begin()]};
    }
    case Op::kLoad: return read(visit, node);
    case Op::kConvert: return converted(operand(0), node->type);
    case Op::kSelect: return operand(operand(0).bits != 0 ? 1 : 2);
    case Op::kNot: return {Type::kBool, operand(0).bits == 0 ? 1 : 0};
    case Op::kAnd: return operand(operand(0).bits != 0 ? 1 : 0);
    case Op::kOr: return operand(operand(0).bits != 0 ? 0 : 1);
    case Op::kNegate:
      return is_real(node->type) ? real_number(-operand(0).real(), node->type)
                                 : apply(Op::kSubtract, {node->type, 0}, operand(0));
    case Op::kCall:
    case Op::kMultiplyAdd: {
      llvm::SmallVector<Number, 3> arguments;
      for (std::size_t n = 0; n < node->operands.size(); ++n) {
        // A call's condition says only whether its result is used.
        if (node->operands[n]->type != Type::kBool) arguments.push_back(operand(n));
      }
      return find_math_function(node->op == Op::kCall ? std::string_view(node->name) : "fma")
          ->evaluate(arguments);
    }
    default: {
      const Number left = operand(0);
      return apply(node->op, left, operand(1));
    }
  }
}

}  // namespace halogen::ir
