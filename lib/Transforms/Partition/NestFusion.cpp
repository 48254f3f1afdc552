//===- NestFusion.cpp - Fuse the linalg ops of a block --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/PartitionRoles.h"
#include "Dialect/Chain.h"
#include "Transforms/Partition/LoopMatching.h"
#include "Transforms/Partition/Steps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace stow;
using linalg::GenericOp;
using linalg::LinalgOp;

/// Upstream's fusion copies both ops. So that a long chain takes linear time,
/// small nests are made first and then joined, up to the last size here.
constexpr unsigned bodySizeSteps[] = {32, 256, 2048};
constexpr unsigned maxOperands = 256;

namespace {
class NestFuser : RewriterBase::Listener {
public:
  explicit NestFuser(Block &block)
      : block(block), rewriter(block.getParentOp()->getContext(), this) {}

  void run();

private:
  /// Tries to take in the producer of an input. Returns the op that then stands
  /// in the reader's place, or null.
  using Step = Operation *(NestFuser::*)(OpOperand &, LinalgOp);

  void sweep(Step step);
  Operation *stepOnce(Operation *reader, Step step);
  Operation *bypassCopy(OpOperand &input, LinalgOp copy);
  Operation *fuseProducer(OpOperand &input, LinalgOp producer);
  bool canFuse(OpOperand &input, LinalgOp producer);
  GenericOp fuseAligned(OpOperand &input);
  void moveReshapesAfter(Operation *op);
  void eraseIfDead(ValueRange values);

  void notifyOperationErased(Operation *op) override { readEarlier.erase(op); }

  Block &block;
  IRRewriter rewriter;
  unsigned maxBodySize = 0;
  bool hitBodySize = false;
  /// Whether a producer may have other readers, and stay a result of the nest.
  bool keepsResults = false;
  /// Producers that an op behind the sweep reads. They cannot move down.
  DenseSet<Operation *> readEarlier;
};
} // namespace

static Operation *getSourceOp(OpOperand &use) {
  return lookThroughReshapes(use.get()).getDefiningOp();
}

/// The map from the elements of `result` to the loops of its op.
static AffineMap getLoopsOfElements(Value result) {
  return inversePermutation(
      result.getDefiningOp<LinalgOp>().getIndexingMapMatchingResult(
          cast<OpResult>(result)));
}

/// The loops whose extents the chosen operands give.
static llvm::SmallBitVector
findSizedLoops(LinalgOp op, function_ref<bool(OpOperand &)> isChosen) {
  llvm::SmallBitVector sized(op.getNumLoops());
  for (auto [operand, map] :
       llvm::zip_equal(op->getOpOperands(), op.getIndexingMapsArray()))
    if (isChosen(operand))
      for (AffineExpr index : map.getResults())
        if (auto loop = dyn_cast<AffineDimExpr>(index))
          sized.set(loop.getPosition());
  return sized;
}

/// A linalg op takes the extents of its loops from its operands. Whether it
/// still can, with the `kept` operands of `producer` in the place of `input`.
static bool keepsLoopsSized(OpOperand &input, LinalgOp producer,
                            function_ref<bool(OpOperand &)> isKept) {
  auto reader = cast<LinalgOp>(input.getOwner());
  llvm::SmallBitVector sized = findSizedLoops(
      reader, [&](OpOperand &use) { return getSourceOp(use) != producer; });
  if (sized.all())
    return true;

  llvm::SmallBitVector sizedInProducer = findSizedLoops(producer, isKept);
  Value source = lookThroughReshapes(input.get());
  AffineMap resultMap =
      producer.getIndexingMapMatchingResult(cast<OpResult>(source));
  auto isSized = [&](size_t dim) {
    return sizedInProducer.test(resultMap.getDimPosition(dim));
  };
  bool allWideDimsSized = llvm::all_of(
      llvm::enumerate(cast<ShapedType>(source.getType()).getShape()),
      [&](auto dim) { return dim.value() == 1 || isSized(dim.index()); });
  for (auto [dim, index] :
       llvm::enumerate(reader.getMatchingIndexingMap(&input).getResults()))
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      if (source == input.get()
              ? isSized(dim)
              : allWideDimsSized && reader.getShape(&input)[dim] != 1)
        sized.set(loop.getPosition());
  return sized.all();
}

