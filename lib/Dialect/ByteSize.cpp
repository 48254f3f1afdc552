//===- ByteSize.cpp - How many bytes a buffer takes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Dialect/ByteSize.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

std::optional<int64_t> stow::getElementStride(Type element,
                                              const DataLayout &layout) {
  if (auto quantized = dyn_cast<quant::QuantizedType>(element))
    return getElementStride(quantized.getStorageType(), layout);
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * *getElementStride(complex.getElementType(), layout);
  if (auto vector = dyn_cast<VectorType>(element)) {
    std::optional<int64_t> lane =
        getElementStride(vector.getElementType(), layout);
    if (!lane || vector.isScalable())
      return std::nullopt;
    // Each innermost row is one LLVM vector, padded to a power of two.
    ArrayRef<int64_t> shape = vector.getShape();
    std::optional<int64_t> bytes =
        llvm::checkedMul<int64_t>(*lane, shape.empty() ? 1 : shape.back());
    if (!bytes || *bytes > int64_t(1) << 62)
      return std::nullopt;
    bytes = llvm::PowerOf2Ceil(*bytes);
    for (size_t dim = 1; dim < shape.size() && bytes; ++dim)
      bytes = llvm::checkedMul(*bytes, shape[dim - 1]);
    return bytes;
  }
  if (element.isIntOrIndexOrFloat()) {
    // LLVM pads an odd width to its alignment, which is at most 16 bytes.
    uint64_t bytes = layout.getTypeSize(element);
    uint64_t alignment = std::clamp<uint64_t>(llvm::PowerOf2Ceil(bytes), 1, 16);
    return llvm::alignTo(bytes, alignment);
  }
  if (!isa<DataLayoutTypeInterface>(element) ||
      layout.getTypeSize(element).isScalable())
    return std::nullopt;
  return llvm::alignTo(layout.getTypeSize(element),
                       layout.getTypeABIAlignment(element));
}

int64_t stow::getElementAlignment(Type element, const DataLayout &layout) {
  // The largest power of two that divides the stride is never too little.
  int64_t stride = std::max<int64_t>(*getElementStride(element, layout), 1);
  return stride & -stride;
}

/// One more than the highest element index that `type` can address.
static std::optional<int64_t> getElementSpan(ShapedType type) {
  if (!type.hasStaticShape())
    return std::nullopt;
  if (llvm::is_contained(type.getShape(), 0))
    return 0;

  auto memref = dyn_cast<MemRefType>(type);
  if (!memref || memref.getLayout().isIdentity()) {
    std::optional<int64_t> count = 1;
    for (int64_t extent : type.getShape())
      if (count)
        count = llvm::checkedMul(*count, extent);
    return count;
  }

  SmallVector<int64_t> strides;
  int64_t offset = 0;
  // Dynamic strides and offsets are negative too.
  if (failed(memref.getStridesAndOffset(strides, offset)) || offset < 0 ||
      llvm::any_of(strides, [](int64_t stride) { return stride < 0; }))
    return std::nullopt;
  std::optional<int64_t> span = llvm::checkedAdd<int64_t>(offset, 1);
  for (auto [extent, stride] : llvm::zip_equal(type.getShape(), strides))
    if (span)
      span = llvm::checkedMulAdd(extent - 1, stride, *span);
  return span;
}

std::optional<int64_t> stow::getByteSize(ShapedType type,
                                         const DataLayout &layout) {
  std::optional<int64_t> span = getElementSpan(type);
  std::optional<int64_t> stride =
      getElementStride(type.getElementType(), layout);
  if (!span || !stride)
    return std::nullopt;
  return llvm::checkedMul(*span, *stride);
}
