//===- SliceBuilder.cpp - Builds ops on slices ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/SliceBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;
using model::ValueId;
using tile::Member;
using tile::Window;

//===----------------------------------------------------------------------===//
// Positions
//===----------------------------------------------------------------------===//

OpFoldResult SliceBuilder::apply(AffineExpr expr,
                                 ArrayRef<OpFoldResult> operands) {
  return affine::makeComposedFoldedAffineApply(builder, loc, expr, operands);
}

OpFoldResult SliceBuilder::subtract(OpFoldResult left, OpFoldResult right) {
  return apply(builder.getAffineDimExpr(0) - builder.getAffineDimExpr(1),
               {left, right});
}

OpFoldResult SliceBuilder::getMinimum(OpFoldResult a, OpFoldResult b) {
  return affine::makeComposedFoldedAffineMin(
      builder, loc, builder.getMultiDimIdentityMap(2), {a, b});
}

OpFoldResult SliceBuilder::clamp(OpFoldResult value, int64_t low,
                                 int64_t high) {
  return getMinimum(affine::makeComposedFoldedAffineMax(
                        builder, loc, builder.getMultiDimIdentityMap(2),
                        {value, builder.getIndexAttr(low)}),
                    builder.getIndexAttr(high));
}

OpFoldResult SliceBuilder::getStart(const Window &window) {
  OpFoldResult &start =
      state.dynamicExtent
          ? starts[{window.step}]
          : starts[{window.step, window.base, window.first, window.last}];
  if (start)
    return start;
  start = apply(builder.getAffineDimExpr(0) * window.step + window.base, {run});
  if (!state.dynamicExtent && !window.slides(numRuns))
    start = clamp(start, window.first, window.last);
  return start;
}

OpFoldResult SliceBuilder::getLength(const Window &window) {
  OpFoldResult size = builder.getIndexAttr(window.size);
  if (!state.dynamicExtent || window.size == 1)
    return size;
  if (!dynamicLength)
    dynamicLength = getValueOrCreateConstantIndexOp(
        builder, loc,
        getMinimum(size, subtract(state.dynamicExtent, getStart(window))));
  return dynamicLength;
}

Window SliceBuilder::read(const Member &member, unsigned use) const {
  const model::Access &access = *getAxis(member).accesses[use];
  const model::Value &value =
      block.graph.values[block.graph.ops[member.op].uses[use].value];
  return state.dynamicExtent
             ? member.window
             : *member.window.read(access, value.shape[access.dim]);
}

//===----------------------------------------------------------------------===//
// Slices of values
//===----------------------------------------------------------------------===//

Box SliceBuilder::getBox(ValueId id, unsigned dim, OpFoldResult offset,
                         OpFoldResult size) {
  Box box{{}, state.getExtents(id), {}};
  box.offsets.resize(box.sizes.size(), builder.getIndexAttr(0));
  box.strides.resize(box.sizes.size(), builder.getIndexAttr(1));
  box.offsets[dim] = offset;
  box.sizes[dim] = size;
  return box;
}

/// Where a window lies in the whole value, or in its ring.
Box SliceBuilder::getCarriedBox(ValueId id, unsigned dim,
                                const Window &window) {
  OpFoldResult start = getStart(window);
  if (int64_t size = state.ringSizes.lookup(id))
    start = apply(builder.getAffineDimExpr(0) % size, start);
  return getBox(id, dim, start, getLength(window));
}

Value SliceBuilder::createEmpty(ValueId id, unsigned dim,
                                const Window &window) {
  return tensor::EmptyOp::create(builder, loc,
                                 getBox(id, dim, {}, getLength(window)).sizes,
                                 getElementTypeOrSelf(block.values[id]));
}

Value SliceBuilder::extract(Value tensor, const Box &box) {
  return tensor::ExtractSliceOp::create(builder, loc, tensor, box.offsets,
                                        box.sizes, box.strides);
}