static void setInput(OpOperand &input, Value value, AffineMap map) {
  auto op = cast<LinalgOp>(input.getOwner());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps[input.getOperandNumber()] = map;
  input.set(value);
  op->setAttr("indexing_maps", Builder(op).getAffineMapArrayAttr(maps));
}

/// Whether a named op can spell `map` for `input` itself: a matrix product can
/// read a matrix transposed.
static bool canStayNamed(OpOperand &input, AffineMap map) {
  auto op = cast<LinalgOp>(input.getOwner());
  if (!isa<linalg::MatmulOp, linalg::BatchMatmulOp>(op))
    return false;
  ArrayRef<AffineExpr> before = op.getMatchingIndexingMap(&input).getResults();
  ArrayRef<AffineExpr> after = map.getResults();
  size_t batchDims = isa<linalg::BatchMatmulOp>(op);
  return before.size() == batchDims + 2 && after.size() == before.size() &&
         std::is_permutation(before.begin(), before.end(), after.begin()) &&
         before.take_front(batchDims) == after.take_front(batchDims);
}

void NestFuser::eraseIfDead(ValueRange values) {
  llvm::SmallSetVector<Operation *, 8> pending;
  auto add = [&](ValueRange operands) {
    for (Value value : operands)
      if (Operation *op = value.getDefiningOp())
        pending.insert(op);
  };
  for (add(values); !pending.empty();) {
    Operation *op = pending.pop_back_val();
    if (isOpTriviallyDead(op) && !isPinned(op)) {
      add(op->getOperands());
      rewriter.eraseOp(op);
    }
  }
}

/// The operand whose elements a copy yields, or null if it yields a scalar from
/// outside its body.
static OpOperand *getCopiedInput(LinalgOp copy) {
  auto yielded = dyn_cast<BlockArgument>(copy.getBlock()->back().getOperand(0));
  return yielded && yielded.getOwner() == copy.getBlock()
             ? copy.getMatchingOpOperand(yielded)
             : nullptr;
}

Operation *NestFuser::bypassCopy(OpOperand &unmatched, LinalgOp copy) {
  if (getFusionRole(copy) != FusionRole::Copy)
    return nullptr;
  std::optional<LoopMatching> matching = LoopMatching::plan(unmatched);
  if (!matching || !keepsLoopsSized(unmatched, copy, [&](OpOperand &operand) {
        return &operand == getCopiedInput(copy);
      }))
    return nullptr;

  OpOperand *input = &matching->apply(rewriter);
  copy = cast<LinalgOp>(getSourceOp(*input));
  AffineMap access = getAccessToSource(*input);
  Value source = copy.getBlock()->back().getOperand(0);
  AffineMap map = AffineMap::get(access.getNumDims(), 0, copy.getContext());
  if (OpOperand *copied = getCopiedInput(copy)) {
    source = copied->get();
    map = copy.getMatchingIndexingMap(copied)
              .compose(getLoopsOfElements(copy->getResult(0)))
              .compose(access);
  }

  if (!canStayNamed(*input, map)) {
    unsigned number = input->getOperandNumber();
    input = &generalize(rewriter, input->getOwner())->getOpOperand(number);
  }
  Value bypassed = input->get();
  setInput(*input, source, map);
  eraseIfDead(bypassed);
  return input->getOwner();
}

/// Whether anything but `reader` reads a result of `op`, or a reshape of one.
static bool hasOtherReaders(Operation *op, Operation *reader) {
  // Depth first, so that a wide fan of reshapes ends the search at once.
  SmallVector<Operation::user_range> pending = {op->getUsers()};
  while (!pending.empty()) {
    Operation::user_range users = pending.pop_back_val();
    if (users.empty())
      continue;
    Operation *user = *users.begin();
    pending.emplace_back(std::next(users.begin()), users.end());
    if (getFusionRole(user) == FusionRole::Reshape)
      pending.push_back(user->getUsers());
    else if (user != reader)
      return true;
  }
  return false;
}

