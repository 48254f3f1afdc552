//===- CheckOrder.cpp - Finds races between slots -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ValueKinds.h"
#include "Verify/Checks.h"
#include "Verify/EventGraph.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"

#include <map>

using namespace mlir;
using namespace stow;
using namespace stow::verify;

using Event = EventGraph::Event;
using Actor = EventGraph::Actor;

/// The slots that each op may read or write, on any path.
using SlotsOfOps = DenseMap<Operation *, llvm::SmallSetVector<SlotOp, 4>>;

static SlotsOfOps findUsedSlots(const Function &function) {
  const Holders &holders = *function.holders;
  SlotsOfOps slots;
  function.graph.forEachStep([&](const Step &step) {
    for (Use use : step.uses)
      // Arithmetic on an address touches no bytes, so it cannot race.
      if (holders.find(use.get()) && !isMemoryEffectFree(use.op))
        for (HolderId id : holders.getOrigins(use.get()).list())
          for (auto slot = holders[id].value.getDefiningOp<SlotOp>(); slot;
               slot = getEnclosingSlot(slot))
            slots[use.op].insert(slot);
  });
  return slots;
}

static auto getUsedValues(Operation *op) {
  return llvm::map_range(getUsedOperands(op),
                         [](OpOperand &operand) { return operand.get(); });
}

static bool isAsynchronous(Operation *op) {
  auto gpuOp = dyn_cast<gpu::AsyncOpInterface>(op);
  return gpuOp ? bool(gpuOp.getAsyncToken())
               : isa<async::ExecuteOp, async::CallOp>(op);
}

/// Whether control cannot go from `first` to `second` in their common region.
static bool cannotReach(Operation *first, Operation *second) {
  for (Block *from = first->getBlock(); from->getParentOp()->getBlock();
       from = from->getParentOp()->getBlock())
    if (Block *to =
            from->getParent()->findAncestorBlockInRegion(*second->getBlock()))
      return from != to && !from->isReachable(to);
  return false;
}

namespace {
/// Runs a function once in the mind, each loop for two trips, and checks that
/// whoever takes bytes over waits for all who used them before.
class RaceDetector {
public:
  RaceDetector(Operation *function, const Pools &pools)
      : function(function), pools(pools),
        anyOrder(function->hasAttr(annotation::anyOrder)) {}

  LogicalResult run(const Function &model);

private:
  struct Use {
    Event event;
    Operation *op;
  };
  /// One buffer of a slot.
  struct Tenant {
    SlotOp slot;
    /// The latest use by each actor.
    llvm::SmallMapVector<Actor, Use, 2> uses;
    /// The tenants whose bytes it has taken.
    llvm::SmallSetVector<unsigned, 2> evicted;
  };
  /// From the first byte of a range to its end and its tenant.
  using Tenancy = std::map<int64_t, std::pair<int64_t, unsigned>>;
  /// A value, and whether writes through its views are meant too.
  using WriteKey = std::pair<Value, unsigned>;

  Actor addActor(Event after, bool inTask);
  Actor getStream(int64_t id);
  Event advance(Actor actor, ArrayRef<Event> waitsFor = {});
  void forgetWrites(ValueRange values);
  bool occupy(Tenancy &tenancy, int64_t begin, int64_t end, unsigned tenant);
  void use(SlotOp slot, Operation *op, Event start, Event end);

  /// Returns the actor that issued the op.
  Actor run(Operation *op, Actor runner);
  void run(Block *block, Actor runner);
  void runMaybe(Actor runner, function_ref<void()> body);
  void runTrips(function_ref<void()> trip);
  void runRegions(Operation *op, Actor runner);
  void checkReturn(Operation *op);

  Operation *function;
  const Pools &pools;
  SlotsOfOps slots;
  bool anyOrder, failed = false;
  /// A loop's second trip runs its inner loops once, or else each level of a
  /// nest would double the work. Their own second trips were seen in the first.
  bool isInSecondTrip = false;

  EventGraph graph;
  /// By actor.
  SmallVector<Event> latest = {0};
  llvm::BitVector isInTask{1};
  llvm::MapVector<int64_t, Actor> streams;
  DenseMap<Actor, SmallVector<Actor>> earlierStreams;
  DenseMap<Value, Event> tokens;
  DenseMap<WriteKey, Event> writers;
  SmallVector<WriteKey> writeLog;

