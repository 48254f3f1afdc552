//===- HiddenAllocations.cpp - Makes clones and reallocs plannable --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/HiddenAllocations.h"

#include "Analysis/Buffers/BufferFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace stow;

/// The type to allocate for a clone; null if `memref.alloc` cannot make one.
static MemRefType getAllocatedType(bufferization::CloneOp clone) {
  auto type = dyn_cast<MemRefType>(clone.getType());
  if (!type)
    return {};
  MemRefType plain = MemRefType::Builder(type).setLayout({});
  if (memref::CastOp::areCastCompatible(plain, type))
    return plain;
  return type.getLayout().getAffineMap().getNumSymbols() == 0 ? type
                                                              : MemRefType();
}

static void expose(bufferization::CloneOp clone) {
  MemRefType type = getAllocatedType(clone);
  if (!type)
    return;
  ImplicitLocOpBuilder b(clone.getLoc(), clone);
  SmallVector<Value> extents;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      extents.push_back(memref::DimOp::create(b, clone.getInput(), dim));
  Value copy = memref::AllocOp::create(b, type, extents);
  memref::CopyOp::create(b, clone.getInput(), copy);
  if (type != clone.getType())
    copy = memref::CastOp::create(b, clone.getType(), copy);
  clone.replaceAllUsesWith(copy);
  clone.erase();
}

/// Returns the op that frees the old buffer.
static Operation *expose(memref::ReallocOp realloc) {
  ImplicitLocOpBuilder b(realloc.getLoc(), realloc);
  Value old = realloc.getSource();
  SmallVector<Value, 1> extents;
  if (Value extent = realloc.getDynamicResultSize())
    extents.push_back(extent);
  Value grown = memref::AllocOp::create(b, realloc.getType(), extents,
                                        realloc.getAlignmentAttr());

  OpFoldResult kept = getAsOpFoldResult(
      b.createOrFold<arith::MinUIOp>(b.createOrFold<memref::DimOp>(old, 0),
                                     b.createOrFold<memref::DimOp>(grown, 0)));
  auto getKept = [&](Value buffer) {
    return memref::SubViewOp::create(
        b, buffer, ArrayRef<OpFoldResult>{b.getIndexAttr(0)}, ArrayRef(kept),
        ArrayRef<OpFoldResult>{b.getIndexAttr(1)});
  };
  Value from = getKept(old);
  memref::CopyOp::create(b, from, getKept(grown));
  Operation *dealloc = memref::DeallocOp::create(b, old);
  realloc.replaceAllUsesWith(grown);
  realloc.erase();
  return dealloc;
}

static bool reducesBuffers(Operation *op) {
  return isa<scf::ParallelOp>(op) &&
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>);
}

/// No upstream lowering runs such a loop in parallel either.
static void expose(scf::ParallelOp loop) {
  auto reduce = cast<scf::ReduceOp>(loop.getBody()->getTerminator());
  auto buildTrip = [&](OpBuilder &b, Location, ValueRange counters,
                       ValueRange sums) {
    IRMapping mapping;
    auto copy = [&](Block &block, ValueRange arguments) {
      mapping.map(block.getArguments(), arguments);
      for (Operation &op : block.without_terminator())
        b.clone(op, mapping);
    };
    copy(*loop.getBody(), counters);
    scf::ValueVector next;
    for (auto [region, sum, part] :
         llvm::zip_equal(reduce.getReductions(), sums, reduce.getOperands())) {
      copy(region.front(), {sum, mapping.lookupOrDefault(part)});
      next.push_back(
          mapping.lookupOrDefault(region.front().back().getOperand(0)));
    }
    return next;
  };
  IRRewriter rewriter(loop);
  rewriter.replaceOp(
      loop, scf::buildLoopNest(rewriter, loop.getLoc(), loop.getLowerBound(),
                               loop.getUpperBound(), loop.getStep(),
                               loop.getInitVals(), buildTrip)
                .results);
}

/// The planner frees no buffer that the program may free, so the last one in a
/// loop of reallocs would leak. Where a set of buffers is the function's own,
/// and only `frees` free them, this erases those and leaves all to the planner.
static void leaveFreesToPlanner(FunctionOpInterface function,
                                const SetVector<Operation *> &frees) {
  Timeline timeline(function);
  BufferFlow flow(function, timeline,
                  [](CallOpInterface) -> CalleeSummary * { return nullptr; });
  const llvm::IntEqClasses &sets = flow.connected;

  SymbolTableCollection symbols;
  auto calleeMayFree = [&](const Holder::Use &use) {
    auto call = dyn_cast<CallOpInterface>(use.op);
    auto callee = dyn_cast_if_present<FunctionOpInterface>(
        call ? call.resolveCallableInTable(&symbols) : nullptr);
    return callee && !callee.isExternal();
  };
  llvm::BitVector isShared(sets.getNumClasses());
  for (auto [id, holder] : llvm::enumerate(flow.holders)) {
    bool isOwn = holder.site
                     ? flow.sites[*holder.site].kind == Site::Kind::Allocation
                     : !holder.foreign && !holder.sources.empty();
    if (!isOwn || holder.escape || llvm::any_of(holder.uses, calleeMayFree) ||
        !llvm::all_of(holder.deallocations,
                      [&](Operation *op) { return frees.contains(op); }))
      isShared.set(sets[id]);
  }
  for (Operation *dealloc : frees)
    if (!isShared[sets[*flow.findHolder(dealloc->getOperand(0))]])
      dealloc->erase();
}

bool stow::hasHiddenAllocations(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return isa<bufferization::CloneOp, memref::ReallocOp>(op) ||
                       reducesBuffers(op)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

void stow::exposeAllocations(Operation *root) {
  root->walk([](FunctionOpInterface function) {
    function.walk([](scf::ParallelOp loop) {
      if (reducesBuffers(loop))
        expose(loop);
    });
    SetVector<Operation *> frees;
    function.walk([&](Operation *op) {
      if (auto clone = dyn_cast<bufferization::CloneOp>(op))
        expose(clone);
      else if (auto realloc = dyn_cast<memref::ReallocOp>(op))
        frees.insert(expose(realloc));
    });
    if (!frees.empty())
      leaveFreesToPlanner(function, frees);
  });
}
