//===- OutParameters.cpp - Turns results into arguments -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/OutParameters.h"

#include "Allocation/Boundary.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;

static bool isConverted(func::FuncOp function) {
  return function.isPublic() && !function.isExternal();
}

/// An out-parameter holds a copy, which a caller must not take for an alias.
static LogicalResult checkCallsGetNewBuffers(ModuleOp module) {
  SymbolTableCollection symbols;
  SmallVector<std::pair<OpResult, func::FuncOp>> received;
  module.walk([&](func::CallOp call) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    for (OpResult value : call.getResults())
      if (isConverted(callee) && isa<MemRefType>(value.getType()) &&
          llvm::none_of(getAliases(callee), [&](AliasedResult alias) {
            return alias.result == value.getResultNumber();
          }))
        received.emplace_back(value, callee);
  });
  if (received.empty())
    return success();

  NewResults results;
  auto onFunction = [&](FunctionAnalysis &analysis, const FunctionPlan &plan) {
    results.add(analysis, plan);
  };
  PlannerOptions quick;
  quick.effort = offsets::Effort::Low;
  if (failed(planModule(module, quick, {onFunction})))
    return failure();
  for (auto [value, callee] : received)
    if (!results.contains(callee, value.getResultNumber()))
      return emitError(value.getLoc(), "with arena=global result ")
             << value.getResultNumber()
             << " of the callee becomes a copy, but it may be a view of "
                "another buffer; make the callee private";
  return success();
}

/// Lets the producer of a result write straight into its out-parameter.
static LogicalResult elideCopy(memref::CopyOp copy,
                               SymbolTableCollection &symbols) {
  Value root = copy.getSource();
  while (isa_and_present<memref::ExpandShapeOp, memref::CollapseShapeOp>(
      root.getDefiningOp()))
    root = root.getDefiningOp()->getOperand(0);
  auto alloc = root.getDefiningOp<memref::AllocOp>();
  if (!alloc || alloc->getBlock() != copy->getBlock() ||
      range_size(alloc->getDiscardableAttrs()) !=
          (isOnHost(alloc, symbols) && isOnHost(copy.getTarget(), symbols)) ||
      !alloc.getType().hasStaticShape() ||
      !alloc.getType().getLayout().isIdentity() ||
      alloc.getAlignment() > outParameterAlignment)
    return failure();

  OpBuilder builder(alloc);
  MemRefType type = alloc.getType();
  Value target = copy.getTarget();
  if (target.getType() != type)
    target = memref::ReinterpretCastOp::create(
        builder, alloc.getLoc(), type, target, /*offset=*/0, type.getShape(),
        type.getStridesAndOffset().first);
  alloc.replaceAllUsesWith(target);
  alloc.erase();
  copy.erase();
  return success();
}

/// Only swaps touch host buffers, so a copy between two crosses the device.
static void swapThroughDevice(memref::CopyOp copy) {
  ImplicitLocOpBuilder b(copy.getLoc(), copy);
  Type token = b.getType<TokenType>();
  auto type = cast<MemRefType>(copy.getTarget().getType());
  SmallVector<Value> sizes;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      sizes.push_back(b.createOrFold<memref::DimOp>(copy.getSource(), dim));
  Value stop = memref::AllocOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType()), sizes);
  WaitOp::create(b, SwapInOp::create(b, token, copy.getSource(), stop));
  WaitOp::create(b, SwapOutOp::create(b, token, stop, copy.getTarget()));
  copy.erase();
}

static bool isHostOutParameter(OpOperand &use, SymbolTableCollection &symbols) {
  auto call = dyn_cast<func::CallOp>(use.getOwner());
  return call && expectsHost(use, symbols) &&
         cast<func::FuncOp>(
             symbols.lookupNearestSymbolFrom(call, call.getCalleeAttr()))
             .getArgAttr(use.getOperandNumber(), "bufferize.result");
}