  std::vector<Tenant> tenants;
  DenseMap<Operation *, unsigned> currentTenant;
  DenseMap<Value, Tenancy> tenancies;
};
} // namespace

Actor RaceDetector::addActor(Event after, bool inTask) {
  latest.push_back(after);
  isInTask.push_back(inTask);
  return latest.size() - 1;
}

Actor RaceDetector::getStream(int64_t id) {
  Actor &stream = streams[id];
  return stream ? stream : stream = addActor(0, /*inTask=*/false);
}

Event RaceDetector::advance(Actor actor, ArrayRef<Event> waitsFor) {
  SmallVector<Event> all(waitsFor);
  all.push_back(latest[actor]);
  return latest[actor] = graph.add(actor, all);
}

/// A new buffer has no writers, whatever an earlier trip did.
void RaceDetector::forgetWrites(ValueRange values) {
  for (Value value : values) {
    writers.erase({value, false});
    writers.erase({value, true});
  }
}

/// Tells whether the tenant has taken bytes from another.
bool RaceDetector::occupy(Tenancy &tenancy, int64_t begin, int64_t end,
                          unsigned tenant) {
  for (int64_t cut : {begin, end})
    if (auto after = tenancy.lower_bound(cut); after != tenancy.begin())
      if (auto &range = std::prev(after)->second; range.first > cut)
        tenancy[cut] = {std::exchange(range.first, cut), range.second};
  auto first = tenancy.lower_bound(begin), last = tenancy.lower_bound(end);
  bool evicts = false;
  for (auto &[start, range] : llvm::make_range(first, last))
    if (range.second != tenant &&
        !mayShareBytes(tenants[range.second].slot, tenants[tenant].slot))
      evicts |= tenants[tenant].evicted.insert(range.second);
  tenancy.erase(first, last);
  tenancy[begin] = {end, tenant};
  return evicts;
}

void RaceDetector::use(SlotOp slot, Operation *op, Event start, Event end) {
  // A slot that has not run on this trip yet gives its first buffer later.
  auto current = currentTenant.find(slot);
  int64_t size = pools.getFootprint(slot);
  if (current == currentTenant.end() || size == 0)
    return;
  bool evicts = false;
  for (int64_t offset : slot.getOffsets())
    evicts |= occupy(tenancies[slot.getArena()], offset, offset + size,
                     current->second);

  Tenant &tenant = tenants[current->second];
  Actor actor = graph.getActor(end);
  bool isChecked = tenant.uses.contains(actor) && !evicts;
  tenant.uses[actor] = {end, op};
  if (isChecked)
    return;
  // Through another value, the op may well mean an earlier trip's buffer.
  bool namesSlot = llvm::any_of(getUsedValues(op), [&](Value operand) {
    return getViewRoot(operand) == slot;
  });
  for (unsigned evicted : tenant.evicted)
    for (Use earlier : llvm::make_second_range(tenants[evicted].uses)) {
      if (failed || earlier.event == end ||
          (tenants[evicted].slot == slot && !namesSlot) ||
          graph.precedes(earlier.event, start) || cannotReach(earlier.op, op))
        continue;
      InFlightDiagnostic error =
          emitError(op->getLoc())
          << "'" << op->getName()
          << "' uses bytes that another buffer may still need";
      error.attachNote(slot.getLoc()) << "its buffer";
      error.attachNote(tenants[evicted].slot.getLoc()) << "the other buffer";
      error.attachNote(earlier.op->getLoc())
          << "nothing makes it wait for this '" << earlier.op->getName() << "'";
      failed = true;
    }
}

