//===- Gathers.cpp - Fetches the rows that are named ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A gather's result has the dimensions along which its rows are numbered, and
// then those of a row.

#include "Streaming/Gathers.h"

#include "Analysis/Target/Sizes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace mlir;
using namespace stow;

static constexpr StringLiteral gatherMark = "stow.gathers";

namespace {
/// Takes one read out of a body.
class GatherBuilder {
public:
  GatherBuilder(linalg::GenericOp op, tensor::ExtractOp read)
      : op(op), read(read), b(read.getLoc(), op), usedLoops(op.getNumLoops()) {}

  /// Fails if the indices cannot be computed apart from the rest of the body.
  bool analyse();
  bool isWorthwhile(Homes &homes, int64_t mostBytes);
  void build();

private:
  bool addToSlice(Value value);
  AffineMap getMap(ArrayRef<unsigned> loops);
  Value createEmpty(ArrayRef<unsigned> loops, Type element);
  ValueRange buildIndices();
  Value buildRows(ValueRange indices);

  linalg::GenericOp op;
  tensor::ExtractOp read;
  ImplicitLocOpBuilder b;
  /// The ops that compute the indices, with the loops and inputs that they use.
  SetVector<Operation *> slice;
  llvm::SmallBitVector usedLoops;
  SetVector<OpOperand *> inputs;
  /// The dimensions of the table whose indices are computed.
  SmallVector<unsigned> namedDims;
  SmallVector<unsigned> outerLoops, rowLoops;
};
} // namespace

bool GatherBuilder::addToSlice(Value value) {
  if (!op->isAncestor(value.getParentBlock()->getParentOp()))
    return true;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    if (argument.getOwner() != op.getBody() ||
        argument.getArgNumber() >= op.getNumDpsInputs())
      return false;
    OpOperand *input = op.getMatchingOpOperand(argument);
    inputs.insert(input);
    AffineMap map = op.getMatchingIndexingMap(input);
    usedLoops |= ~getUnusedDimsBitVector(map);
    return map.isProjectedPermutation(/*allowZeroInResults=*/true);
  }

  // What stands under a condition is now computed without it.
  Operation *source = value.getDefiningOp();
  if (slice.contains(source))
    return true;
  if (auto index = dyn_cast<linalg::IndexOp>(source))
    usedLoops.set(index.getDim());
  bool isSafe = source->getBlock() == op.getBody() ||
                (isSpeculatable(source) && !isa<tensor::ExtractOp>(source));
  if (!isSafe || source->getNumRegions() > 0 || !isMemoryEffectFree(source) ||
      !llvm::all_of(source->getOperands(),
                    [&](Value operand) { return addToSlice(operand); }))
    return false;
  slice.insert(source);
  return true;
}

bool GatherBuilder::analyse() {
  RankedTensorType table = read.getTensor().getType();
  if (!table.hasStaticShape() || table.getEncoding() ||
      table.getNumElements() == 0 ||
      op->isAncestor(read.getTensor().getParentBlock()->getParentOp()) ||
      read->getParentOfType<linalg::LinalgOp>() != op)
    return false;

  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  auto getLoop = [&](unsigned dim) -> std::optional<unsigned> {
    auto index = read.getIndices()[dim].getDefiningOp<linalg::IndexOp>();
    return index && ranges[index.getDim()] == table.getDimSize(dim)
               ? std::optional<unsigned>(index.getDim())
               : std::nullopt;
  };
  auto dims = llvm::seq<unsigned>(table.getRank());
  for (unsigned dim : dims)
    if (!getLoop(dim) && !addToSlice(read.getIndices()[dim]))
      return false;
  // A loop that runs along a row must have no other part in the place of it.
  for (unsigned dim : dims)
    if (std::optional<unsigned> loop = getLoop(dim);
        loop && llvm::count_if(dims, [&](unsigned other) {
                  return getLoop(other) == loop;
                }) > 1)
      usedLoops.set(*loop);
  for (unsigned dim : dims) {
    if (std::optional<unsigned> loop = getLoop(dim); loop && !usedLoops[*loop])
      rowLoops.push_back(*loop);
    else if (addToSlice(read.getIndices()[dim]))
      namedDims.push_back(dim);
  }
  llvm::append_range(outerLoops, usedLoops.set_bits());
  return !namedDims.empty();
}

