//===- Planner.cpp - Chooses nests and homes ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Dynamic programming cuts the ops into runs. What a run costs depends on which
// tensors are fast, so each point between two ops keeps a few states: from the
// quickest so far to the one that holds the fewest fast bytes.

#include "Planning/Stream/Planner.h"

#include "Planning/Model/Loads.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace stow;
using namespace stow::model;
using namespace stow::stream;

static constexpr size_t maxStates = 4;

/// What a slow temporary costs where those are to be spared, as a multiple of
/// the time to store it.
static constexpr double slowPenalty = 1e4;

/// A run stops growing when this many in a row have been of no use.
static constexpr int maxMisses = 4;

namespace {
using Buffers = llvm::SmallVector<ValueId, 4>;

struct State {
  double seconds = 0;
  /// The live buffers that the block has made in fast memory, ascending.
  Buffers fast;
  int64_t fastBytes = 0;

  /// The state that it comes from, and the nest in between.
  OpId from = 0;
  size_t index = 0;
  Nest nest;
  llvm::hash_code key = llvm::hash_code(0);

  bool holds(ValueId buffer) const { return llvm::binary_search(fast, buffer); }
};

/// What a run takes from the ops before it, and leaves to those after it.
struct Run {
  OpId first = 0, root = 0;
  Buffers outputs;
  /// With the bytes that are read of each at least.
  llvm::SmallVector<std::pair<ValueId, int64_t>, 16> inputs;
  double computeSeconds = 0;
  /// Equal for runs of the same shapes and flow of data.
  llvm::hash_code shape = llvm::hash_code(0);
};

class Planner {
public:
  Planner(const Problem &problem, int64_t capacity, KnownNests &known)
      : problem(problem), graph(problem.graph),
        lastUsers(Loads(graph).lastUser), search(problem, lastUsers),
        capacity(capacity), known(known) {}

  Plan plan();

private:
  int64_t getBytes(ValueId buffer) const {
    return int64_t(
        llvm::alignTo(graph.values[buffer].bytes, problem.alignment));
  }
  int64_t getRestingBytes(ValueId buffer) const;
  bool isTensor(ValueId id) const;
  bool isSlow(ValueId buffer, const State &state) const;
  bool isFree(OpId op) const;
  bool isSetUp(OpId op) const;
  State advance(OpId first, size_t index, OpId root,
                llvm::ArrayRef<ValueId> made) const;
  bool isWorthKeeping(OpId end, const State &state) const;
  void keep(OpId end, State state);
  void passFixture(OpId op, const Fixture &fixture);
  void grow(Run &run) const;
  llvm::SmallVector<Buffers, 3> listFastOutputs(const Run &run) const;
  bool tryRun(const Run &run, size_t index, const Buffers &fast, bool mustFit);
  void tryRuns(OpId root);
  void solve();
  Piece readPiece(OpId end, const State &state);

  const Problem &problem;
  const Graph &graph;
  std::vector<OpId> lastUsers;
  NestSearch search;
  int64_t capacity;
  KnownNests &known;
  std::optional<OpId> largest;
  /// Before each op, by their fast bytes.
  std::vector<llvm::SmallVector<State, 0>> states;
};
} // namespace

/// What a fixture updates in place may be no bytes of this block's.
int64_t Planner::getRestingBytes(ValueId buffer) const {
  const Value &value = graph.values[buffer];
  return value.isBorrowed && problem.fixtures.contains(*value.producer)
             ? 0
             : getBytes(buffer);
}

bool Planner::isTensor(ValueId id) const {
  const Value &value = graph.values[graph.values[id].buffer];
  return value.bytes > 0 && !value.isEmpty;
}

bool Planner::isSlow(ValueId buffer, const State &state) const {
  return isTensor(buffer) &&
         (graph.values[buffer].producer ? !state.holds(buffer)
                                        : problem.homes[buffer] == Home::Slow);
}

bool Planner::isFree(OpId id) const {
  const Op &op = graph.ops[id];
  return op.isView ||
         (llvm::none_of(op.results,
                        [&](ValueId result) { return isTensor(result); }) &&
          llvm::none_of(op.uses,
                        [&](const Use &use) { return isTensor(use.value); }));
}

