//===- State.cpp - Pairs the loads and stores of state --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/State.h"

#include "Analysis/Tensors/SharedState.h"
#include "Analysis/Tensors/TensorGraph.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace stow;
using Load = bufferization::ToTensorOp;
using Store = bufferization::MaterializeInDestinationOp;

/// The argument or global that `op` loads or stores whole, or null.
static Value getState(Operation *op) {
  Value buffer;
  if (auto load = dyn_cast<Load>(op); load && load.getRestrict())
    buffer = load.getBuffer();
  else if (auto store = dyn_cast<Store>(op))
    buffer = store.getDest();
  auto type = buffer ? dyn_cast<MemRefType>(buffer.getType()) : nullptr;
  if (!type || !type.getLayout().isIdentity() ||
      !op->getDiscardableAttrs().empty())
    return {};
  bool isArgument =
      isa<BlockArgument>(buffer) && buffer.getParentBlock()->isEntryBlock() &&
      isa<FunctionOpInterface>(buffer.getParentBlock()->getParentOp());
  return isArgument || buffer.getDefiningOp<memref::GetGlobalOp>() ? buffer
                                                                   : Value();
}

/// The same for all names of one global.
static const void *getKey(Value buffer) {
  auto global = buffer.getDefiningOp<memref::GetGlobalOp>();
  return global ? global.getNameAttr().getAsOpaquePointer()
                : buffer.getAsOpaquePointer();
}

namespace {
class StatePairer {
public:
  explicit StatePairer(ModuleOp module)
      : shared(module, SharedState::Outside::IsDistinct) {}

  /// Erases ops only now, since `shared` knows them by their addresses.
  ~StatePairer();

  void run(Block &block);

private:
  bool touchesBuffers(Operation *op);
  bool joins(Operation *access);
  void pair(ArrayRef<Operation *> accesses);
  void endStretch(Operation *next);

  SharedState shared;
  SymbolTableCollection symbols;
  DenseMap<Operation *, bool> calleeTouchesBuffers;
  SmallVector<Operation *> obsolete;

  // The current stretch.
  Operation *start = nullptr;
  llvm::MapVector<const void *, SmallVector<Operation *, 2>> accessesByKey;
  DenseMap<unsigned, const void *> keyByMemory;
};
} // namespace

bool StatePairer::touchesBuffers(Operation *root) {
  auto isBuffer = [](Type type) {
    return !isa<TensorType>(type) && mayHoldBuffer(type);
  };
  return root
      ->walk([&](Operation *op) {
        bool touches = llvm::any_of(op->getOperandTypes(), isBuffer) &&
                       !readsOnlyShape(op);
        if (auto call = dyn_cast<CallOpInterface>(op); call && !touches) {
          auto callee = dyn_cast_if_present<FunctionOpInterface>(
              call.resolveCallableInTable(&symbols));
          // A recursive call finds the worst case, which is noted first.
          if (callee && calleeTouchesBuffers.try_emplace(callee, true).second &&
              !callee.isExternal()) {
            bool found = touchesBuffers(callee);
            calleeTouchesBuffers[callee] = found;
          }
          touches = calleeTouchesBuffers.lookup_or(callee, true);
        }
        return touches ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Adds the access to the stretch, unless that knows its memory by another name
/// or it has made no promise to be the only name.
bool StatePairer::joins(Operation *access) {
  const void *key = getKey(getState(access));
  auto store = dyn_cast<Store>(access);
  if (store && !store.getRestrict() && !accessesByKey.contains(key))
    return false;
  for (unsigned memory : shared.getReads(access) | shared.getWrites(access))
    if (keyByMemory.try_emplace(memory, key).first->second != key)
      return false;
  accessesByKey[key].push_back(access);
  return true;
}

void StatePairer::pair(ArrayRef<Operation *> accesses) {
  Operation *first = accesses.front();
  bool isStored = llvm::any_of(accesses, llvm::IsaPred<Store>);
  auto isWritable = [](Operation *op) { return cast<Load>(op).getWritable(); };
  auto getTensorType = [](Operation *op) {
    return isa<Load>(op) ? op->getResult(0).getType()
                         : op->getOperand(0).getType();
  };
  // Updates of a writable tensor that is never stored may be meant to show.
  if ((!isStored && llvm::any_of(accesses, isWritable)) ||
      !llvm::all_equal(llvm::map_range(accesses, getTensorType)))
    return;

  OpBuilder builder(start);
  Value buffer = getState(first);
  if (Operation *global = buffer.getDefiningOp())
    buffer = builder.clone(*global)->getResult(0);
  Value current = Load::create(builder, first->getLoc(), getTensorType(first),
                               buffer, /*restrict=*/true, isStored);
  current.getDefiningOp()->setAttr(annotation::state, builder.getUnitAttr());
  Store last;
  for (Operation *access : accesses) {
    auto store = dyn_cast<Store>(access);
    if (!store) {
      access->replaceAllUsesWith(ValueRange(current));
      obsolete.push_back(access);
      continue;
    }
    if (last)
      obsolete.push_back(last);
    last = store;
    current = store.getSource();
  }
  if (!last)
    return;
  last.getDestMutable().set(buffer);
  last.setRestrict(false);
  last->setAttr(annotation::state, builder.getUnitAttr());
}

void StatePairer::endStretch(Operation *next) {
  for (ArrayRef<Operation *> accesses : llvm::make_second_range(accessesByKey))
    pair(accesses);
  accessesByKey.clear();
  keyByMemory.clear();
  start = next;
}

void StatePairer::run(Block &block) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(block));
  if (llvm::none_of(ops, getState))
    return;
  start = ops.front();
  for (Operation *op : ops)
    if (getState(op) ? !joins(op) : op == ops.back() || touchesBuffers(op))
      endStretch(op->getNextNode());
}

StatePairer::~StatePairer() {
  for (Operation *op : obsolete) {
    Operation *global = getState(op).getDefiningOp();
    op->erase();
    if (global && global->use_empty())
      global->erase();
  }
}

void stow::pairStateAccesses(ModuleOp module) {
  StatePairer pairer(module);
  module.walk<WalkOrder::PreOrder>([&](FunctionOpInterface function) {
    if (runsInProgramOrder(function))
      function->walk<WalkOrder::PreOrder>([&](Operation *op) {
        // The iterations of a parallel loop would share what is updated.
        if (op->hasTrait<OpTrait::HasParallelRegion>() ||
            !isa<FunctionOpInterface, RegionBranchOpInterface>(op))
          return WalkResult::skip();
        for (Region &region : op->getRegions())
          for (Block &block : region)
            pairer.run(block);
        return WalkResult::advance();
      });
    return WalkResult::skip();
  });
}
