//===- ApplyPlan.cpp - Writes a memory plan into the IR -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/ApplyPlan.h"

#include "Allocation/Frees.h"
#include "Analysis/Buffers/Extents.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Interfaces.h"
#include "stow/Dialect/MemoryOps.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

using Placement = BufferPlan::Placement;

namespace {
class PlanWriter {
public:
  PlanWriter(const ModulePlan &module, const FunctionPlan &plan,
             ArenaSource source, SymbolTableCollection &symbols)
      : module(module), plan(plan), function(plan.function), source(source),
        symbols(symbols), builder(function.getContext()),
        blocks(plan.frames.size()) {}

  void run(bool poison);

private:
  void checkBound(Location loc, ArrayRef<int64_t> bound, StringRef origin,
                  MemRefType type, function_ref<Value(unsigned)> getExtent);
  void emitAssertion(Location loc, Value holds, StringRef message);
  FlatSymbolRefAttr createGlobal(const FramePlan &frame);
  void createFunctionBlocks();
  Value getBlock(const BufferPlan &slot) const {
    if (slot.donor)
      return borrowed[*slot.donor];
    return slot.lender ? lent.at(&plan.buffers[*slot.lender])
                       : blocks[slot.frame];
  }
  Value createSlot(const BufferPlan &buffer, MemRefType type);
  Value createBuffer(const BufferPlan &buffer);
  void poisonSlot(const BufferPlan &buffer);

  const ModulePlan &module;
  const FunctionPlan &plan;
  FunctionOpInterface function;
  ArenaSource source;
  SymbolTableCollection &symbols;
  OpBuilder builder;
  /// The bytes of each frame.
  SmallVector<Value> blocks;
  /// The bytes of each result that is lent.
  DenseMap<const BufferPlan *, Value> lent;
  /// The bytes of each donor.
  SmallVector<Value> borrowed;
};
} // namespace

void PlanWriter::emitAssertion(Location loc, Value holds, StringRef message) {
  Operation *parent = builder.getInsertionBlock()->getParentOp();
  if (!parent->getParentOfType<async::ExecuteOp>()) {
    cf::AssertOp::create(builder, loc, holds, message);
    return;
  }
  // Upstream cannot lower an assertion in a region inside a task, but a call.
  OpBuilder inner(function.getContext());
  auto check = func::FuncOp::create(inner, loc, "stow_check_bound",
                                    inner.getFunctionType(holds.getType(), {}));
  check.setPrivate();
  inner.setInsertionPointToStart(check.addEntryBlock());
  cf::AssertOp::create(inner, loc, check.getArgument(0), message);
  func::ReturnOp::create(inner, loc);
  symbols.getSymbolTable(function->getParentOp()).insert(check);
  func::CallOp::create(builder, loc, check, holds);
}

/// Checks the dynamic dimensions of `type` for which `bound` is not dynamic.
void PlanWriter::checkBound(Location loc, ArrayRef<int64_t> bound,
                            StringRef origin, MemRefType type,
                            function_ref<Value(unsigned)> getExtent) {
  for (auto [dim, most] : llvm::enumerate(bound)) {
    if (!type.isDynamicDim(dim) || ShapedType::isDynamic(most))
      continue;
    Value extent = getExtent(dim);
    Value fits = arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::ule, extent,
        arith::ConstantIndexOp::create(builder, loc, most));
    emitAssertion(
        loc, fits,
        llvm::formatv(
            "dimension {0} of a buffer in @{1} exceeds its {2} of {3}", dim,
            function.getName(), origin, most)
            .str());
  }
}

FlatSymbolRefAttr PlanWriter::createGlobal(const FramePlan &frame) {
  OpBuilder detached(function.getContext());
  auto global = memref::GlobalOp::create(
      detached, function.getLoc(),
      (function.getName() + "_" + module.pools[frame.pool].name.getValue() +
       "_arena")
          .str(),
      builder.getStringAttr("private"), module.getType(frame),
      builder.getUnitAttr(), /*constant=*/false,
      builder.getI64IntegerAttr(frame.alignment));
  return FlatSymbolRefAttr::get(symbols.getSymbolTable(function->getParentOp())
                                    .insert(global, function->getIterator()));
}

