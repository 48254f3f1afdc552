//===- Signatures.cpp - What a call does to tensors -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/Signatures.h"

#include "Analysis/Tensors/Ties.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;
using bufferization::BufferizationDialect;

/// `isClosed` says that all calls of the function are direct, and in sight.
/// Such a call copies whatever its callee must not overwrite.
static Signature assumeWorst(FunctionOpInterface function, bool isClosed) {
  Signature signature;
  for (unsigned index : llvm::seq(function.getNumArguments())) {
    auto writable = function.getArgAttrOfType<BoolAttr>(
        index, BufferizationDialect::kWritableAttrName);
    auto access = function.getArgAttrOfType<StringAttr>(
        index, BufferizationDialect::kBufferAccessAttrName);
    bool mayWrite = writable ? writable.getValue()
                             : isClosed || function.isExternal() ||
                                   isDonated(function, index);
    // Upstream's mark, which has the last word, will be gone.
    if (!mayWrite)
      function.removeArgAttr(index, annotation::donate);
    if (access && function.isExternal())
      mayWrite = access.strref().contains("write");
    signature.mayWrite.push_back(mayWrite);
    signature.reads.push_back(!access || !function.isExternal() ||
                              access.strref().contains("read"));
  }
  signature.exposes.resize(function.getNumArguments(), !function.isExternal());
  for (Type type : function.getResultTypes())
    signature.isTensor.push_back(isa<RankedTensorType>(type));
  signature.borrows.resize(function.getNumResults());
  signature.isAliased.resize(function.getNumResults());
  signature.liesApart.resize(function.getNumResults(), true);
  for (auto [argument, result] : getAliases(function)) {
    signature.mayWrite.set(argument);
    signature.borrows[result] = argument;
    signature.isAliased.set(result);
    signature.liesApart[result] = signature.isTensor[result];
  }
  signature.writes = signature.mayWrite;
  return signature;
}

Signatures::Signatures(ModuleOp module) {
  DenseSet<StringRef> addressTaken;
  module.walk([&](func::ConstantOp op) { addressTaken.insert(op.getValue()); });
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (!function.isExternal())
      continue;
    functions.push_back(function);
    signatures[function] = assumeWorst(function, /*isClosed=*/false);
  }

  const CallGraph graph(module);
  for (auto cycle = llvm::scc_begin(&graph); !cycle.isAtEnd(); ++cycle) {
    for (const CallGraphNode *node : *cycle) {
      if (node->isExternal())
        continue;
      auto function = dyn_cast<FunctionOpInterface>(
          node->getCallableRegion()->getParentOp());
      if (!function || function->getParentOp() != module)
        continue;
      bool isClosed =
          function.isPrivate() && !addressTaken.contains(function.getName());
      functions.push_back(function);
      Signature &signature = signatures[function];
      signature = assumeWorst(function, isClosed);
      // A recursive call is analysed before its callee's results are known.
      signature.mayBorrow = isClosed && !cycle.hasCycle();
      for (Operation *exit : getExits(function))
        for (Tie tie : findTies(*exit->getBlock()))
          if (Operation *reader = tie.use->getOwner() == exit
                                      ? findForcingReader(tie)
                                      : nullptr)
            forcingReaders[{function, tie.use->getOperandNumber()}] =
                NameLoc::get(reader->getName().getIdentifier(),
                             reader->getLoc());
    }
  }
}

const Signature *Signatures::findCallee(Operation *op) {
  auto call = dyn_cast<CallOpInterface>(op);
  if (!call || !isa<SymbolRefAttr>(call.getCallableForCallee()))
    return nullptr;
  auto callee = signatures.find(call.resolveCallableInTable(&symbols));
  return callee == signatures.end() ? nullptr : &callee->second;
}

std::pair<FunctionOpInterface, unsigned>
Signatures::findArgument(OpOperand &use) {
  auto call = cast<CallOpInterface>(use.getOwner());
  return {cast<FunctionOpInterface>(call.resolveCallableInTable(&symbols)),
          use.getOperandNumber() -
              call.getArgOperands().getBeginOperandIndex()};
}

bool Signatures::mayLend(OpOperand &use) {
  if (!findCallee(use.getOwner()))
    return false;
  auto [callee, index] = findArgument(use);
  return isDonated(callee, index);
}

void Signatures::withdrawDonation(OpOperand &use) {
  auto [callee, index] = findArgument(use);
  callee.removeArgAttr(index, annotation::donate);
}

static Value copyToNewBuffer(OpBuilder &builder, Value source) {
  Location loc = source.getLoc();
  auto type = cast<MemRefType>(source.getType());
  SmallVector<Value> extents;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      extents.push_back(builder.createOrFold<memref::DimOp>(loc, source, dim));
  Value copy =
      memref::AllocOp::create(builder, loc, type, extents,
                              builder.getI64IntegerAttr(allocationAlignment));
  memref::CopyOp::create(builder, loc, source, copy);
  return copy;
}

