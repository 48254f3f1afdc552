//===- Swaps.cpp - Swaps as copies on streams -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// `gpu.memcpy` has neither strides nor a condition. A swap that needs them
// calls the runtime, on the stream of a `gpu.memcpy` of no bytes that follows
// the call and yields its token.

#include "Conversion/GPU/Steps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "stow/Dialect/ByteSize.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;
using namespace stow::gpu_lowering;

static constexpr StringLiteral copyStrided = "stowGpuCopyStrided";

static bool isContiguous(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  return type.getLayout().isIdentity() ||
         memref::isStaticShapeAndContiguousRowMajor(type);
}

static Value getRow(ImplicitLocOpBuilder &b, Value buffer, Value index) {
  auto type = cast<MemRefType>(buffer.getType());
  SmallVector<OpFoldResult> offsets(type.getRank(), b.getIndexAttr(0));
  SmallVector<OpFoldResult> steps(type.getRank(), b.getIndexAttr(1));
  SmallVector<OpFoldResult> sizes =
      memref::getMixedSizes(b, b.getLoc(), buffer);
  offsets.front() = index;
  sizes.front() = b.getIndexAttr(1);
  MemRefType whole =
      memref::SubViewOp::inferResultType(type, offsets, sizes, steps);
  auto [strides, offset] = whole.getStridesAndOffset();
  auto row = MemRefType::get(
      whole.getShape().drop_front(), type.getElementType(),
      b.getAttr<StridedLayoutAttr>(offset, ArrayRef(strides).drop_front()));
  return memref::SubViewOp::create(b, row, buffer, offsets, sizes, steps);
}

namespace {
/// The dimensions of a copy, with those merged that lie side by side at both
/// ends.
struct Runs {
  Runs(Value sourceBuffer, Value targetBuffer);

  /// Innermost first. The first is contiguous, and may be empty.
  SmallVector<SmallVector<unsigned, 2>, 3> groups{1};
};
} // namespace

Runs::Runs(Value sourceBuffer, Value targetBuffer) {
  auto source = cast<MemRefType>(sourceBuffer.getType()),
       target = cast<MemRefType>(targetBuffer.getType());
  SmallVector<int64_t> from = source.getStridesAndOffset().first,
                       to = target.getStridesAndOffset().first;
  std::optional<std::pair<int64_t, int64_t>> next = {{1, 1}};
  for (unsigned dim : llvm::reverse(llvm::seq<unsigned>(source.getRank()))) {
    int64_t extent = source.getDimSize(dim);
    if (extent == 1)
      continue;
    if (next != std::pair(from[dim], to[dim]))
      groups.emplace_back();
    groups.back().push_back(dim);
    next.reset();
    if (ShapedType::isStaticShape({extent, from[dim], to[dim]}))
      next = {from[dim] * extent, to[dim] * extent};
  }
}