void PlanWriter::createFunctionBlocks() {
  builder.setInsertionPointToStart(&function.front());
  for (BlockArgument argument : function.getArguments())
    if (auto type = dyn_cast<MemRefType>(argument.getType()))
      if (auto bound = function.getArgAttrOfType<ArrayAttr>(
              argument.getArgNumber(), annotation::bound))
        checkBound(argument.getLoc(),
                   extractFromIntegerArrayAttr<int64_t>(bound),
                   annotation::bound, type, [&](unsigned dim) {
                     return memref::DimOp::create(builder, argument.getLoc(),
                                                  argument, dim);
                   });

  SmallVector<Type> types;
  SmallVector<DictionaryAttr> attrs;
  for (const FramePlan &frame : plan.frames)
    if (frame.kind == FramePlan::Kind::Argument) {
      types.push_back(module.getType(frame));
      attrs.push_back(builder.getDictionaryAttr(builder.getNamedAttr(
          annotation::arena, module.pools[frame.pool].name)));
    }
  unsigned nextArgument = function.getNumArguments();
  // Only builtin function types get frames, and those take any argument.
  if (!types.empty())
    (void)function.insertArguments(
        SmallVector<unsigned>(types.size(), nextArgument), types, attrs,
        SmallVector<Location>(types.size(), function.getLoc()));

  int64_t alignment = module.pools.front().alignment;
  for (auto [frame, block] : llvm::zip_equal(plan.frames, blocks)) {
    alignment = std::max(alignment, frame.alignment);
    if (frame.kind == FramePlan::Kind::Argument)
      block = function.getArgument(nextArgument++);
    else if (frame.kind == FramePlan::Kind::Arena)
      block = ArenaOp::create(
          builder, function.getLoc(), module.getType(frame),
          module.pools[frame.pool].name,
          builder.getI64IntegerAttr(frame.alignment),
          source == ArenaSource::Global ? createGlobal(frame) : nullptr);
  }
  for (const BufferPlan &result : plan.buffers)
    if (result.isLent)
      lent[&result] = memref::AllocOp::create(
          builder, result.site.op->getLoc(),
          module.getType(*plan.getScratch(result.pool)).clone({*result.size}),
          builder.getI64IntegerAttr(result.alignment));

  for (const Donor &donor : plan.donors)
    borrowed.push_back(BorrowOp::create(
        builder, donor.argument.getLoc(),
        module.getType(*plan.getScratch(donor.pool)).clone({donor.size}),
        donor.argument, donor.alignment));

  const FramePlan *scratch = plan.getScratch(0);
  function->setAttr(annotation::arenaSize,
                    builder.getI64IntegerAttr(scratch ? scratch->size : 0));
  function->setAttr(annotation::arenaAlignment,
                    builder.getI64IntegerAttr(alignment));
}

Value PlanWriter::createSlot(const BufferPlan &buffer, MemRefType type) {
  Operation *op = buffer.site.op;
  auto alloc = dyn_cast<memref::AllocOp>(op);
  auto slot = SlotOp::create(
      builder, op->getLoc(), type, getBlock(buffer), buffer.offsets,
      alloc ? alloc.getDynamicSizes() : ValueRange(),
      type.hasStaticShape() ? nullptr : builder.getI64IntegerAttr(*buffer.size),
      buffer.avoided);
  // The verifier needs to know which addresses the user has asked for.
  for (StringRef name : {annotation::unionOf, annotation::overlap,
                         annotation::offset, annotation::contiguous})
    if (Attribute attr = op->getAttr(name))
      slot->setAttr(name, attr);
  return slot;
}

Value PlanWriter::createBuffer(const BufferPlan &buffer) {
  const Site &site = buffer.site;
  Location loc = site.op->getLoc();
  builder.setInsertionPoint(site.op);
  if (auto alloc = dyn_cast<memref::AllocOp>(site.op)) {
    MemRefType type = alloc.getType();
    auto getExtent = [&](unsigned dim) {
      return alloc.getDynamicSizes()[type.getDynamicDimIndex(dim)];
    };
    if (ArrayAttr bound = getDeclaredBound(alloc))
      checkBound(loc, extractFromIntegerArrayAttr<int64_t>(bound),
                 annotation::bound, type, getExtent);
    checkBound(loc, buffer.unprovedShape, "derived bound", type, getExtent);
  }

  if (buffer.placement == Placement::Slot)
    return createSlot(buffer, cast<MemRefType>(site.type));
  if (buffer.isLent)
    return SlotOp::create(
        builder, loc, site.type, lent.at(&buffer), ArrayRef<int64_t>{0},
        cast<memref::AllocOp>(site.op).getDynamicSizes(),
        site.type.hasStaticShape() ? nullptr
                                   : builder.getI64IntegerAttr(*buffer.size),
        ValueRange());
  if (site.kind == Site::Kind::Frame || site.kind == Site::Kind::Workspace)
    return memref::AllocOp::create(builder, loc, cast<MemRefType>(site.type),
                                   builder.getI64IntegerAttr(buffer.alignment));
  if (auto alloc = dyn_cast<memref::AllocOp>(site.op);
      alloc &&
      buffer.leastAlignment > int64_t(alloc.getAlignment().value_or(16)))
    alloc.setAlignment(buffer.leastAlignment);
  return site.op->getResult(site.index);
}

