//===- Calls.cpp - Lets tiling see through calls --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scheduling/Calls.h"

#include "Analysis/Buffers/SizeBounds.h"
#include "Analysis/Tensors/ExtentSources.h"
#include "Analysis/Tensors/TensorLoad.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace stow;

/// By how many times inlining may multiply a module's ops.
static constexpr int64_t maxGrowth = 32;

/// The module's own functions that no recursion reaches again, callees first.
static SmallVector<func::FuncOp> listCalleesFirst(ModuleOp module) {
  SmallVector<func::FuncOp> functions;
  const CallGraph graph(module);
  for (auto cycle = llvm::scc_begin(&graph); !cycle.isAtEnd(); ++cycle)
    if (const CallGraphNode *node = cycle->front();
        !cycle.hasCycle() && !node->isExternal())
      if (auto function =
              dyn_cast<func::FuncOp>(node->getCallableRegion()->getParentOp());
          function && function->getParentOp() == module)
        functions.push_back(function);
  return functions;
}

/// Nothing if it has a use other than a call.
static SmallVector<func::CallOp> getCalls(func::FuncOp function,
                                          const SymbolUserMap &users) {
  ArrayRef<Operation *> all = users.getUsers(function);
  if (!function.isPrivate() || !llvm::all_of(all, llvm::IsaPred<func::CallOp>))
    return {};
  return llvm::map_to_vector(all, llvm::CastTo<func::CallOp>);
}

/// Annotations speak of a function or a call, and would be lost with it.
/// Inlining that loses a bound gives no lower peak, and so is not chosen.
static bool isInlinable(func::FuncOp function, ArrayRef<func::CallOp> calls) {
  auto isPlain = [](DictionaryAttr attrs) {
    return llvm::none_of(attrs, [](NamedAttribute attr) {
      StringRef name = attr.getName();
      return (name.starts_with("stow.") && name != annotation::bound &&
              name != annotation::passedBound) ||
             name.starts_with("bufferization.") || name == "no_inline";
    });
  };
  SmallVector<DictionaryAttr> attrs = {function->getAttrDictionary()};
  function.getAllArgAttrs(attrs);
  function.getAllResultAttrs(attrs);
  for (func::CallOp call : calls)
    attrs.push_back(call->getAttrDictionary());
  return !calls.empty() && function.getBody().hasOneBlock() &&
         holdsTensors(function) && llvm::all_of(attrs, isPlain) &&
         llvm::all_of(function.front(),
                      [](Operation &op) { return isMemoryEffectFree(&op); }) &&
         llvm::all_of(calls, [](func::CallOp call) {
           return runsInProgramOrder(
               call->getParentOfType<FunctionOpInterface>());
         });
}

static int64_t countOps(Operation *root) {
  int64_t count = 0;
  root->walk([&](Operation *) { ++count; });
  return count;
}

bool stow::hasTensorCalls(ModuleOp module) {
  if (llvm::none_of(module.getOps<func::FuncOp>(),
                    [](func::FuncOp function) { return function.isPrivate(); }))
    return false;
  SymbolTableCollection symbols;
  SymbolUserMap users(symbols, module);
  return llvm::any_of(listCalleesFirst(module), [&](func::FuncOp function) {
    return isInlinable(function, getCalls(function, users));
  });
}

void stow::inlineTensorCalls(ModuleOp module) {
  SymbolTableCollection symbols;
  // An inlined function has no calls left, so no call is ever copied.
  SymbolUserMap users(symbols, module);
  int64_t room = maxGrowth * countOps(module);
  for (func::FuncOp function : listCalleesFirst(module)) {
    SmallVector<func::CallOp> calls = getCalls(function, users);
    int64_t added = countOps(function) * int64_t(calls.size());
    if (!isInlinable(function, calls) || added > room)
      continue;
    room -= added;
    for (func::CallOp call : calls) {
      OpBuilder builder(call);
      IRMapping mapping;
      mapping.map(function.getArguments(), call.getOperands());
      for (Operation &op : function.front().without_terminator())
        builder.clone(op, mapping);
      for (auto [result, value] : llvm::zip_equal(
               call.getResults(), function.front().back().getOperands()))
        result.replaceAllUsesWith(mapping.lookup(value));
      call.erase();
    }
    function.erase();
  }
}

/// Follows an extent of a call's result back to the call's operands, if the
/// callee hands it on.
static ExtentSource findSourceInCaller(ExtentSource extent,
                                       SymbolTableCollection &symbols) {
  for (;;) {
    extent = findSource(extent);
    auto call = extent.value.getDefiningOp<func::CallOp>();
    auto callee =
        call && extent.dim
            ? dyn_cast<func::FuncOp>(call.resolveCallableInTable(&symbols))
            : nullptr;
    if (!callee || !callee.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(callee.front().back()))
      return extent;
    ExtentSource inner =
        findSource({callee.front().back().getOperand(
                        cast<OpResult>(extent.value).getResultNumber()),
                    extent.dim});
    auto argument = dyn_cast<BlockArgument>(inner.value);
    if (!argument)
      return extent;
    extent = {call.getOperand(argument.getArgNumber()), inner.dim};
  }
}

void stow::boundArguments(ModuleOp module) {
  auto isDynamic = [](Type type) {
    return isa<RankedTensorType, MemRefType>(type) &&
           !cast<ShapedType>(type).hasStaticShape();
  };
  auto needsBound = [&](func::FuncOp function) {
    return function.isPrivate() &&
           llvm::any_of(function.getArgumentTypes(), isDynamic);
  };
  if (llvm::none_of(module.getOps<func::FuncOp>(), needsBound))
    return;

  SymbolTableCollection symbols;
  SymbolUserMap users(symbols, module);
  DenseMap<Operation *, std::unique_ptr<SizeBounds>> callers;
  SmallVector<func::FuncOp> functions = listCalleesFirst(module);
  for (func::FuncOp function : functions)
    function.walk([&](tensor::DimOp query) {
      ExtentSource own{query.getResult(), std::nullopt};
      if (ExtentSource source = findSourceInCaller(own, symbols);
          !(source == findSource(own))) {
        OpBuilder builder(query);
        query.replaceAllUsesWith(
            buildExtent(builder, source, [](Operation *) { return false; }));
        query.erase();
      }
    });
  for (func::FuncOp function : llvm::reverse(functions)) {
    SmallVector<func::CallOp> calls = getCalls(function, users);
    for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
      if (calls.empty() || !isDynamic(type) ||
          function.getArgAttr(index, annotation::bound))
        continue;
      SmallVector<int64_t> bound(cast<ShapedType>(type).getRank());
      for (func::CallOp call : calls) {
        Operation *caller = call->getParentOfType<FunctionOpInterface>();
        std::unique_ptr<SizeBounds> &bounds = callers[caller];
        if (!bounds)
          bounds = std::make_unique<SizeBounds>(Timeline(caller));
        for (auto [dim, most, extent] : llvm::enumerate(
                 bound, bounds->getProvedShape(call.getOperand(index)))) {
          ExtentSource source =
              findSourceInCaller({call.getOperand(index), dim}, symbols);
          if (ShapedType::isDynamic(extent) && source.dim)
            extent = bounds->getProvedShape(source.value)[*source.dim];
          most = ShapedType::isDynamic(std::min(most, extent))
                     ? ShapedType::kDynamic
                     : std::max(most, extent);
        }
      }
      if (ShapedType::isStaticShape(bound))
        function.setArgAttr(index, annotation::passedBound,
                            Builder(function).getI64ArrayAttr(bound));
    }
  }
}
