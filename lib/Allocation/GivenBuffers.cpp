//===- GivenBuffers.cpp - Count what Stowage does not place ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/Steps.h"
#include "Analysis/Target/Pools.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/ByteSize.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace stow;

void stow::countGivenBuffers(FunctionAnalysis &analysis, ArrayRef<Pool> pools,
                             ArrayRef<Counted> kinds,
                             SymbolTableCollection &symbols,
                             FunctionPlan &plan) {
  plan.counted.resize(pools.size());
  if (kinds.empty() || !plan.isEntry)
    return;

  FunctionOpInterface function = analysis.function;
  DataLayout layout = DataLayout::closest(function);
  auto count = [&](Counted kind, Value value, Operation *owner) {
    auto type = dyn_cast<BaseMemRefType>(value.getType());
    if (!type || !llvm::is_contained(kinds, kind))
      return;
    if (auto ranked = dyn_cast<MemRefType>(type);
        ranked && !type.hasStaticShape() && function->isAncestor(owner))
      type = ranked.clone(analysis.getBounds().getProvedShape(value));
    unsigned pool = findDevicePool(pools, type.getMemorySpace());
    std::optional<int64_t> size = getByteSize(type, layout);
    if (size && *size <= INT64_MAX - plan.counted[pool])
      plan.counted[pool] += *size;
    else
      plan.heap[pool].unbounded = {
          owner, "a buffer that is to be counted has no bound on its size"};
  };

  // Out-parameters count in any case.
  for (auto [index, argument] : llvm::enumerate(function.getArguments()))
    if (!function.getArgAttr(index, annotation::pool) &&
        !function.getArgAttr(index, "bufferize.result"))
      count(Counted::Arguments, argument, function);

  SetVector<Operation *> reached;
  DenseSet<Operation *> globals;
  reached.insert(function);
  for (size_t next = 0; next < reached.size(); ++next)
    reached[next]->walk([&](Operation *op) {
      if (auto call = dyn_cast<CallOpInterface>(op)) {
        if (Operation *callee = call.resolveCallableInTable(&symbols))
          reached.insert(callee);
      } else if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
        Operation *global =
            symbols.lookupNearestSymbolFrom(op, use.getNameAttr());
        if (!global->hasAttr(annotation::pool) && globals.insert(global).second)
          count(Counted::Constants, use, op);
      } else if (auto alloca = dyn_cast<memref::AllocaOp>(op)) {
        count(Counted::Stack, alloca, op);
      }
    });
}
