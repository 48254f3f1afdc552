//===- SwapPlan.cpp - The swaps of a function -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Each block is a straight-line problem, in which an op with regions is one
// step. A buffer that such an op uses is either on the device throughout, or
// *open*: it rests on the host, and each inner block fetches it as it needs it.

#include "Swapping/SwapPlan.h"

#include "Planning/Swap/Checker.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stow;

using Accesses = ArrayRef<Movable::Access>;

namespace {
class Planner {
public:
  Planner(const SwapSurvey &survey, const SwapGoal &goal, CostModel &costs);

  SwapPlan run();
  double getTimeBound();

private:
  using Members = SmallVector<const Movable *>;
  /// What an op's regions do with the buffers of its block.
  struct Inside {
    Members used, open;
  };

  bool keepsIfRoom(const Movable &movable, ArrayRef<Span> spans);
  void charge(int64_t evictions, int64_t bytes);
  void open(Operation *op, Inside &inside);
  int64_t planRegions(Operation *op, const Members &open, int64_t capacity);
  int64_t planBlock(Block *block, const Members &members, int64_t capacity);
  void addBuffer(const Movable &movable, Block *block,
                 const DenseMap<Operation *, Inside> &insides,
                 BlockSwaps &swaps, swaps::Problem &problem);
  swaps::Problem buildProblem(Block *block, const Members &members,
                              int64_t capacity, BlockSwaps &swaps);

  const SwapSurvey &survey;
  const Timeline &timeline;
  const SwapGoal &goal;
  CostModel &costs;
  swaps::SolverOptions solver;
  std::vector<int64_t> fixedLoad;
  /// The least load, given what has been decided to stay on the device.
  std::optional<LoadProfile> least;
  DenseMap<const Movable *, SmallVector<Span>> neededSpans;
  DenseMap<Block *, Members> locals;
  /// The ops round a movable's definition.
  DenseSet<Operation *> holdLocals;
  bool boundsOnly = false;
  SwapPlan plan;
};
} // namespace

Planner::Planner(const SwapSurvey &survey, const SwapGoal &goal,
                 CostModel &costs)
    : survey(survey), timeline(survey.timeline), goal(goal), costs(costs),
      solver(goal.solver), fixedLoad(survey.fixedLoad) {
  int64_t heapSaving = 0;
  for (const SwapSurvey::Call &call : survey.calls) {
    int64_t saving = goal.savings ? goal.savings->lookup(call.callee) : 0;
    if (call.isOnHeap)
      heapSaving = std::max(heapSaving, saving);
    else
      for (int64_t tick : llvm::seq_inclusive(call.span.begin, call.span.end))
        fixedLoad[tick] -= saving;
  }
  std::vector<int64_t> loads = getLeastLoads(survey);
  for (auto [load, fixed, surveyed] :
       llvm::zip_equal(loads, fixedLoad, survey.fixedLoad)) {
    fixed = std::max<int64_t>(fixed - heapSaving, 0);
    load += fixed - surveyed;
  }
  least.emplace(loads);

  for (const Movable &movable : survey.movables) {
    locals[movable.getHome()].push_back(&movable);
    for (Operation *op = movable.getHome()->getParentOp();
         op != survey.function && holdLocals.insert(op).second;)
      op = op->getParentOp();
  }
}

/// The limits on evictions hold for the function as a whole.
void Planner::charge(int64_t evictions, int64_t bytes) {
  solver.maxEvictions -= solver.maxEvictions < INT64_MAX ? evictions : 0;
  solver.maxEvictedBytes -= solver.maxEvictedBytes < INT64_MAX ? bytes : 0;
}

/// Keeps the buffer on the device over `spans`, unless that is what takes the
/// load above the capacity.
bool Planner::keepsIfRoom(const Movable &movable, ArrayRef<Span> spans) {
  SmallVector<Span> &needed = neededSpans[&movable], idle;
  if (needed.empty())
    needed = getNeededSpans(movable, timeline);
  for (Span rest : spans) {
    for (const Span *span = llvm::partition_point(
             needed, [&](Span span) { return span.end < rest.begin; });
         span != needed.end() && span->begin <= rest.end; ++span) {
      idle.push_back({rest.begin, span->begin - 1});
      rest.begin = span->end + 1;
    }
    idle.push_back(rest);
  }
  llvm::erase_if(idle, [](Span span) { return span.begin > span.end; });
  bool mayEvict = movable.contents >= solver.filter.minSize &&
                  solver.maxEvictions > 0 &&
                  solver.maxEvictedBytes >= 2 * movable.contents;
  if (mayEvict && llvm::any_of(idle, [&](Span span) {
        return least->peak(span.begin, span.end + 1) + movable.size >
               goal.capacity;
      })) {
    charge(1, 2 * movable.contents);
    return false;
  }
  for (Span span : idle)
    least->add(span.begin, span.end + 1, movable.size);
  return true;
}

