//===- Tokens.cpp - Orders kernels and copies by tokens -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Upstream's lowering to LLVM sets the rules:
//
// - A token is a stream. A kernel, copy or allocation takes exactly one, and
//   its own token is the same stream.
// - `gpu.wait async` makes a new stream that waits for its operands, as they
//   were where they were defined. It destroys none of them.
// - `gpu.wait` blocks the host, and destroys the streams of its operands.
// - A wait takes a block argument for an event. Inside a loop, it destroys the
//   event of a token from outside on every trip.
//
// So tokens stay in their block, and each stream's last token goes to exactly
// one `gpu.wait`.

#include "Conversion/GPU/Steps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace stow;
using namespace stow::gpu_lowering;

/// Whether the ops inside `op`, or its callee, may give the device work.
static bool startsOwnStreams(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return isa<gpu::AsyncOpInterface, CallOpInterface>(inner)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Upstream puts a launch's parameters on the stack at the launch, where a loop
/// would pile them up.
static void releaseStackAfter(gpu::LaunchFuncOp launch) {
  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  Value top = LLVM::StackSaveOp::create(b, b.getType<LLVM::LLVMPointerType>());
  b.setInsertionPointAfter(launch);
  LLVM::StackRestoreOp::create(b, top);
}

namespace {
class BlockOrdering {
public:
  BlockOrdering(Block &block, const Swaps &swaps)
      : block(block), swaps(swaps),
        b(block.getParentOp()->getLoc(), block.getParentOp()) {}

  void run();

private:
  Value startStream(Value also = {});
  void addCompute(gpu::AsyncOpInterface op);
  void addSwap(gpu::AsyncOpInterface copy, Direction direction);
  void blockHost();

  Block &block;
  const Swaps &swaps;
  ImplicitLocOpBuilder b;
  /// The last op of the compute stream.
  Value compute;
  /// Copies whose waits have passed since then.
  SmallVector<Value> awaited;
  /// The last tokens of streams that `compute` already comes after.
  SmallVector<Value> superseded;
  /// For each direction, the last copy, unless its wait has passed.
  Value inFlight[2];
};
} // namespace

/// Starts a stream after all that program order puts first, and after `also`.
Value BlockOrdering::startStream(Value also) {
  SmallVector<Value> tokens = awaited;
  for (Value token : {compute, also})
    if (token)
      tokens.push_back(token);
  // Canonicalization replaces a wait for one token by that token, which would
  // merge the streams.
  if (tokens.size() == 1)
    tokens.push_back(Value(tokens.front()));
  return gpu::WaitOp::create(b, b.getType<gpu::AsyncTokenType>(), tokens)
      .getAsyncToken();
}

void BlockOrdering::addCompute(gpu::AsyncOpInterface op) {
  if (!compute || !awaited.empty()) {
    Value joined = startStream();
    if (compute)
      superseded.push_back(compute);
    superseded.append(awaited);
    awaited.clear();
    compute = joined;
  }
  op.addAsyncDependency(compute);
  compute = op.getAsyncToken();
}

void BlockOrdering::addSwap(gpu::AsyncOpInterface copy, Direction direction) {
  copy.addAsyncDependency(startStream(inFlight[direction]));
  inFlight[direction] = copy.getAsyncToken();
}

/// Makes the host wait for all work but the copies whose waits come later.
void BlockOrdering::blockHost() {
  superseded.append(awaited);
  if (compute)
    superseded.push_back(compute);
  if (!superseded.empty())
    gpu::WaitOp::create(b, Type(), superseded);
  compute = {};
  awaited.clear();
  superseded.clear();
}

void BlockOrdering::run() {
  bool runsOnce =
      isa<FunctionOpInterface>(block.getParentOp()) && block.isEntryBlock();
  for (Operation &op : llvm::make_early_inc_range(block)) {
    b.setLoc(op.getLoc());
    b.setInsertionPoint(&op);
    if (isa<gpu::WaitOp>(op)) {
      if (op.getNumOperands() == 0) {
        blockHost();
      } else {
        Value copy = op.getOperand(0);
        awaited.push_back(copy);
        llvm::replace(inFlight, copy, Value());
      }
      op.erase();
    } else if (auto swap = swaps.directions.find(&op);
               swap != swaps.directions.end()) {
      addSwap(cast<gpu::AsyncOpInterface>(op), swap->second);
    } else if (auto work = dyn_cast<gpu::AsyncOpInterface>(op)) {
      addCompute(work);
      if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op); launch && !runsOnce)
        releaseStackAfter(launch);
    } else if (op.hasTrait<OpTrait::IsTerminator>() ||
               (startsOwnStreams(&op) && !swaps.strided.contains(&op))) {
      blockHost();
    }
  }
  b.setInsertionPointToEnd(&block);
  blockHost();
}

void gpu_lowering::orderByTokens(ModuleOp module, const Swaps &swaps) {
  // An outer block goes first, while it can see the waits of inner ones.
  for (auto function : module.getOps<FunctionOpInterface>())
    function->walk<WalkOrder::PreOrder>(
        [&](Block *block) { BlockOrdering(*block, swaps).run(); });
}
