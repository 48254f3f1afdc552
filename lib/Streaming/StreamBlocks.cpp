//===- StreamBlocks.cpp - Streams a module --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Streaming/StreamBlocks.h"

#include "Analysis/Tensors/BlockGraph.h"
#include "Bufferization/PassedValues.h"
#include "Dialect/ValueKinds.h"
#include "Planning/Model/Loads.h"
#include "Scheduling/SliceBuilder.h"
#include "Streaming/Gathers.h"
#include "Streaming/NestBuilder.h"
#include "Streaming/OverlapNests.h"
#include "Streaming/Prepare.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/Support/DebugLog.h"

#define DEBUG_TYPE "stow-streams"

using namespace mlir;
using namespace stow;
using stream::Home;

static bool hasStreamedBlocks(Operation *op) {
  return isa<RegionBranchOpInterface>(op) && !isOffLimits(op) &&
         !op->hasTrait<OpTrait::HasParallelRegion>() &&
         llvm::all_of(op->getRegions(), [](Region &region) {
           return region.empty() || region.hasOneBlock();
         });
}

/// Whether the op changes a part of a tensor, as opposed to putting one
/// together from its parts.
static bool isUpdate(Operation *op) {
  auto insert = dyn_cast<tensor::InsertSliceOp>(op);
  if (!insert || isOffLimits(op))
    return isa<tensor::InsertOp>(op) && !isOffLimits(op);
  auto start = insert.getDest().getDefiningOp<linalg::LinalgOp>();
  return insert->getNumOperands() > 2 || !start ||
         llvm::any_of(start.getDpsInputOperands(), [&](OpOperand *input) {
           return start.getRank(input) > 0;
         });
}

namespace {
class Streamer {
public:
  Streamer(FunctionOpInterface function, const StreamGoal &goal,
           stream::KnownNests &known, TileOutcome &outcome)
      : function(function), goal(goal), known(known), outcome(outcome),
        context(function), homes(goal.hasSlowConstants) {}

  void run();

private:
  bool isLarge(Value tensor, int64_t share) {
    return context.costs.sizes.getBytes(tensor) >
           std::max(share, goal.alignment);
  }
  stream::Fixture describeFixture(Operation *op, const model::Op &node,
                                  int64_t capacity, stream::Problem &problem);
  stream::Problem describe(BlockGraph &source, int64_t capacity);
  void bring(OpOperand &use, Home need, Operation *before);
  void buildUpdate(Operation *op, Home home);
  void updatePlaces(Operation *terminator);
  int64_t buildFixture(Operation *op, const stream::Fixture &fixture, Home home,
                       int64_t room);
  void noteLimit(const BlockGraph &source, const stream::Plan &plan);
  int64_t streamBlock(Block &block, int64_t capacity);

  FunctionOpInterface function;
  const StreamGoal &goal;
  stream::KnownNests &known;
  TileOutcome &outcome;
  TensorContext context;
  Homes homes;
};
} // namespace

