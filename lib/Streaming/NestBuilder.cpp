//===- NestBuilder.cpp - Builds a nest that streams -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The ops move into a block of their own. The tiler's builder makes one loop
// after the other there, and the transfers are added to what it has made.

#include "Streaming/NestBuilder.h"

#include "Planning/Tile/Group.h"
#include "Scheduling/LoopBuilder.h"
#include "Scheduling/SliceBuilder.h"
#include "Streaming/Gathers.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;

static Value extractPlace(OpBuilder &builder, tensor::InsertSliceOp insert) {
  return tensor::ExtractSliceOp::create(
      builder, insert.getLoc(), insert.getSourceType(), insert.getDest(),
      insert.getMixedOffsets(), insert.getMixedSizes(),
      insert.getMixedStrides());
}

void stow::transferSource(tensor::InsertSliceOp insert, Homes &homes) {
  bool isToSlow = homes.isSlow(insert.getDest());
  if (isToSlow)
    Homes::markSlow(insert);
  if (isToSlow == homes.isSlow(insert.getSource()))
    return;
  OpBuilder builder(insert);
  insert->removeAttr(copiesRows);
  insert.getSourceMutable().set((isToSlow ? Homes::store : Homes::fetch)(
      builder, insert.getSource(), extractPlace(builder, insert)));
}

namespace {
class NestBuilder {
public:
  NestBuilder(ArrayRef<Operation *> ops, const stream::Piece &piece,
              Homes &homes, TensorContext &context)
      : ops(ops), piece(piece), homes(homes), context(context) {}

  void build(const SlowResults &slowResults);

private:
  SmallVector<Value> enclose();
  void fetchAhead(OpOperand &use, Block *block);
  void hold(Block *block, size_t level);
  scf::ForOp buildLevel(Block *block, size_t level);
  bool canReplace(Value old, Value tensor);
  Value store(OpOperand &use, Value place, bool holdsOldValues);
  void spellOutAssembly(Operation *op);
  void fetchOperands(Operation *op);
  template <typename TransferOp>
  void markInnermost();

  /// As the loops are built, the ops that make their slices.
  SmallVector<Operation *> ops;
  const stream::Piece &piece;
  Homes &homes;
  TensorContext &context;

  scf::ExecuteRegionOp scope;
  /// The scope's block, and then the body of each loop.
  SmallVector<Block *> blocks;
  /// The results of loops in which each trip writes positions of its own.
  DenseSet<Value> partitioned;
  DenseMap<Value, FetchOp> fetches;
};
} // namespace

/// Returns the values that the scope yields, none of which is a view.
SmallVector<Value> NestBuilder::enclose() {
  OpBuilder builder(ops.back()->getContext());
  llvm::SmallPtrSet<Operation *, 32> inside(ops.begin(), ops.end());
  Block *outer = ops.back()->getBlock();
  auto isOutside = [&](OpOperand &use) {
    return !inside.contains(outer->findAncestorOpInBlock(*use.getOwner()));
  };
  SmallVector<Value> results;
  for (Operation *op : llvm::reverse(ops)) {
    builder.setInsertionPointAfter(ops.back());
    for (Value result : op->getResults()) {
      if (llvm::none_of(result.getUses(), isOutside))
        continue;
      if (isTensorView(op) || isa<tensor::EmptyOp>(op))
        result.replaceUsesWithIf(builder.clone(*op)->getResult(0), isOutside);
      else
        results.push_back(result);
    }
  }

  builder.setInsertionPointAfter(ops.back());
  scope = scf::ExecuteRegionOp::create(builder, ops.back()->getLoc(),
                                       ValueRange(results).getTypes());
  for (auto [inner, result] : llvm::zip_equal(results, scope.getResults()))
    inner.replaceUsesWithIf(result, isOutside);
  Block *block = blocks.emplace_back(builder.createBlock(&scope.getRegion()));
  for (Operation *op : ops)
    op->moveBefore(block, block->end());
  scf::YieldOp::create(builder, scope.getLoc(), results);
  // A view that has moved out would keep its source from being stored in
  // slices.
  for (Operation *&op : llvm::reverse(ops))
    if (isTensorView(op) && op->use_empty())
      std::exchange(op, nullptr)->erase();
  return results;
}

