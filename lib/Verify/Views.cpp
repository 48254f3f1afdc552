//===- Views.cpp - Which bytes of a buffer a view covers ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/Views.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "stow/Dialect/ByteSize.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

/// The ops that lead from `view` to the buffer that it views, last op first.
static SmallVector<Operation *> getChain(Value view) {
  SmallVector<Operation *> chain;
  while (Operation *op = view.getDefiningOp()) {
    auto [source, result] = getViewedOperand(op);
    if (result != view)
      break;
    chain.push_back(op);
    view = source->get();
  }
  return chain;
}

static bool keepsAllElements(Operation *op) {
  return isa<memref::CastOp, memref::CollapseShapeOp, memref::ExpandShapeOp,
             memref::TransposeOp, memref::AssumeAlignmentOp>(op);
}

static bool keepsInside(Operation *op) {
  return keepsAllElements(op) || isa<memref::SubViewOp, memref::ViewOp>(op);
}

bool verify::staysInside(Value view) {
  return llvm::all_of(getChain(view), keepsInside);
}

/// The bytes from an element to the one that lies `steps` further on, dimension
/// by dimension.
static std::optional<int64_t> getDistance(MemRefType type,
                                          ArrayRef<int64_t> steps,
                                          const DataLayout &layout) {
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  std::optional<int64_t> element =
      getElementStride(type.getElementType(), layout);
  if (!element || failed(type.getStridesAndOffset(strides, offset)))
    return std::nullopt;
  std::optional<int64_t> elements = 0;
  for (auto [step, stride] : llvm::zip_equal(steps, strides)) {
    // What is dynamic is negative too.
    if (!elements || step < 0 || (step > 0 && stride < 0))
      return std::nullopt;
    elements = llvm::checkedMulAdd(step, stride, *elements);
  }
  return elements ? llvm::checkedMul(*elements, *element) : std::nullopt;
}

/// The bytes from the first element of the op's source to that of its view.
static std::optional<int64_t> getShift(Operation *op,
                                       const DataLayout &layout) {
  if (keepsAllElements(op))
    return 0;
  if (auto view = dyn_cast<memref::ViewOp>(op))
    return getConstantIntValue(view.getByteShift());
  auto slice = dyn_cast<memref::SubViewOp>(op);
  if (!slice)
    return std::nullopt;
  std::optional<SmallVector<int64_t>> offsets =
      getConstantIntValues(slice.getMixedOffsets());
  return offsets ? getDistance(slice.getSourceType(), *offsets, layout)
                 : std::nullopt;
}

static std::optional<ByteRange> getRangeAt(int64_t begin, Value view,
                                           const DataLayout &layout) {
  auto type = dyn_cast<MemRefType>(view.getType());
  if (!type || !type.hasStaticShape() || begin < 0)
    return std::nullopt;
  if (llvm::is_contained(type.getShape(), 0))
    return ByteRange{begin, begin, /*isExact=*/true};
  std::optional<int64_t> end = getDistance(
      type,
      llvm::map_to_vector(type.getShape(), [](int64_t n) { return n - 1; }),
      layout);
  if (end)
    end = llvm::checkedAdd(*end, begin);
  if (end)
    end = llvm::checkedAdd(*end,
                           *getElementStride(type.getElementType(), layout));
  if (!end)
    return std::nullopt;
  return ByteRange{begin, *end,
                   memref::isStaticShapeAndContiguousRowMajor(type)};
}

std::optional<ByteRange> verify::getByteRange(Value view, ValueRange indices) {
  if (!staysInside(view))
    return std::nullopt;
  DataLayout layout = DataLayout::closest(view.getParentBlock()->getParentOp());
  std::optional<int64_t> begin = 0;
  std::optional<ByteRange> range = getRangeAt(0, getViewRoot(view), layout);
  SmallVector<Operation *> chain = getChain(view);
  for (Operation *op : llvm::reverse(chain)) {
    std::optional<int64_t> shift = begin ? getShift(op, layout) : std::nullopt;
    begin = shift ? llvm::checkedAdd(*begin, *shift) : std::nullopt;
    if (std::optional<ByteRange> own =
            begin ? getRangeAt(*begin, op->getResult(0), layout) : std::nullopt)
      range = own;
    else if (range && !keepsAllElements(op))
      range->isExact = false;
  }
  if (auto steps = getConstantIntValues(getAsOpFoldResult(indices));
      steps && !steps->empty() && range && range->isExact) {
    auto type = cast<MemRefType>(view.getType());
    if (std::optional<int64_t> shift = getDistance(type, *steps, layout);
        shift && *shift < range->end - range->begin)
      return ByteRange{range->begin + *shift,
                       range->begin + *shift +
                           *getElementStride(type.getElementType(), layout),
                       /*isExact=*/true};
  }
  return range;
}

bool verify::isWholeView(Value view) {
  if (llvm::all_of(getChain(view), keepsAllElements))
    return true;
  std::optional<ByteRange> part = getByteRange(view),
                           whole = getByteRange(getViewRoot(view));
  return part && whole && part->isExact && part->begin == 0 &&
         part->end == whole->end;
}

/// Whether two slices of one source have no element in common.
static bool areSlicesApart(memref::SubViewOp a, memref::SubViewOp b,
                           bool inOneTrip) {
  auto isUsable = [&](memref::SubViewOp slice) {
    std::optional<SmallVector<int64_t>> strides =
        getConstantIntValues(slice.getMixedStrides());
    return strides &&
           llvm::all_of(*strides, [](int64_t stride) { return stride > 0; }) &&
           (inOneTrip || (getConstantIntValues(slice.getMixedOffsets()) &&
                          getConstantIntValues(slice.getMixedSizes())));
  };
  if (!isUsable(a) || !isUsable(b))
    return false;
  FailureOr<bool> overlap = ValueBoundsConstraintSet::areOverlappingSlices(
      a.getContext(), HyperrectangularSlice(a), HyperrectangularSlice(b));
  return succeeded(overlap) && !*overlap;
}

bool verify::areApart(Value a, Value b, bool inOneTrip) {
  std::optional<ByteRange> first = getByteRange(a), second = getByteRange(b);
  if (first && second &&
      std::max(first->begin, second->begin) >=
          std::min(first->end, second->end))
    return true;

  // Columns interleave, and rows at `%i` and `%i + 1` have no constant place.
  if (!staysInside(a) || !staysInside(b))
    return false;
  SmallVector<Operation *> others = getChain(b);
  for (Operation *op : getChain(a))
    if (auto slice = dyn_cast<memref::SubViewOp>(op))
      for (Operation *otherOp : others)
        if (auto other = dyn_cast<memref::SubViewOp>(otherOp);
            other && other != slice && other.getSource() == slice.getSource() &&
            areSlicesApart(slice, other, inOneTrip))
          return true;
  return false;
}