/// Copies the rows from `begin` to `end`, which lie within `held`, to `target`.
/// `getPlace` tells where a row goes. Their number varies, but only views have
/// that size.
Value SliceBuilder::copyRows(
    ValueId id, unsigned dim, const Window &held, OpFoldResult begin,
    OpFoldResult end, Value into, Box target,
    function_ref<OpFoldResult(OpFoldResult)> getPlace) {
  auto copy = [&](Value source, OpFoldResult offset, OpFoldResult from,
                  OpFoldResult to) {
    Box part = getBox(id, dim, offset, subtract(to, from));
    target.offsets[dim] = getPlace(from);
    into = tensor::InsertSliceOp::create(builder, loc, extract(source, part),
                                         into, target.offsets, part.sizes,
                                         target.strides);
    into.getDefiningOp()->setAttr(copiesRows, builder.getUnitAttr());
  };
  int64_t ringSize = computed.contains(id) ? 0 : state.ringSizes.lookup(id);
  if (ringSize == 0) {
    copy(getSlice(id, dim, held), subtract(begin, getStart(held)), begin, end);
    return into;
  }

  AffineExpr row = builder.getAffineDimExpr(0);
  OpFoldResult wrap =
      getMinimum(apply((row.floorDiv(ringSize) + 1) * ringSize, begin), end);
  copy(state.carried[id], apply(row % ringSize, begin), begin, wrap);
  if (held.size > 1)
    copy(state.carried[id], builder.getIndexAttr(0), wrap, end);
  return into;
}

Value SliceBuilder::getSlice(ValueId id, unsigned dim, const Window &window) {
  if (auto found = computed.find(id); found != computed.end()) {
    const Slice &held = found->second;
    if (state.dynamicExtent || held.window == window)
      return held.value;
    return extract(held.value,
                   getBox(id, dim,
                          subtract(getStart(window), getStart(held.window)),
                          getLength(window)));
  }

  Value whole = state.carried.lookup_or(id, block.values[id]);
  if (whole.getDefiningOp<tensor::EmptyOp>())
    return createEmpty(id, dim, window);
  // Bufferization sees that an op works in place only on one and the same
  // slice.
  for (const Slice &slice : extracted[whole])
    if (slice.dim == dim && (state.dynamicExtent || slice.window == window))
      return slice.value;

  Value slice;
  if (int64_t ringSize = state.ringSizes.lookup(id);
      ringSize != 0 &&
      std::gcd(ringSize, std::gcd(window.step, window.base)) % window.size !=
          0) {
    // The window may wrap round the ring's end.
    OpFoldResult start = getStart(window);
    slice = copyRows(id, dim, window, start,
                     apply(builder.getAffineDimExpr(0) + window.size, start),
                     createEmpty(id, dim, window), getBox(id, dim, {}, {}),
                     [&](OpFoldResult row) { return subtract(row, start); });
  } else {
    slice = extract(whole, getCarriedBox(id, dim, window));
  }
  extracted[whole].push_back({slice, dim, window});
  return slice;
}

/// The slice of an output into which `member` can write directly, or null.
Value SliceBuilder::getDestination(const Member &member, OpOperand &init) {
  const model::Op &op = block.graph.ops[member.op];
  unsigned index = cast<DestinationStyleOpInterface>(init.getOwner())
                       .getTiedOpResult(&init)
                       .getResultNumber();
  ValueId result = op.results[index];
  if (getAxis(member).isSum)
    return state.carried[result];
  const auto *output =
      llvm::find_if(state.loop.outputs,
                    [&](const tile::Output &it) { return it.value == result; });
  if (!state.computesInOutputs || output == state.loop.outputs.end() ||
      !init.get().getDefiningOp<tensor::EmptyOp>())
    return {};

  for (const Member &reader : state.loop.members)
    for (const model::Use &use : block.graph.ops[reader.op].uses)
      if (use.value == output->overwrites &&
          (reader.op > member.op ||
           (reader.op == member.op && !use.mayOverwrite)))
        return {};
  return getSlice(result, getAxis(member).resultDims[index], member.window);
}