Actor RaceDetector::run(Operation *op, Actor runner) {
  forgetWrites(op->getResults());
  if (auto slot = dyn_cast<SlotOp>(op)) {
    // With several offsets, earlier buffers stay in use, and count as one.
    if (slot.getAvoided().empty() || !currentTenant.contains(op)) {
      currentTenant[op] = tenants.size();
      tenants.push_back({slot});
    }
    return runner;
  }
  if (readsOnlyShape(op) ||
      (getViewedOperand(op).first && isMemoryEffectFree(op)))
    return runner;

  Actor issuer = runner;
  if (anyOrder && !isInTask[runner])
    issuer = addActor(latest[runner], /*inTask=*/false);
  else if (auto id = op->getAttrOfType<IntegerAttr>(annotation::stream))
    issuer = getStream(id.getInt());
  SmallVector<Event> waitsFor;
  for (Actor earlier : earlierStreams.lookup(issuer))
    advance(issuer, latest[earlier]);
  Actor actor =
      isAsynchronous(op) ? addActor(latest[issuer], /*inTask=*/true) : issuer;

  SmallVector<WriteKey> written;
  auto awaited = SwapOpInterface::getAwaitedBy(op);
  auto effects =
      dyn_cast<MemoryEffectOpInterface>(awaited ? awaited.getOperation() : op);
  bool onlyForwards = isa<RegionBranchOpInterface, SelectLikeOpInterface>(op) ||
                      op->hasTrait<OpTrait::IsTerminator>();
  for (Value operand : getUsedValues(op)) {
    if (isa<gpu::AsyncOpInterface, async::ExecuteOp, async::AwaitOp,
            async::AwaitAllOp, WaitOp>(op))
      waitsFor.push_back(tokens.lookup(operand));
    if (!mayHoldBuffer(operand.getType()) || isInTask[actor] || onlyForwards ||
        (!anyOrder && streams.size() == 1))
      continue;
    Value root = getViewRoot(operand);
    bool writes =
        !effects || effects.getEffectOnValue<MemoryEffects::Write>(operand);
    if (!effects || !writes ||
        effects.getEffectOnValue<MemoryEffects::Read>(operand))
      waitsFor.append({writers.lookup({operand, false}),
                       writers.lookup({root, operand == root})});
    if (writes)
      written.append({{operand, false}, {root, true}});
  }

  Event start = advance(actor, waitsFor), end = start;
  if (op->getNumRegions() > 0) {
    size_t firstWrite = writeLog.size();
    runRegions(op, actor);
    end = advance(actor);
    llvm::SmallSetVector<WriteKey, 4> inside(writeLog.begin() + firstWrite,
                                             writeLog.end());
    writeLog.truncate(firstWrite);
    llvm::append_range(written, inside);
  }
  if (auto used = slots.find(op); used != slots.end())
    for (SlotOp slot : used->second)
      use(slot, op, start, end);
  for (WriteKey key : written) {
    writers[key] = graph.join(writers.lookup(key), end);
    writeLog.push_back(key);
  }

  if (auto add = dyn_cast<async::AddToGroupOp>(op)) {
    Event added = graph.add(0, tokens.lookup(add.getOperand()));
    tokens[add.getGroup()] = graph.join(tokens.lookup(add.getGroup()), added);
  } else if (isAsynchronous(op) || isa<RecordOp, async::CreateGroupOp>(op)) {
    for (Value result : op->getResults())
      tokens[result] = isa<async::CreateGroupOp>(op) ? 0 : end;
  }
  return issuer;
}

void RaceDetector::checkReturn(Operation *op) {
  Event all = 0;
  for (Actor stream : llvm::make_second_range(streams))
    all = graph.join(all, latest[stream]);
  Event exit = graph.add(addActor(0, /*inTask=*/false), all);
  for (Tenant &tenant : tenants)
    for (auto [actor, use] : tenant.uses)
      if (!failed && isInTask[actor] && !graph.precedes(use.event, exit) &&
          !cannotReach(use.op, op)) {
        emitError(use.op->getLoc(),
                  "may use the arena after the function returns")
                .attachNote(tenant.slot.getLoc())
            << "the slot";
        failed = true;
      }
}

void RaceDetector::run(Block *block, Actor runner) {
  if (!block->isEntryBlock() || block->getParentOp() != function)
    forgetWrites(block->getArguments());
  SmallVector<Event> unordered;
  for (Operation &op : *block)
    if (Actor issuer = run(&op, runner); anyOrder && issuer != runner)
      unordered.push_back(latest[issuer]);
  advance(runner, unordered);
  if (block->getParentOp() == function && block->getNumSuccessors() == 0)
    checkReturn(&block->back());
}