stream::Fixture Streamer::describeFixture(Operation *op, const model::Op &node,
                                          int64_t capacity,
                                          stream::Problem &problem) {
  stream::Fixture fixture;
  fixture.hasBlocks = hasStreamedBlocks(op);
  auto setHome = [&](OpResult result, bool isSlow) {
    return problem.homes[node.results[result.getResultNumber()]] =
               isSlow ? Home::Slow : Home::Fast;
  };
  if (isUpdate(op)) {
    fixture.needs.assign(node.uses.size(), Home::Either);
    fixture.follows = 1;
    if (op->getOperand(1).getDefiningOp<tensor::EmptyOp>())
      setHome(op->getResult(0), isLarge(op->getResult(0), capacity / 8));
    return fixture;
  }

  // What a loop carries or a branch gives takes a quarter of the memory at
  // most.
  bool carries = fixture.hasBlocks && carriesInPlace(op);
  int64_t share =
      capacity / 4 /
      std::max<int64_t>(
          llvm::count_if(op->getResultTypes(), llvm::IsaPred<TensorType>), 1);
  SmallVector<Home> resultHomes;
  for (OpResult result : op->getResults()) {
    // A branch's result needs its place before the branch tells its shape.
    auto type = dyn_cast<RankedTensorType>(result.getType());
    bool canBeSlow =
        type && (carries || (isBranch(op) && type.hasStaticShape()));
    resultHomes.push_back(
        setHome(result, fixture.hasBlocks ? canBeSlow && isLarge(result, share)
                                          : homes.isSlow(result)));
    if (isBranch(op) && resultHomes.back() == Home::Slow)
      homes.createPlace(result);
  }
  for (OpOperand *use : getUses(op)) {
    if (!isa<RankedTensorType>(use->get().getType()) ||
        (isa<scf::ConditionOp>(op) && carriesInPlace(op->getParentOp())) ||
        (fixture.hasBlocks && use->getOwner() != op))
      fixture.needs.push_back(Home::Either);
    else if (carries)
      fixture.needs.push_back(
          resultHomes[use->getOperandNumber() -
                      (op->getNumOperands() - op->getNumResults())]);
    else
      fixture.needs.push_back(use->getOwner() == op && homes.expectsSlow(*use)
                                  ? Home::Slow
                                  : Home::Fast);
  }
  return fixture;
}

stream::Problem Streamer::describe(BlockGraph &source, int64_t capacity) {
  model::Graph &graph = source.graph;
  stream::Problem problem{graph, context.costs.getLink(), goal.alignment,
                          goal.mayOverlap, goal.sparesHost};
  for (auto [node, value] : llvm::zip_equal(graph.values, source.values))
    problem.homes.push_back(node.producer         ? Home::Either
                            : homes.isSlow(value) ? Home::Slow
                                                  : Home::Fast);

  DenseSet<OpOperand *> tied;
  for (Tie tie : source.load.graph.ties)
    tied.insert(tie.use);

  for (auto [id, op, node] : llvm::enumerate(source.ops, graph.ops)) {
    if (node.isBarrier || isa<RegionBranchOpInterface>(op) || isUpdate(op)) {
      stream::Fixture &fixture = problem.fixtures[id] =
          describeFixture(op, node, capacity, problem);
      // A result that replaces a fast argument can be fetched straight into it.
      if (op == &function.front().back())
        for (auto [use, need] : llvm::zip(getUses(op), fixture.needs))
          if (need == Home::Fast && tied.contains(use))
            need = Home::Either;
      for (auto [use, need] : llvm::zip(node.uses, fixture.needs))
        if (const model::Value &buffer =
                graph.values[graph.values[use.value].buffer];
            need == Home::Slow && buffer.producer &&
            !problem.fixtures.contains(*buffer.producer))
          problem.homes[buffer.buffer] = Home::Slow;
    } else if (OpOperand *table = getTable(op)) {
      SmallVector<OpOperand *> uses = getUses(op);
      problem.gathers[{id, llvm::find(uses, table) - uses.begin()}] =
          countRows(op, graph.values[node.results[0]].shape);
    } else if (isa<tensor::ExtractOp>(op)) {
      problem.gathers[{id, 0}] = 1;
    } else if (isa<tensor::DimOp>(op)) {
      node.uses.clear();
    }
  }
  return problem;
}

void Streamer::bring(OpOperand &use, Home need, Operation *before) {
  if (need == Home::Either || (need == Home::Slow) == homes.isSlow(use.get()))
    return;
  OpBuilder builder(before);
  if (need == Home::Fast)
    use.set(Homes::fetch(builder, use.get()));
  else if (use.get().getDefiningOp<tensor::EmptyOp>())
    use.set(Homes::createSlow(builder, use.get()));
  else
    use.set(Homes::store(builder, use.get()));
}

static tensor::InsertSliceOp insertAt(OpBuilder &builder, Value part,
                                      Value whole,
                                      ArrayRef<OpFoldResult> offsets,
                                      ArrayRef<OpFoldResult> sizes) {
  return tensor::InsertSliceOp::create(
      builder, part.getLoc(), part, whole, offsets, sizes,
      SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(1)));
}

