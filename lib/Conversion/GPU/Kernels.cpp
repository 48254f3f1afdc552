//===- Kernels.cpp - Linalg ops to parallel loops to kernels --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/GPU/Steps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace stow;
using namespace stow::gpu_lowering;

static constexpr int64_t threadsPerBlock = 256;

SmallVector<utils::IteratorType>
gpu_lowering::getThreadLoopKinds(linalg::LinalgOp op) {
  SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
  for (OpOperand &output : op.getDpsInitsMutable())
    for (auto [loop, kind] : llvm::enumerate(kinds))
      if (!op.getMatchingIndexingMap(&output).getResultPosition(
              getAffineDimExpr(loop, op.getContext())))
        kind = utils::IteratorType::reduction;
  return kinds;
}

/// Makes the loops that get threads the outermost, and all others sequential.
/// These keep their order, and so each sum keeps its bits.
static linalg::LinalgOp putParallelLoopsFirst(RewriterBase &rewriter,
                                              linalg::LinalgOp op) {
  SmallVector<utils::IteratorType> kinds = getThreadLoopKinds(op);
  auto order = llvm::to_vector(llvm::seq<unsigned>(kinds.size()));
  llvm::stable_sort(order, [&](unsigned left, unsigned right) {
    return linalg::isParallelIterator(kinds[left]) >
           linalg::isParallelIterator(kinds[right]);
  });
  if (llvm::is_sorted(order) && kinds == op.getIteratorTypesArray())
    return op;

  rewriter.setInsertionPoint(op);
  auto generic = dyn_cast<linalg::GenericOp>(*op);
  if (!generic)
    generic = *linalg::generalizeNamedOp(rewriter, op);
  generic.setIteratorTypesAttr(rewriter.getArrayAttr(
      llvm::map_to_vector(kinds, [&](utils::IteratorType kind) -> Attribute {
        return rewriter.getAttr<linalg::IteratorTypeAttr>(kind);
      })));
  return *linalg::interchangeGenericOp(rewriter, generic, order);
}

/// Moves `op` into a launch of `blocks` times `threads` threads.
static gpu::LaunchOp wrapInLaunch(ImplicitLocOpBuilder &b, Operation *op,
                                  Value blocks, Value threads) {
  Value one = arith::ConstantIndexOp::create(b, 1);
  auto launch = gpu::LaunchOp::create(b, blocks, one, one, threads, one, one);
  b.setInsertionPointToEnd(&launch.getBody().front());
  op->moveBefore(gpu::TerminatorOp::create(b));
  return launch;
}

/// Gives each iteration of the parallel loop a thread. Upstream's mapping gives
/// it a block, and puts loops on grid axes that end at 65,535.
static gpu::LaunchOp launchLoops(linalg::LinalgOp op) {
  IRRewriter rewriter(op);
  op = putParallelLoopsFirst(rewriter, op);
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> extents;
  Value total = arith::ConstantIndexOp::create(b, 1);
  SmallVector<Range, 4> ranges = op.createLoopRanges(b, b.getLoc());
  for (Range range : llvm::drop_end(ranges, op.getNumReductionLoops())) {
    extents.push_back(
        getValueOrCreateConstantIndexOp(b, b.getLoc(), range.size));
    total = b.createOrFold<arith::MulIOp>(total, extents.back());
  }
  Value threads = arith::ConstantIndexOp::create(
      b,
      std::clamp<int64_t>(getConstantIntValue(total).value_or(threadsPerBlock),
                          1, threadsPerBlock));
  gpu::LaunchOp launch = wrapInLaunch(
      b, op, b.createOrFold<arith::CeilDivUIOp>(total, threads), threads);

  rewriter.setInsertionPoint(op);
  linalg::LinalgLoops loops = *linalg::linalgOpToParallelLoops(rewriter, op);
  op.erase();
  if (extents.empty())
    return launch;

  auto parallel = cast<scf::ParallelOp>(loops.front());
  b.setInsertionPoint(parallel);
  Value rest = arith::AddIOp::create(
      b, arith::MulIOp::create(b, launch.getBlockIds().x, threads),
      launch.getThreadIds().x);
  auto guard = scf::IfOp::create(
      b, arith::CmpIOp::create(b, arith::CmpIPredicate::ult, rest, total),
      /*withElseRegion=*/false);
  b.setInsertionPoint(guard.thenYield());
  SmallVector<Value> indices(extents.size());
  for (size_t loop = extents.size() - 1; loop > 0; --loop) {
    indices[loop] = arith::RemUIOp::create(b, rest, extents[loop]);
    rest = arith::DivUIOp::create(b, rest, extents[loop]);
  }
  indices.front() = rest;
  parallel.getBody()->getTerminator()->erase();
  rewriter.inlineBlockBefore(parallel.getBody(), guard.thenYield(), indices);
  parallel.erase();
  return launch;
}