/// `access` with each index 0 replaced by a loop of extent 1 that it lacks.
static AffineMap useUnitLoops(AffineMap access) {
  SmallVector<AffineExpr> indices(access.getResults());
  for (unsigned loop : llvm::seq(access.getNumDims())) {
    auto *zero = llvm::find_if(indices, llvm::IsaPred<AffineConstantExpr>);
    if (zero != indices.end() && !access.isFunctionOfDim(loop))
      *zero = getAffineDimExpr(loop, access.getContext());
  }
  return AffineMap::get(access.getNumDims(), 0, indices, access.getContext());
}

bool NestFuser::canFuse(OpOperand &input, LinalgOp producer) {
  auto reader = cast<LinalgOp>(input.getOwner());
  if (producer->getNumOperands() + reader->getNumOperands() > maxOperands)
    return false;
  if (hasOtherReaders(producer, reader)) {
    // The result that stays must be indexed by just the loops of the nest.
    FusionRole role = getFusionRole(reader);
    auto countUnitExtents = [](ArrayRef<int64_t> shape) {
      return llvm::count(shape, 1);
    };
    if (!keepsResults || readEarlier.contains(producer) ||
        (role != FusionRole::Elementwise && role != FusionRole::Copy) ||
        countUnitExtents(producer.getStaticLoopRanges()) !=
            countUnitExtents(reader.getStaticLoopRanges()))
      return false;
  }
  if (producer.getBlock()->getOperations().size() +
          reader.getBlock()->getOperations().size() >
      maxBodySize) {
    hitBodySize = true;
    return false;
  }
  if (getFusionRole(producer) != FusionRole::Elementwise ||
      !readsEachElementOnce(input))
    return false;

  // Each iteration must need the producer at one point only.
  auto getPoint = [&](OpOperand &use) {
    return std::tuple(reader.getShape(&use),
                      reader.getMatchingIndexingMap(&use),
                      getLoopsOfElements(lookThroughReshapes(use.get())));
  };
  bool needsOnePoint = true;
  forEachRead(reader, [&](OpOperand &use) {
    if (getSourceOp(use) != producer)
      return;
    if (use.getOwner() != reader)
      needsOnePoint = false;
    else if (reader.isDpsInit(&use))
      needsOnePoint &= use.get().getDefiningOp() == producer &&
                       !reader.payloadUsesValueFromOperand(&use);
    else
      needsOnePoint &= getPoint(use) == getPoint(input);
  });
  return needsOnePoint &&
         keepsLoopsSized(input, producer, [&](OpOperand &operand) {
           return producer.isDpsInput(&operand);
         });
}

/// Upstream restates every loop index at each fusion.
static void simplifyIndices(RewriterBase &rewriter, Block &body) {
  for (auto apply :
       llvm::make_early_inc_range(body.getOps<affine::AffineApplyOp>()))
    if (auto dim = dyn_cast<AffineDimExpr>(apply.getMap().getResult(0)))
      rewriter.replaceOp(apply, apply.getOperand(dim.getPosition()));
  for (auto index : llvm::make_early_inc_range(body.getOps<linalg::IndexOp>()))
    if (index.use_empty())
      rewriter.eraseOp(index);
}

GenericOp NestFuser::fuseAligned(OpOperand &input) {
  auto reader = cast<GenericOp>(input.getOwner());
  auto producer = input.get().getDefiningOp<GenericOp>();

  // Upstream fuses one operand, and keeps the producer's results that others
  // use. A temporary user makes it keep those that further operands read.
  rewriter.setInsertionPoint(reader);
  auto keeper = UnrealizedConversionCastOp::create(
      rewriter, reader.getLoc(), TypeRange(), producer.getResults());
  FailureOr<linalg::ElementwiseOpFusionResult> fusion =
      linalg::fuseElementwiseOps(rewriter, &input);
  assert(succeeded(fusion) && "the kept results size every loop");
  rewriter.eraseOp(keeper);

  auto fused = cast<GenericOp>(fusion->fusedOp);
  Block *body = fused.getBody();
  for (OpOperand *operand : fused.getDpsInputOperands()) {
    if (operand->get().getDefiningOp() != producer)
      continue;
    unsigned result = cast<OpResult>(operand->get()).getResultNumber();
    fused.getMatchingBlockArgument(operand).replaceAllUsesWith(
        body->getTerminator()->getOperand(result));
    operand->set(producer.getDpsInits()[result]);
  }
  for (Operation *op : {reader.getOperation(), producer.getOperation()})
    rewriter.replaceOp(op,
                       llvm::map_to_vector(op->getResults(), [&](Value old) {
                         return fusion->replacements.lookup(old);
                       }));
  simplifyIndices(rewriter, *body);
  return fused;
}

