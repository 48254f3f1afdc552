//===- Assembly.cpp - Tensors that are put together from parts ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Tensors/Assembly.h"

#include "Analysis/Tensors/TensorGraph.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

static bool isPlainStatic(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && !tensor.getEncoding() &&
         !llvm::is_contained(tensor.getShape(), 0) &&
         BaseMemRefType::isValidElementType(tensor.getElementType());
}

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

static Assembly::Part placeAtOrigin(OpOperand &use) {
  Assembly::Part part{&use};
  llvm::append_range(part.sizes, getShape(use.get()));
  part.offsets.assign(part.sizes.size(), 0);
  part.strides.assign(part.sizes.size(), 1);
  return part;
}

/// Lays `uses` end to end along `axis`, if they then fill the result of `op`.
static std::optional<Assembly>
concatenate(Operation *op, ArrayRef<OpOperand *> uses, unsigned axis) {
  Assembly assembly{{op}};
  SmallVector<int64_t, 4> shape(getShape(op->getResult(0)));
  int64_t length = shape[axis], offset = 0;
  for (OpOperand *use : uses) {
    if (!isPlainStatic(use->get().getType()))
      return std::nullopt;
    Assembly::Part &part = assembly.parts.emplace_back(placeAtOrigin(*use));
    shape[axis] = part.sizes[axis];
    if (part.sizes != shape)
      return std::nullopt;
    part.offsets[axis] = offset;
    offset += part.sizes[axis];
  }
  return offset == length ? std::optional(assembly) : std::nullopt;
}

static std::optional<Assembly> matchPad(tensor::PadOp pad) {
  Value padding = pad.getConstantPaddingValue();
  if (!padding || pad.getRegion().isAncestor(padding.getParentRegion()) ||
      !isPlainStatic(pad.getSourceType()) ||
      llvm::any_of(
          llvm::concat<const int64_t>(pad.getStaticLow(), pad.getStaticHigh()),
          [](int64_t width) { return width < 0; }))
    return std::nullopt;
  Assembly::Part part = placeAtOrigin(pad.getSourceMutable());
  llvm::copy(pad.getStaticLow(), part.offsets.begin());
  return Assembly{{pad}, {part}, padding};
}

static bool areDisjoint(const Assembly::Part &a, const Assembly::Part &b) {
  auto endsBefore = [](const auto &x, const auto &y, size_t dim) {
    return x.offsets[dim] + (x.sizes[dim] - 1) * x.strides[dim] <
           y.offsets[dim];
  };
  return llvm::any_of(llvm::seq(a.sizes.size()), [&](size_t dim) {
    return endsBefore(a, b, dim) || endsBefore(b, a, dim);
  });
}

/// Matches a run of insertions into an empty tensor.
static std::optional<Assembly> matchInsertions(tensor::InsertSliceOp insert) {
  // Parts are compared in pairs.
  constexpr size_t maxParts = 64;
  Assembly assembly;
  while (assembly.parts.size() < maxParts) {
    if (insert->getNumOperands() != 2 || insert->hasAttr(annotation::keep) ||
        !isPlainStatic(insert.getSourceType()) ||
        llvm::any_of(insert.getStaticStrides(),
                     [](int64_t stride) { return stride < 1; }))
      return std::nullopt;
    Assembly::Part part{&insert.getSourceMutable(),
                        SmallVector<int64_t, 4>(insert.getStaticOffsets()),
                        SmallVector<int64_t, 4>(insert.getStaticSizes()),
                        SmallVector<int64_t, 4>(insert.getStaticStrides())};
    for (const Assembly::Part &other : assembly.parts)
      if (!areDisjoint(part, other))
        return std::nullopt;
    assembly.parts.insert(assembly.parts.begin(), part);
    assembly.ops.insert(assembly.ops.begin(), insert);
    if (insert.getDest().getDefiningOp<tensor::EmptyOp>())
      return assembly;

    Operation *previous = insert->getPrevNode();
    while (previous && (isTensorView(previous) ||
                        previous->hasTrait<OpTrait::ConstantLike>()))
      previous = previous->getPrevNode();
    if (!previous || previous != insert.getDest().getDefiningOp() ||
        !previous->hasOneUse() || !isa<tensor::InsertSliceOp>(previous))
      return std::nullopt;
    insert = cast<tensor::InsertSliceOp>(previous);
  }
  return std::nullopt;
}

