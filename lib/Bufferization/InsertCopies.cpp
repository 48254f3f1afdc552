//===- InsertCopies.cpp - Makes every write safe in place -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One walk in program order keeps these rules:
//
// - An op writes to a buffer only if no tensor that lies there is needed later.
//   Otherwise the destination is copied first, or those tensors if they are
//   smaller.
// - A loop owns what it carries. Taking an initial value counts as a write to
//   it, and a trip hands on only distinct buffers that the loop made or took.
// - A write to a memref or a global counts as a write to the tensors that were
//   read from it.
//
// This takes the place of One-Shot Bufferize's analysis, which gives wrong
// values round loops, switches, calls and state, and takes cubic time.
//
//===----------------------------------------------------------------------===//

#include "Bufferization/InsertCopies.h"

#include "Analysis/Tensors/Forwarding.h"
#include "Bufferization/TensorAliases.h"
#include "Bufferization/TensorCopies.h"
#include "Bufferization/TensorLiveness.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Interfaces/SubsetOpInterface.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;
using bufferization::BufferRelation;
using Facts = TensorAliases::Facts;

static bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

static SmallVector<Forwarding> getTensorForwardings(Operation *op) {
  return llvm::filter_to_vector(
      getForwardings(op), [](Forwarding flow) { return isTensor(flow.input); });
}

namespace {
class CopyInserter {
public:
  CopyInserter(FunctionOpInterface function, Signatures &signatures,
               TensorAccesses &accesses, const SharedState &shared)
      : function(function), signatures(signatures), accesses(accesses),
        shared(shared), signature(signatures[function]),
        liveness(function, [&](OpOperand &use) { return accesses.reads(use); }),
        written(function.getNumArguments()) {}

  LogicalResult run();

private:
  LogicalResult visit(Region &region);
  LogicalResult visit(Operation *op);
  LogicalResult visitBranch(Operation *op);
  LogicalResult visitControlFlow(RegionBranchOpInterface op);
  LogicalResult handOn(Operation *loop, ArrayRef<Forwarding> flows,
                       Region &from);
  void addInput(Value input, Operation *op, ArrayRef<Forwarding> flows);
  void addResult(OpResult result);
  void narrowSignature();

  LogicalResult write(OpOperand &target);
  LogicalResult writeState(Operation *op, Value view);
  bool isHarmless(OpOperand &use, OpOperand &target);
  bool overwrites(OpOperand &use, Value part);
  bool isAccessedAsState(Value tensor, Operation *op);
  bool isExpendable(OpOperand &use);
  bool forEachAlias(Value tensor, Operation *op,
                    function_ref<bool(Value)> visit);
  Value copyBefore(Operation *op, Value tensor, bool needsContents);
  LogicalResult passCopy(OpOperand &use);
  LogicalResult moveAway(Value tensor, Operation *writer, OpOperand *target);

  FunctionOpInterface function;
  Signatures &signatures;
  TensorAccesses &accesses;
  const SharedState &shared;
  Signature &signature;
  TensorLiveness liveness;
  TensorAliases aliases;
  /// One view of each memory. All others are in its group.
  DenseMap<unsigned, Value> views;
  llvm::BitVector written;
};
} // namespace

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

/// Null, with an error, if `tensor` cannot be copied.
Value CopyInserter::copyBefore(Operation *op, Value tensor,
                               bool needsContents) {
  op = getPlaceAhead(op);
  Operation *previous = op->getPrevNode();
  needsContents &= !aliases[tensor].isUndefined;
  Value copy = needsContents ? copyTensor(op, tensor)
                             : allocateLike(op, tensor, aliases[tensor].origin);
  if (!copy)
    return {};
  for (Operation *added = op->getPrevNode(); added != previous;
       added = added->getPrevNode())
    liveness.add(added);
  aliases.addBuffer(copy, liveness.getRange(op).begin).isUndefined =
      !needsContents;
  return copy;
}

LogicalResult CopyInserter::passCopy(OpOperand &use) {
  Value copy = copyBefore(use.getOwner(), use.get(), accesses.reads(use));
  if (!copy)
    return failure();
  use.set(copy);
  return success();
}