/// Gives `use` a copy that is fetched in `block`, before the op that holds it.
void NestBuilder::fetchAhead(OpOperand &use, Block *block) {
  Operation *user = block->findAncestorOpInBlock(*use.getOwner());
  FetchOp &known = fetches[use.get()];
  if (!known || known->getBlock() != block || user->isBeforeInBlock(known)) {
    OpBuilder builder(user);
    known = Homes::fetch(builder, use.get()).getDefiningOp<FetchOp>();
  }
  use.set(known);
}

/// Whether the op needs the bytes of its operands in fast memory.
static bool computes(Operation *op) {
  return !isTensorView(op) && !op->hasTrait<OpTrait::IsTerminator>() &&
         !isa<FetchOp, StoreOp, scf::ForOp, tensor::DimOp>(op);
}

/// Fetches what the loop of `level` is not to fetch in slices.
void NestBuilder::hold(Block *block, size_t level) {
  for (auto [op, loop] : llvm::zip_equal(ops, piece.loops[level])) {
    if (loop < 0 || !op || op->getBlock() != block || !computes(op) ||
        isa<tensor::PadOp, tensor::ConcatOp, tensor::InsertSliceOp>(op))
      continue;
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    for (OpOperand *use : getUses(op)) {
      bool isSum =
          structured && use->getOwner() == op && structured.isDpsInit(use) &&
          !structured.getMatchingIndexingMap(use).isFunctionOfDim(loop);
      if (use == getTable(op) || !homes.isSlow(use->get()) ||
          !(isSum ||
            context.costs.sizes.getBytes(use->get()) <= piece.nest.heldBytes))
        continue;
      // A slice that this trip has from an outer one is fetched there.
      Block *source = use->get().getParentBlock();
      fetchAhead(*use,
                 llvm::is_contained(blocks, source) ? source : blocks.front());
    }
  }
}

/// Null if the ops turn out not to run so. They then take more bytes.
scf::ForOp NestBuilder::buildLevel(Block *block, size_t level) {
  BlockGraph source(*block, context);
  source.addAxes();
  model::Graph &graph = source.graph;
  graph.reusesInputs = false;
  for (model::Value &value : graph.values)
    value.isBorrowed = false;

  // The plan tells which ops join the loop, and along which axis.
  const stream::Level &planned = piece.nest.levels[level];
  size_t last = ops.size() - 1 - planned.distance;
  SmallVector<model::OpId> ids(ops.size(), -1);
  std::optional<unsigned> lastAxis;
  for (auto [id, op, node] : llvm::enumerate(source.ops, graph.ops)) {
    size_t index = llvm::find(ops, op) - ops.begin();
    if (index < ops.size())
      ids[index] = model::OpId(id);
    for (auto [number, axis] : llvm::enumerate(node.axes)) {
      axis.family =
          index < ops.size() && int(axis.loop) == piece.loops[level][index]
              ? 0
              : -1;
      if (index == last && axis.family == 0 && tile::isOutermost(node, number))
        lastAxis = number;
    }
  }
  if (!lastAxis || planned.size >= graph.ops[ids[last]].axes[*lastAxis].extent)
    return nullptr;

  model::Loads loads(graph);
  tile::Group group(graph, loads);
  group.start(ids[last], *lastAxis, ids[last] + 1,
              tile::Split::Joining::Family);
  while (group.split.getFirst() > 0)
    group.split.grow();
  const tile::Loop *loop = group.getLoop(planned.size);
  if (!loop)
    return nullptr;

  scf::ForOp built = buildLoop(source, *loop, /*computesInOutputs=*/false);
  // What nothing reads has been erased.
  llvm::SmallPtrSet<Operation *, 32> left;
  left.insert_range(llvm::make_pointer_range(*built.getBody()));
  for (auto [op, id] : llvm::zip_equal(ops, ids))
    op = id >= 0 && left.contains(source.ops[id]) ? source.ops[id] : nullptr;
  for (auto [output, result] : llvm::zip(loop->outputs, built.getResults()))
    for (const tile::Member &member : loop->members)
      if (const model::Axis &axis = graph.ops[member.op].axes[member.axis];
          member.op == graph.values[output.value].producer &&
          (axis.isDynamic ||
           member.window.partitions(axis.extent, loop->trips)))
        partitioned.insert(result);
  return built;
}

/// `value` is a slice, or a number that it needs.
static void moveAbove(Value value, Operation *user) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != user->getBlock() || op->isBeforeInBlock(user))
    return;
  for (Value operand : op->getOperands())
    moveAbove(operand, user);
  op->moveBefore(user);
}

