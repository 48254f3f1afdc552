//===- LoopBuilder.cpp - Rewrites a group of ops as one loop --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/LoopBuilder.h"

#include "Analysis/Tensors/Axes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/TilingInterface.h"
#include "stow/Dialect/Annotations.h"

#include <map>

using namespace mlir;
using namespace stow;
using model::ValueId;
using tile::Member;
using tile::Window;

static RankedTensorType getSliceType(Value whole, unsigned dim, int64_t size) {
  auto type = cast<RankedTensorType>(whole.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape[dim] = size;
  return type.clone(shape);
}

namespace {
/// The offsets, sizes and strides of a part of a tensor.
struct Box {
  Box(Builder &builder, ArrayRef<int64_t> shape)
      : offsets(shape.size(), builder.getIndexAttr(0)),
        sizes(getAsIndexOpFoldResult(builder.getContext(), shape)),
        strides(shape.size(), builder.getIndexAttr(1)) {}

  SmallVector<OpFoldResult> offsets, sizes, strides;
};

/// What one trip holds of a value.
struct Slice {
  Value value;
  unsigned dim = 0;
  Window window;
};

class LoopBuilder {
public:
  LoopBuilder(BlockGraph &block, const tile::Loop &loop)
      : block(block), loop(loop), root(block.ops[loop.members.back().op]),
        builder(root), loc(root->getLoc()) {}

  scf::ForOp build();

private:
  const model::Axis &getAxis(const Member &member) const {
    return block.graph.ops[member.op].axes[member.axis];
  }
  OpFoldResult apply(AffineExpr expr, ArrayRef<OpFoldResult> operands);
  OpFoldResult clamp(OpFoldResult value, int64_t low, int64_t high);
  OpFoldResult subtract(OpFoldResult left, OpFoldResult right);
  OpFoldResult getStart(const Window &window);
  Box getBox(Value tensor, unsigned dim, OpFoldResult offset, int64_t size);
  Value extract(Value tensor, const Box &box);
  Value getSlice(ValueId id, unsigned dim, const Window &window);
  Value getDestination(const Member &member, OpOperand &init);
  Value place(const Member &member, unsigned use, Value source, Value into,
              Box target);
  Value buildAssembly(const Member &member, ValueRange operands);
  Operation *buildIndexed(const Member &member, ValueRange operands);
  Operation *buildOp(const Member &member, ValueRange operands);
  void buildMember(const Member &member);
  Value buildTripCount();
  void eraseMembers();

  BlockGraph &block;
  const tile::Loop &loop;
  Operation *root;
  IRRewriter builder;
  Location loc;
  scf::ForOp forOp;

  DenseMap<ValueId, Slice> computed;
  /// The loop's arguments, for its outputs and for the inputs under them.
  DenseMap<ValueId, Value> carried;
  std::map<std::array<int64_t, 4>, OpFoldResult> starts;
  DenseMap<Value, SmallVector<Slice, 1>> extracted;
};
} // namespace

OpFoldResult LoopBuilder::apply(AffineExpr expr,
                                ArrayRef<OpFoldResult> operands) {
  return affine::makeComposedFoldedAffineApply(builder, loc, expr, operands);
}

OpFoldResult LoopBuilder::subtract(OpFoldResult left, OpFoldResult right) {
  return apply(builder.getAffineDimExpr(0) - builder.getAffineDimExpr(1),
               {left, right});
}

OpFoldResult LoopBuilder::clamp(OpFoldResult value, int64_t low, int64_t high) {
  AffineMap both = builder.getMultiDimIdentityMap(2);
  value = affine::makeComposedFoldedAffineMax(
      builder, loc, both, {value, builder.getIndexAttr(low)});
  return affine::makeComposedFoldedAffineMin(
      builder, loc, both, {value, builder.getIndexAttr(high)});
}

OpFoldResult LoopBuilder::getStart(const Window &window) {
  OpFoldResult &start =
      starts[{window.step, window.base, window.first, window.last}];
  if (start)
    return start;
  start = apply(builder.getAffineDimExpr(0) * window.step + window.base,
                {forOp.getInductionVar()});
  if (window.base < window.first ||
      window.base + window.step * (loop.trips - 1) > window.last)
    start = clamp(start, window.first, window.last);
  return start;
}

Box LoopBuilder::getBox(Value tensor, unsigned dim, OpFoldResult offset,
                        int64_t size) {
  Box box(builder, getSliceType(tensor, dim, size).getShape());
  box.offsets[dim] = offset;
  return box;
}

Value LoopBuilder::extract(Value tensor, const Box &box) {
  return tensor::ExtractSliceOp::create(builder, loc, tensor, box.offsets,
                                        box.sizes, box.strides);
}

Value LoopBuilder::getSlice(ValueId id, unsigned dim, const Window &window) {
  if (auto found = computed.find(id); found != computed.end()) {
    const Slice &held = found->second;
    if (held.window == window)
      return held.value;
    OpFoldResult offset = subtract(getStart(window), getStart(held.window));
    return extract(held.value, getBox(held.value, dim, offset, window.size));
  }

  Value whole = carried.lookup_or(id, block.values[id]);
  if (whole.getDefiningOp<tensor::EmptyOp>())
    return tensor::EmptyOp::create(
        builder, loc, getSliceType(whole, dim, window.size), ValueRange());
  // Bufferization sees that an op works in place only on one and the same
  // slice.
  for (const Slice &slice : extracted[whole])
    if (slice.dim == dim && slice.window == window)
      return slice.value;
  Value slice =
      extract(whole, getBox(whole, dim, getStart(window), window.size));
  extracted[whole].push_back({slice, dim, window});
  return slice;
}

/// The slice of an output into which `member` can write directly, or null.
Value LoopBuilder::getDestination(const Member &member, OpOperand &init) {
  const model::Op &op = block.graph.ops[member.op];
  unsigned index = cast<DestinationStyleOpInterface>(init.getOwner())
                       .getTiedOpResult(&init)
                       .getResultNumber();
  const auto *output = llvm::find_if(loop.outputs, [&](const tile::Output &it) {
    return it.value == op.results[index];
  });
  if (output == loop.outputs.end() ||
      !init.get().getDefiningOp<tensor::EmptyOp>())
    return {};
  for (const Member &reader : loop.members)
    for (const model::Use &use : block.graph.ops[reader.op].uses)
      if (use.value == output->overwrites &&
          (reader.op > member.op ||
           (reader.op == member.op && !use.mayOverwrite)))
        return {};
  return getSlice(output->value, getAxis(member).resultDims[index],
                  member.window);
}

/// Copies those rows of an operand's slice that fall into the member's window.
/// Their number varies, but only views have that size. `target` is the place of
/// the whole operand in the whole result.
Value LoopBuilder::place(const Member &member, unsigned use, Value source,
                         Value into, Box target) {
  const model::Access &access = *getAxis(member).accesses[use];
  unsigned dim = access.dim;
  ValueId whole = block.graph.ops[member.op].uses[use].value;
  int64_t extent = block.graph.values[whole].shape[dim];
  AffineExpr position = builder.getAffineDimExpr(0) + access.offset;
  AffineExpr row = builder.getAffineDimExpr(1);
  OpFoldResult start = getStart(member.window);
  auto getRowAt = [&](AffineExpr at) {
    return clamp(apply(at.ceilDiv(access.divisor), start), 0, extent);
  };
  OpFoldResult begin = getRowAt(position);
  OpFoldResult end = getRowAt(position + member.window.size);

  Box from(builder, cast<RankedTensorType>(source.getType()).getShape());
  if (extent != getAxis(member).extent) {
    from.sizes[dim] = subtract(end, begin);
    from.offsets[dim] =
        subtract(begin, getStart(*member.window.read(access, extent)));
    target.offsets[dim] =
        clamp(apply(row * access.divisor - position, {start, begin}), 0,
              member.window.size);
    source = extract(source, from);
  }
  target.sizes = from.sizes;

  Value copied =
      linalg::CopyOp::create(builder, loc, source, extract(into, target))
          .getResult(0);
  return tensor::InsertSliceOp::create(
      builder, loc, copied, into, target.offsets, target.sizes, target.strides);
}

/// The slice of an op that copies its operands to places in its result, or null
/// if the op can stay what it is.
Value LoopBuilder::buildAssembly(const Member &member, ValueRange operands) {
  Operation *op = block.ops[member.op];
  unsigned dim = getAxis(member).resultDims.front();
  RankedTensorType type =
      getSliceType(op->getResult(0), dim, member.window.size);
  Box target(builder, type.getShape());

  // A producer in the loop can write straight into a pad that stays one.
  if (auto pad = dyn_cast<tensor::PadOp>(op);
      pad && (pad.getPaddedDims()[dim] ||
              !computed.contains(block.graph.ops[member.op].uses[0].value))) {
    Value padding = pad.getConstantPaddingValue();
    if (padding.getParentRegion() == &pad.getRegion())
      padding = builder.clone(*padding.getDefiningOp())->getResult(0);
    Value empty = tensor::EmptyOp::create(builder, loc, type, ValueRange());
    Value filled =
        linalg::FillOp::create(builder, loc, padding, empty).getResult(0);
    target.offsets = pad.getMixedLowPad();
    return place(member, 0, operands[0], filled, target);
  }
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op);
      insert && insert.getStaticSize(dim) != getAxis(member).extent) {
    target.offsets = insert.getMixedOffsets();
    target.strides = insert.getMixedStrides();
    return place(member, 0, operands[0], operands[1], target);
  }
  if (auto concat = dyn_cast<tensor::ConcatOp>(op);
      concat && concat.getDim() == dim) {
    Value joined = tensor::EmptyOp::create(builder, loc, type, ValueRange());
    for (auto [use, part] : llvm::enumerate(operands))
      joined = place(member, use, part, joined, target);
    return joined;
  }
  return {};
}