/// Gives the uses of `tensor` from `writer` on, but for `target`, a copy.
LogicalResult CopyInserter::moveAway(Value tensor, Operation *writer,
                                     OpOperand *target) {
  Block *block = tensor.getParentBlock();
  Operation *first = block->findAncestorOpInBlock(*writer);
  if (!first)
    first = block->getTerminator();
  auto getPosition = [&](OpOperand *use) {
    return liveness.getRange(use->getOwner()).begin;
  };
  SmallVector<OpOperand *> moved;
  for (OpOperand &use : tensor.getUses())
    if (&use != target && getPosition(&use) >= liveness.getRange(first).begin &&
        !(use.getOwner()->getBlock() == block &&
          use.getOwner()->isBeforeInBlock(first)))
      moved.push_back(&use);
  llvm::erase(aliases.getGroup(tensor).members, tensor);
  if (moved.empty())
    return success();

  Value copy = copyBefore(first, tensor, /*needsContents=*/true);
  if (!copy)
    return failure();
  for (OpOperand *use : moved) {
    use->set(copy);
    // Views that were made before the writer now lie in the copy, though they
    // stay in the old group.
    if (getPosition(use) < liveness.getRange(writer).begin) {
      aliases.getGroup(tensor).isFrozen = true;
      aliases[copy].madeAt = TensorAliases::readOnly;
    }
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Writes
//===----------------------------------------------------------------------===//

/// Visits the tensors that may share bytes with `tensor` at `op`, for as long
/// as `visit` returns true. Returns whether it saw them all.
bool CopyInserter::forEachAlias(Value tensor, Operation *op,
                                function_ref<bool(Value)> visit) {
  SmallVectorImpl<Value> &members = aliases.getGroup(tensor).members;
  for (size_t index = 0; index < members.size();) {
    if (liveness.isPast(members[index], op)) {
      members[index] = members.back();
      members.pop_back();
    } else if (!visit(members[index++])) {
      return false;
    }
  }
  return true;
}

/// Whether `use` is the destination of an insertion that fills just `part`.
bool CopyInserter::overwrites(OpOperand &use, Value part) {
  auto insert = dyn_cast<SubsetInsertionOpInterface>(use.getOwner());
  if (!insert || &insert.getDestinationOperand() != &use)
    return false;
  return insert.isEquivalentSubset(aliases[part].place, [&](Value a, Value b) {
    return a.getType() == b.getType() && aliases.contains(a) &&
           aliases.contains(b) && aliases[a].place == aliases[b].place;
  });
}

/// Whether `use` does not mind that `target` is written to.
bool CopyInserter::isHarmless(OpOperand &use, OpOperand &target) {
  Operation *writer = target.getOwner();
  if (&use == &target)
    return true;
  if (auto insert = dyn_cast<SubsetInsertionOpInterface>(writer)) {
    // The source may have been computed right where it is to go.
    if (&use == &insert.getSourceOperand())
      return overwrites(target, use.get());
    // The insertions that end a parallel loop add up.
    if (writer->getParentOp()->hasTrait<OpTrait::IsTerminator>() &&
        use.getOwner()->getBlock() == writer->getBlock() &&
        use.getOperandNumber() == target.getOperandNumber())
      return true;
  }
  if (use.getOwner() == writer)
    return use.get().getType() == target.get().getType() &&
           aliases[use.get()].place == aliases[target.get()].place &&
           accesses.goesInStep(use, target);

  // A slice may be updated if all that is left to do with the tensor around it
  // is to put that slice back.
  constexpr unsigned maxDepth = 8;
  Value part = target.get();
  for (unsigned depth = 0;
       part && depth < maxDepth && !writer->isAncestor(use.getOwner());
       ++depth) {
    if (overwrites(use, part))
      return true;
    part = aliases.getWhole(part);
  }
  return false;
}

/// Whether `op` also reaches the bytes of `tensor` through a memref or global.
bool CopyInserter::isAccessedAsState(Value tensor, Operation *op) {
  TensorAliases::Group &group = aliases.getGroup(tensor);
  if (!group.isState)
    return false;
  for (unsigned memory : shared.getReads(op) | shared.getWrites(op))
    if (Value view = views.lookup(memory);
        view && &aliases.getGroup(view) == &group)
      return true;
  return false;
}

/// Whether the function owns the bytes of `use`, and has no more need of them.
bool CopyInserter::isExpendable(OpOperand &use) {
  Operation *op = use.getOwner();
  TensorAliases::Group &group = aliases.getGroup(use.get());
  auto isThis = [&](OpOperand &other) { return &other == &use; };
  return aliases[use.get()].madeAt >= liveness.getPrivateSince(op) &&
         !group.isFrozen && !group.isState && group.arguments.empty() &&
         forEachAlias(use.get(), op, [&](Value other) {
           return !liveness.isUsedBy(other, op, isThis) &&
                  !liveness.isReadAfter(other, op, isThis);
         });
}

static LogicalResult refuseWrite(OpOperand &target, Value origin) {
  InFlightDiagnostic error = emitError(target.getOwner()->getLoc())
                             << "'" << target.getOwner()->getName()
                             << "' must write to ";
  auto argument = dyn_cast<BlockArgument>(origin);
  if (argument && isa<FunctionOpInterface>(argument.getOwner()->getParentOp()))
    return error << "argument " << argument.getArgNumber()
                 << ", which the caller has not given up; mark it '"
                 << annotation::donate << "'";
  return error << "a tensor that is read-only, or that is shared with a memref "
                  "or with other iterations";
}

/// Makes it safe for the owner of `target` to write to that operand.
LogicalResult CopyInserter::write(OpOperand &target) {
  Operation *op = target.getOwner();
  Value tensor = target.get();
  bool mustStay = accesses.needsOwnBuffer(target);
  if (aliases[tensor].madeAt < liveness.getPrivateSince(op) ||
      aliases.getGroup(tensor).isFrozen || isAccessedAsState(tensor, op)) {
    // Whatever froze a parallel loop's output sees its updates, as it asked to.
    if (!op->getParentOp()->hasTrait<OpTrait::IsTerminator>())
      return mustStay ? refuseWrite(target, aliases[tensor].origin)
                      : passCopy(target);
  }

  auto excuse = [&](OpOperand &use) { return isHarmless(use, target); };
  SmallVector<Value> inTheWay;
  double share = 0;
  bool staysInPlace = forEachAlias(tensor, op, [&](Value other) {
    if (!liveness.isUsedBy(other, op, excuse) &&
        (aliases[other].isUndefined ||
         !liveness.isReadAfter(other, op, excuse)))
      return true;
    inTheWay.push_back(other);
    Value whole = aliases.getWhole(other);
    share += estimateShare(
        other, tensor, whole && aliases[whole].place == aliases[tensor].place);
    return mustStay || share < 1;
  });
  if (!staysInPlace)
    return passCopy(target);
  for (Value other : inTheWay)
    if (failed(moveAway(other, op, &target)))
      return failure();
  for (unsigned argument : aliases.getGroup(tensor).arguments)
    written.set(argument);
  return success();
}

/// Makes it safe for `op` to write to the memory of which `view` is a view.
LogicalResult CopyInserter::writeState(Operation *op, Value view) {
  // An update that was computed in its destination is copied onto itself.
  auto isInPlace = [&](OpOperand &use) {
    auto store = dyn_cast<bufferization::MaterializeInDestinationOp>(op);
    auto load =
        aliases[use.get()].place.getDefiningOp<bufferization::ToTensorOp>();
    return store && load && load.getBuffer() == store.getDest();
  };
  SmallVector<Value> inTheWay;
  forEachAlias(view, op, [&](Value other) {
    bool isStored = llvm::any_of(op->getOpOperands(), [&](OpOperand &use) {
      return use.get() == other && isInPlace(use);
    });
    if (!isStored &&
        (liveness.isUsedBy(other, op, isInPlace) ||
         liveness.isReadAfter(other, op, [](OpOperand &) { return false; })))
      inTheWay.push_back(other);
    // An update of a tensor from before the write would undo it.
    aliases[other].madeAt = TensorAliases::readOnly;
    return true;
  });
  return success(llvm::all_of(inTheWay, [&](Value other) {
    return succeeded(moveAway(other, op, /*target=*/nullptr));
  }));
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

/// Makes sure that `loop` owns what the terminators of `from` hand on.
LogicalResult CopyInserter::handOn(Operation *loop, ArrayRef<Forwarding> flows,
                                   Region &from) {
  SmallPtrSet<OpOperand *, 8> seen;
  SmallPtrSet<TensorAliases::Group *, 8> taken;
  for (auto [operand, input] : flows) {
    if (operand->getOwner()->getParentRegion() != &from ||
        !seen.insert(operand).second)
      continue;
    TensorAliases::Group &group = aliases.getGroup(operand->get());
    bool isOwned =
        aliases[operand->get()].madeAt > liveness.getRange(loop).begin &&
        !group.isState && !group.isFrozen && taken.insert(&group).second;
    if (!isOwned && failed(passCopy(*operand)))
      return failure();
  }
  return success();
}

/// Adds a result or block argument of `op` that `flows` lead to.
void CopyInserter::addInput(Value input, Operation *op,
                            ArrayRef<Forwarding> flows) {
  int begin = liveness.getRange(op).begin;
  // Follow what the op's regions hand on unchanged back to where it came in.
  SmallVector<Value> sources;
  llvm::SmallSetVector<Value, 4> inputs, places;
  inputs.insert(input);
  for (size_t next = 0; next < inputs.size(); ++next) {
    for (auto [operand, to] : flows) {
      if (to != inputs[next] || !aliases.contains(operand->get()))
        continue;
      sources.push_back(operand->get());
      const Facts &facts = aliases[operand->get()];
      auto argument = dyn_cast<BlockArgument>(facts.place);
      if (argument && argument.getOwner()->getParentOp() == op &&
          argument.getOwner()->isEntryBlock())
        inputs.insert(argument);
      // A buffer that was made inside overlaps nothing that is older.
      else if (facts.madeAt <= begin || facts.place != facts.origin)
        places.insert(facts.place);
    }
  }
  if (sources.empty()) {
    aliases.addBuffer(input, begin);
    return;
  }
  Facts &facts = aliases.addEither(input, sources);
  if (Value place = places.size() == 1 ? places[0] : nullptr;
      place && !op->isAncestor(place.getParentBlock()->getParentOp()))
    facts.place = place;
}

LogicalResult CopyInserter::visitControlFlow(RegionBranchOpInterface op) {
  SmallVector<Forwarding> flows = getTensorForwardings(op);
  bool isLoop = op.hasLoop() || op->hasTrait<OpTrait::HasParallelRegion>();
  int begin = liveness.getRange(op).begin;
  if (isLoop)
    for (OpOperand &init : op->getOpOperands())
      if (isTensor(init.get()) && failed(write(init)))
        return failure();

  for (Region &region : op->getRegions()) {
    for (Value argument :
         llvm::make_filter_range(region.getArguments(), isTensor)) {
      addInput(argument, op, isLoop ? ArrayRef<Forwarding>() : flows);
      if (isLoop)
        aliases[argument].madeAt = begin + 1;
    }
    if (failed(visit(region)) || (isLoop && failed(handOn(op, flows, region))))
      return failure();
  }

  for (Value result : llvm::make_filter_range(op->getResults(), isTensor))
    addInput(result, op, flows);
  if (!isLoop)
    return success();
  // A result may lie in the buffer of any initial value that can reach it.
  int oldest = begin;
  for (auto [operand, input] : flows) {
    aliases.merge(operand->get(), input);
    oldest = std::min(oldest, aliases[operand->get()].madeAt);
  }
  for (Value result : llvm::make_filter_range(op->getResults(), isTensor))
    aliases[result].madeAt = oldest;
  return success();
}

/// What passes from block to block is only read, so it needs no owner.
LogicalResult CopyInserter::visitBranch(Operation *op) {
  for (auto [operand, input] : getTensorForwardings(op)) {
    // The successor may have been visited, and its writes to state with it.
    if (aliases.getGroup(operand->get()).isState && failed(passCopy(*operand)))
      return failure();
    aliases.merge(operand->get(), input);
  }
  return success();
}

LogicalResult CopyInserter::visit(Region &region) {
  for (Block &block : region)
    for (Value argument : block.getArguments())
      if (isTensor(argument) && !aliases.contains(argument))
        aliases.addBuffer(argument, TensorAliases::readOnly);
  for (Block *block : TensorLiveness::getBlocks(region))
    for (Operation &op : *block)
      if (failed(visit(&op)))
        return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// Other ops
//===----------------------------------------------------------------------===//

/// Whether element after element of `result` is that of `source`, so that equal
/// offsets into tensors of equal types name equal bytes.
static bool keepsGeometry(OpOperand &source, Value result) {
  auto isStatic = [](Value value) {
    return cast<ShapedType>(value.getType()).hasStaticShape();
  };
  return isa<CastOpInterface, DestinationStyleOpInterface>(source.getOwner()) ||
         (isStatic(source.get()) && isStatic(result));
}

void CopyInserter::addResult(OpResult result) {
  Operation *op = result.getOwner();
  int position = liveness.getRange(op).begin;
  if (const Signature *callee = signatures.findCallee(op)) {
    std::optional<unsigned> index = callee->borrows[result.getResultNumber()];
    OperandRange operands = cast<CallOpInterface>(op).getArgOperands();
    if (!index)
      aliases.addBuffer(result, position);
    else if (callee->isAliased[result.getResultNumber()])
      aliases.addSame(result, operands[*index]).isUndefined = false;
    else
      aliases.addPart(result, operands[*index]);
    return;
  }
  auto model = TensorAccesses::getModel(op);
  if (!model) {
    aliases.addBuffer(result, TensorAliases::readOnly);
    return;
  }

  auto sources = model.getAliasingOpOperands(result, accesses.state);
  auto values = llvm::map_to_vector(
      sources, [](auto source) { return source.opOperand->get(); });
  if (values.empty()) {
    aliases.addBuffer(result, position).isUndefined =
        !model.resultBufferizesToMemoryWrite(result, accesses.state);
  } else if (auto source = *sources.begin();
             values.size() > 1 || !source.isDefinite) {
    aliases.addEither(result, values);
  } else {
    bool isSame = source.relation == BufferRelation::Equivalent &&
                  keepsGeometry(*source.opOperand, result);
    (isSame ? aliases.addSame(result, values[0])
            : aliases.addPart(result, values[0]))
        .isUndefined =
        aliases[values[0]].isUndefined && !accesses.writes(*source.opOperand);
  }
  if (!model.isWritable(result, accesses.state))
    aliases[result].madeAt = TensorAliases::readOnly;

  if (std::optional<unsigned> memory = shared.getViewedMemory(op)) {
    aliases.merge(result, views.try_emplace(*memory, result).first->second);
    aliases.getGroup(result).isState = true;
  }
}

LogicalResult CopyInserter::visit(Operation *op) {
  if (auto flow = dyn_cast<RegionBranchOpInterface>(op))
    return visitControlFlow(flow);
  if (isa<BranchOpInterface>(op))
    return visitBranch(op);

  for (unsigned memory : shared.getWrites(op))
    if (Value view = views.lookup(memory); view && failed(writeState(op, view)))
      return failure();
  for (OpOperand &use : op->getOpOperands()) {
    if (!isTensor(use.get()))
      continue;
    if (accesses.writes(use) && failed(write(use)))
      return failure();
    if (!accesses.writes(use) && signatures.mayLend(use) && !isExpendable(use))
      signatures.withdrawDonation(use);
    if (accesses.exposes(use))
      aliases.getGroup(use.get()).isFrozen = true;
  }
  for (Region &region : op->getRegions())
    if (failed(visit(region)))
      return failure();
  for (OpResult result : op->getOpResults())
    if (isTensor(result))
      addResult(result);
  return success();
}

void CopyInserter::narrowSignature() {
  DenseMap<TensorAliases::Group *, unsigned> numAliasedIn;
  for (BlockArgument argument : function.getArguments()) {
    unsigned index = argument.getArgNumber();
    bool isAliased = !!function.getArgAttr(index, annotation::alias);
    if (isAliased)
      written.set(index);
    if (isAliased && isTensor(argument))
      ++numAliasedIn[&aliases.getGroup(argument)];
  }
  signature.writes = written &= signature.mayWrite;
  for (BlockArgument argument : function.getArguments())
    if (isTensor(argument))
      signature.exposes[argument.getArgNumber()] =
          aliases.getGroup(argument).isFrozen;

  SmallVector<Operation *> exits = getExits(function);
  for (auto [argument, result] : getAliases(function))
    for (Operation *exit : exits)
      if (Value value = exit->getOperand(result); isTensor(value))
        signature.liesApart[result] =
            signature.liesApart[result] &&
            numAliasedIn.lookup(&aliases.getGroup(value)) ==
                unsigned(aliases[value].place ==
                         function.getArgument(argument));

  if (!signature.mayBorrow || exits.size() != 1)
    return;
  for (auto [returned, borrowed] :
       llvm::zip_equal(exits[0]->getOperands(), signature.borrows)) {
    if (!isTensor(returned) || borrowed)
      continue;
    Value whole = returned;
    while (Value next = aliases.getWhole(whole))
      whole = next;
    auto argument = dyn_cast<BlockArgument>(aliases[whole].place);
    if (argument && argument.getOwner() == &function.front() &&
        !function.getArgAttr(argument.getArgNumber(), annotation::alias))
      borrowed = argument.getArgNumber();
  }
}

LogicalResult CopyInserter::run() {
  for (BlockArgument argument : function.getArguments()) {
    if (!isTensor(argument))
      continue;
    unsigned index = argument.getArgNumber();
    aliases.addBuffer(argument,
                      signature.mayWrite[index] ? 0 : TensorAliases::readOnly);
    aliases.getGroup(argument).arguments.set(index);
  }
  if (failed(visit(function.getFunctionBody())))
    return failure();
  narrowSignature();
  return success();
}

LogicalResult stow::insertCopies(FunctionOpInterface function,
                                 Signatures &signatures,
                                 TensorAccesses &accesses,
                                 const SharedState &shared) {
  keepIterationsApart(function);
  return CopyInserter(function, signatures, accesses, shared).run();
}