/// The last op before `end` that makes or reads the tensor, or a view of it.
static Operation *findLastAccess(Value tensor, Operation *end) {
  Operation *last = tensor.getDefiningOp();
  for (Operation *user : tensor.getUsers()) {
    user = end->getBlock()->findAncestorOpInBlock(*user);
    if (user == end || !user->isBeforeInBlock(end))
      continue;
    if (isTensorView(user))
      user = findLastAccess(user->getResult(0), end);
    last = last->isBeforeInBlock(user) ? user : last;
  }
  return last;
}

/// The op by which each trip of a loop adds its slice to `tensor`, if any.
static tensor::InsertSliceOp findInsertion(Value tensor) {
  auto loop = tensor.getDefiningOp<scf::ForOp>();
  if (!loop || !tensor.hasOneUse())
    return nullptr;
  OpOperand *init = loop.getTiedLoopInit(cast<OpResult>(tensor));
  BlockArgument carried = loop.getTiedLoopRegionIterArg(init);
  return carried.hasOneUse() && init->get().getDefiningOp<tensor::EmptyOp>()
             ? dyn_cast<tensor::InsertSliceOp>(*carried.user_begin())
             : nullptr;
}

/// The ops from `first` to the end of its block that use `tensor`, or a view of
/// it from further up.
static SmallVector<Operation *> findUsersFrom(Operation *first, Value tensor) {
  SmallVector<Operation *> found;
  for (SmallVector<Value> views = {tensor}; !views.empty();)
    for (Operation *user : views.pop_back_val().getUsers()) {
      Operation *holder = first->getBlock()->findAncestorOpInBlock(*user);
      if (holder && !holder->isBeforeInBlock(first))
        found.push_back(user);
      else if (isTensorView(user))
        views.push_back(user->getResult(0));
    }
  return found;
}

/// Whether `tensor` can be stored over `old` as it is made. So it can if each
/// trip reads at most the slice that it replaces.
bool NestBuilder::canReplace(Value old, Value tensor) {
  tensor::InsertSliceOp insert = findInsertion(tensor);
  if (!insert)
    return true;
  SmallVector<Operation *> users = findUsersFrom(tensor.getDefiningOp(), old);
  if (users.size() != 1)
    return users.empty();
  auto read = dyn_cast<tensor::ExtractSliceOp>(users.front());
  return read && read.getSource() == old && partitioned.contains(tensor) &&
         read->getBlock() == insert->getBlock() &&
         read.isSameAs(insert, std::equal_to<OpFoldResult>()) &&
         canReplace(read, insert.getSource());
}

/// Stores a loop's output slice by slice, and anything else at once. A place
/// that holds old values is written last, since the nest may read them.
Value NestBuilder::store(OpOperand &use, Value place, bool holdsOldValues) {
  Value tensor = use.get();
  Operation *user = use.getOwner();
  tensor::InsertSliceOp insert = findInsertion(tensor);
  if (!insert) {
    // The sooner it is stored, the sooner its bytes are free.
    if (!holdsOldValues && tensor.getDefiningOp() &&
        tensor.getParentBlock() == user->getBlock())
      user = findLastAccess(tensor, user)->getNextNode();
    OpBuilder builder(user);
    Value stored = Homes::store(builder, tensor, place);
    if (place)
      moveAbove(place, stored.getDefiningOp());
    return stored;
  }

  auto loop = tensor.getDefiningOp<scf::ForOp>();
  OpBuilder builder(loop);
  SmallVector<Operation *> reads;
  if (place) {
    moveAbove(place, loop);
    if (holdsOldValues)
      reads = findUsersFrom(loop, place);
  }
  OpOperand *init = loop.getTiedLoopInit(cast<OpResult>(tensor));
  init->set(place ? place : Homes::createSlow(builder, init->get()));

  Value slice;
  if (reads.empty()) {
    builder.setInsertionPoint(insert);
    slice = extractPlace(builder, insert);
  } else {
    reads.front()->setOperand(0, insert.getDest());
    slice = reads.front()->getResult(0);
  }
  insert.getSourceMutable().set(
      store(insert.getSourceMutable(), slice, holdsOldValues));
  Homes::markSlow(insert);
  return tensor;
}

