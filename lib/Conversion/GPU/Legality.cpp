//===- Legality.cpp - What can run on a GPU, and where --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/GPU/Steps.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;
using namespace stow::gpu_lowering;

/// What the driver guarantees for an allocation, and allows for a launch.
static constexpr uint64_t deviceAlignment = 256, mostParameterBytes = 4096;

static bool isIn(Operation *op, ArrayRef<StringRef> dialects) {
  return llvm::is_contained(dialects, op->getName().getDialectNamespace());
}

static bool hasBufferOperand(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<BaseMemRefType>);
}

static bool isTable(Type type) {
  auto buffer = dyn_cast<BaseMemRefType>(type);
  return buffer && isa<BaseMemRefType>(buffer.getElementType());
}

bool gpu_lowering::handlesTable(Operation *op) {
  return isa<memref::AllocOp, memref::AllocaOp, memref::DeallocOp,
             memref::LoadOp, memref::StoreOp>(op) &&
         (llvm::any_of(op->getOperandTypes(), isTable) ||
          llvm::any_of(op->getResultTypes(), isTable));
}

/// Whether `op` reads or writes elements of a buffer itself, and does no more.
static bool isAccess(Operation *op) {
  auto interface = dyn_cast<MemoryEffectOpInterface>(op);
  if (!interface || !isIn(op, {"memref", "affine", "vector"}) ||
      handlesTable(op) ||
      isa<memref::CopyOp, memref::DmaStartOp, memref::DmaWaitOp>(op))
    return false;
  SmallVector<MemoryEffects::EffectInstance> effects;
  interface.getEffects(effects);
  return !effects.empty() && llvm::all_of(effects, [](auto &effect) {
    return effect.getValue() &&
           isa<MemoryEffects::Read, MemoryEffects::Write>(effect.getEffect());
  });
}

/// The first op inside `parent` that a kernel cannot hold.
static Operation *findHostOnly(Operation *parent) {
  Operation *found = nullptr;
  parent->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == parent || isAccess(op) ||
        isa<memref::AllocaOp, cf::AssertOp, SlotOp, LaneOp>(op) ||
        (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
         !isa<linalg::LinalgOp>(op)) ||
        isMemoryEffectFree(op))
      return WalkResult::advance();
    found = op;
    return WalkResult::interrupt();
  });
  return found;
}

bool gpu_lowering::isKernel(Operation *op) {
  if (isa<linalg::LinalgOp>(op))
    return true;
  // A launch has no results, so a loop that has some stays on the host.
  if (op->getNumResults() != 0 || op->hasTrait<OpTrait::IsTerminator>())
    return false;
  return isAccess(op) ||
         (isa<RegionBranchOpInterface>(op) && !findHostOnly(op) &&
          op->walk([](Operation *inner) {
              return isAccess(inner) ? WalkResult::interrupt()
                                     : WalkResult::advance();
            }).wasInterrupted());
}

static bool isHostFill(Operation *op, SymbolTableCollection &symbols) {
  auto fill = dyn_cast<linalg::FillOp>(op);
  return fill && isOnHost(fill.output(), symbols);
}

HostOps gpu_lowering::findHostOps(ModuleOp root) {
  HostOps found;
  SymbolTableCollection symbols;
  root.walk([&](Operation *op) {
    if (isHostFill(op, symbols))
      found.fills.insert(op);
    if (auto arena = dyn_cast<ArenaOp>(op);
        arena && arena.getGlobal() && isOnHost(arena, symbols))
      found.arenas.insert(
          symbols.lookupNearestSymbolFrom(op, arena.getGlobalAttr()));
  });
  return found;
}

InFlightDiagnostic gpu_lowering::refuse(Operation *op) {
  return op->emitOpError("cannot be lowered for a GPU: ");
}

static LogicalResult checkTypes(Operation *op, TypeRange types) {
  for (Type type : types) {
    if (isa<TensorType>(type))
      return refuse(op) << "it is not bufferized";
    auto buffer = dyn_cast<BaseMemRefType>(type);
    if (buffer && buffer.getMemorySpace())
      return refuse(op) << type << " is not in the default memory space";
    if (isTable(type) && !handlesTable(op))
      return refuse(op) << type
                        << " holds other buffers, and can only be loaded from "
                           "and stored to";
  }
  return success();
}

/// LLVM computes these by calls to a library, which a GPU does not have.
static LogicalResult checkNumbers(Operation *op) {
  if (!isIn(op, {"arith", "math"}) ||
      isa<arith::BitcastOp, arith::SelectOp, arith::ConstantOp>(op))
    return success();
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  llvm::transform(types, types.begin(),
                  [](Type type) { return getElementTypeOrSelf(type); });
  for (Type type : types)
    if (type.isIntOrFloat() && type.getIntOrFloatBitWidth() > 64 &&
        llvm::any_of(types, llvm::IsaPred<FloatType>))
      return refuse(op) << "a kernel has no floating-point ops on " << type;
  return success();
}

static LogicalResult checkKernel(Operation *op,
                                 SymbolTableCollection &symbols) {
  if (Operation *inner = findHostOnly(op))
    return refuse(inner) << "it is inside a kernel, and needs the host";
  WalkResult numbers = op->walk(
      [](Operation *inner) { return WalkResult(checkNumbers(inner)); });
  if (numbers.wasInterrupted() || failed(checkStack(op)))
    return failure();

  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  uint64_t bytes = 0;
  for (Value input : inputs) {
    auto type = dyn_cast<MemRefType>(input.getType());
    if (type && isOnHost(input, symbols) && !isHostFill(op, symbols))
      return refuse(op) << "only swaps may touch the host pool";
    if (!matchPattern(input, m_Constant()))
      bytes += 8 * (type ? 3 + 2 * type.getRank() : 1);
  }
  if (bytes > mostParameterBytes)
    return refuse(op) << "its kernel needs " << bytes
                      << " bytes of parameters, and a launch takes "
                      << mostParameterBytes;
  return success();
}