Value SliceBuilder::buildUpdate(ValueId result) {
  const Slice &slice = computed.at(result);
  if (!slice.dim)
    return slice.value;
  Box box = getCarriedBox(result, *slice.dim, slice.window);
  return tensor::InsertSliceOp::create(builder, loc, slice.value,
                                       state.carried[result], box.offsets,
                                       box.sizes, box.strides);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// Copies the part of an operand that falls into the member's window. `target`
/// is the place of the whole operand in the whole result.
Value SliceBuilder::place(const Member &member, unsigned use, Value into,
                          Box target) {
  const model::Access &access = *getAxis(member).accesses[use];
  unsigned dim = access.dim;
  ValueId id = block.graph.ops[member.op].uses[use].value;
  int64_t extent = block.graph.values[id].shape[dim];
  if (state.dynamicExtent ||
      (extent == getAxis(member).extent && !state.ringSizes.contains(id))) {
    into = tensor::InsertSliceOp::create(
        builder, loc, getSlice(id, dim, member.window), into, target.offsets,
        getBox(id, dim, {}, getLength(member.window)).sizes, target.strides);
    into.getDefiningOp()->setAttr(copiesRows, builder.getUnitAttr());
    return into;
  }

  AffineExpr position = builder.getAffineDimExpr(0) + access.offset;
  OpFoldResult start = getStart(member.window);
  auto getRowAt = [&](AffineExpr at) {
    return clamp(apply(at.ceilDiv(access.divisor), start), 0, extent);
  };
  OpFoldResult begin = getRowAt(position);
  OpFoldResult end = getRowAt(position + member.window.size);
  return copyRows(
      id, dim, read(member, use), begin, end, into, target,
      [&](OpFoldResult row) {
        return clamp(
            apply(builder.getAffineDimExpr(1) * access.divisor - position,
                  {start, row}),
            0, member.window.size);
      });
}

/// The slice of an op that copies its operands to places in its result, or null
/// if the op can stay what it is.
Value SliceBuilder::buildAssembly(const Member &member) {
  Operation *op = block.ops[member.op];
  const model::Op &node = block.graph.ops[member.op];
  unsigned dim = getAxis(member).resultDims.front();
  Box target = getBox(node.results[0], dim, builder.getIndexAttr(0), {});

  // A producer in the loop can write straight into a pad that stays one.
  if (auto pad = dyn_cast<tensor::PadOp>(op);
      pad &&
      (pad.getPaddedDims()[dim] || !computed.contains(node.uses[0].value))) {
    Value padding = pad.getConstantPaddingValue();
    if (padding.getParentRegion() == &pad.getRegion())
      padding = builder.clone(*padding.getDefiningOp())->getResult(0);
    Value empty = createEmpty(node.results[0], dim, member.window);
    Value filled =
        linalg::FillOp::create(builder, loc, padding, empty).getResult(0);
    target.offsets = pad.getMixedLowPad();
    return place(member, 0, filled, target);
  }

  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op);
      insert && !state.dynamicExtent &&
      insert.getStaticSize(dim) != getAxis(member).extent) {
    target.offsets = insert.getMixedOffsets();
    target.strides = insert.getMixedStrides();
    return place(member, 0, getSlice(node.uses[1].value, dim, member.window),
                 target);
  }

  if (auto concat = dyn_cast<tensor::ConcatOp>(op);
      concat && concat.getDim() == dim) {
    Value joined = createEmpty(node.results[0], dim, member.window);
    for (unsigned use : llvm::seq(op->getNumOperands()))
      joined = place(member, use, joined, target);
    return joined;
  }
  return {};
}

/// One for each of `getUses`.
SmallVector<Value> SliceBuilder::getOperands(const Member &member) {
  Operation *op = block.ops[member.op];
  auto destinations = dyn_cast<DestinationStyleOpInterface>(op);
  SmallVector<Value> operands;
  for (auto [index, operand] : llvm::enumerate(getUses(op))) {
    const std::optional<model::Access> &access =
        getAxis(member).accesses[index];
    Value slice;
    if (destinations && operand->getOwner() == op &&
        destinations.isDpsInit(operand))
      slice = getDestination(member, *operand);
    if (!slice && access)
      slice = getSlice(block.graph.ops[member.op].uses[index].value,
                       access->dim, read(member, index));
    operands.push_back(slice ? slice : operand->get());
  }
  return operands;
}

/// A linalg op needs no more than new operands and indices.
Operation *SliceBuilder::buildIndexed(const Member &member,
                                      ValueRange operands) {
  const model::Axis &axis = getAxis(member);
  OpFoldResult start = getStart(member.window);
  auto copy = cast<linalg::LinalgOp>(builder.clone(*block.ops[member.op]));
  SmallVector<OpOperand *> uses = getUses(copy);
  SmallVector<OpFoldResult> offsets(copy.getNumLoops());
  offsets[axis.loop] = start;
  linalg::offsetIndices(builder, copy, offsets);

  for (auto [use, access, slice] : llvm::zip(uses, axis.accesses, operands)) {
    use->set(slice);
    if (!access || use->getOwner() == copy)
      continue;
    auto body = OpBuilder::atBlockBegin(copy.getBlock());
    cast<tensor::ExtractOp>(use->getOwner())
        .getIndicesMutable()[access->dim]
        .set(linalg::IndexOp::create(body, loc, axis.loop));
  }
  return copy;
}