/// A linalg op needs no more than new operands and indices.
Operation *LoopBuilder::buildIndexed(const Member &member,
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

/// The op on slices. Its results have their old types yet.
Operation *LoopBuilder::buildOp(const Member &member, ValueRange operands) {
  Operation *op = block.ops[member.op];
  const model::Axis &axis = getAxis(member);
  if (isa<linalg::LinalgOp>(op))
    return buildIndexed(member, operands);
  if (Value assembled = buildAssembly(member, operands))
    return assembled.getDefiningOp();

  operands = operands.take_front(op->getNumOperands());
  auto tileable = dyn_cast<TilingInterface>(op);
  if (tileable && !isa<tensor::PadOp>(op)) {
    SmallVector<OpFoldResult> offsets, sizes;
    for (const Range &range : tileable.getIterationDomain(builder)) {
      offsets.push_back(range.offset);
      sizes.push_back(range.size);
    }
    offsets[axis.loop] = getStart(member.window);
    sizes[axis.loop] = builder.getIndexAttr(member.window.size);
    FailureOr<TilingResult> tiled =
        tileable.getTiledImplementation(builder, offsets, sizes);
    if (succeeded(tiled)) {
      tiled->tiledOps.front()->setOperands(operands);
      return tiled->tiledOps.front();
    }
  }
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return tensor::ExpandShapeOp::create(
        builder, loc, getSliceType(expand, axis.loop, member.window.size),
        operands.front(), expand.getReassociationIndices());

  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  auto narrow = [&](auto slice) {
    SmallVector<int64_t> sizes(slice.getStaticSizes());
    SmallVector<int64_t> starts(slice.getStaticOffsets());
    sizes[axis.loop] = member.window.size;
    starts[axis.loop] = 0;
    slice.setStaticSizes(sizes);
    slice.setStaticOffsets(starts);
  };
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(copy))
    narrow(slice);
  if (auto slice = dyn_cast<tensor::InsertSliceOp>(copy))
    narrow(slice);
  return copy;
}