bool GatherBuilder::isWorthwhile(Homes &homes, int64_t mostBytes) {
  // Tiling can cut the table along its rows, but not across them.
  double names = 1, rows = 1;
  for (unsigned dim : namedDims)
    names *= double(read.getTensor().getType().getDimSize(dim));
  for (unsigned loop : outerLoops)
    rows *= double(std::max<int64_t>(op.getStaticLoopRanges()[loop], 1));
  return names * double(Sizes(op).getElementBytes(read.getTensor())) >
             double(mostBytes) ||
         (2 * rows <= names && !rowLoops.empty() &&
          homes.isSlow(read.getTensor()));
}

AffineMap GatherBuilder::getMap(ArrayRef<unsigned> loops) {
  return AffineMap::getMultiDimMapWithTargets(op.getNumLoops(), loops,
                                              b.getContext());
}

Value GatherBuilder::createEmpty(ArrayRef<unsigned> loops, Type element) {
  SmallVector<Range, 4> ranges =
      cast<linalg::LinalgOp>(*op).createLoopRanges(b, b.getLoc());
  return tensor::EmptyOp::create(
      b,
      llvm::map_to_vector(loops,
                          [&](unsigned loop) { return ranges[loop].size; }),
      element);
}

/// For each named dimension, the index of each row.
ValueRange GatherBuilder::buildIndices() {
  SmallVector<Value> operands, results;
  SmallVector<AffineMap> maps;
  for (OpOperand *input : inputs) {
    operands.push_back(input->get());
    maps.push_back(compressDims(op.getMatchingIndexingMap(input), ~usedLoops));
  }
  while (results.size() < namedDims.size()) {
    results.push_back(createEmpty(outerLoops, b.getIndexType()));
    maps.push_back(b.getMultiDimIdentityMap(outerLoops.size()));
  }

  auto buildBody = [&](OpBuilder &body, Location loc, ValueRange elements) {
    IRMapping mapping;
    for (auto [input, element] : llvm::zip(inputs, elements))
      mapping.map(op.getMatchingBlockArgument(input), element);
    for (Operation *step : slice)
      if (auto index = dyn_cast<linalg::IndexOp>(body.clone(*step, mapping)))
        index.setDim(llvm::find(outerLoops, index.getDim()) -
                     outerLoops.begin());

    // A read that its condition left out may lie outside the table.
    SmallVector<Value> indices;
    for (unsigned dim : namedDims)
      indices.push_back(arith::MinUIOp::create(
          body, loc, mapping.lookupOrDefault(read.getIndices()[dim]),
          arith::ConstantIndexOp::create(
              body, loc, read.getTensor().getType().getDimSize(dim) - 1)));
    linalg::YieldOp::create(body, loc, indices);
  };
  return linalg::GenericOp::create(
             b, ValueRange(results).getTypes(), operands, results, maps,
             SmallVector(outerLoops.size(), utils::IteratorType::parallel),
             buildBody)
      .getResults();
}

Value GatherBuilder::buildRows(ValueRange indices) {
  auto loops = llvm::to_vector(llvm::concat<unsigned>(outerLoops, rowLoops));
  Value empty = createEmpty(loops, read.getType());
  AffineMap all = b.getMultiDimIdentityMap(loops.size());
  SmallVector<AffineMap> maps(indices.size(),
                              all.getSliceMap(0, outerLoops.size()));
  maps.push_back(all);

  auto buildBody = [&](OpBuilder &body, Location loc, ValueRange named) {
    SmallVector<Value> place;
    unsigned nextName = 0, nextLoop = outerLoops.size();
    for (unsigned dim : llvm::seq<unsigned>(read.getIndices().size()))
      place.push_back(llvm::is_contained(namedDims, dim)
                          ? named[nextName++]
                          : linalg::IndexOp::create(body, loc, nextLoop++));
    linalg::YieldOp::create(
        body, loc,
        tensor::ExtractOp::create(body, loc, read.getTensor(), place)
            .getResult());
  };
  auto gather = linalg::GenericOp::create(
      b, empty.getType(), indices, empty, maps,
      SmallVector(loops.size(), utils::IteratorType::parallel), buildBody);
  gather->setAttr(gatherMark, b.getUnitAttr());
  return gather.getResult(0);
}

