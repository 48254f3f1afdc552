//===- IndexWidth.cpp - Keeps plan and lowering at one index width --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Allocation/IndexWidth.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace stow;

OwningOpRef<ModuleOp> stow::cloneDetached(ModuleOp module, IRMapping *clones) {
  auto copy = cast<ModuleOp>(clones ? module->clone(*clones) : module->clone());
  // For each key, the innermost entry holds.
  llvm::MapVector<DataLayoutEntryKey, DataLayoutEntryInterface> entries;
  bool inherits = false;
  for (Operation *op = module; op; op = op->getParentOp()) {
    DataLayoutSpecInterface spec;
    if (auto outer = dyn_cast<ModuleOp>(op))
      spec = outer.getDataLayoutSpec();
    else if (auto scope = dyn_cast<DataLayoutOpInterface>(op))
      spec = scope.getDataLayoutSpec();
    if (!spec)
      continue;
    for (DataLayoutEntryInterface entry : spec.getEntries())
      inherits |=
          entries.insert({entry.getKey(), entry}).second && op != module;
  }
  if (inherits)
    copy->setAttr(DLTIDialect::kDataLayoutAttrName,
                  DataLayoutSpecAttr::get(
                      module.getContext(),
                      llvm::to_vector(llvm::make_second_range(entries))));
  return copy;
}

void stow::takeContents(ModuleOp module, ModuleOp copy) {
  module.getBodyRegion().takeBody(copy.getBodyRegion());
  for (NamedAttribute attr : copy->getDiscardableAttrs())
    if (attr.getName() != DLTIDialect::kDataLayoutAttrName)
      module->setDiscardableAttr(attr.getName(), attr.getValue());
}

unsigned stow::getIndexWidth(Operation *op) {
  return DataLayout::closest(op).getTypeSizeInBits(
      IndexType::get(op->getContext()));
}

LogicalResult stow::checkFramesFitIndex(const ModulePlan &plan) {
  for (const FunctionPlan &function : plan.functions) {
    FunctionOpInterface op = function.function;
    unsigned width = getIndexWidth(op);
    for (const FramePlan &frame : function.frames)
      if (!llvm::isIntN(width, frame.size))
        return emitError(op.getLoc())
               << "@" << op.getName() << " needs a block of " << frame.size
               << " bytes, which the data layout's index of " << width
               << " bits cannot address";
  }
  return success();
}

static bool holdsIndices(const BufferPlan &buffer) {
  return buffer.site.type &&
         getElementTypeOrSelf(buffer.site.type.getElementType()).isIndex();
}

/// An odd number times 2^width is zero only if an index has no more bits. The
/// number is an address, since MLIR folds constants with 64 bits.
static void insertCheck(FunctionOpInterface function, unsigned width) {
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  auto getIndex = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(b, number);
  };
  Value nothing =
      memref::AllocaOp::create(b, MemRefType::get({0}, b.getI8Type()));
  Value product = memref::ExtractAlignedPointerAsIndexOp::create(b, nothing);
  product = arith::OrIOp::create(b, product, getIndex(1));
  for (unsigned bits : {width / 2, width - width / 2})
    product = arith::MulIOp::create(b, product, getIndex(int64_t(1) << bits));
  cf::AssertOp::create(
      b,
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, product, getIndex(0)),
      llvm::formatv("@{0} is planned for the data layout's index of {1} bits, "
                    "but lowered with a wider one; pass index-bitwidth={1} to "
                    "each conversion to LLVM",
                    function.getName(), width)
          .str());
}

void stow::insertIndexWidthChecks(const ModulePlan &plan, bool hasHeader) {
  for (const FunctionPlan &function : plan.functions) {
    unsigned width = getIndexWidth(function.function);
    bool isDescribed = hasHeader && function.isEntry;
    if (width < 64 &&
        (isDescribed || llvm::any_of(function.buffers, holdsIndices)))
      insertCheck(function.function, width);
  }
}