void LoopBuilder::buildMember(const Member &member) {
  Operation *op = block.ops[member.op];
  const model::Op &node = block.graph.ops[member.op];
  const model::Axis &axis = getAxis(member);
  loc = op->getLoc();

  auto destinations = dyn_cast<DestinationStyleOpInterface>(op);
  SmallVector<Value> operands;
  for (auto [operand, use, access] :
       llvm::zip(getUses(op), node.uses, axis.accesses)) {
    Value slice = access ? Value() : operand->get();
    if (access && destinations && operand->getOwner() == op &&
        destinations.isDpsInit(operand))
      slice = getDestination(member, *operand);
    if (!slice) {
      int64_t extent = block.graph.values[use.value].shape[access->dim];
      slice = getSlice(use.value, access->dim,
                       *member.window.read(*access, extent));
    }
    operands.push_back(slice);
  }

  Operation *sliced = buildOp(member, operands);
  for (auto [id, result, dim] :
       llvm::zip(node.results, sliced->getResults(), axis.resultDims)) {
    result.setType(getSliceType(block.values[id], dim, member.window.size));
    computed[id] = {result, dim, member.window};
  }
}

Value LoopBuilder::buildTripCount() {
  const Member &first = loop.members.front();
  if (!getAxis(first).isDynamic)
    return arith::ConstantIndexOp::create(builder, loc, loop.trips);
  // The members agree on the extent, and the first reads only what exists.
  ArrayRef accesses = getAxis(first).accesses;
  const auto *access =
      llvm::find_if(accesses, [](const auto &it) { return it.has_value(); });
  Value sliced = block.ops[first.op]->getOperand(access - accesses.begin());
  return builder.createOrFold<tensor::DimOp>(loc, sliced, (*access)->dim);
}

