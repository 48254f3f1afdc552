//===- HappensBefore.cpp - Orders uses across streams and tasks -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Buffers/HappensBefore.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <deque>

using namespace mlir;
using namespace stow;

static uint32_t at(const Clock &clock, size_t chain) {
  return chain < clock.size() ? clock[chain] : 0;
}

static void raiseTo(Clock &clock, size_t chain, uint32_t position) {
  if (at(clock, chain) >= position)
    return;
  clock.resize(std::max(clock.size(), chain + 1));
  clock[chain] = position;
}

static void join(Clock &clock, const Clock &other) {
  for (size_t chain = other.size(); chain-- > 0;)
    raiseTo(clock, chain, other[chain]);
}

static void meet(std::optional<Clock> &clock, const Clock &other) {
  if (!clock)
    clock = other;
  for (auto [chain, position] : llvm::enumerate(*clock))
    position = std::min(position, at(other, chain));
}

static bool covers(const Clock &clock, const Clock &other) {
  return llvm::all_of(llvm::seq(other.size()), [&](size_t chain) {
    return at(clock, chain) >= other[chain];
  });
}

bool Ordering::merge(const Ordering &other) {
  bool changed = !covers(done, other.done) ||
                 (other.ready && (!ready || !covers(*other.ready, *ready)));
  join(done, other.done);
  if (other.ready)
    meet(ready, *other.ready);
  for (bool Ordering::*flag :
       {&Ordering::concurrent, &Ordering::outlivesBlock, &Ordering::usedByTask,
        &Ordering::outlivesFunction, &Ordering::outlivesTrip,
        &Ordering::racesWithNextTrip}) {
    changed |= other.*flag && !(this->*flag);
    this->*flag |= other.*flag;
  }
  return changed;
}

/// Whether `op` starts work that goes on while later ops run.
static bool launchesTask(Operation *op) {
  if (auto async = dyn_cast<gpu::AsyncOpInterface>(op))
    return async.getAsyncToken() != nullptr;
  if (isa<async::ExecuteOp>(op))
    return true;
  // A swap counts as an op of its stream that lasts until its wait.
  return !isa<RegionBranchOpInterface, SelectLikeOpInterface, RecordOp,
              SwapOpInterface, async::AwaitOp>(op) &&
         llvm::any_of(op->getResultTypes(), isToken);
}

/// The tokens that are reached before `op` does its work.
static ValueRange getAwaitedTokens(Operation *op) {
  if (auto async = dyn_cast<gpu::AsyncOpInterface>(op))
    return async.getAsyncDependencies();
  if (isa<async::ExecuteOp, async::AwaitOp, async::AwaitAllOp, WaitOp>(op))
    return op->getOperands();
  return {};
}

namespace {
/// Runs ops one after another: a stream, a task, or an async group.
struct Agent {
  Clock clock;
  /// The chain of its latest step.
  std::optional<unsigned> chain;
  bool isStream = false;
  /// It is a task, or runs inside one.
  Agent *task = nullptr;
  llvm::SmallVector<Agent *, 0> earlierInGroup;
};

/// The clocks at the end of a block.
struct BlockEnd {
  Agent *runner = nullptr;
  llvm::SmallDenseMap<Agent *, Clock, 4> clocks;
};

/// What happens inside an op's regions.
struct Activity {
  llvm::SmallSetVector<Agent *, 4> agents;
  bool launches = false;
  /// What each agent knows at the end, whichever blocks have run.
  llvm::SmallDenseMap<Agent *, Clock, 4> clocksAfter;
};

class Simulation {
public:
  Simulation(FunctionOpInterface function, const Timeline &timeline,
             const BufferFlow &flow)
      : function(function), timeline(timeline), flow(flow),
        anyOrder(function->hasAttr(annotation::anyOrder)) {}

  std::vector<Ordering> run();

private:
  /// A write through exactly this value, or (true) through any view of it.
  using WriteKey = std::pair<Value, unsigned>;
  struct Access {
    HolderId holder;
    const Holder::Use *use;
  };

  bool prepare();
  Agent &getStream(int64_t id);
  Agent &fork(const Agent &parent);
  std::pair<unsigned, uint32_t> step(Agent &agent);
  Clock getTokenClock(Value token, Operation *user);
  void noteWrite(WriteKey key, const Clock &clock);

  void run(Operation *op, Agent &runner, Agent *anyOrderJoin);
  void runRegions(Operation *op, Agent &agent);
  void run(Block *block, Agent &runner);
  void finish(HolderId id);