static RankedTensorType getTypeOf(const Box &box, Value whole) {
  return RankedTensorType::get(decomposeMixedValues(box.sizes).first,
                               getElementTypeOrSelf(whole));
}

/// The op on slices. Its results may have their old types yet.
Operation *SliceBuilder::buildOp(const Member &member) {
  Operation *op = block.ops[member.op];
  const model::Axis &axis = getAxis(member);
  if (isa<linalg::LinalgOp>(op))
    return buildIndexed(member, getOperands(member));
  if (Value assembled = buildAssembly(member))
    return assembled.getDefiningOp();

  SmallVector<Value> operands = getOperands(member);
  operands.truncate(op->getNumOperands());
  OpFoldResult length = getLength(member.window);
  auto tileable = dyn_cast<TilingInterface>(op);
  if (tileable && !isa<tensor::PadOp>(op)) {
    SmallVector<OpFoldResult> offsets, sizes;
    for (const Range &range : tileable.getIterationDomain(builder)) {
      offsets.push_back(range.offset);
      sizes.push_back(range.size);
    }
    offsets[axis.loop] = getStart(member.window);
    sizes[axis.loop] = length;
    FailureOr<TilingResult> tiled =
        tileable.getTiledImplementation(builder, offsets, sizes);
    if (succeeded(tiled)) {
      tiled->tiledOps.front()->setOperands(operands);
      return tiled->tiledOps.front();
    }
  }

  Box result = getBox(block.graph.ops[member.op].results[0], axis.resultDims[0],
                      {}, length);
  RankedTensorType type = getTypeOf(result, op->getResult(0));
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return tensor::ExpandShapeOp::create(builder, loc, type, operands[0],
                                         expand.getReassociationIndices(),
                                         result.sizes);
  auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op);
  if (!slice) {
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    return copy;
  }

  Box box{slice.getMixedOffsets(), slice.getMixedSizes(),
          slice.getMixedStrides()};
  box.offsets[axis.loop] = builder.getIndexAttr(0);
  box.sizes[axis.loop] = length;
  if (isa<tensor::ExtractSliceOp>(op))
    return tensor::ExtractSliceOp::create(builder, loc, type, operands[0],
                                          box.offsets, box.sizes, box.strides);
  return tensor::InsertSliceOp::create(
      builder, loc, operands[0], operands[1], box.offsets, box.sizes,
      box.strides, llvm::to_vector(op->getDiscardableAttrs()));
}

Operation *SliceBuilder::buildMember(const Member &member) {
  const model::Axis &axis = getAxis(member);
  loc = block.ops[member.op]->getLoc();
  Operation *sliced = buildOp(member);
  for (auto [index, id] : llvm::enumerate(block.graph.ops[member.op].results)) {
    Slice &slice =
        computed[id] = {sliced->getResult(index), std::nullopt, member.window};
    if (axis.isSum)
      continue;
    slice.dim = axis.resultDims[index];
    slice.value.setType(
        getTypeOf(getBox(id, *slice.dim, {}, getLength(member.window)),
                  block.values[id]));
  }

  // A measured time is that of the whole op.
  if (auto cost = sliced->getAttrOfType<FloatAttr>(annotation::cost))
    sliced->setAttr(
        annotation::cost,
        builder.getF64FloatAttr(cost.getValueAsDouble() / double(numRuns)));
  return sliced;
}

void stow::finishRowCopies(Operation *root) {
  root->walk([](tensor::InsertSliceOp insert) {
    if (!insert->removeAttr(copiesRows))
      return;
    ImplicitLocOpBuilder b(insert.getLoc(), insert);
    Value place = tensor::ExtractSliceOp::create(
        b, insert.getSourceType(), insert.getDest(), insert.getMixedOffsets(),
        insert.getMixedSizes(), insert.getMixedStrides());
    insert.getSourceMutable().set(
        linalg::CopyOp::create(b, insert.getSource(), place).getResult(0));
  });
}
