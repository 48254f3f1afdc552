//===- HostPlacement.cpp - Put given buffers on the host ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Swap/HostPlacement.h"

#include "Analysis/FunctionAnalysis.h"
#include "Analysis/Pools.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;

static bool hasPool(ArrayAttr dictionaries) {
  return dictionaries && llvm::any_of(dictionaries.getAsRange<DictionaryAttr>(),
                                      [](DictionaryAttr attrs) {
                                        return attrs.contains(annotation::pool);
                                      });
}

bool stow::hasHostSignature(FunctionOpInterface function) {
  return hasPool(function.getAllArgAttrs()) ||
         hasPool(function.getAllResultAttrs());
}

bool stow::usesHostPool(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        auto pool = op->getAttrOfType<StringAttr>(annotation::pool);
        auto function = dyn_cast<FunctionOpInterface>(op);
        return (pool && pool == annotation::hostPool) ||
                       (function && hasHostSignature(function))
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// One update for all, since each one rebuilds the whole list.
static void markMemRefs(TypeRange types, SmallVectorImpl<DictionaryAttr> &attrs,
                        StringAttr host, function_ref<bool(unsigned)> accepts) {
  for (auto [index, type, dictionary] : llvm::enumerate(types, attrs)) {
    NamedAttrList list(dictionary);
    if (isa<MemRefType>(type) && accepts(index))
      list.set(annotation::pool, host);
    dictionary = list.getDictionary(host.getContext());
  }
}

/// The block's readers of a host constant can then share its copies.
static void hoistHostConstants(Block &block, SymbolTableCollection &symbols) {
  DenseMap<Attribute, Value> firstUses;
  block.walk([&](memref::GetGlobalOp use) {
    if (!isOnHost(use, symbols) ||
        use->getParentWithTrait<OpTrait::IsIsolatedFromAbove>() !=
            block.getParentOp())
      return;
    Value &first = firstUses[use.getNameAttr()];
    if (first) {
      use.replaceAllUsesWith(first);
      return use.erase();
    }
    first = use;
    use->moveBefore(&block, block.begin());
  });
}

namespace {
/// The buffers that functions allocate and hand to their callers.
struct NewBuffers {
  /// Each with whether it can be written back part by part as it is made.
  DenseMap<Value, bool> values;

  void add(FunctionAnalysis &analysis, const FunctionPlan &plan) {
    for (const BufferPlan &buffer : plan.buffers) {
      const Site &site = buffer.site;
      if (!buffer.isHandedOver)
        continue;
      const Holder &holder = analysis.flow.holders[site.holder];
      bool isPlain = site.kind == Site::Kind::Allocation &&
                     site.op->getDiscardableAttrs().empty() &&
                     cast<MemRefType>(site.type).getLayout().isIdentity() &&
                     !analysis.getFate(site).ordering.concurrent;
      values[holder.value] = isPlain;
      for (HolderId target : holder.targets)
        if (analysis.flow.holders[target].site)
          values[analysis.flow.holders[target].value] = false;
    }
  }
};
} // namespace

static Value copyToHost(Operation *exit, Value value, StringAttr host) {
  ImplicitLocOpBuilder b(value.getLoc(), exit);
  auto type = cast<MemRefType>(value.getType());
  SmallVector<Value> extents;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      extents.push_back(b.createOrFold<memref::DimOp>(value, dim));
  auto copy = memref::AllocOp::create(b, type, extents);
  copy->setDiscardableAttr(annotation::pool, host);
  WaitOp::create(b, SwapOutOp::create(b, b.getType<TokenType>(), value, copy));
  return copy;
}

static LogicalResult placeResults(FunctionOpInterface function, bool placesAll,
                                  const NewBuffers &newBuffers,
                                  const Pool &pool,
                                  SymbolTableCollection &symbols) {
  StringAttr host = pool.name;
  SmallVector<Operation *> exits;
  for (Block &block : function.getFunctionBody())
    if (block.back().hasTrait<OpTrait::ReturnLike>())
      exits.push_back(&block.back());
  auto canPlace = [&](Value value) {
    return isOnHost(value, symbols) ||
           (newBuffers.values.contains(getViewRoot(value)) &&
            cast<MemRefType>(value.getType()).getLayout().isIdentity());
  };

  SmallVector<DictionaryAttr> attrs;
  function.getAllResultAttrs(attrs);
  markMemRefs(function.getResultTypes(), attrs, host, [&](unsigned index) {
    return placesAll && llvm::all_of(exits, [&](Operation *exit) {
             return canPlace(exit->getOperand(index));
           });
  });
  function.setAllResultAttrs(attrs);

  for (Operation *exit : exits)
    for (OpOperand &result : exit->getOpOperands()) {
      if (!expectsHost(result, symbols) || isOnHost(result.get(), symbols))
        continue;
      if (!canPlace(result.get()))
        return emitError(exit->getLoc(), "result ")
               << result.getOperandNumber()
               << " is to be in the host pool, so it must be a new buffer with "
                  "the identity layout, or one that is there already";
      if (auto type = cast<MemRefType>(result.get().getType());
          type.getMemorySpace() != pool.space)
        return emitError(exit->getLoc(), "result ")
               << result.getOperandNumber() << " cannot move to the host pool: "
               << "it keeps its type " << type
               << ", and the pool has another memory space";
      Value root = getViewRoot(result.get());
      if (newBuffers.values.at(root) && exits.size() == 1)
        root.getDefiningOp()->setDiscardableAttr(annotation::pool, host);
      else
        result.set(copyToHost(exit, result.get(), host));
    }
  return success();
}

LogicalResult stow::placeOnHost(ModuleOp module, ArrayRef<OnHost> kinds,
                                const PlannerOptions &options) {
  auto host = StringAttr::get(module.getContext(), annotation::hostPool);
  if (llvm::is_contained(kinds, OnHost::Constants))
    module.walk([&](memref::GlobalOp global) {
      if (global.getConstant())
        global->setDiscardableAttr(annotation::pool, host);
    });

  bool hasResults = llvm::is_contained(kinds, OnHost::Results);
  SymbolTableCollection symbols;
  auto places = [&](OnHost kind, FunctionOpInterface function) {
    return llvm::is_contained(kinds, kind) &&
           !cast<SymbolOpInterface>(*function).isPrivate();
  };
  module.walk([&](FunctionOpInterface function) {
    if (function.isExternal())
      return;
    hasResults |= hasPool(function.getAllResultAttrs());
    for (Block &block : function.getFunctionBody())
      hoistHostConstants(block, symbols);
    if (!places(OnHost::Arguments, function))
      return;
    SmallVector<DictionaryAttr> attrs;
    function.getAllArgAttrs(attrs);
    markMemRefs(function.getArgumentTypes(), attrs, host,
                [](unsigned) { return true; });
    function.setAllArgAttrs(attrs);
  });
  if (!hasResults)
    return success();

  NewBuffers newBuffers;
  auto onFunction = [&](FunctionAnalysis &analysis, const FunctionPlan &plan) {
    newBuffers.add(analysis, plan);
  };
  PlannerOptions quick = options;
  quick.effort = offsets::Effort::Low;
  quick.onFunction = onFunction;
  FailureOr<ModulePlan> plan = planModule(module, quick);
  if (failed(plan))
    return failure();
  // A callee's marks tell its callers where its results are.
  for (const FunctionPlan &function : plan->functions)
    if (failed(placeResults(
            function.function, places(OnHost::Results, function.function),
            newBuffers, plan->pools[findHostPool(plan->pools)], symbols)))
      return failure();
  return success();
}