static LogicalResult checkAllocation(Operation *op, MemRefType type,
                                     uint64_t alignment) {
  if (!type.getLayout().isIdentity())
    return refuse(op) << "'gpu.alloc' needs the identity layout";
  if (alignment > deviceAlignment)
    return refuse(op) << "it needs an alignment of " << alignment
                      << ", and the driver gives " << deviceAlignment;
  return success();
}

Operation *gpu_lowering::findPassingOn(Value buffer) {
  SmallVector<Operation *> users(buffer.getUsers());
  while (!users.empty()) {
    Operation *user = users.pop_back_val();
    auto store = dyn_cast<memref::StoreOp>(user);
    if (isa<ViewLikeOpInterface>(user))
      llvm::append_range(users, user->getUsers());
    else if (isa<RegionBranchOpInterface, BranchOpInterface,
                 SelectLikeOpInterface>(user) ||
             (store && handlesTable(store)) ||
             (user->hasTrait<OpTrait::IsTerminator>() &&
              !isa<FunctionOpInterface>(user->getParentOp())))
      return user;
  }
  return nullptr;
}

/// Each `memref.dealloc` must be known to free either host or device memory.
static LogicalResult checkHostAllocation(memref::AllocOp alloc) {
  if (Operation *user = findPassingOn(alloc))
    return refuse(user) << "it passes on a host buffer that is not planned";
  return success();
}

static LogicalResult checkGlobal(Operation *user, FlatSymbolRefAttr name,
                                 SymbolTableCollection &symbols) {
  auto global = symbols.lookupNearestSymbolFrom<memref::GlobalOp>(user, name);
  if (!global.getConstant() && (global.isPublic() || global.isExternal()))
    return refuse(user) << "other code could use " << name
                        << " on the host, and miss its copy on the device";
  if (isOnHost(user->getResult(0), symbols))
    return success();
  return checkAllocation(user, global.getType(),
                         global.getAlignment().value_or(1));
}

static LogicalResult checkSwap(SwapOpInterface swap) {
  for (MemRefType type :
       {swap.getSource().getType(), swap.getTarget().getType()})
    if (!type.isStrided())
      return refuse(swap) << type << " is not strided";
  return success();
}

static LogicalResult checkHostOp(Operation *op,
                                 SymbolTableCollection &symbols) {
  if (handlesTable(op))
    return success();
  if (isIn(op, {"gpu", "async"}))
    return refuse(op) << "this lowering makes all tasks and streams itself";
  if (auto swap = dyn_cast<SwapOpInterface>(op))
    return checkSwap(swap);
  if (auto get = dyn_cast<memref::GetGlobalOp>(op))
    return checkGlobal(op, get.getNameAttr(), symbols);
  if (auto arena = dyn_cast<ArenaOp>(op))
    return isOnHost(arena, symbols)
               ? success()
               : checkAllocation(op, arena.getType(), arena.getAlignment());
  if (auto alloc = dyn_cast<memref::AllocOp>(op))
    return isOnHost(alloc, symbols)
               ? checkHostAllocation(alloc)
               : checkAllocation(op, alloc.getType(),
                                 alloc.getAlignment().value_or(1));
  if (auto stack = dyn_cast<memref::AllocaOp>(op)) {
    if (!isa<FunctionOpInterface>(op->getParentOp()) ||
        !op->getBlock()->isEntryBlock())
      return refuse(op) << "it is not in its function's first block";
    return checkAllocation(op, stack.getType(),
                           stack.getAlignment().value_or(1));
  }
  if (isa<memref::CopyOp, memref::LoadOp>(op)) {
    for (Type type : op->getOperandTypes())
      if (isa<BaseMemRefType>(type) &&
          !(isa<MemRefType>(type) && cast<MemRefType>(type).isStrided()))
        return refuse(op) << type << " is not ranked and strided";
    return checkKernel(op, symbols);
  }
  if (auto call = dyn_cast<CallOpInterface>(op)) {
    auto callee = dyn_cast_if_present<FunctionOpInterface>(
        call.resolveCallableInTable(&symbols));
    if ((!callee || callee.isExternal()) &&
        (hasBufferOperand(op) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>)))
      return refuse(op) << "the callee is not in this module, and may expect "
                           "host memory";
    return success();
  }

  // These declare no effects, but read a buffer or let other ops read one.
  bool mayTouch = isa<LLVM::IntToPtrOp, memref::ReshapeOp>(op) ||
                  (isa<UnrealizedConversionCastOp>(op) && hasBufferOperand(op));
  if (hasBufferOperand(op) && !isMemoryEffectFree(op))
    mayTouch |= !isa<memref::DeallocOp, BorrowOp, SlotOp, LaneOp,
                     RegionBranchOpInterface, BranchOpInterface>(op);
  if (mayTouch)
    return refuse(op) << "it would touch device memory from the host";
  return success();
}

LogicalResult gpu_lowering::checkLegality(ModuleOp module) {
  SymbolTableCollection symbols;
  WalkResult result = module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<ModuleOp>(op))
      return op == module ? WalkResult::advance() : WalkResult::skip();
    bool becomesKernel = isKernel(op);
    if (failed(checkTypes(op, op->getOperandTypes())) ||
        failed(checkTypes(op, op->getResultTypes())) ||
        failed(becomesKernel ? checkKernel(op, symbols)
                             : checkHostOp(op, symbols)))
      return WalkResult::interrupt();
    return becomesKernel ? WalkResult::skip() : WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}