/// Whether the op, such as a fill, only prepares the destination of the next.
bool Planner::isSetUp(OpId id) const {
  const Op &op = graph.ops[id];
  return op.results.size() == 1 && op.work == 0 && !op.axes.empty() &&
         llvm::none_of(op.uses,
                       [&](const Use &use) { return isTensor(use.value); }) &&
         lastUsers[op.results[0]] == id + 1 && !graph.ops[id + 1].isView &&
         !graph.ops[id + 1].axes.empty() && !problem.fixtures.contains(id + 1);
}

/// The state after the ops from `first` to `root`, which make some fast
/// buffers.
State Planner::advance(OpId first, size_t index, OpId root,
                       llvm::ArrayRef<ValueId> made) const {
  const State &before = states[first][index];
  State after{before.seconds, {}, 0, first, index};
  for (ValueId buffer : llvm::concat<const ValueId>(before.fast, made))
    if (lastUsers[buffer] > root) {
      after.fast.push_back(buffer);
      after.fastBytes += getRestingBytes(buffer);
    }
  llvm::sort(after.fast);
  return after;
}

bool Planner::isWorthKeeping(OpId end, const State &state) const {
  return llvm::none_of(states[end], [&](const State &other) {
    return other.fastBytes <= state.fastBytes && other.seconds <= state.seconds;
  });
}

void Planner::keep(OpId end, State state) {
  if (!isWorthKeeping(end, state))
    return;
  llvm::SmallVectorImpl<State> &list = states[end];
  llvm::erase_if(list, [&](const State &other) {
    return other.fastBytes >= state.fastBytes && other.seconds >= state.seconds;
  });
  list.insert(llvm::partition_point(list,
                                    [&](const State &other) {
                                      return other.fastBytes < state.fastBytes;
                                    }),
              std::move(state));
  if (list.size() <= maxStates)
    return;

  // The one that gains least over its smaller neighbour goes.
  auto getGain = [&](size_t index) {
    return list[index - 1].seconds - list[index].seconds;
  };
  size_t weakest = 1;
  for (size_t index = 2; index < list.size(); ++index)
    weakest = getGain(index) < getGain(weakest) ? index : weakest;
  list.erase(list.begin() + weakest);
}

void Planner::passFixture(OpId id, const Fixture &fixture) {
  const Op &op = graph.ops[id];
  for (auto [index, before] : llvm::enumerate(states[id])) {
    Buffers made;
    Nest nest;
    for (auto [use, need] : llvm::zip(op.uses, fixture.needs))
      if (need == Home::Fast &&
          isSlow(graph.values[use.value].buffer, before)) {
        nest.peak += getBytes(use.value);
        nest.seconds += problem.link.getSecondsIn(getBytes(use.value));
      }
    for (ValueId result : op.results) {
      bool follows = problem.homes[result] == Home::Either && fixture.follows;
      if (!isTensor(result) ||
          (follows
               ? isSlow(graph.values[op.uses[*fixture.follows].value].buffer,
                        before)
               : problem.homes[result] == Home::Slow))
        continue;
      made.push_back(result);
      nest.peak +=
          graph.values[result].overwrites ? 0 : getRestingBytes(result);
    }

    // The blocks inside get half of the memory at least, if they can.
    int64_t needed = before.fastBytes + nest.peak;
    if (index > 0 && needed > (fixture.hasBlocks ? capacity / 2 : capacity))
      break;
    if (needed > capacity)
      std::tie(capacity, largest) = std::pair(needed, id);
    State after = advance(id, index, id, made);
    after.seconds += nest.seconds;
    after.nest = nest;
    keep(id + 1, std::move(after));
  }
}

static llvm::hash_code hashShape(const Value &value) {
  return llvm::hash_combine(llvm::ArrayRef(value.shape), value.bytes);
}

