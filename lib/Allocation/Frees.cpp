//===- Frees.cpp - Frees the buffers that stay on the heap ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Frees.h"

#include "Allocation/PickUnused.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "stow/Dialect/ByteSize.h"

using namespace mlir;
using namespace stow;

namespace {
class FreeWriter {
public:
  FreeWriter(FunctionOpInterface function, const BufferPlan &buffer,
             Value value)
      : function(function), buffer(buffer), value(value),
        b(value.getLoc(), value.getContext()),
        needsLength(buffer.mayBeReturned && buffer.isShifted) {}

  void freeValue();
  void freeThroughTable();

private:
  Value getPointer(Value memref) {
    return memref::ExtractAlignedPointerAsIndexOp::create(b, memref);
  }
  Value getIndex(int64_t number) {
    return arith::ConstantIndexOp::create(b, number);
  }
  /// `all` may be null.
  Value conjoin(Value all, Value next) {
    return all ? arith::AndIOp::create(b, all, next) : next;
  }

  MemRefType getBaseType() const;
  Value getBase();
  Value allocatePlaceholder();
  Value isOutside(Value other, Value base);
  Value isNew();
  void freeUnlessReturned(Value base);
  void atFreePoints(function_ref<void()> emit);

  FunctionOpInterface function;
  const BufferPlan &buffer;
  Value value;
  ImplicitLocOpBuilder b;
  /// Whether a returned view may start anywhere in the buffer.
  bool needsLength;
};
} // namespace

MemRefType FreeWriter::getBaseType() const {
  auto type = cast<MemRefType>(value.getType());
  return MemRefType::get(
      SmallVector<int64_t>(needsLength ? 1 : 0, ShapedType::kDynamic),
      type.getElementType(), MemRefLayoutAttrInterface(),
      type.getMemorySpace());
}

/// The buffer's pointers, and its length if that is needed.
Value FreeWriter::getBase() {
  auto parts = memref::ExtractStridedMetadataOp::create(b, value);
  if (!needsLength)
    return parts.getBaseBuffer();
  Value one = getIndex(1);
  Value length = arith::AddIOp::create(b, parts.getOffset(), one);
  for (auto [size, stride] : llvm::zip(parts.getSizes(), parts.getStrides())) {
    Value last =
        arith::SubIOp::create(b, arith::MaxUIOp::create(b, size, one), one);
    length = arith::AddIOp::create(b, length,
                                   arith::MulIOp::create(b, last, stride));
  }
  return memref::ReinterpretCastOp::create(
      b, getBaseType(), parts.getBaseBuffer(), b.getIndexAttr(0),
      ArrayRef<OpFoldResult>{length},
      ArrayRef<OpFoldResult>{b.getIndexAttr(1)});
}

Value FreeWriter::allocatePlaceholder() {
  SmallVector<Value, 1> length;
  if (needsLength)
    length.push_back(getIndex(1));
  return memref::AllocOp::create(b, getBaseType(), length);
}

/// Builds whether `other` is no view of `base`.
Value FreeWriter::isOutside(Value other, Value base) {
  Value pointer = getPointer(other), start = getPointer(base);
  if (!needsLength)
    return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, pointer, start);
  Value stride = getIndex(*getElementStride(getBaseType().getElementType(),
                                            DataLayout::closest(function)));
  Value bytes =
      arith::MulIOp::create(b, memref::DimOp::create(b, base, 0), stride);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::uge,
                               arith::SubIOp::create(b, pointer, start), bytes);
}

/// Builds whether a callee's result is none of its alternatives.
Value FreeWriter::isNew() {
  auto call = cast<CallOpInterface>(buffer.site.op);
  SmallVector<Value> others;
  for (unsigned index : buffer.alternatives->arguments)
    others.push_back(call.getArgOperands()[index]);
  for (unsigned index : buffer.alternatives->earlierResults)
    others.push_back(call->getResult(index));
  for (auto [name, type] : buffer.alternatives->globals)
    others.push_back(memref::GetGlobalOp::create(b, type, name));
  Value pointer = getPointer(value), differs;
  for (Value other : others)
    differs =
        conjoin(differs, arith::CmpIOp::create(b, arith::CmpIPredicate::ne,
                                               pointer, getPointer(other)));
  return differs;
}

void FreeWriter::freeUnlessReturned(Value base) {
  Value staysBehind;
  if (buffer.mayBeReturned)
    for (Value result : b.getInsertionBlock()->back().getOperands())
      if (isa<BaseMemRefType>(result.getType()))
        staysBehind = conjoin(staysBehind, isOutside(result, base));
  OpBuilder::InsertionGuard guard(b);
  if (staysBehind)
    b.setInsertionPointToStart(
        scf::IfOp::create(b, staysBehind, /*withElseRegion=*/false)
            .thenBlock());
  memref::DeallocOp::create(b, base);
}

void FreeWriter::atFreePoints(function_ref<void()> emit) {
  if (buffer.freeAfter) {
    b.setInsertionPointAfter(buffer.freeAfter);
    return emit();
  }
  for (Block &block : function.getFunctionBody())
    if (block.getNumSuccessors() == 0) {
      b.setInsertionPoint(&block.back());
      emit();
    }
}

void FreeWriter::freeValue() {
  atFreePoints([&] { freeUnlessReturned(needsLength ? getBase() : value); });
}

/// For a site whose value leaves its block, or is not always ours. A table
/// holds each buffer that may still be in use; placeholders spare it a flag for
/// "none".
void FreeWriter::freeThroughTable() {
  int64_t count = buffer.avoided.size() + 1;
  if (buffer.freeAfter)
    b.setInsertionPoint(buffer.trackFrom);
  else
    b.setInsertionPointToStart(&function.front());
  Value table =
      memref::AllocOp::create(b, MemRefType::get({count}, getBaseType()));
  SmallVector<Value> rows;
  for (int64_t row : llvm::seq(count)) {
    rows.push_back(getIndex(row));
    memref::StoreOp::create(b, allocatePlaceholder(), table, rows.back());
  }
  auto load = [&](Value row) -> Value {
    return memref::LoadOp::create(b, table, row);
  };

  // These go first, since they may follow the site directly.
  atFreePoints([&] {
    for (Value row : rows)
      freeUnlessReturned(load(row));
    memref::DeallocOp::create(b, table);
  });

  b.setInsertionPoint(value.getDefiningOp());
  SmallVector<Value> addresses = llvm::map_to_vector(
      rows, [&](Value row) { return getPointer(load(row)); });
  Value unused = pickUnused(b, b.getLoc(), addresses, buffer.avoided);
  memref::DeallocOp::create(b, load(unused));

  b.setInsertionPointAfterValue(value);
  if (buffer.alternatives) {
    auto branch = scf::IfOp::create(b, isNew(), /*withElseRegion=*/true);
    b.setInsertionPointToStart(branch.elseBlock());
    memref::StoreOp::create(b, allocatePlaceholder(), table, unused);
    b.setInsertionPointToStart(branch.thenBlock());
  }
  memref::StoreOp::create(b, getBase(), table, unused);
}

void stow::insertFrees(FunctionOpInterface function, const BufferPlan &buffer,
                       Value value) {
  FreeWriter writer(function, buffer, value);
  if (buffer.trackFrom)
    writer.freeThroughTable();
  else
    writer.freeValue();
}
