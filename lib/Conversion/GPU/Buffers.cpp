//===- Buffers.cpp - Device memory, pinned memory and copies --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/GPU/Steps.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stow;
using namespace stow::gpu_lowering;

static Type getTokenType(Builder &b) {
  return b.getType<gpu::AsyncTokenType>();
}

Value gpu_lowering::allocateOnDevice(ImplicitLocOpBuilder &b, MemRefType type,
                                     ValueRange sizes) {
  return gpu::AllocOp::create(b, type, getTokenType(b), ValueRange(), sizes,
                              ValueRange())
      .getMemref();
}

void gpu_lowering::freeOnDevice(ImplicitLocOpBuilder &b, Value buffer) {
  gpu::DeallocOp::create(b, getTokenType(b), ValueRange(), buffer);
}

Value gpu_lowering::getFirstElement(ImplicitLocOpBuilder &b, Value buffer) {
  auto toInteger = [&](Value index) -> Value {
    return arith::IndexCastOp::create(b, b.getI64Type(), index);
  };
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  Value base = LLVM::IntToPtrOp::create(
      b, pointer,
      toInteger(memref::ExtractAlignedPointerAsIndexOp::create(b, buffer)));
  Value offset = toInteger(
      memref::ExtractStridedMetadataOp::create(b, buffer).getOffset());
  Type element =
      LLVMTypeConverter(b.getContext())
          .convertType(cast<MemRefType>(buffer.getType()).getElementType());
  return LLVM::GEPOp::create(b, pointer, element, base, offset);
}

/// Upstream lowers `gpu.memcpy` only from the identity layout, and ignores the
/// target's offset. No memref op moves an offset into the address, so this
/// builds a descriptor for the contiguous `buffer`.
static Value withIdentityLayout(ImplicitLocOpBuilder &b, Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  if (type.getLayout().isIdentity())
    return buffer;

  LLVMTypeConverter converter(b.getContext());
  Value first = getFirstElement(b, buffer);
  auto dense = MemRefType::get(type.getShape(), type.getElementType());
  Value descriptor =
      MemRefDescriptor::fromStaticShape(b, b.getLoc(), converter, dense, first);
  return UnrealizedConversionCastOp::create(b, dense, descriptor).getResult(0);
}

gpu::MemcpyOp gpu_lowering::startCopy(ImplicitLocOpBuilder &b, Value source,
                                      Value target) {
  source = withIdentityLayout(b, source);
  target = withIdentityLayout(b, target);
  return gpu::MemcpyOp::create(b, getTokenType(b), ValueRange(), target,
                               source);
}

static Value withoutRank(ImplicitLocOpBuilder &b, Value buffer) {
  auto type = cast<BaseMemRefType>(buffer.getType());
  if (!type.hasRank())
    return buffer;
  return memref::CastOp::create(
      b, UnrankedMemRefType::get(type.getElementType(), Attribute()), buffer);
}

// `gpu.alloc host_shared` would give managed memory, which migrates by pages.
void gpu_lowering::pin(ImplicitLocOpBuilder &b, Value buffer) {
  gpu::HostRegisterOp::create(b, withoutRank(b, buffer));
}

void gpu_lowering::unpin(ImplicitLocOpBuilder &b, Value buffer) {
  gpu::HostUnregisterOp::create(b, withoutRank(b, buffer));
}

namespace {
/// Lowers what the host does with buffers in one function.
class BufferLowering {
public:
  BufferLowering(FunctionOpInterface function, SymbolTableCollection &symbols)
      : function(function), symbols(symbols), b(function.getLoc(), function) {}

  void run();

private:
  void lower(memref::AllocOp alloc);
  void lower(memref::AllocaOp stack);
  void lower(memref::DeallocOp dealloc);
  void lower(memref::CopyOp copy);
  void lower(memref::LoadOp load);

  void waitForDevice() { gpu::WaitOp::create(b, Type(), ValueRange()); }