  FunctionOpInterface function;
  const Timeline &timeline;
  const BufferFlow &flow;
  bool anyOrder, hasTasks = false;

  DenseMap<Operation *, SmallVector<Access, 3>> accesses;
  /// The ops that matter here, with all ops that enclose one.
  DenseSet<Operation *> relevant;

  std::deque<Agent> agents;
  llvm::MapVector<int64_t, Agent *> streams;
  llvm::MapVector<Value, Agent *> groups;
  DenseMap<Value, Clock> tokens;
  DenseMap<WriteKey, Clock> writes;
  SmallVector<std::pair<WriteKey, Clock>> overwritten;

  /// The length of each chain. Streams own the first ones.
  Clock lengths;
  /// The first step of each chain that may run past a return, or zero.
  Clock unfinished;

  SmallVector<Activity> openActivities;
  DenseMap<Operation *, Activity> activities;
  DenseMap<Block *, BlockEnd> blockEnds;
  std::vector<Ordering> orderings;
  std::vector<llvm::SmallSetVector<Agent *, 2>> accessors;
};
} // namespace

/// Steps beyond this many concurrent chains are never known to have finished.
static constexpr unsigned maxTaskChains = 1024;

Agent &Simulation::getStream(int64_t id) {
  Agent *&stream = streams[id];
  if (!stream) {
    stream = &agents.emplace_back();
    stream->isStream = true;
    stream->chain = lengths.size();
    lengths.push_back(0);
  }
  return *stream;
}

bool Simulation::prepare() {
  auto markRelevant = [&](Operation *op) {
    while (op != function && relevant.insert(op).second)
      op = op->getParentOp();
  };
  getStream(0);
  for (Operation *op : timeline.getOps()) {
    if (auto id = op->getAttrOfType<IntegerAttr>(annotation::stream))
      getStream(id.getInt());
    hasTasks |= launchesTask(op);
    if (llvm::any_of(op->getResultTypes(), isToken) ||
        llvm::any_of(op->getOperandTypes(), isToken))
      markRelevant(op);
  }
  if (!anyOrder && !hasTasks && streams.size() == 1)
    return false;

  if (auto lists = function->getAttrOfType<ArrayAttr>(annotation::streamGroups))
    for (auto list : lists.getAsRange<ArrayAttr>()) {
      SmallVector<Agent *> earlier;
      for (auto id : list.getAsRange<IntegerAttr>()) {
        Agent &stream = getStream(id.getInt());
        llvm::append_range(stream.earlierInGroup, earlier);
        earlier.push_back(&stream);
      }
    }
  for (auto [id, holder] : llvm::enumerate(flow.holders))
    for (const Holder::Use &use : holder.uses)
      if (use.isAccess()) {
        accesses[use.op].push_back({HolderId(id), &use});
        markRelevant(use.op);
      }
  orderings.resize(flow.holders.size());
  accessors.resize(flow.holders.size());
  return true;
}

Agent &Simulation::fork(const Agent &parent) {
  Agent &child = agents.emplace_back();
  child.clock = parent.clock;
  child.task = parent.task;
  return child;
}

/// Appends a step to a chain whose last step the agent knows to have finished.
std::pair<unsigned, uint32_t> Simulation::step(Agent &agent) {
  auto canExtend = [&](unsigned chain) {
    return at(agent.clock, chain) == lengths[chain];
  };
  unsigned lost = streams.size() + maxTaskChains;
  if (!agent.isStream && !(agent.chain && canExtend(*agent.chain))) {
    agent.chain = std::min<unsigned>(lengths.size(), lost);
    for (unsigned chain = *agent.chain; chain-- > streams.size();)
      if (canExtend(chain)) {
        agent.chain = chain;
        break;
      }
  }
  unsigned chain = *agent.chain;
  raiseTo(lengths, chain, at(lengths, chain) + 1);
  if (chain != lost)
    raiseTo(agent.clock, chain, lengths[chain]);
  return {chain, lengths[chain]};
}

Clock Simulation::getTokenClock(Value token, Operation *user) {
  if (Agent *group = groups.lookup(token))
    return group->clock;
  // After its loop, a token speaks for the last trip only.
  int64_t tick = timeline.getDefinitionTick(token);
  for (auto loop = timeline.getOutermostLoop(tick); loop;
       loop = timeline.getOutermostLoop(tick, loop->begin))
    if (!loop->contains(timeline.getSpan(user)))
      return {};
  return tokens.lookup(token);
}