void Planner::open(Operation *op, Inside &inside) {
  // The room goes first to the buffers that cost most copies for their bytes.
  Span span = timeline.getSpan(op);
  auto countCopies = [&](const Movable *movable) {
    size_t copies = 0;
    for (const auto &access : getAccessesIn(*movable, span, timeline))
      copies += access.reads + access.writes;
    return copies;
  };
  llvm::stable_sort(inside.used, [&](const Movable *a, const Movable *b) {
    return countCopies(a) > countCopies(b);
  });

  for (const Movable *movable : inside.used) {
    Accesses accesses = getAccessesIn(*movable, span, timeline);
    size_t onHost = llvm::count_if(
        accesses, [](const auto &access) { return access.onHost; });
    bool canOpen = canSwapInside(op) && accesses.front().op != op &&
                   !isPinnedIn(*movable, span);
    if (onHost == accesses.size())
      continue;
    if (onHost > 0 && !canOpen)
      plan.failure = {op, "this op needs it on the host as well"};
    else if (canOpen && (onHost > 0 || !keepsIfRoom(*movable, span)))
      inside.open.push_back(movable);
  }
}

void Planner::addBuffer(const Movable &movable, Block *block,
                        const DenseMap<Operation *, Inside> &insides,
                        BlockSwaps &swaps, swaps::Problem &problem) {
  // The last step that starts no later than the tick.
  auto getStep = [&](int64_t tick) -> swaps::StepId {
    return llvm::partition_point(llvm::drop_begin(swaps.steps),
                                 [&](Operation *op) {
                                   return timeline.getSpan(op).begin <= tick;
                                 }) -
           swaps.steps.begin() - 1;
  };
  BlockSwaps::Member member{&movable};
  swaps::Buffer buffer{movable.size, movable.contents};
  std::vector<swaps::Use> &uses = buffer.uses;
  bool isHome = block == movable.getHome();
  bool isEmpty = isHome && movable.root.getDefiningOp<memref::AllocOp>();
  buffer.livesOnHost = movable.livesOnHost || !isHome;
  if (buffer.livesOnHost || !isEmpty)
    uses.push_back(
        {isHome ? getStep(timeline.getDefinitionTick(movable.root)) : 0,
         /*reads=*/false, /*writes=*/true, buffer.livesOnHost});

  size_t first = uses.size();
  bool writes = false;
  for (const Movable::Access &access :
       getAccessesIn(movable, timeline.getSpan(block), timeline)) {
    swaps::StepId step = getStep(timeline.getSpan(access.op).begin);
    Operation *op = swaps.steps[step];
    auto inside = insides.find(op);
    bool onHost =
        access.onHost || (inside != insides.end() &&
                          llvm::is_contained(inside->second.open, &movable));
    if (uses.size() == first || uses.back().step != step)
      uses.push_back({step, false, false, onHost});
    if (uses.back().onHost != onHost)
      plan.failure = {op, "this op needs it on the host as well"};
    uses.back().reads |= access.reads || access.op != op;
    uses.back().writes |= access.writes;
    writes |= access.writes;
    if (!onHost && access.view)
      member.accesses.emplace_back(step, &access);
  }
  if (isEmpty && uses.size() > first) {
    uses[first].reads = false;
    uses[first].writes = true;
  }

  // Others read it on the host after this block.
  swaps::StepId last = swaps.steps.size() - 1;
  bool outlives =
      !isHome || movable.isSpread || (movable.livesOnHost && !isEmpty);
  if (outlives && !uses.empty() && (writes || !buffer.livesOnHost)) {
    if (uses.back().step < last)
      uses.push_back({last, /*reads=*/true, /*writes=*/false, /*onHost=*/true});
    else if (!uses.back().onHost)
      plan.failure = {swaps.steps.back(),
                      "it is written, and leaves its block"};
  }
  for (auto [use, next] : llvm::zip(uses, llvm::drop_begin(uses)))
    if (use.step > 0 && !use.onHost) {
      int64_t end = timeline.getSpan(swaps.steps[use.step]).end;
      use.pins = llvm::any_of(movable.pinned, [&](Span span) {
        return span.begin <= end && end < span.end;
      });
      if (use.pins && next.onHost)
        plan.failure = {swaps.steps[next.step],
                        "this op needs it on the host while it is in use"};
    }
  if (uses.empty())
    return;
  swaps.members.push_back(std::move(member));
  problem.buffers.push_back(std::move(buffer));
}