void GatherBuilder::build() {
  Value rows = buildRows(buildIndices());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  unsigned position = op.getNumDpsInputs();
  maps.insert(
      maps.begin() + position,
      getMap(llvm::to_vector(llvm::concat<unsigned>(outerLoops, rowLoops))));
  op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
  op.getInputsMutable().append(rows);
  read.replaceAllUsesWith(
      op.getBody()->insertArgument(position, read.getType(), read.getLoc()));
  read.erase();
  for (Operation *step : llvm::reverse(slice))
    if (step->use_empty())
      step->erase();
}

void stow::splitOffGathers(linalg::GenericOp op, Homes &homes,
                           int64_t mostBytes) {
  // A read that only names the rows of another may go with it.
  for (bool changed = true; changed;)
    changed =
        op.walk([&](tensor::ExtractOp read) {
            GatherBuilder builder(op, read);
            if (!builder.analyse() || !builder.isWorthwhile(homes, mostBytes))
              return WalkResult::advance();
            builder.build();
            return WalkResult::interrupt();
          }).wasInterrupted();
}

static tensor::ExtractOp getRead(Operation *gather) {
  return cast<linalg::GenericOp>(gather)
      .getBody()
      ->back()
      .getOperand(0)
      .getDefiningOp<tensor::ExtractOp>();
}

OpOperand *stow::getTable(Operation *op) {
  return op->hasAttr(gatherMark) ? &getRead(op).getTensorMutable() : nullptr;
}

static unsigned getNumOuterLoops(Operation *gather) {
  return cast<ShapedType>(gather->getOperand(0).getType()).getRank();
}

double stow::countRows(Operation *gather, ArrayRef<int64_t> largestShape) {
  double rows = 1;
  for (int64_t extent : largestShape.take_front(getNumOuterLoops(gather)))
    rows *= double(extent);
  return rows;
}

void stow::fetchRows(linalg::GenericOp gather) {
  ImplicitLocOpBuilder b(gather.getLoc(), gather);
  tensor::ExtractOp read = getRead(gather);
  Value result = gather.getDpsInits()[0];
  unsigned numOuter = getNumOuterLoops(gather);
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, b.getLoc(), result);
  auto type = cast<RankedTensorType>(result.getType());
  auto rowType = type.clone(type.getShape().drop_front(numOuter));
  OpFoldResult zero = b.getIndexAttr(0), one = b.getIndexAttr(1);

  auto fetchRow = [&](OpBuilder &body, Location loc, ValueRange counters,
                      ValueRange rows) {
    SmallVector<OpFoldResult> offsets, extents;
    for (auto [index, extent] :
         llvm::zip(read.getIndices(), read.getTensor().getType().getShape())) {
      auto name = dyn_cast<BlockArgument>(index);
      offsets.push_back(
          name ? OpFoldResult(tensor::ExtractOp::create(
                     body, loc, gather->getOperand(name.getArgNumber()),
                     counters))
               : zero);
      extents.push_back(body.getIndexAttr(name ? 1 : extent));
    }
    Value row = tensor::ExtractSliceOp::create(
        body, loc, rowType, read.getTensor(), offsets, extents,
        SmallVector(offsets.size(), one));

    offsets.assign(counters.begin(), counters.end());
    offsets.resize(sizes.size(), zero);
    extents = sizes;
    std::fill_n(extents.begin(), numOuter, one);
    SmallVector<OpFoldResult> strides(sizes.size(), one);
    Value place = tensor::ExtractSliceOp::create(body, loc, rowType, rows[0],
                                                 offsets, extents, strides);
    return scf::ValueVector{
        tensor::InsertSliceOp::create(body, loc, Homes::fetch(body, row, place),
                                      rows[0], offsets, extents, strides)};
  };
  SmallVector<Value> starts(numOuter, arith::ConstantIndexOp::create(b, 0));
  SmallVector<Value> steps(numOuter, arith::ConstantIndexOp::create(b, 1));
  SmallVector<Value> ends = getValueOrCreateConstantIndexOp(
      b, b.getLoc(), ArrayRef(sizes).take_front(numOuter));
  gather->replaceAllUsesWith(
      scf::buildLoopNest(b, b.getLoc(), starts, ends, steps, result, fetchRow)
          .results);
  gather.erase();
}

void stow::removeGatherMarks(Operation *root) {
  root->walk([](linalg::GenericOp op) { op->removeAttr(gatherMark); });
}