/// As insertions, each of which can fetch its part straight into the result.
void NestBuilder::spellOutAssembly(Operation *op) {
  if (!isa<tensor::PadOp, tensor::ConcatOp>(op) ||
      llvm::none_of(op->getOperands(),
                    [&](Value part) { return homes.isSlow(part); }))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value whole;
  if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    whole = concat.decomposeOperation(b)->front();
  } else if (auto pad = cast<tensor::PadOp>(op);
             pad.getType().hasStaticShape() && pad.getConstantPaddingValue()) {
    Value padding = pad.getConstantPaddingValue();
    if (padding.getParentRegion() == &pad.getRegion())
      padding = b.clone(*padding.getDefiningOp())->getResult(0);
    Value empty = tensor::EmptyOp::create(b, pad.getType(), ValueRange());
    whole = tensor::InsertSliceOp::create(
        b, pad.getSource(),
        linalg::FillOp::create(b, padding, empty).getResult(0),
        pad.getMixedLowPad(),
        tensor::getMixedSizes(b, b.getLoc(), pad.getSource()),
        SmallVector<OpFoldResult>(pad.getType().getRank(), b.getIndexAttr(1)));
  }
  if (!whole)
    return;
  op->getResult(0).replaceAllUsesWith(whole);
  op->erase();
}

static void narrowToElement(tensor::ExtractOp read) {
  ImplicitLocOpBuilder b(read.getLoc(), read);
  SmallVector<OpFoldResult> ones(read.getIndices().size(), b.getIndexAttr(1));
  Value element = tensor::ExtractSliceOp::create(
      b, RankedTensorType::get({}, read.getType()), read.getTensor(),
      getAsOpFoldResult(read.getIndices()), ones, ones);
  read->setOperands(element);
}

void NestBuilder::fetchOperands(Operation *op) {
  if (auto read = dyn_cast<tensor::ExtractOp>(op);
      read && !read.getIndices().empty() && homes.isSlow(read.getTensor()))
    narrowToElement(read);

  auto insert = dyn_cast<tensor::InsertSliceOp>(op);
  OpOperand *table = getTable(op);
  for (OpOperand *use : getUses(op)) {
    if (use == table || (insert && use == &insert.getSourceMutable()) ||
        !homes.isSlow(use->get()))
      continue;
    // An operand that is written needs a copy of its own on each trip.
    Block *source =
        getResultFor(*use) ? op->getBlock() : use->get().getParentBlock();
    fetchAhead(*use,
               llvm::is_contained(blocks, source) ? source : blocks.front());
  }
  if (insert)
    transferSource(insert, homes);
  if (table && homes.isSlow(table->get()))
    fetchRows(cast<linalg::GenericOp>(op));
}

template <typename TransferOp>
void NestBuilder::markInnermost() {
  for (Block *block : llvm::reverse(llvm::drop_begin(blocks))) {
    for (TransferOp transfer : block->getOps<TransferOp>())
      transfer.setOverlaps(true);
    if (!block->getOps<TransferOp>().empty())
      return;
  }
}

void NestBuilder::build(const SlowResults &slowResults) {
  SmallVector<std::optional<Value>> places;
  for (Value result : enclose())
    places.push_back(slowResults.contains(result)
                         ? std::optional(slowResults.lookup(result))
                         : std::nullopt);

  for (size_t level : llvm::seq(piece.nest.levels.size())) {
    hold(blocks.back(), level);
    scf::ForOp loop = buildLevel(blocks.back(), level);
    if (!loop)
      break;
    blocks.push_back(loop.getBody());
    fetches.clear();
  }

  SmallVector<Operation *> computing;
  for (Block *block : blocks) {
    for (Operation &op : llvm::make_early_inc_range(*block))
      spellOutAssembly(&op);
    for (Operation &op : *block)
      if (computes(&op))
        computing.push_back(&op);
  }
  for (Operation *op : computing)
    fetchOperands(op);

  Operation *exit = blocks.front()->getTerminator();
  for (auto [result, place] : llvm::zip_equal(exit->getOpOperands(), places))
    if (place) {
      bool isInPlace = *place && canReplace(*place, result.get());
      result.set(store(result, isInPlace ? *place : Value(), isInPlace));
    }
  if (piece.nest.fetchesAhead)
    markInnermost<FetchOp>();
  if (piece.nest.storesBehind)
    markInnermost<StoreOp>();

  IRRewriter rewriter(scope);
  rewriter.inlineBlockBefore(blocks.front(), scope);
  rewriter.replaceOp(scope, exit->getOperands());
  exit->erase();
}

void stow::buildNest(ArrayRef<Operation *> ops, const stream::Piece &piece,
                     const SlowResults &slowResults, Homes &homes,
                     TensorContext &context) {
  NestBuilder(ops, piece, homes, context).build(slowResults);
}
