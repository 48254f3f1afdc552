//===- IsolateAccumulators.cpp - Let LLVM vectorize reductions ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "stow/Transforms/MemoryPasses.h"

namespace stow {
#define GEN_PASS_DEF_ISOLATEACCUMULATORS
#include "stow/Transforms/MemoryPasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

static Value getBase(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

/// The `memref.view` that `buffer` is a part of, or null.
static memref::ViewOp getSlot(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>()) {
    if (auto slot = dyn_cast<memref::ViewOp>(*view))
      return slot;
    buffer = view.getViewSource();
  }
  return nullptr;
}

/// Whether LLVM may trace `input` to `arena`. It looks through loops and
/// branches too.
static bool mayComeFrom(Value input, Value arena) {
  if (!isa<MemRefType>(input.getType()))
    return false;
  Value base = getBase(input);
  Operation *owner = base.getDefiningOp();
  return base == arena ||
         isa<RegionBranchOpInterface>(
             owner ? owner : base.getParentBlock()->getParentOp());
}

/// A sum of floats keeps its order, so LLVM leaves it scalar anyway. A dynamic
/// shape would rule out the calling convention that passes bare pointers.
static bool isWorthIsolating(MemRefType type) {
  return type.getElementType().isInteger() && type.hasStaticShape();
}

static SetVector<memref::ViewOp> findAccumulators(func::FuncOp function) {
  SetVector<memref::ViewOp> slots;
  function.walk([&](linalg::LinalgOp op) {
    if (op.getNumReductionLoops() == 0)
      return;
    for (Value output : op.getDpsInits()) {
      memref::ViewOp slot = getSlot(output);
      if (!slot || !isWorthIsolating(slot.getType()) ||
          slot->getParentOfType<FunctionOpInterface>() != function)
        continue;
      if (llvm::any_of(op.getDpsInputs(), [&](Value input) {
            return mayComeFrom(input, getBase(slot));
          }))
        slots.insert(slot);
    }
  });
  return slots;
}

/// LLVM learns what an internal function returns from its body and from its
/// calls. So the body, which is not optimized, seems to choose between two
/// buffers. The other is empty, and is chosen only if its address is null.
static func::FuncOp createIdentity(func::FuncOp caller, MemRefType type) {
  ImplicitLocOpBuilder b(caller.getLoc(), caller.getContext());
  auto identity = func::FuncOp::create(b, (caller.getName() + "_isolate").str(),
                                       b.getFunctionType(type, type));
  identity.setPrivate();
  // A private function would still be a global symbol in LLVM.
  identity->setDiscardableAttr(
      "llvm.linkage", b.getAttr<LLVM::LinkageAttr>(LLVM::Linkage::Internal));
  identity->setDiscardableAttr("passthrough",
                               b.getStrArrayAttr({"noinline", "optnone"}));
  b.setInsertionPointToStart(identity.addEntryBlock());
  Value empty = memref::AllocaOp::create(
      b, MemRefType::get({0}, type.getElementType(),
                         MemRefLayoutAttrInterface(), type.getMemorySpace()));
  Value address = memref::ExtractAlignedPointerAsIndexOp::create(b, empty);
  Value isNull = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, address,
                                       arith::ConstantIndexOp::create(b, 0));
  Value other = memref::ReinterpretCastOp::create(
      b, type, empty, /*offset=*/0, type.getShape(),
      type.getStridesAndOffset().first);
  Value chosen =
      arith::SelectOp::create(b, isNull, other, identity.getArgument(0));
  func::ReturnOp::create(b, chosen);
  return identity;
}

namespace {
struct IsolateAccumulatorsPass
    : stow::impl::IsolateAccumulatorsBase<IsolateAccumulatorsPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      DenseMap<Type, func::FuncOp> identities;
      for (memref::ViewOp slot : findAccumulators(function)) {
        func::FuncOp &identity = identities[slot.getType()];
        if (!identity) {
          identity = createIdentity(function, slot.getType());
          symbols.insert(identity);
        }
        OpBuilder builder(&getContext());
        builder.setInsertionPointAfter(slot);
        auto call = func::CallOp::create(builder, slot.getLoc(), identity,
                                         slot.getResult());
        slot.getResult().replaceAllUsesExcept(call.getResult(0), call);
      }
    }
  }
};
} // namespace