void NestFuser::moveReshapesAfter(Operation *op) {
  SmallVector<Operation *> pending = {op};
  while (!pending.empty()) {
    Operation *source = pending.pop_back_val();
    for (Operation *user : source->getUsers()) {
      if (getFusionRole(user) == FusionRole::Reshape &&
          user->getNumOperands() == 1) {
        user->moveAfter(source);
        pending.push_back(user);
      }
    }
  }
}

Operation *NestFuser::fuseProducer(OpOperand &unmatched, LinalgOp producer) {
  if (!canFuse(unmatched, producer))
    return nullptr;
  std::optional<LoopMatching> matching = LoopMatching::plan(unmatched);
  if (!matching)
    return nullptr;

  // A destination that is only overwritten need not be the producer's result.
  for (OpOperand &init :
       cast<LinalgOp>(unmatched.getOwner()).getDpsInitsMutable())
    if (init.get().getDefiningOp() == producer)
      init.set(
          producer.getDpsInits()[cast<OpResult>(init.get()).getResultNumber()]);

  unsigned number = unmatched.getOperandNumber();
  GenericOp reader = generalize(rewriter, matching->apply(rewriter).getOwner());
  OpOperand &input = reader->getOpOperand(number);
  producer = generalize(rewriter, getSourceOp(input));
  for (OpOperand *operand : reader.getDpsInputOperands()) {
    if (getSourceOp(*operand) != producer)
      continue;
    Value reshaped = operand->get();
    setInput(*operand, lookThroughReshapes(reshaped),
             useUnitLoops(getAccessToSource(*operand)));
    eraseIfDead(reshaped);
  }

  GenericOp fused = fuseAligned(input);
  moveReshapesAfter(fused);
  SmallVector<Value> operands(fused->getOperands());
  rewriter.setInsertionPoint(fused);
  fused = *linalg::deduplicateOperandsAndRemoveDeadResults(
      rewriter, fused, /*removeOutputs=*/true);
  eraseIfDead(operands);
  return fused;
}

Operation *NestFuser::stepOnce(Operation *reader, Step step) {
  if (!isa<LinalgOp>(reader) || getFusionRole(reader) == FusionRole::Opaque)
    return nullptr;
  for (OpOperand *input : cast<LinalgOp>(reader).getDpsInputOperands())
    if (auto producer = dyn_cast_or_null<LinalgOp>(getSourceOp(*input)))
      if (Operation *changed = (this->*step)(*input, producer))
        return changed;
  return nullptr;
}

void NestFuser::sweep(Step step) {
  readEarlier.clear();
  for (Operation *op = &block.front(); op; op = op->getNextNode()) {
    while (Operation *changed = stepOnce(op, step))
      op = changed;
    // A reshape without dynamic sizes can follow its source down.
    if (keepsResults &&
        (getFusionRole(op) != FusionRole::Reshape || op->getNumOperands() > 1))
      forEachRead(
          op, [&](OpOperand &use) { readEarlier.insert(getSourceOp(use)); });
  }
}

void NestFuser::run() {
  // Copies go first: once arithmetic is fused into one, it cannot be bypassed.
  sweep(&NestFuser::bypassCopy);
  for (bool keeps : {false, true}) {
    keepsResults = keeps;
    for (unsigned size : bodySizeSteps) {
      maxBodySize = size;
      hitBodySize = false;
      sweep(&NestFuser::fuseProducer);
      if (!hitBodySize)
        break;
    }
  }
}

void stow::fuseLoopNests(Block &block) { NestFuser(block).run(); }
