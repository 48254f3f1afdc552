//===- Signatures.cpp - What a call does to tensors -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/Signatures.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/ADT/SCCIterator.h"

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
    bool mayWrite = writable
                        ? writable.getValue()
                        : isClosed || function.isExternal() ||
                              function.getArgAttr(index, annotation::donate);
    if (access && function.isExternal())
      mayWrite = access.strref().contains("write");
    signature.mayWrite.push_back(mayWrite);
    signature.reads.push_back(!access || !function.isExternal() ||
                              access.strref().contains("read"));
  }
  signature.writes = signature.mayWrite;
  signature.exposes.resize(function.getNumArguments(), !function.isExternal());
  for (Type type : function.getResultTypes())
    signature.isTensor.push_back(isa<RankedTensorType>(type));
  signature.borrows.resize(function.getNumResults());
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

/// The buffer of which `value` is a view that leaves nothing out.
static Value getWholeBuffer(Value value) {
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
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

void Signatures::establishOwners() {
  for (FunctionOpInterface function : functions) {
    Signature &signature = signatures[function];
    SmallVector<Operation *> exits = getExits(function);
    // A view that needed another layout on its way has become a copy.
    for (auto [index, argument] : llvm::enumerate(signature.borrows))
      for (Operation *exit : exits)
        if (argument && getViewRoot(exit->getOperand(index)) !=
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
    }
  }
}