void Planner::grow(Run &run) const {
  OpId id = --run.first;
  const Op &op = graph.ops[id];
  run.computeSeconds += op.seconds;
  run.shape =
      llvm::hash_combine(run.shape, op.isView, op.isAssembly, int64_t(op.work),
                         llvm::bit_cast<uint64_t>(op.seconds));
  for (const Axis &axis : op.axes) {
    run.shape = llvm::hash_combine(run.shape, axis.loop, axis.extent,
                                   axis.multiple, axis.isSum, axis.isDynamic,
                                   llvm::ArrayRef(axis.resultDims));
    for (const std::optional<Access> &access : axis.accesses)
      run.shape = access ? llvm::hash_combine(run.shape, access->dim,
                                              access->stride, access->offset,
                                              access->span, access->divisor)
                         : llvm::hash_combine(run.shape);
    for (const Axis &main : graph.ops[run.root].axes)
      run.shape = llvm::hash_combine(run.shape, axis.family == main.family);
  }

  for (ValueId result : op.results) {
    run.shape =
        llvm::hash_combine(run.shape, hashShape(graph.values[result]),
                           std::min(lastUsers[result], run.root + 1) - id);
    llvm::erase_if(run.inputs,
                   [&](auto input) { return input.first == result; });
    if (!op.isView && isTensor(result) && lastUsers[result] > run.root)
      run.outputs.push_back(result);
  }
  for (auto [index, use] : llvm::enumerate(op.uses)) {
    const Value &value = graph.values[use.value];
    auto *input = llvm::find_if(
        run.inputs, [&](auto other) { return other.first == value.buffer; });
    run.shape = llvm::hash_combine(
        run.shape, hashShape(value), problem.gathers.contains({id, index}),
        use.mayOverwrite, input - run.inputs.begin(),
        std::min(id - value.producer.value_or(-maxRunLength), maxRunLength));
    if (input == run.inputs.end() && isTensor(use.value))
      run.inputs.emplace_back(
          value.buffer,
          op.isView || problem.gathers.contains({id, index}) ? 0 : value.bytes);
  }
}

/// None, all, or those that are soon dead.
llvm::SmallVector<Buffers, 3> Planner::listFastOutputs(const Run &run) const {
  llvm::SmallVector<Buffers, 3> lists(3);
  for (ValueId output : run.outputs) {
    Home home = problem.homes[output];
    if (home == Home::Fast)
      lists[0].push_back(output);
    if (home == Home::Fast ||
        (home == Home::Either && getBytes(output) <= capacity / 2 &&
         lastUsers[output] <= run.root + maxRunLength))
      lists[1].push_back(output);
    if (home == Home::Fast ||
        (home == Home::Either && getBytes(output) < capacity))
      lists[2].push_back(output);
  }
  lists.erase(llvm::unique(lists), lists.end());
  return lists;
}

/// Tells whether the run may be of use, from this state or as part of a longer
/// one.
bool Planner::tryRun(const Run &run, size_t index, const Buffers &fast,
                     bool mustFit) {
  const State &before = states[run.first][index];
  auto isSlowHere = [&](ValueId buffer) {
    return graph.values[buffer].producer >= run.first
               ? isTensor(buffer) && !llvm::is_contained(fast, buffer)
               : isSlow(buffer, before);
  };
  llvm::hash_code key = run.shape;
  int64_t fetched = 0, stored = 0, madeBytes = 0;
  for (auto [buffer, bytes] : run.inputs) {
    key = llvm::hash_combine(key, isSlowHere(buffer));
    fetched += isSlowHere(buffer) ? bytes : 0;
  }
  double penalty = 0;
  for (ValueId buffer : run.outputs) {
    if (problem.sparesSlow && isSlowHere(buffer) &&
        problem.homes[buffer] == Home::Either)
      penalty += slowPenalty * problem.link.getSecondsOut(getBytes(buffer));
    key = llvm::hash_combine(key, isSlowHere(buffer));
    (isSlowHere(buffer) ? stored : madeBytes) += graph.values[buffer].bytes;
  }

  int64_t room = capacity - before.fastBytes;
  if (madeBytes > room && !mustFit)
    return false;
  State after = advance(run.first, index, run.root, fast);
  after.seconds += penalty + std::max({run.computeSeconds,
                                       double(fetched) / problem.link.fromHost,
                                       double(stored) / problem.link.toHost});
  if (!isWorthKeeping(run.root + 1, after))
    return true;

  Frontier &frontier = known[key];
  if (!frontier.isSearched(room, /*tolerance=*/room / 5) ||
      (mustFit && !frontier.getQuickest(room)))
    search.run(run.first, run.root, isSlowHere, room, /*isThorough=*/false,
               frontier);
  const Nest *nest = frontier.getQuickest(room);
  if (!nest && !mustFit)
    return false;
  if (!nest) {
    nest = &frontier.getSmallest();
    std::tie(capacity, largest) =
        std::pair(before.fastBytes + nest->peak, run.root);
  }
  after.nest = *nest;
  after.key = key;
  after.seconds = before.seconds + penalty + nest->seconds;
  // A run that is much slower than its parts will not gain by growing.
  bool isPromising =
      llvm::none_of(states[run.root + 1], [&](const State &other) {
        return other.fastBytes <= after.fastBytes &&
               other.seconds < after.seconds - (penalty + nest->seconds) / 2;
      });
  keep(run.root + 1, std::move(after));
  return isPromising;
}