void Streamer::buildUpdate(Operation *op, Home home) {
  if (op->getOperand(1).getDefiningOp<tensor::EmptyOp>())
    bring(op->getOpOperand(1), home, op);
  if (auto element = dyn_cast<tensor::InsertOp>(op)) {
    if (!homes.isSlow(element.getDest()))
      return;
    OpBuilder builder(op);
    Value part = tensor::FromElementsOp::create(
        builder, op->getLoc(), element.getType().clone(ArrayRef<int64_t>()),
        element.getScalar());
    op = insertAt(builder, part, element.getDest(),
                  getAsOpFoldResult(element.getIndices()),
                  SmallVector<OpFoldResult>(element.getIndices().size(),
                                            builder.getIndexAttr(1)));
    element->replaceAllUsesWith(op);
    element.erase();
  }
  transferSource(cast<tensor::InsertSliceOp>(op), homes);
}

/// Whether `value` is `carried` after updates in place.
static bool isUpdateOf(Value value, Value carried) {
  while (auto result = dyn_cast<OpResult>(value)) {
    if (value == carried)
      break;
    OpOperand *destination = getDestination(result);
    value = destination ? destination->get() : getLoopInit(value);
    if (!value)
      return false;
  }
  return value == carried;
}

/// What is slow stays in one buffer, on all trips and in all branches.
void Streamer::updatePlaces(Operation *terminator) {
  OpBuilder builder(terminator);
  auto copyInto = [&](OpOperand *yielded, Value place) {
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(builder, terminator->getLoc(), yielded->get());
    yielded->set(insertAt(
        builder, yielded->get(), place,
        SmallVector<OpFoldResult>(sizes.size(), builder.getIndexAttr(0)),
        sizes));
  };
  SmallVector<std::pair<OpOperand *, Value>> moves;
  for (OpOperand &yielded : terminator->getOpOperands())
    if (Value place = homes.getPlace(yielded);
        place && !isUpdateOf(yielded.get(), place))
      moves.emplace_back(&yielded, place);

  // What lies in one of the places is set aside before any is overwritten.
  for (OpOperand *yielded : llvm::make_first_range(moves)) {
    Value whole = yielded->get();
    while (whole.getDefiningOp() && isTensorView(whole.getDefiningOp()))
      whole = whole.getDefiningOp()->getOperand(0);
    if (llvm::any_of(moves,
                     [&](auto move) { return isUpdateOf(whole, move.second); }))
      copyInto(yielded, Homes::createSlow(builder, yielded->get()));
  }
  for (auto [yielded, place] : moves)
    copyInto(yielded, place);
}

/// Returns the fast bytes that its blocks take.
int64_t Streamer::buildFixture(Operation *op, const stream::Fixture &fixture,
                               Home home, int64_t room) {
  if (fixture.follows) {
    buildUpdate(op, home);
    return 0;
  }
  for (auto [use, need] : llvm::zip(getUses(op), fixture.needs))
    bring(*use, need, op);

  updatePlaces(op);

  int64_t peak = 0;
  for (Region &region : op->getRegions())
    if (fixture.hasBlocks && !region.empty())
      peak = std::max(peak,
                      streamBlock(region.front(), std::max<int64_t>(room, 0)));
  return peak;
}

void Streamer::noteLimit(const BlockGraph &source, const stream::Plan &plan) {
  using Cause = tile::Limit::Cause;
  const model::Op &node = source.graph.ops[*plan.largest];
  Operation *op = source.ops[*plan.largest];
  Cause cause = node.isBarrier      ? Cause::Barrier
                : node.axes.empty() ? Cause::NoAxis
                                    : Cause::ThinnestSlices;
  outcome.limits.push_back(
      {function.getNameAttr(),
       op->getName(),
       op->getLoc(),
       {*plan.largest, cause, plan.peak, 0},
       FunctionType::get(op->getContext(), op->getOperandTypes(),
                         op->getResultTypes())});
}