void PlanWriter::poisonSlot(const BufferPlan &buffer) {
  Location loc = buffer.site.op->getLoc();
  Value block = getBlock(buffer);
  builder.setInsertionPointAfter(buffer.diesAfter);
  Value ones = arith::ConstantIntOp::create(builder, loc, -1, 8);
  for (int64_t offset : buffer.offsets) {
    Value bytes = SlotOp::create(
        builder, loc, cast<MemRefType>(block.getType()).clone({*buffer.size}),
        block, ArrayRef(offset), ValueRange(), IntegerAttr(), ValueRange());
    linalg::FillOp::create(builder, loc, ones, bytes);
  }
}

static void appendArguments(CallOpInterface call, ValueRange frames) {
  call.getArgOperandsMutable().append(frames);
  if (ArrayAttr attrs = call.getArgAttrsAttr()) {
    SmallVector<Attribute> extended(attrs.getValue());
    extended.append(frames.size(), DictionaryAttr::get(call.getContext()));
    call.setArgAttrsAttr(ArrayAttr::get(call.getContext(), extended));
  }
}

void PlanWriter::run(bool poison) {
  createFunctionBlocks();

  // A lane is made from a slot of the frame round it, so outer ones go first.
  SmallVector<const BufferPlan *> lanes;
  for (const BufferPlan &buffer : plan.buffers)
    if (buffer.site.kind == Site::Kind::Lanes)
      lanes.push_back(&buffer);
  llvm::stable_sort(lanes, [](const BufferPlan *a, const BufferPlan *b) {
    return a->alive.begin < b->alive.begin;
  });
  for (const BufferPlan *buffer : lanes) {
    Operation *loop = buffer->site.op;
    MemRefType type = module.getType(plan.frames[buffer->site.index]);
    builder.setInsertionPoint(loop);
    Value all = createSlot(*buffer, type.clone({*buffer->size}));
    builder.setInsertionPointToStart(&loop->getRegion(0).front());
    blocks[buffer->site.index] =
        LaneOp::create(builder, loop->getLoc(), type, all);
  }

  // The plan points at ops and values, so none is replaced before the end.
  llvm::MapVector<Operation *, SmallVector<Value>> frames, workspaces;
  SmallVector<std::pair<Operation *, Value>> replacements;
  SmallVector<std::pair<const BufferPlan *, Value>> heapBuffers;
  for (const BufferPlan &buffer : plan.buffers) {
    const Site &site = buffer.site;
    if (poison && buffer.diesAfter)
      poisonSlot(buffer);
    if (site.kind == Site::Kind::Lanes)
      continue;
    Value value = createBuffer(buffer);
    if (site.kind == Site::Kind::Frame)
      frames[site.op].push_back(value);
    else if (site.kind == Site::Kind::Workspace)
      workspaces[site.op].push_back(value);
    else if (buffer.placement == Placement::Slot || buffer.isLent)
      replacements.emplace_back(site.op, value);
    if (buffer.needsFree)
      heapBuffers.emplace_back(&buffer, value);
  }
  for (auto [buffer, value] : heapBuffers)
    insertFrees(function, *buffer, value);
  for (auto &[call, values] : frames)
    appendArguments(cast<CallOpInterface>(call), values);
  for (auto &[op, values] : workspaces)
    cast<MemoryNeedsOpInterface>(op).setWorkspaces(values);
  for (Operation *op : plan.obsoleteFrees)
    op->erase();
  for (auto [op, value] : replacements) {
    op->replaceAllUsesWith(ValueRange(value));
    op->erase();
  }
}

void stow::applyPlan(const ModulePlan &plan, ArenaSource source, bool poison) {
  SymbolTableCollection symbols;
  for (const FunctionPlan &function : plan.functions)
    PlanWriter(plan, function, source, symbols).run(poison);
}