  FunctionOpInterface function;
  SymbolTableCollection &symbols;
  ImplicitLocOpBuilder b;
  /// For each element type, where loads arrive on the host.
  DenseMap<Type, Value> landings;
  /// Host allocations that a `memref.dealloc` has unpinned.
  DenseSet<Value> unpinned;
};
} // namespace

void BufferLowering::lower(memref::AllocOp alloc) {
  if (!isOnHost(alloc, symbols)) {
    alloc.replaceAllUsesWith(
        allocateOnDevice(b, alloc.getType(), alloc.getDynamicSizes()));
    return alloc.erase();
  }
  alloc.setAlignment(
      std::max<uint64_t>(pageBytes, alloc.getAlignment().value_or(1)));
  b.setInsertionPointAfter(alloc);
  pin(b, alloc);
  if (unpinned.contains(alloc))
    return;
  // It is returned, and the caller frees it like any host memory.
  b.setInsertionPoint(&alloc->getBlock()->back());
  waitForDevice();
  unpin(b, alloc);
}

void BufferLowering::lower(memref::AllocaOp stack) {
  Value buffer = allocateOnDevice(b, stack.getType(), stack.getDynamicSizes());
  stack.replaceAllUsesWith(buffer);
  stack.erase();
  for (Block &block : function.getFunctionBody())
    if (block.getNumSuccessors() == 0) {
      b.setInsertionPoint(&block.back());
      freeOnDevice(b, buffer);
    }
}

void BufferLowering::lower(memref::DeallocOp dealloc) {
  if (!isOnHost(dealloc.getMemref(), symbols)) {
    freeOnDevice(b, dealloc.getMemref());
    return dealloc.erase();
  }
  waitForDevice();
  Value root = getViewRoot(dealloc.getMemref());
  if (root.getDefiningOp<memref::AllocOp>()) {
    unpin(b, root);
    unpinned.insert(root);
  }
}

void BufferLowering::lower(memref::CopyOp copy) {
  startCopy(b, copy.getSource(), copy.getTarget());
  copy.erase();
}

void BufferLowering::lower(memref::LoadOp load) {
  Value element = load.getMemref();
  if (MemRefType type = load.getMemRefType(); type.getRank() != 0) {
    SmallVector<OpFoldResult> offsets = getAsOpFoldResult(load.getIndices());
    SmallVector<OpFoldResult> ones(offsets.size(), b.getIndexAttr(1));
    element =
        memref::SubViewOp::create(b,
                                  memref::SubViewOp::inferRankReducedResultType(
                                      {}, type, offsets, ones, ones),
                                  element, offsets, ones, ones);
  }
  Value &landing = landings[load.getType()];
  if (!landing) {
    auto entry = OpBuilder::atBlockBegin(&function.front());
    landing = memref::AllocaOp::create(entry, function.getLoc(),
                                       MemRefType::get({}, load.getType()));
  }
  startCopy(b, element, landing);
  waitForDevice();
  load.replaceAllUsesWith(
      memref::LoadOp::create(b, landing, ValueRange()).getResult());
  load.erase();
}

void BufferLowering::run() {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (!handlesTable(op))
      ops.push_back(op);
  });
  // An allocation must know whether a deallocation has unpinned it.
  llvm::stable_sort(ops, [](Operation *left, Operation *right) {
    return isa<memref::DeallocOp>(left) > isa<memref::DeallocOp>(right);
  });
  for (Operation *op : ops) {
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    TypeSwitch<Operation *>(op)
        .Case<memref::AllocOp, memref::AllocaOp, memref::DeallocOp,
              memref::CopyOp, memref::LoadOp>(
            [&](auto typed) { lower(typed); });
  }
}

void gpu_lowering::lowerBuffers(ModuleOp module) {
  SymbolTableCollection symbols;
  for (auto function : module.getOps<FunctionOpInterface>())
    BufferLowering(function, symbols).run();
}