void Simulation::noteWrite(WriteKey key, const Clock &clock) {
  if (openActivities.size() > 1 || !function.getFunctionBody().hasOneBlock())
    overwritten.emplace_back(key, writes.lookup(key));
  join(writes[key], clock);
}

void Simulation::run(Operation *op, Agent &runner, Agent *anyOrderJoin) {
  Agent *agent = &runner;
  if (anyOrderJoin)
    agent = &fork(runner);
  else if (auto id = op->getAttrOfType<IntegerAttr>(annotation::stream))
    agent = &getStream(id.getInt());
  for (Agent *earlier : agent->earlierInGroup)
    join(agent->clock, earlier->clock);
  if (!anyOrderJoin &&
      (op->getNumRegions() == 0 || accesses.contains(op) || launchesTask(op)))
    openActivities.back().agents.insert(agent);

  Agent *launcher = agent;
  if (launchesTask(op)) {
    openActivities.back().launches = true;
    agent = &fork(*launcher);
    agent->task = agent;
  }
  for (Value token : getAwaitedTokens(op))
    join(agent->clock, getTokenClock(token, op));

  SmallVector<Access, 3> opAccesses = accesses.lookup(op);
  bool hasDataEdges = (anyOrder || streams.size() > 1) && !agent->task;
  for (auto [id, use] : opAccesses) {
    if (!hasDataEdges || !use->reads || !use->value)
      continue;
    Value root = flow.holders[id].value;
    join(agent->clock, writes.lookup({use->value, false}));
    join(agent->clock, writes.lookup({root, use->value == root}));
  }
  for (auto [id, use] : opAccesses) {
    meet(orderings[id].ready, agent->clock);
    accessors[id].insert(agent);
  }

  runRegions(op, *agent);

  if (!opAccesses.empty()) {
    auto [chain, position] = step(*agent);
    for (auto [id, use] : opAccesses) {
      raiseTo(orderings[id].done, chain, position);
      if (hasDataEdges && use->writes && use->value) {
        noteWrite({use->value, false}, agent->clock);
        noteWrite({flow.holders[id].value, true}, agent->clock);
      }
    }
  }

  if (isa<async::CreateGroupOp>(op)) {
    groups[op->getResult(0)] = &agents.emplace_back();
  } else if (auto add = dyn_cast<async::AddToGroupOp>(op)) {
    if (Agent *group = groups.lookup(add.getGroup()))
      join(group->clock, getTokenClock(add.getOperand(), op));
  } else if (isa<RecordOp, async::ExecuteOp, gpu::AsyncOpInterface,
                 async::CallOp>(op)) {
    for (Value result : op->getResults())
      tokens[result] = agent->clock;
  }
  if (anyOrderJoin)
    join(anyOrderJoin->clock, launcher->clock);
}

/// What `clock` still knows if the steps after `lengths` may not have run: an
/// entry counts only where `before` knew all earlier steps of its chain.
static Clock ifSkipped(const Clock &clock, Clock before, const Clock &lengths) {
  for (auto [chain, position] : llvm::enumerate(clock))
    if (at(before, chain) >= at(lengths, chain))
      raiseTo(before, chain, position);
  return before;
}

void Simulation::runRegions(Operation *op, Agent &agent) {
  if (op->getNumRegions() == 0)
    return;

  // Each token that a loop carries starts a chain, which shows at the end
  // whether the yielded token comes after it.
  Clock lengthsBefore = lengths;
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  bool carries = loop && op->getNumRegions() == 1 &&
                 loop.getInits().size() == op->getNumResults() &&
                 !loop.getYieldedValues().empty();
  if (carries)
    for (Value carried : loop.getRegionIterArgs())
      if (isToken(carried.getType())) {
        Agent start;
        step(start);
        tokens[carried] = start.clock;
      }

  openActivities.emplace_back();
  size_t firstWrite = overwritten.size();
  SmallVector<WriteKey> written;
  for (Region &region : op->getRegions())
    for (Block *block : timeline.getBlocks(region)) {
      if (block->isEntryBlock() &&
          isa<async::ExecuteOp, FunctionOpInterface>(op)) {
        run(block, agent);
        firstWrite = overwritten.size();
        continue;
      }
      llvm::SmallDenseMap<Agent *, Clock, 8> before = {{&agent, agent.clock}};
      for (Agent *other :
           llvm::concat<Agent *>(llvm::make_second_range(streams),
                                 llvm::make_second_range(groups)))
        before[other] = other->clock;
      Clock lengthsAtEntry = lengths;
      run(block, agent);
      for (auto &[other, clock] : before)
        other->clock = ifSkipped(other->clock, clock, lengthsAtEntry);
      while (overwritten.size() > firstWrite) {
        auto [key, clock] = overwritten.pop_back_val();
        writes[key] = std::move(clock);
        written.push_back(key);
      }
    }

  Activity &activity = activities[op] = openActivities.pop_back_val();
  for (Agent *active : activity.agents)
    activity.clocksAfter[active] = active->clock;
  if (op == function)
    return;
  openActivities.back().launches |= activity.launches;
  for (Agent *active : activity.agents)
    if (active->isStream || (active == &agent && !launchesTask(op)))
      openActivities.back().agents.insert(active);
  // To later readers, the op as a whole is the writer.
  for (WriteKey key : written)
    noteWrite(key, agent.clock);

  if (!carries)
    return;
  for (auto [init, carried, yielded, result] :
       llvm::zip(loop.getInits(), loop.getRegionIterArgs(),
                 loop.getYieldedValues(), op->getResults())) {
    Clock last = tokens.lookup(yielded);
    if (!tokens.lookup(carried).empty() && covers(last, tokens.lookup(carried)))
      tokens[result] = ifSkipped(last, getTokenClock(init, op), lengthsBefore);
  }
}

