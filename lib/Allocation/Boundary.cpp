//===- Boundary.cpp - What arguments and results are ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Boundary.h"

#include "Allocation/Steps.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

/// One update for all, since each one rebuilds the whole list.
static void markAsHost(MutableArrayRef<DictionaryAttr> attrs,
                       function_ref<bool(unsigned)> accepts) {
  for (auto [index, dictionary] : llvm::enumerate(attrs)) {
    if (!accepts(index))
      continue;
    MLIRContext *context = dictionary.getContext();
    NamedAttrList list(dictionary);
    list.set(annotation::pool, StringAttr::get(context, annotation::hostPool));
    dictionary = list.getDictionary(context);
  }
}

static void markResults(FunctionOpInterface function,
                        function_ref<bool(unsigned)> accepts) {
  SmallVector<DictionaryAttr> attrs;
  function.getAllResultAttrs(attrs);
  markAsHost(attrs, accepts);
  function.setAllResultAttrs(attrs);
}

void stow::markBoundary(ModuleOp module, ArrayRef<OnHost> kinds) {
  if (llvm::is_contained(kinds, OnHost::Constants))
    module.walk([&](memref::GlobalOp global) {
      if (global.getConstant())
        global->setDiscardableAttr(
            annotation::pool,
            StringAttr::get(module.getContext(), annotation::hostPool));
    });
  module.walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    bool isPublic = !function.isExternal() && !function.isPrivate();
    if (isPublic && llvm::is_contained(kinds, OnHost::Arguments)) {
      SmallVector<DictionaryAttr> attrs;
      function.getAllArgAttrs(attrs);
      markAsHost(attrs, [&](unsigned index) {
        return isa<MemRefType, RankedTensorType>(
            function.getArgumentTypes()[index]);
      });
      function.setAllArgAttrs(attrs);
    }
    // An aliased result lies wherever its argument does.
    DenseMap<unsigned, bool> isArgumentOnHost;
    for (auto [argument, result] : getAliases(function))
      isArgumentOnHost[result] =
          !!function.getArgAttr(argument, annotation::pool);
    bool placesAll = isPublic && llvm::is_contained(kinds, OnHost::Results);
    if (placesAll || !isArgumentOnHost.empty())
      markResults(function, [&](unsigned index) {
        return isArgumentOnHost.lookup_or(
            index, placesAll &&
                       isa<RankedTensorType>(function.getResultTypes()[index]));
      });
    return WalkResult::skip();
  });
}

void NewResults::add(FunctionAnalysis &analysis, const FunctionPlan &plan) {
  CalleeSummary summary = summarizeFlow(analysis);
  for (auto [index, result] : llvm::enumerate(summary.results))
    if (result.fresh)
      results.insert({analysis.function, index});
  for (const BufferPlan &buffer : plan.buffers) {
    const Site &site = buffer.site;
    if (!buffer.isHandedOver)
      continue;
    const Holder &holder = analysis.flow.holders[site.holder];
    roots[holder.value] =
        site.kind == Site::Kind::Allocation &&
        site.op->getDiscardableAttrs().empty() &&
        cast<MemRefType>(site.type).getLayout().isIdentity() &&
        !analysis.getFate(site).ordering.concurrent;
    for (HolderId target : holder.targets)
      if (analysis.flow.holders[target].site)
        roots[analysis.flow.holders[target].value] = false;
  }
}

bool NewResults::isHandedOver(Value returned) const {
  return roots.contains(getViewRoot(returned));
}

void stow::markNewResults(FunctionOpInterface function,
                          const NewResults &results,
                          SymbolTableCollection &symbols) {
  if (function.isPrivate())
    return;
  SmallVector<Operation *> exits = getExits(function);
  markResults(function, [&](unsigned index) {
    auto type = dyn_cast<MemRefType>(function.getResultTypes()[index]);
    return type && !exits.empty() && llvm::all_of(exits, [&](Operation *exit) {
             Value returned = exit->getOperand(index);
             return isOnHost(returned, symbols) ||
                    (results.isHandedOver(returned) &&
                     type.getLayout().isIdentity());
           });
  });
}
