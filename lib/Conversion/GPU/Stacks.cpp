//===- Stacks.cpp - Stack buffers, which a GPU keeps in its memory --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The driver reserves 1 KiB of stack for each thread that the GPU can hold at
// once. A kernel that needs more makes it enlarge them all, by bytes that
// depend on the GPU and so cannot be planned. Kernels therefore keep only small
// buffers on their stack.

#include "Conversion/GPU/Stacks.h"

#include "Conversion/GPU/Steps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/ByteSize.h"
#include "stow/Transforms/GpuPasses.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace stow {
#define GEN_PASS_DEF_PREPAREGPU
#include "stow/Transforms/GpuPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;
using namespace stow::gpu_lowering;

/// Half of the driver's stack is left to spilled registers and to libdevice.
static constexpr int64_t mostStackBytes = 512;

static SmallVector<memref::AllocaOp> findStackBuffers(Operation *root) {
  SmallVector<memref::AllocaOp> buffers;
  root->walk([&](memref::AllocaOp stack) {
    if (!handlesTable(stack))
      buffers.push_back(stack);
  });
  return buffers;
}

static int64_t getAlignment(memref::AllocaOp stack) {
  return std::max<int64_t>(stack.getAlignment().value_or(1),
                           getElementAlignment(stack.getType().getElementType(),
                                               DataLayout::closest(stack)));
}

/// What a thread needs for `stack`, however often it makes the buffer. Nothing
/// if the size is not static, or if an earlier buffer may still be in use.
static std::optional<int64_t> getThreadBytes(memref::AllocaOp stack) {
  std::optional<int64_t> bytes =
      getByteSize(stack.getType(), DataLayout::closest(stack));
  if (!bytes || *bytes > INT64_MAX / 2 || findPassingOn(stack))
    return std::nullopt;
  return llvm::alignTo(*bytes, getAlignment(stack));
}

LogicalResult gpu_lowering::checkStack(Operation *kernel) {
  int64_t total = 0;
  for (memref::AllocaOp stack : findStackBuffers(kernel)) {
    std::optional<int64_t> bytes = getThreadBytes(stack);
    if (!bytes)
      return refuse(stack) << "a kernel's stack buffer must have a static "
                              "size, and must not be yielded or selected";
    total += *bytes;
    if (total > mostStackBytes)
      return refuse(stack) << "each thread needs " << total
                           << " bytes of stack, and has " << mostStackBytes
                           << "; 'stow-prepare-gpu' lets the planner place "
                              "larger buffers of the identity layout";
  }
  return success();
}

void gpu_lowering::hoistStack(gpu::LaunchOp launch) {
  Block &entry = launch.getBody().front();
  for (memref::AllocaOp stack : findStackBuffers(launch))
    if (stack != &entry.front())
      stack->moveBefore(&entry.front());
}

/// Replaces `stack` by its thread's part of one allocation for all of `op`.
static void giveEachThreadPart(linalg::LinalgOp op, memref::AllocaOp stack,
                               int64_t bytes) {
  ImplicitLocOpBuilder before(stack.getLoc(), op),
      inside(stack.getLoc(), stack);
  SmallVector<Range, 4> ranges = op.createLoopRanges(before, before.getLoc());
  Value size = arith::ConstantIndexOp::create(before, bytes);
  Value offset = arith::ConstantIndexOp::create(inside, 0);
  for (auto [loop, kind] : llvm::enumerate(getThreadLoopKinds(op))) {
    if (kind != utils::IteratorType::parallel)
      continue;
    Value index = linalg::IndexOp::create(inside, loop);
    offset = inside.createOrFold<arith::AddIOp>(
        inside.createOrFold<arith::MulIOp>(index, size), offset);
    // A size that overflows is left unfolded, and so has no bound.
    Value extent = getValueOrCreateConstantIndexOp(before, before.getLoc(),
                                                   ranges[loop].size);
    std::optional<int64_t> left = getConstantIntValue(size),
                           right = getConstantIntValue(extent);
    size = left && right && llvm::checkedMul(*left, *right)
               ? before.createOrFold<arith::MulIOp>(size, extent)
               : arith::MulIOp::create(before, size, extent);
  }
  Value whole = memref::AllocOp::create(before, {getAsOpFoldResult(size)},
                                        before.getI8Type());
  whole.getDefiningOp<memref::AllocOp>().setAlignment(getAlignment(stack));
  stack.replaceAllUsesWith(memref::ViewOp::create(inside, stack.getType(),
                                                  whole, offset, ValueRange())
                               .getResult());
  stack.erase();
}

static void shrinkStack(linalg::LinalgOp op) {
  int64_t room = mostStackBytes;
  for (memref::AllocaOp stack : findStackBuffers(op)) {
    std::optional<int64_t> bytes = getThreadBytes(stack);
    MemRefType type = stack.getType();
    if (bytes && *bytes <= room)
      room -= *bytes;
    else if (bytes && type.getLayout().isIdentity() && !type.getMemorySpace())
      giveEachThreadPart(op, stack, *bytes);
  }
}

namespace {
struct PrepareGpuPass : stow::impl::PrepareGpuBase<PrepareGpuPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, gpu::GPUDialect>();
  }

  void runOnOperation() override { prepareForGpu(getOperation()); }
};
} // namespace

void stow::prepareForGpu(ModuleOp root) {
  root->walk([](ModuleOp module) {
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    UnitAttr::get(module.getContext()));
  });
  root->walk(shrinkStack);
  IRRewriter rewriter(root.getContext());
  for (memref::AllocaOp stack : findStackBuffers(root)) {
    if (stack->getParentOfType<linalg::LinalgOp>())
      continue;
    rewriter.setInsertionPoint(stack);
    rewriter.replaceOpWithNewOp<memref::AllocOp>(
        stack, stack.getType(), stack.getDynamicSizes(),
        stack.getSymbolOperands(), stack.getAlignmentAttr());
  }
}