void LoopBuilder::eraseMembers() {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*forOp.getBody())))
    if (isOpTriviallyDead(&op))
      op.erase();
  for (const Member &member : llvm::reverse(loop.members)) {
    Operation *op = block.ops[member.op];
    SetVector<Operation *> empties;
    for (Value operand : op->getOperands())
      if (auto empty = operand.getDefiningOp<tensor::EmptyOp>())
        empties.insert(empty);
    op->erase();
    for (Operation *empty : empties)
      if (empty->use_empty() && empty->getNumOperands() == 0)
        empty->erase();
  }
}

scf::ForOp LoopBuilder::build() {
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  Value trips = buildTripCount();
  SmallVector<Value> inits;
  for (const tile::Output &output : loop.outputs) {
    auto type = cast<RankedTensorType>(block.values[output.value].getType());
    inits.push_back(
        output.overwrites
            ? block.values[*output.overwrites]
            : tensor::EmptyOp::create(
                  builder, loc, type,
                  SmallVector<Value>(type.getNumDynamicDims(), trips)));
  }
  forOp = scf::ForOp::create(builder, loc, zero, trips, one, inits);
  for (auto [output, argument] :
       llvm::zip(loop.outputs, forOp.getRegionIterArgs())) {
    carried[output.value] = argument;
    if (output.overwrites)
      carried[*output.overwrites] = argument;
  }

  builder.setInsertionPointToStart(forOp.getBody());
  for (const Member &member : loop.members)
    buildMember(member);
  // A measured time is that of the whole op.
  if (std::optional<int64_t> count = getConstantIntValue(trips))
    for (Operation &op : *forOp.getBody())
      if (auto cost = op.getAttrOfType<FloatAttr>(annotation::cost))
        op.setAttr(
            annotation::cost,
            builder.getF64FloatAttr(cost.getValueAsDouble() / double(*count)));
  SmallVector<Value> updated;
  for (const tile::Output &output : loop.outputs) {
    const Slice &slice = computed[output.value];
    Box box = getBox(slice.value, slice.dim, getStart(slice.window),
                     slice.window.size);
    updated.push_back(tensor::InsertSliceOp::create(
        builder, loc, slice.value, carried[output.value], box.offsets,
        box.sizes, box.strides));
  }
  scf::YieldOp::create(builder, loc, updated);

  for (model::OpId op : loop.deferred)
    block.ops[op]->moveBefore(root);
  for (auto [output, result] : llvm::zip(loop.outputs, forOp.getResults())) {
    block.values[output.value].replaceUsesWithIf(result, [&](OpOperand &use) {
      return !forOp->isAncestor(use.getOwner());
    });
    block.values[output.value] = result;
  }
  eraseMembers();
  return forOp;
}

scf::ForOp stow::buildLoop(BlockGraph &block, const tile::Loop &loop) {
  return LoopBuilder(block, loop).build();
}