/// Whether `value` is the index of loop `dim` less `offset`.
static bool isShiftedIndex(Value value, unsigned dim, int64_t offset) {
  if (auto sub = value.getDefiningOp<arith::SubIOp>())
    return getConstantIntValue(sub.getRhs()) == offset &&
           sub.getLhs().getDefiningOp<linalg::IndexOp>() &&
           isShiftedIndex(sub.getLhs(), dim, 0);
  auto index = value.getDefiningOp<linalg::IndexOp>();
  return index && index.getDim() == dim && offset == 0;
}

/// Matches what StableHLO makes of a concatenation: a body that picks a tensor
/// by comparing one index with the ends of the parts.
static std::optional<Assembly> matchPicks(linalg::GenericOp op) {
  if (op.getNumDpsInputs() != 0 || !op.getIndexingMapsArray()[0].isIdentity() ||
      !op.getDpsInits()[0].getDefiningOp<tensor::EmptyOp>())
    return std::nullopt;
  SmallVector<Value> picks;
  SmallVector<int64_t> ends;
  std::optional<unsigned> axis;
  Value rest = op.getBody()->getTerminator()->getOperand(0);
  while (auto branch = rest.getDefiningOp<scf::IfOp>()) {
    auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
    if (!test || test.getPredicate() != arith::CmpIPredicate::ult ||
        branch.getNumResults() != 1)
      return std::nullopt;
    auto index = test.getLhs().getDefiningOp<linalg::IndexOp>();
    std::optional<int64_t> end = getConstantIntValue(test.getRhs());
    if (!index || !end || axis.value_or(index.getDim()) != index.getDim())
      return std::nullopt;
    axis = index.getDim();
    ends.push_back(*end);
    picks.push_back(branch.thenYield().getOperand(0));
    rest = branch.elseYield().getOperand(0);
  }
  picks.push_back(rest);
  if (!axis || !isMemoryEffectFree(op))
    return std::nullopt;

  ArrayRef<int64_t> shape = getShape(op.getResult(0));
  ends.push_back(shape[*axis]);
  SmallVector<OpOperand *> uses;
  int64_t offset = 0;
  for (auto [pick, end] : llvm::zip_equal(picks, ends)) {
    auto extract = pick.getDefiningOp<tensor::ExtractOp>();
    if (!extract || !op->isAncestor(extract) ||
        op.getRegion().isAncestor(extract.getTensor().getParentRegion()) ||
        extract.getIndices().size() != shape.size() ||
        getShape(extract.getTensor())[*axis] != end - offset)
      return std::nullopt;
    for (auto [dim, index] : llvm::enumerate(extract.getIndices()))
      if (!isShiftedIndex(index, dim, dim == *axis ? offset : 0) &&
          !(getShape(extract.getTensor())[dim] == 1 && isZeroInteger(index)))
        return std::nullopt;
    uses.push_back(&extract.getTensorMutable());
    offset = end;
  }
  return concatenate(op, uses, *axis);
}

std::optional<Assembly> stow::matchAssembly(Operation *op) {
  if (op->getNumResults() != 1 || !isPlainStatic(op->getResult(0).getType()) ||
      op->hasAttr(annotation::keep))
    return std::nullopt;
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    return matchPad(pad);
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
    return matchInsertions(insert);
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return matchPicks(generic);
  if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    return concatenate(
        op, llvm::to_vector(llvm::make_pointer_range(op->getOpOperands())),
        concat.getDim());
  return std::nullopt;
}