bool Signatures::isNew(Value buffer, Operation *exit) {
  Operation *op = buffer.getDefiningOp();
  if (!op || op->getBlock() != exit->getBlock())
    return false;
  if (const Signature *callee = findCallee(op)) {
    unsigned index = cast<OpResult>(buffer).getResultNumber();
    return callee->isTensor[index] && !callee->borrows[index];
  }
  return isa<memref::AllocOp>(op) && !op->hasAttr(annotation::offset) &&
         !op->hasAttr(annotation::contiguous) &&
         !op->hasAttr(annotation::unionOf);
}

void Signatures::forwardAliasedResults() {
  for (FunctionOpInterface function : functions)
    function->walk([&](CallOpInterface call) {
      const Signature *callee = findCallee(call);
      if (!callee)
        return;
      for (unsigned result : callee->isAliased.set_bits())
        call->getResult(result).replaceAllUsesWith(
            call.getArgOperands()[*callee->borrows[result]]);
    });
}

/// A caller's buffer cannot grow or shrink.
static void checkExtents(ImplicitLocOpBuilder &b, FunctionOpInterface function,
                         AliasedResult alias, Value value) {
  Value argument = function.getArgument(alias.argument);
  auto type = cast<MemRefType>(argument.getType());
  for (int64_t dim : llvm::seq(type.getRank())) {
    if (!type.isDynamicDim(dim))
      continue;
    Value given = memref::DimOp::create(b, argument, dim);
    Value isEqual =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, given,
                              b.createOrFold<memref::DimOp>(value, dim));
    cf::AssertOp::create(
        b, isEqual,
        llvm::formatv("result {0} of @{1} is to be argument {2}, but they "
                      "differ in dimension {3}",
                      alias.result, function.getName(), alias.argument, dim)
            .str());
  }
}

/// Copies each aliased result that was not computed in its argument.
void Signatures::tieResults(FunctionOpInterface function, Operation *exit) {
  ImplicitLocOpBuilder b(exit->getLoc(), exit);
  SmallVector<std::pair<AliasedResult, Value>> copies;
  for (AliasedResult alias : getAliases(function)) {
    Value value = exit->getOperand(alias.result);
    Value argument = function.getArgument(alias.argument);
    exit->setOperand(alias.result, argument);
    if (getWholeBuffer(value) == argument)
      continue;
    // It is saved before any argument that it may lie in is overwritten.
    if (!signatures[function].liesApart[alias.result] &&
        !getViewRoot(value).getDefiningOp<memref::AllocOp>())
      value = copyToNewBuffer(b, value);
    copies.emplace_back(alias, value);
  }
  for (auto [alias, value] : copies) {
    checkExtents(b, function, alias, value);
    // The report finds the copy, and the reader's name, by this location.
    auto reader = forcingReaders.find({function, alias.result});
    bool isForced = reader != forcingReaders.end();
    Location loc = FusedLoc::get(
        b.getContext(),
        {isForced ? reader->second.getChildLoc() : value.getLoc()},
        b.getArrayAttr(
            {b.getStringAttr(annotation::alias), b.getIndexAttr(alias.argument),
             isForced ? reader->second.getName() : b.getStringAttr("")}));
    memref::CopyOp::create(b, loc, value, function.getArgument(alias.argument));
  }
}

void Signatures::establishOwners() {
  for (FunctionOpInterface function : functions) {
    Signature &signature = signatures[function];
    SmallVector<Operation *> exits = getExits(function);
    // A view that needed another layout on its way has become a copy.
    for (auto [index, argument] : llvm::enumerate(signature.borrows))
      for (Operation *exit : exits)
        if (argument && !signature.isAliased[index] &&
            getViewRoot(exit->getOperand(index)) !=
                function.getArgument(*argument))
          argument.reset();

    auto owned = llvm::filter_to_vector(
        llvm::seq(function.getNumResults()), [&](unsigned index) {
          return signature.isTensor[index] && !signature.borrows[index];
        });
    if (function.isExternal())
      for (unsigned index : owned)
        function.setResultAttr(index, annotation::owned,
                               UnitAttr::get(function.getContext()));
    for (Operation *exit : exits) {
      OpBuilder builder(exit);
      DenseSet<Value> returned;
      for (unsigned index : owned) {
        Value whole = getWholeBuffer(exit->getOperand(index));
        if (!isNew(whole, exit) || !returned.insert(whole).second)
          exit->setOperand(index,
                           copyToNewBuffer(builder, exit->getOperand(index)));
      }
      tieResults(function, exit);
    }
  }
}