static gpu::MemcpyOp startStridedCopy(ImplicitLocOpBuilder &b, Value source,
                                      Value target, Value condition,
                                      Swaps &swaps) {
  auto type = cast<MemRefType>(source.getType());
  Runs runs(source, target);
  runs.groups.resize(3);
  auto from = memref::ExtractStridedMetadataOp::create(b, source),
       to = memref::ExtractStridedMetadataOp::create(b, target);
  Value elementBytes = arith::ConstantIndexOp::create(
      b, *getElementStride(type.getElementType(), DataLayout::closest(from)));

  SmallVector<Value> operands = {getFirstElement(b, target),
                                 getFirstElement(b, source)};
  auto add = [&](Value number) {
    operands.push_back(
        b.createOrFold<arith::IndexCastOp>(b.getI64Type(), number));
  };
  Value zero = arith::ConstantIndexOp::create(b, 0),
        one = arith::ConstantIndexOp::create(b, 1);
  for (auto [index, dims] : llvm::enumerate(runs.groups)) {
    Value count = index == 0 ? elementBytes : one;
    for (unsigned dim : dims)
      count = b.createOrFold<arith::MulIOp>(count, from.getSizes()[dim]);
    add(index == 0 && condition
            ? arith::SelectOp::create(b, condition, count, zero)
            : count);
    for (auto end : {to, from})
      if (index > 0)
        add(dims.empty() ? zero
                         : b.createOrFold<arith::MulIOp>(
                               end.getStrides()[dims[0]], elementBytes));
  }
  // This stands for the stream, until that is known.
  operands.push_back(operands.front());
  auto types = llvm::to_vector(ValueRange(operands).getTypes());

  auto module = from->getParentOfType<ModuleOp>();
  FailureOr<LLVM::LLVMFuncOp> callee = LLVM::lookupOrCreateFn(
      b, module, copyStrided, types, b.getType<LLVM::LLVMVoidType>());
  auto getNothing = [&](memref::ExtractStridedMetadataOp end) -> Value {
    return memref::ReinterpretCastOp::create(
        b, MemRefType::get({0}, type.getElementType()), end.getBaseBuffer(),
        /*offset=*/0, ArrayRef<int64_t>{0}, ArrayRef<int64_t>{1});
  };
  Value noSource = getNothing(from), noTarget = getNothing(to);
  Operation *call = LLVM::CallOp::create(b, *callee, operands);
  gpu::MemcpyOp token = startCopy(b, noSource, noTarget);
  swaps.strided[call] = token;
  return token;
}

/// The host loops over the dimensions that the runtime has no room for.
static void copyInParts(ImplicitLocOpBuilder b, SwapOpInterface swap,
                        Swaps &swaps) {
  Value source = swap.getSource(), target = swap.getTarget();
  while (Runs(source, target).groups.size() > 3) {
    Value zero = arith::ConstantIndexOp::create(b, 0);
    Value one = arith::ConstantIndexOp::create(b, 1);
    auto loop = scf::ForOp::create(
        b, zero, b.createOrFold<memref::DimOp>(source, zero), one);
    b.setInsertionPointToStart(loop.getBody());
    source = getRow(b, source, loop.getInductionVar());
    target = getRow(b, target, loop.getInductionVar());
  }
  startStridedCopy(b, source, target, swap.getCondition(), swaps);
}

void gpu_lowering::lowerSwaps(ModuleOp module, Swaps &swaps) {
  SmallVector<SwapOpInterface> ops;
  for (auto function : module.getOps<FunctionOpInterface>())
    function.walk([&](SwapOpInterface swap) { ops.push_back(swap); });

  for (SwapOpInterface swap : ops) {
    ImplicitLocOpBuilder b(swap.getLoc(), swap);
    Operation *wait = swap.getWait();
    Value source = swap.getSource(), target = swap.getTarget();
    if (Runs(source, target).groups.size() > 3) {
      copyInParts(b, swap, swaps);
    } else {
      gpu::MemcpyOp copy =
          isContiguous(source) && isContiguous(target) && !swap.getCondition()
              ? startCopy(b, source, target)
              : startStridedCopy(b, source, target, swap.getCondition(), swaps);
      swaps.directions[copy] = isa<SwapOutOp>(swap) ? ToHost : FromHost;
      b.setInsertionPoint(wait);
      gpu::WaitOp::create(b, wait->getLoc(), Type(), copy.getAsyncToken());
    }
    wait->erase();
    swap.erase();
  }
}

void gpu_lowering::finishStridedCopies(const Swaps &swaps) {
  for (auto [call, token] : swaps.strided) {
    call->moveBefore(token);
    ImplicitLocOpBuilder b(call->getLoc(), call);
    OpOperand &stream = call->getOpOperands().back();
    stream.set(UnrealizedConversionCastOp::create(b, stream.get().getType(),
                                                  token->getOperand(0))
                   .getResult(0));
  }
}