static gpu::LaunchOp launchAsKernel(Operation *op) {
  // Only the host knows where a global is on the device.
  op->walk([&](memref::GetGlobalOp get) { get->moveBefore(op); });
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (auto copy = dyn_cast<memref::CopyOp>(op)) {
    op = linalg::makeMemRefCopyOp(b, b.getLoc(), copy.getSource(),
                                  copy.getTarget());
    copy.erase();
  }
  if (auto loops = dyn_cast<linalg::LinalgOp>(op))
    return launchLoops(loops);
  Value one = arith::ConstantIndexOp::create(b, 1);
  return wrapInLaunch(b, op, one, one);
}

static bool isStridedCopy(Operation *op) {
  return isa<memref::CopyOp>(op) &&
         llvm::any_of(op->getOperandTypes(), [](Type type) {
           return !cast<MemRefType>(type).getLayout().isIdentity();
         });
}

/// Erases the ops of `block` that only served loops that are gone.
static void eraseUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (op.use_empty() && op.getNumResults() == 1 && isPure(&op))
      op.erase();
}

namespace {
/// One `gpu.module`, in which equal kernels stand once.
class KernelModule {
public:
  explicit KernelModule(ModuleOp parent) {
    OpBuilder builder(parent.getContext());
    module = gpu::GPUModuleOp::create(builder, parent.getLoc(), "stow_kernels");
    SymbolTable(parent).insert(module);
    parent->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    builder.getUnitAttr());
  }

  void outline(gpu::LaunchOp launch);

private:
  gpu::GPUModuleOp module;
  llvm::StringMap<gpu::GPUFuncOp> kernelsByText;
};
} // namespace

void KernelModule::outline(gpu::LaunchOp launch) {
  hoistStack(launch);
  eraseUnused(launch.getBody().front());
  (void)sinkOperationsIntoLaunchOp(launch, [](Operation *op) {
    return op->hasTrait<OpTrait::ConstantLike>();
  });
  SmallVector<Value> operands;
  OwningOpRef<gpu::GPUFuncOp> outlined =
      outlineKernelFunc(launch, "kernel", operands);
  eraseUnused(outlined->front());

  std::string text;
  llvm::raw_string_ostream stream(text);
  outlined->print(stream, OpPrintingFlags().printGenericOpForm());
  gpu::GPUFuncOp &kernel = kernelsByText[text];
  if (!kernel) {
    kernel = outlined.release();
    kernel.setName(("kernel" + Twine(kernelsByText.size() - 1)).str());
    module.getBody()->push_back(kernel);
  }

  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  gpu::LaunchFuncOp::create(b, kernel, launch.getGridSizeOperandValues(),
                            launch.getBlockSizeOperandValues(),
                            /*dynamicSharedMemorySize=*/Value(), operands,
                            b.getType<gpu::AsyncTokenType>());
  launch.erase();
}

void gpu_lowering::outlineKernels(ModuleOp module, const HostOps &hostOps) {
  SmallVector<Operation *> ops;
  SetVector<Block *> blocks;
  for (auto function : module.getOps<FunctionOpInterface>())
    function->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if ((!isKernel(op) && !isStridedCopy(op)) || hostOps.fills.contains(op))
        return WalkResult::advance();
      ops.push_back(op);
      blocks.insert(op->getBlock());
      return WalkResult::skip();
    });
  if (ops.empty())
    return;

  KernelModule kernels(module);
  for (Operation *op : ops)
    kernels.outline(launchAsKernel(op));
  for (Block *block : llvm::reverse(blocks))
    eraseUnused(*block);
}