void Simulation::run(Block *block, Agent &runner) {
  Agent joined;
  for (Operation &op : *block)
    if (relevant.contains(&op))
      run(&op, runner, anyOrder && !runner.task ? &joined : nullptr);
  join(runner.clock, joined.clock);
  if (anyOrder)
    openActivities.back().agents.insert(&runner);

  BlockEnd &end = blockEnds[block];
  end.runner = &runner;
  end.clocks[&runner] = runner.clock;
  if (timeline.isInLoop(timeline.getSpan(block).begin))
    for (Agent *stream : llvm::make_second_range(streams))
      end.clocks[stream] = stream->clock;

  if (block->getParentOp() != function || block->getNumSuccessors() > 0 ||
      !hasTasks)
    return;
  Clock finished;
  for (Agent *stream : llvm::make_second_range(streams))
    join(finished, stream->clock);
  unfinished.resize(lengths.size());
  for (auto [chain, first] : llvm::enumerate(unfinished))
    if (uint32_t known = at(finished, chain); known < lengths[chain])
      first = first ? std::min(first, known + 1) : known + 1;
}

void Simulation::finish(HolderId id) {
  Ordering &ordering = orderings[id];
  if (!ordering.ready)
    return;
  Block *home = flow.holders[id].block;
  const BlockEnd &homeEnd = blockEnds.at(home);
  for (Agent *agent : accessors[id]) {
    ordering.concurrent |= agent != streams.front().second;
    ordering.usedByTask |= agent->task != homeEnd.runner->task;
  }
  ordering.outlivesBlock =
      ordering.usedByTask &&
      !covers(homeEnd.clocks.at(homeEnd.runner), ordering.done);
  for (auto [position, first] : llvm::zip(ordering.done, unfinished))
    ordering.outlivesFunction |= first != 0 && position >= first;

  if (anyOrder && !hasTasks)
    return;
  for (Block *block = home; timeline.isInLoop(timeline.getSpan(block).begin);
       block = block->getParentOp()->getBlock()) {
    Operation *parent = block->getParentOp();
    const Activity &activity = activities.at(parent);
    // A trip through several blocks may end after any of them.
    bool branches = !block->getParent()->hasOneBlock();
    const auto &clocks =
        branches ? activity.clocksAfter : blockEnds.at(block).clocks;
    if ((branches || Timeline::mayRepeatRegions(parent)) &&
        (activity.launches || activity.agents.size() > 1))
      for (Agent *agent : activity.agents) {
        if (covers(clocks.lookup(agent), ordering.done))
          continue;
        ordering.outlivesTrip = true;
        ordering.racesWithNextTrip |=
            llvm::any_of(accessors[id], [&](Agent *accessor) {
              return accessor == agent || !accessor->isStream;
            });
      }
    if (parent == function)
      break;
  }
}

std::vector<Ordering> Simulation::run() {
  if (!prepare())
    return {};
  runRegions(function, getStream(0));
  for (HolderId id : llvm::seq<HolderId>(flow.holders.size()))
    finish(id);
  return std::move(orderings);
}

std::vector<Ordering> stow::orderAccesses(FunctionOpInterface function,
                                          const Timeline &timeline,
                                          const BufferFlow &flow) {
  return Simulation(function, timeline, flow).run();
}