/// Returns the fast bytes that it takes.
int64_t Streamer::streamBlock(Block &block, int64_t capacity) {
  BlockGraph source(block, context);
  source.addAxes();
  stream::Problem problem = describe(source, capacity);
  stream::Plan plan = stream::planStreams(problem, capacity, known);
  if (plan.largest)
    noteLimit(source, plan);

  model::Loads loads(source.graph);
  DenseMap<Value, model::OpId> lastUsers;
  for (auto [value, last] : llvm::zip_equal(source.values, loads.lastUser))
    lastUsers[value] = last;
  DenseMap<Value, Value> targets;
  for (Tie tie : source.load.graph.ties)
    if (homes.isSlow(tie.target) && homes.expectsSlow(*tie.use) &&
        tie.target.getParentBlock() == &block)
      targets[tie.use->get()] = tie.target;
  if (isBranch(block.getParentOp()))
    for (OpOperand &yielded : block.back().getOpOperands())
      if (Value place = homes.getPlace(yielded))
        targets[yielded.get()] = place;

  int64_t peak = plan.peak;
  for (const stream::Piece &piece : plan.pieces) {
    ArrayRef<model::ValueId> results = source.graph.ops[piece.root].results;
    if (auto fixture = problem.fixtures.find(piece.root);
        fixture != problem.fixtures.end()) {
      peak = std::max(
          peak, piece.restingBytes +
                    buildFixture(source.ops[piece.root], fixture->second,
                                 results.empty() ? Home::Either
                                                 : problem.homes[results[0]],
                                 capacity - piece.restingBytes));
      continue;
    }

    SlowResults slowResults;
    for (model::OpId id : llvm::seq_inclusive(piece.first, piece.root))
      for (model::ValueId result : source.graph.ops[id].results) {
        Value value = source.values[result], target = targets.lookup(value);
        if (plan.homes[result] == Home::Slow &&
            source.graph.values[result].bytes > 0)
          slowResults[value] = target && lastUsers.lookup(target) <= piece.root
                                   ? target
                                   : Value();
      }

    Operation *root = source.ops[piece.root];
    LDBG() << piece.root - piece.first + 1 << " ops up to " << root->getName()
           << " " << root->getResultTypes().front() << ": "
           << piece.restingBytes << " + " << piece.nest.peak << " bytes, "
           << piece.nest.seconds << " s";
    for (auto [level, loops] : llvm::zip_equal(piece.nest.levels, piece.loops))
      outcome.loops.push_back(
          {root->getLoc(),
           size_t(llvm::count_if(loops, [](int loop) { return loop >= 0; })),
           level.size, level.axis});
    buildNest(
        ArrayRef(source.ops).slice(piece.first, piece.root - piece.first + 1),
        piece, slowResults, homes, context);
  }
  return peak;
}

void Streamer::run() {
  resolveShapes(function);
  dropPassedValues(function);
  // However small the memory, a few rows of a table are worth having at hand.
  prepareForStreaming(function, homes, std::max<int64_t>(goal.bytes / 8, 256));
  outcome.peak =
      std::max(outcome.peak, streamBlock(function.front(), goal.bytes));
  // With buffers of its own, it may have other names for those of its tensors.
  if (goal.mayOverlap &&
      !function
           ->walk([](Operation *op) {
             return llvm::any_of(op->getOperandTypes(),
                                 llvm::IsaPred<BaseMemRefType>)
                        ? WalkResult::interrupt()
                        : WalkResult::advance();
           })
           .wasInterrupted())
    function->setAttr(overlapsNests, UnitAttr::get(function.getContext()));
  finishRowCopies(function);
  removeGatherMarks(function);
  Homes::removeMarks(function);
}

TileOutcome stow::streamFunctions(ModuleOp module, const StreamGoal &goal,
                                  stream::KnownNests &known) {
  TileOutcome outcome;
  module.walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (function.getFunctionBody().hasOneBlock() &&
        runsInProgramOrder(function))
      Streamer(function, goal, known, outcome).run();
    return WalkResult::skip();
  });
  return outcome;
}