/// Whoever runs on afterwards follows both the body and what came before it.
void RaceDetector::runMaybe(Actor runner, function_ref<void()> body) {
  SmallVector<std::pair<Actor, Event>> before = {{runner, latest[runner]}};
  for (Actor stream : llvm::make_second_range(streams))
    before.emplace_back(stream, latest[stream]);
  graph.openScope();
  body();
  graph.closeScope();
  for (auto [actor, event] : before)
    if (latest[actor] != event)
      advance(actor, event);
}

void RaceDetector::runTrips(function_ref<void()> trip) {
  trip();
  if (std::exchange(isInSecondTrip, true))
    return;
  trip();
  isInSecondTrip = false;
}

void RaceDetector::runRegions(Operation *op, Actor runner) {
  auto runRegion = [&](Region &region) {
    if (region.empty())
      return;
    run(&region.front(), runner);
    if (region.hasOneBlock())
      return;
    DenseMap<Block *, unsigned> rank;
    for (Block *block :
         llvm::ReversePostOrderTraversal<Block *>(&region.front()))
      rank.try_emplace(block, rank.size());
    SmallVector<std::pair<std::vector<Block *>, bool>> cycles;
    for (auto cycle = llvm::scc_begin(&region.front()); !cycle.isAtEnd();
         ++cycle)
      cycles.emplace_back(*cycle, cycle.hasCycle());
    for (auto &[blocks, isLoop] : llvm::drop_begin(llvm::reverse(cycles))) {
      llvm::sort(blocks, [&](Block *a, Block *b) { return rank[a] < rank[b]; });
      auto runBlocks = [&, &blocks = blocks] {
        for (Block *block : blocks)
          runMaybe(runner, [&] { run(block, runner); });
      };
      isLoop ? runTrips(runBlocks) : runBlocks();
    }
  };
  if (op == function || isa<async::ExecuteOp>(op))
    return runRegion(op->getRegion(0));

  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  auto branch = dyn_cast<RegionBranchOpInterface>(op);
  if (!loop && !(branch && branch.hasLoop())) {
    for (Region &region : op->getRegions())
      runMaybe(runner, [&] { runRegion(region); });
    return;
  }

  bool carries = loop && op->getNumRegions() == 1 &&
                 loop.getInits().size() == op->getNumResults();
  auto getTokens = [&](ValueRange values) {
    return llvm::map_to_vector(
        values, [&](Value value) { return tokens.lookup(value); });
  };
  SmallVector<Event> inits =
      carries ? getTokens(loop.getInits()) : SmallVector<Event>();
  SmallVector<Event> carried = inits;
  runMaybe(runner, [&] {
    runTrips([&] {
      if (carries)
        for (auto [argument, event] :
             llvm::zip(loop.getRegionIterArgs(), carried))
          tokens[argument] = event;
      llvm::for_each(op->getRegions(), runRegion);
      if (carries)
        carried = getTokens(loop.getYieldedValues());
    });
  });
  if (!carries)
    return;
  // With no trip the result is the initial token, and else the last one.
  for (auto [result, init, last] : llvm::zip(op->getResults(), inits, carried))
    tokens[result] =
        graph.join(init && last && graph.precedes(init, last) ? init : 0, last);
}

LogicalResult RaceDetector::run(const Function &model) {
  Actor host = getStream(0);
  bool hasTasks = false;
  function->walk([&](Operation *op) {
    hasTasks |= isAsynchronous(op);
    if (auto id = op->getAttrOfType<IntegerAttr>(annotation::stream))
      getStream(id.getInt());
  });
  if (!anyOrder && !hasTasks && streams.size() == 1)
    return success();
  slots = findUsedSlots(model);
  if (slots.empty())
    return success();

  if (auto groups =
          function->getAttrOfType<ArrayAttr>(annotation::streamGroups))
    for (auto group : groups.getAsRange<ArrayAttr>()) {
      auto members = llvm::map_to_vector(
          group.getAsRange<IntegerAttr>(),
          [&](IntegerAttr id) { return getStream(id.getInt()); });
      for (auto [index, member] : llvm::enumerate(members))
        llvm::append_range(earlierStreams[member],
                           ArrayRef(members).take_front(index));
    }
  runRegions(function, host);
  return failure(failed);
}

LogicalResult verify::checkOrder(const Function &function, const Pools &pools) {
  return RaceDetector(function.op, pools).run(function);
}