swaps::Problem Planner::buildProblem(Block *block, const Members &members,
                                     int64_t capacity, BlockSwaps &swaps) {
  DenseMap<Operation *, Inside> insides;
  for (const Movable *movable : members) {
    if (Operation *op = movable->root.getDefiningOp();
        op && !movable->livesOnHost && !isa<memref::AllocOp>(op))
      insides.try_emplace(op);
    for (const Movable::Access &access :
         getAccessesIn(*movable, timeline.getSpan(block), timeline))
      if (Members &used =
              insides[block->findAncestorOpInBlock(*access.op)].used;
          used.empty() || used.back() != movable)
        used.push_back(movable);
  }

  // Ops that take no time and no part, such as views, are left out.
  swaps::Problem problem{{swaps::Step()},
                         {},
                         costs.getLink(),
                         std::max<int64_t>(capacity, 0),
                         goal.hostCapacity};
  swaps.steps = {nullptr};
  for (Operation &op : *block) {
    Span span = timeline.getSpan(&op);
    swaps::Step step{costs.getSeconds(&op)};
    if (step.seconds == 0 && op.getNumRegions() == 0 && &op != &block->back() &&
        !insides.contains(&op))
      continue;
    step.loadBefore =
        std::min(fixedLoad[span.begin - 1], fixedLoad[span.begin]);
    step.load =
        *std::max_element(&fixedLoad[span.begin], &fixedLoad[span.end] + 1);
    if (op.getNumRegions() > 0 && !boundsOnly)
      open(&op, insides[&op]);
    // The bound holds for an op that cannot swap while it runs.
    if (boundsOnly && !costs.getBody(&op).blocks.empty())
      step.load = INT64_MIN / 2;
    swaps.steps.push_back(&op);
    problem.steps.push_back(step);
  }
  for (const Movable *movable : members)
    addBuffer(*movable, block, insides, swaps, problem);
  if (boundsOnly || plan.failure)
    return problem;

  // Inner blocks may take all that this block can give up.
  swaps::Gaps gaps(problem, solver.filter);
  swaps::Cuts all = gaps.forced;
  for (swaps::GapId id : gaps.optional)
    all.set(id);
  for (auto [op, step, load] :
       llvm::zip_equal(swaps.steps, problem.steps, gaps.getLoads(all)))
    if (op && op->getNumRegions() > 0 &&
        (holdLocals.contains(op) || !insides[op].open.empty()))
      step.load =
          std::max(step.load, planRegions(op, insides[op].open,
                                          capacity - (load - step.load)));
  return problem;
}

/// Returns the block's highest load, less the outer buffers that stay.
int64_t Planner::planBlock(Block *block, const Members &members,
                           int64_t capacity) {
  BlockSwaps swaps;
  swaps::Problem problem = buildProblem(block, members, capacity, swaps);
  if (plan.failure)
    return 0;
  swaps::SolverOptions options = solver;
  // The function's work is shared out by the length of its blocks.
  Span span = timeline.getSpan(block);
  options.work = solver.work / timeline.getNumTicks() * (span.end - span.begin);
  swaps::Schedule schedule = swaps::solve(problem, options);
  if (llvm::Error error = swaps::replay(problem, schedule.events).takeError())
    llvm::reportFatalInternalError(std::move(error));

  charge(schedule.evictions, schedule.evictedBytes);
  swaps.events = std::move(schedule.events);
  if (!swaps.events.empty())
    plan.blocks.push_back(std::move(swaps));
  return schedule.peak;
}

int64_t Planner::planRegions(Operation *op, const Members &open,
                             int64_t capacity) {
  int64_t peak = 0;
  for (Region &region : op->getRegions()) {
    // What several blocks use either stays, or is open in all of them.
    llvm::MapVector<Block *, Members> members;
    for (Block *block : timeline.getBlocks(region))
      members.try_emplace(block);
    Span whole = op == survey.function ? Span{0, timeline.getNumTicks()}
                                       : timeline.getSpan(op);
    auto addToUsers = [&](const Movable *movable) {
      for (const Movable::Access &access :
           getAccessesIn(*movable, whole, timeline))
        if (Block *block =
                region.findAncestorBlockInRegion(*access.op->getBlock()))
          if (Members &list = members[block];
              list.empty() || list.back() != movable)
            list.push_back(movable);
    };
    llvm::for_each(open, addToUsers);
    for (Block &block : region)
      for (const Movable *movable : locals.lookup(&block)) {
        if (movable->isSpread && !movable->livesOnHost &&
            keepsIfRoom(*movable, movable->alive.getSpans())) {
          for (Span span : movable->alive.getSpans())
            for (int64_t tick : llvm::seq_inclusive(span.begin, span.end))
              fixedLoad[tick] += movable->size;
          continue;
        }
        members[&block].push_back(movable);
        addToUsers(movable);
      }
    for (auto &[block, list] : members)
      if (!block->empty())
        peak = std::max(peak, planBlock(block, list, capacity));
  }
  return peak;
}

SwapPlan Planner::run() {
  plan.failure = survey.failure;
  plan.peak = planRegions(survey.function, {}, goal.capacity);
  return std::move(plan);
}

double Planner::getTimeBound() {
  FunctionOpInterface function = survey.function;
  if (!function.getFunctionBody().hasOneBlock())
    return costs.getSeconds(function);
  boundsOnly = true;
  for (auto [load, unwritten] : llvm::zip_equal(fixedLoad, survey.unwritten))
    load -= unwritten;
  BlockSwaps swaps;
  return swaps::getLowerBound(buildProblem(&function.front(),
                                           locals.lookup(&function.front()),
                                           goal.capacity, swaps));
}

SwapPlan stow::planSwaps(const SwapSurvey &survey, const SwapGoal &goal,
                         CostModel &costs) {
  return Planner(survey, goal, costs).run();
}

double stow::getTimeBound(const SwapSurvey &survey, int64_t capacity,
                          CostModel &costs) {
  SwapGoal goal{capacity};
  return Planner(survey, goal, costs).getTimeBound();
}