/// Upstream converts every result that is a memref. So the aliased ones are
/// given another type for the while, and afterwards get their new numbers.
static void disguiseAliasedResults(ModuleOp module, bool isOn) {
  DenseMap<StringRef, SmallVector<AliasedResult>> aliasesOf;
  Builder builder(module);
  for (auto function : module.getOps<func::FuncOp>()) {
    SmallVector<AliasedResult> aliases = getAliases(function);
    if (!isConverted(function) || aliases.empty())
      continue;
    SmallVector<Type> types(function.getResultTypes());
    for (auto [argument, result] : aliases)
      types[result] =
          isOn ? builder.getNoneType() : function.getArgumentTypes()[argument];
    function.setType(
        builder.getFunctionType(function.getArgumentTypes(), types));
    for (Operation *exit : getExits(function))
      for (auto [argument, result] : aliases) {
        OpBuilder before(exit);
        Value value = function.getArgument(argument);
        Operation *disguise = exit->getOperand(result).getDefiningOp();
        if (isOn)
          value = UnrealizedConversionCastOp::create(before, exit->getLoc(),
                                                     types[result], value)
                      .getResult(0);
        exit->setOperand(result, value);
        if (!isOn)
          disguise->erase();
      }
    for (auto [argument, result] :
         isOn ? aliases : SmallVector<AliasedResult>())
      function.setArgAttr(
          argument, annotation::alias,
          builder.getI64IntegerAttr(
              result - llvm::count_if(ArrayRef(types).take_front(result),
                                      llvm::IsaPred<MemRefType>)));
    aliasesOf[function.getName()] = std::move(aliases);
  }
  module.walk([&](func::CallOp call) {
    for (auto [argument, result] : aliasesOf.lookup(call.getCallee())) {
      Value operand = call.getOperand(argument);
      call.getResult(result).replaceAllUsesWith(operand);
      call.getResult(result).setType(isOn ? builder.getNoneType()
                                          : operand.getType());
    }
  });
}

LogicalResult stow::convertResultsToOutParameters(ModuleOp module) {
  if (failed(checkCallsGetNewBuffers(module)))
    return failure();
  disguiseAliasedResults(module, /*isOn=*/true);

  SmallVector<memref::CopyOp> copies;
  bufferization::BufferResultsToOutParamsOpts options;
  options.filterFn = [](func::FuncOp *function) {
    return isConverted(*function);
  };
  options.memCpyFn = [&](OpBuilder &builder, Location loc, Value from,
                         Value to) {
    copies.push_back(memref::CopyOp::create(builder, loc, from, to));
    return success();
  };
  SmallVector<Value> passed;
  options.allocationFn = [&](OpBuilder &builder, Location loc, MemRefType type,
                             ValueRange sizes) {
    return passed.emplace_back(memref::AllocOp::create(
        builder, loc, type, sizes,
        builder.getI64IntegerAttr(outParameterAlignment)));
  };
  options.addResultAttribute = true;
  options.modifyPublicFunctions = true;
  if (failed(bufferization::promoteBufferResultsToOutParams(module, options)))
    return failure();
  disguiseAliasedResults(module, /*isOn=*/false);
  SymbolTableCollection symbols;
  for (Value buffer : passed)
    if (llvm::any_of(buffer.getUses(), [&](OpOperand &use) {
          return isHostOutParameter(use, symbols);
        }))
      buffer.getDefiningOp()->setDiscardableAttr(
          annotation::pool,
          StringAttr::get(module.getContext(), annotation::hostPool));

  for (memref::CopyOp copy : copies) {
    // With several returns, a buffer may be freed on another path.
    if (copy->getParentRegion()->hasOneBlock() &&
        succeeded(elideCopy(copy, symbols)))
      continue;
    if (isOnHost(copy.getSource(), symbols) &&
        isOnHost(copy.getTarget(), symbols))
      swapThroughDevice(copy);
  }
  return success();
}
