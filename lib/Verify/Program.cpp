//===- Program.cpp - The functions of a module, and their calls -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verify/Program.h"

#include "Dialect/ValueKinds.h"
#include "Verify/PostOrder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;
using namespace stow::verify;

Value verify::getOutermostBytes(Value buffer) {
  buffer = getViewRoot(buffer);
  while (isa_and_present<SlotOp, LaneOp>(buffer.getDefiningOp()))
    buffer = getViewRoot(buffer.getDefiningOp()->getOperand(0));
  return buffer;
}

bool verify::containsSwap(Operation *op) {
  return op->walk([](SwapOpInterface) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

bool Access::add(const Access &other) {
  bool grew = false;
  for (bool Access::*flag : {&Access::reads, &Access::writes, &Access::frees,
                             &Access::isOpaque, &Access::escapes})
    if (other.*flag && !(this->*flag))
      grew = this->*flag = true;
  return grew;
}

bool Function::isReturn(const Step &step) const {
  return step.ends && step.op->getParentOp() == op && !step.op->getNextNode() &&
         step.op->getNumSuccessors() == 0;
}

const Function *Program::getCallee(Operation *op) const {
  auto call = dyn_cast<CallOpInterface>(op);
  auto number =
      numbers.find(call ? call.resolveCallableInTable(&symbols) : nullptr);
  return number == numbers.end() ? nullptr : &functions[number->second];
}

BlockArgument Program::getParameter(OpOperand &operand) const {
  const Function *callee = getCallee(operand.getOwner());
  if (!callee)
    return {};
  OperandRange passed =
      cast<CallOpInterface>(operand.getOwner()).getArgOperands();
  size_t index = &operand - passed.getBase();
  return index < std::min(passed.size(), callee->arguments.size())
             ? callee->op.getArgument(index)
             : BlockArgument();
}

bool Program::isFrame(OpOperand &operand) const {
  BlockArgument parameter = getParameter(operand);
  return parameter &&
         getCallee(operand.getOwner())
             ->op.getArgAttr(parameter.getArgNumber(), annotation::arena);
}

Access Program::getAccess(OpOperand &operand) const {
  Operation *op = operand.getOwner();
  if (BlockArgument parameter = getParameter(operand))
    return getCallee(op)->arguments[parameter.getArgNumber()];

  Access access;
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  if (!effects) {
    access.isOpaque = true;
    // An external function neither keeps nor frees an argument.
    access.escapes = !isa<CallOpInterface>(op);
    return access;
  }
  SmallVector<MemoryEffects::EffectInstance> all;
  effects.getEffects(all);
  for (const MemoryEffects::EffectInstance &effect : all) {
    bool writes = isa<MemoryEffects::Write>(effect.getEffect());
    if (effect.getValue() != operand.get()) {
      access.isOpaque |= writes && !effect.getValue() && !effect.getSymbolRef();
      continue;
    }
    access.writes |= writes;
    access.reads |= isa<MemoryEffects::Read>(effect.getEffect());
    access.frees |= isa<MemoryEffects::Free>(effect.getEffect());
  }
  // The window of a pooling op gives only its shape.
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    access.reads &= structured.payloadUsesValueFromOperand(&operand);
  else if (!access.reads && !access.writes && !access.frees &&
           !op->hasTrait<OpTrait::ReturnLike>())
    std::tie(access.isOpaque, access.escapes) = std::pair(true, !all.empty());
  return access;
}

std::optional<SmallVector<Value>>
Program::getCallSources(OpResult result) const {
  auto call = dyn_cast<CallOpInterface>(result.getOwner());
  if (!call)
    return std::nullopt;
  unsigned index = result.getResultNumber();
  SmallVector<Value> sources;
  if (const Function *callee = getCallee(call)) {
    if (index < callee->returned.size())
      for (unsigned argument : callee->returned[index].list())
        sources.push_back(call.getArgOperands()[argument]);
    return sources;
  }
  auto declaration = dyn_cast_if_present<FunctionOpInterface>(
      call.resolveCallableInTable(&symbols));
  if (declaration && declaration.getResultAttr(index, annotation::owned))
    return sources;
  return std::nullopt;
}

/// Tells whether callers have more to learn than before.
bool Program::summarize(Function &function) {
  const Holders &holders = function.holders.emplace(
      function.op, function.graph,
      [&](OpResult result) { return getCallSources(result); });
  Block *entry = &function.op.front();
  bool grew = false;
  function.graph.forEachStep([&](const Step &step) {
    if (!function.isReturn(step)) {
      for (Use use : step.uses)
        for (HolderId id :
             holders.getOrigins(use.get()).list(0, holders.getNumArguments()))
          grew |= function
                      .arguments[cast<BlockArgument>(holders[id].value)
                                     .getArgNumber()]
                      .add(getAccess(*use.operand));
      return;
    }
    if (function.returned.size() < step.op->getNumOperands())
      function.returned.resize(step.op->getNumOperands());
    for (auto [operand, returned] :
         llvm::zip(step.op->getOperands(), function.returned))
      for (HolderId id : holders.getOrigins(operand).list()) {
        auto argument =
            dyn_cast<BlockArgument>(getOutermostBytes(holders[id].value));
        if (argument && argument.getOwner() == entry &&
            !returned.contains(argument.getArgNumber())) {
          returned.insert(argument.getArgNumber());
          grew = true;
        }
      }
  });
  return grew;
}

Program::Program(ModuleOp module) {
  module.walk([&](FunctionOpInterface function) {
    if (function.isExternal())
      return;
    numbers[function] = functions.size();
    functions.emplace_back(function);
  });

  std::vector<SmallVector<unsigned>> callees(functions.size());
  std::vector<SmallVector<unsigned>> callers(functions.size());
  for (auto [number, function] : llvm::enumerate(functions))
    function.op->walk([&, caller = number](CallOpInterface call) {
      if (const Function *callee = getCallee(call)) {
        callees[caller].push_back(numbers.at(callee->op));
        callers[callees[caller].back()].push_back(caller);
      }
    });
  std::vector<unsigned> calleesFirst =
      getPostOrder(functions.size(), functions.size(),
                   [&](unsigned number) { return ArrayRef(callees[number]); });
  for (unsigned number : calleesFirst) {
    Function &function = functions[number];
    auto symbol = dyn_cast<SymbolOpInterface>(*function.op);
    function.isCalled = !callers[number].empty();
    function.isEntry = !function.isCalled || !symbol.isPrivate();
    order.push_back(&function);
  }

  // Only a recursion needs more than one round.
  for (llvm::BitVector isPending(functions.size(), true); isPending.any();)
    for (unsigned number : calleesFirst) {
      if (!isPending[number])
        continue;
      isPending.reset(number);
      if (summarize(functions[number]))
        for (unsigned caller : callers[number])
          isPending.set(caller);
    }
}
