//===- HostPlacement.cpp - Put given buffers on the host ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Swapping/HostPlacement.h"

#include "Allocation/Boundary.h"
#include "Analysis/Target/Pools.h"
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

static bool hasHostSignature(FunctionOpInterface function) {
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

static memref::AllocOp allocateLike(ImplicitLocOpBuilder &b, Value value) {
  auto type = cast<MemRefType>(value.getType());
  SmallVector<Value> extents;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      extents.push_back(b.createOrFold<memref::DimOp>(value, dim));
  return memref::AllocOp::create(b, type, extents);
}

static SmallVector<Attribute> getOtherStreams(FunctionOpInterface function) {
  llvm::SmallSetVector<Attribute, 4> streams;
  function->walk([&](Operation *op) {
    if (auto stream = op->getAttrOfType<IntegerAttr>(annotation::stream);
        stream && stream.getInt() != 0)
      streams.insert(stream);
  });
  return SmallVector<Attribute>(streams.getArrayRef());
}

/// A return waits for all streams, and so must the copies that precede it.
static void awaitStreams(ImplicitLocOpBuilder &b, ArrayRef<Attribute> streams) {
  for (Attribute stream : streams) {
    auto done = RecordOp::create(b, b.getType<TokenType>());
    done->setAttr(annotation::stream, stream);
    WaitOp::create(b, done);
  }
}

/// Whether the function's ops run one after another, in one block.
static bool isSequential(FunctionOpInterface function) {
  return function.getFunctionBody().hasOneBlock() &&
         !function
              ->walk([](Operation *op) {
                return op->hasAttr(annotation::stream) ||
                               llvm::any_of(op->getResultTypes(), isToken)
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

namespace {
/// A host argument that stays on the device for the whole call, because no
/// point between its uses is known to be safe for a copy.
struct Resident {
  Value argument;
  bool changes = false;
};
} // namespace

static SmallVector<Resident> findResidents(FunctionAnalysis &analysis,
                                           SymbolTableCollection &symbols) {
  SmallVector<Resident> residents;
  FunctionOpInterface function = analysis.function;
  if (function->hasAttr(annotation::anyOrder))
    return residents;
  for (Value argument : function.getArguments()) {
    std::optional<HolderId> id = analysis.flow.findHolder(argument);
    if (!id || !isOnHost(argument, symbols))
      continue;
    const Holder &holder = analysis.flow.holders[*id];
    const Fate &fate = analysis.lifetimes.getFate(*id);
    bool isPassedOnAsHost =
        llvm::any_of(holder.uses, [&](const Holder::Use &use) {
          return llvm::any_of(use.op->getOpOperands(), [&](OpOperand &operand) {
            return operand.get() == use.value && expectsHost(operand, symbols);
          });
        });
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type || !type.getLayout().isIdentity() || isPassedOnAsHost ||
        fate.escape || fate.returned || fate.freed)
      continue;
    if ((fate.ordering.concurrent && fate.changed) ||
        (!holder.targets.empty() && !function.getFunctionBody().hasOneBlock()))
      residents.push_back({argument, fate.changed});
  }
  return residents;
}

/// Fetches the arguments before all streams start, and writes them back after
/// all have finished.
static void makeResident(FunctionOpInterface function,
                         ArrayRef<Resident> residents, ArrayRef<Pool> pools) {
  SmallVector<Attribute> streams = getOtherStreams(function);
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Type token = b.getType<TokenType>();
  SmallVector<std::pair<Value, Value>> changed;
  for (auto [argument, changes] : residents) {
    Attribute space = cast<MemRefType>(argument.getType()).getMemorySpace();
    if (pools[findDevicePool(pools, space)].space != space)
      continue;
    auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
    Value copy = allocateLike(b, argument);
    for (OpOperand *use : uses)
      use->set(copy);
    WaitOp::create(b, SwapInOp::create(b, token, argument, copy));
    if (changes)
      changed.emplace_back(copy, argument);
  }
  for (Attribute stream : streams)
    WaitOp::create(b, RecordOp::create(b, token))
        ->setAttr(annotation::stream, stream);

  for (Operation *exit : getExits(function)) {
    b.setInsertionPoint(exit);
    awaitStreams(b, streams);
    for (auto [copy, argument] : changed)
      WaitOp::create(b, SwapOutOp::create(b, token, copy, argument));
  }
}

static Value copyToHost(Operation *exit, Value value, StringAttr host,
                        ArrayRef<Attribute> streams) {
  ImplicitLocOpBuilder b(value.getLoc(), exit);
  awaitStreams(b, streams);
  memref::AllocOp copy = allocateLike(b, value);
  copy->setDiscardableAttr(annotation::pool, host);
  WaitOp::create(b, SwapOutOp::create(b, b.getType<TokenType>(), value, copy));
  return copy;
}

static LogicalResult placeResults(FunctionOpInterface function,
                                  const NewResults &newResults,
                                  const Pool &pool,
                                  SymbolTableCollection &symbols) {
  StringAttr host = pool.name;
  SmallVector<Operation *> exits = getExits(function);
  SmallVector<Attribute> streams = getOtherStreams(function);
  for (Operation *exit : exits)
    for (OpOperand &result : exit->getOpOperands()) {
      if (!expectsHost(result, symbols) || isOnHost(result.get(), symbols))
        continue;
      if (!newResults.isHandedOver(result.get()) ||
          !cast<MemRefType>(result.get().getType()).getLayout().isIdentity())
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
      if (newResults.isPlainAllocation(root) && exits.size() == 1)
        root.getDefiningOp()->setDiscardableAttr(annotation::pool, host);
      else
        result.set(copyToHost(exit, result.get(), host, streams));
    }
  return success();
}

LogicalResult stow::placeOnHost(ModuleOp module, ArrayRef<OnHost> kinds,
                                const PlannerOptions &options) {
  markBoundary(module, kinds);
  bool placesResults = llvm::is_contained(kinds, OnHost::Results);
  bool needsAnalysis = placesResults;
  SymbolTableCollection symbols;
  module.walk([&](FunctionOpInterface function) {
    if (function.isExternal())
      return;
    needsAnalysis |=
        hasPool(function.getAllResultAttrs()) ||
        (hasPool(function.getAllArgAttrs()) && !isSequential(function));
    for (Block &block : function.getFunctionBody())
      hoistHostConstants(block, symbols);
  });
  if (!needsAnalysis)
    return success();

  NewResults newResults;
  DenseMap<Operation *, SmallVector<Resident>> residents;
  auto onFunction = [&](FunctionAnalysis &analysis, const FunctionPlan &plan) {
    newResults.add(analysis, plan);
    residents[analysis.function] = findResidents(analysis, symbols);
  };
  PlannerOptions quick = options;
  quick.effort = offsets::Effort::Low;
  FailureOr<ModulePlan> plan = planModule(module, quick, {onFunction});
  if (failed(plan))
    return failure();
  for (const FunctionPlan &function : plan->functions)
    if (!residents[function.function].empty())
      makeResident(function.function, residents[function.function],
                   plan->pools);
  // A callee's marks tell its callers where its results are.
  for (const FunctionPlan &function : plan->functions) {
    if (placesResults)
      markNewResults(function.function, newResults, symbols);
    if (failed(placeResults(function.function, newResults,
                            plan->pools[findHostPool(plan->pools)], symbols)))
      return failure();
  }
  return success();
}