void Planner::tryRuns(OpId root) {
  Run run{root + 1, root};
  for (int misses = 0; misses < maxMisses && run.first > 0 &&
                       root - run.first + 1 < maxRunLength &&
                       !problem.fixtures.contains(run.first - 1);) {
    grow(run);
    if (states[run.first].empty() || isFree(run.first))
      continue;
    bool isOfUse = false;
    llvm::SmallVector<Buffers, 3> lists = listFastOutputs(run);
    // The shortest run has to do, if need be with more bytes than there are.
    if (states[root + 1].empty())
      tryRun(run, 0, lists.front(), /*mustFit=*/true);
    for (size_t index : llvm::seq(states[run.first].size()))
      for (const Buffers &fast : lists)
        isOfUse |= tryRun(run, index, fast, /*mustFit=*/false);
    misses = isOfUse ? 0 : misses + 1;
  }
}

void Planner::solve() {
  states.assign(graph.ops.size() + 1, {});
  states.front().emplace_back();
  for (OpId op : llvm::seq<OpId>(OpId(graph.ops.size()))) {
    if (auto fixture = problem.fixtures.find(op);
        fixture != problem.fixtures.end())
      passFixture(op, fixture->second);
    else if (isFree(op))
      for (size_t index : llvm::seq(states[op].size()))
        keep(op + 1, advance(op, index, op, {}));
    else if (!isSetUp(op))
      tryRuns(op);
  }
}

/// Takes a closer look at the nest, now that it is chosen.
Piece Planner::readPiece(OpId end, const State &state) {
  const State &before = states[state.from][state.index];
  Piece piece{state.from, end - 1, state.nest, {}, before.fastBytes};
  if (problem.fixtures.contains(piece.root)) {
    piece.restingBytes += state.nest.peak;
    return piece;
  }

  auto isSlowHere = [&](ValueId buffer) {
    return isSlow(
        buffer, graph.values[buffer].producer >= piece.first ? state : before);
  };
  Frontier &frontier = known[llvm::hash_combine(state.key)];
  if (frontier.isImprovedBy({state.nest.peak, state.nest.seconds}))
    frontier.add(state.nest);
  int64_t room = capacity - before.fastBytes;
  if (!frontier.isSearched(room, /*tolerance=*/0))
    search.run(piece.first, piece.root, isSlowHere, room, /*isThorough=*/true,
               frontier);
  piece.nest = *frontier.getQuickest(room);

  for (const Level &level : piece.nest.levels) {
    OpId last = piece.root - level.distance;
    tile::Split &split =
        search.getSplit(piece.first, piece.root, last, level.axis);
    std::vector<int> &loops = piece.loops.emplace_back(end - piece.first, -1);
    for (OpId op : llvm::seq_inclusive(piece.first, last))
      if (split.getRole(op) == tile::Split::Role::Member)
        loops[op - piece.first] = int(split.getAxis(op).loop);
  }
  return piece;
}

Plan Planner::plan() {
  solve();
  // The ops before the largest may as well use what that needs.
  if (largest)
    solve();

  Plan plan{{}, problem.homes, 0, 0, largest};
  for (auto [value, home] : llvm::zip_equal(graph.values, plan.homes))
    home = value.producer ? Home::Slow : home;
  const State *state = &states.back().back();
  for (auto end = OpId(graph.ops.size()); end > 0;) {
    for (ValueId buffer : state->fast)
      plan.homes[buffer] = Home::Fast;
    if (problem.fixtures.contains(end - 1) || !isFree(end - 1)) {
      const Piece &piece = plan.pieces.emplace_back(readPiece(end, *state));
      plan.peak =
          std::max(plan.peak, states[state->from][state->index].fastBytes +
                                  piece.nest.peak);
      plan.seconds += piece.nest.seconds;
    }
    end = state->from;
    state = &states[end][state->index];
  }
  std::reverse(plan.pieces.begin(), plan.pieces.end());
  return plan;
}

Plan stream::planStreams(const Problem &problem, int64_t capacity,
                         KnownNests &known) {
  return Planner(problem, capacity, known).plan();
}
