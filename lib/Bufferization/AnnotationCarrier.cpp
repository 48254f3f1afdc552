//===- AnnotationCarrier.cpp - Keeps stow.* attributes alive --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Bufferization/AnnotationCarrier.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "stow/Dialect/Annotations.h"

using namespace mlir;
using namespace stow;

/// Tells apart measured ops that share a location.
static constexpr StringLiteral serialName = "stow.serial";

static bool isAnnotation(NamedAttribute attr) {
  return attr.getName().getValue().starts_with("stow.");
}

static DictionaryAttr getCarried(Location loc) {
  auto fused = dyn_cast<FusedLoc>(loc);
  auto attrs = dyn_cast_if_present<DictionaryAttr>(fused ? fused.getMetadata()
                                                         : nullptr);
  return attrs && !attrs.empty() && llvm::all_of(attrs, isAnnotation) ? attrs
                                                                      : nullptr;
}

/// What holds the constant data that `op` yields, or null.
static Operation *getConstant(Operation *op, SymbolTableCollection &symbols) {
  if (auto use = dyn_cast<memref::GetGlobalOp>(op))
    return symbols.lookupNearestSymbolFrom(op, use.getNameAttr());
  return op->hasTrait<OpTrait::ConstantLike>() &&
                 isa<RankedTensorType>(op->getResult(0).getType())
             ? op
             : nullptr;
}

AnnotationCarrier::AnnotationCarrier(Operation *root) : root(root) {
  int64_t serial = 0;
  root->walk([&](Operation *op) {
    auto attrs =
        llvm::filter_to_vector(op->getDiscardableAttrs(), isAnnotation);
    if (attrs.empty() || op == root || isa<SymbolOpInterface>(op))
      return;
    MLIRContext *context = op->getContext();
    if (op->hasAttr(annotation::cost))
      attrs.emplace_back(serialName, Builder(context).getIndexAttr(serial++));
    op->setLoc(FusedLoc::get(context, op->getLoc(),
                             DictionaryAttr::get(context, attrs)));
    carriesAny = true;
  });
}

AnnotationCarrier::~AnnotationCarrier() {
  if (!carriesAny)
    return;
  SymbolTableCollection symbols;
  // One op's time goes to the last op that does its work.
  DenseMap<Location, Operation *> workers;
  root->walk([&](Operation *op) {
    DictionaryAttr attrs = getCarried(op->getLoc());
    if (!attrs || isa<SymbolOpInterface>(op))
      return;
    if (Attribute pool = attrs.get(annotation::pool))
      if (Operation *constant = getConstant(op, symbols))
        constant->setDiscardableAttr(annotation::pool, pool);
    if (op->hasTrait<OpTrait::ConstantLike>())
      return;
    bool allocates = isa<memref::AllocOp, bufferization::AllocTensorOp>(op);
    for (NamedAttribute attr : attrs)
      if ((allocates && attr.getName() != annotation::cost &&
           attr.getName() != annotation::taken &&
           attr.getName() != serialName) ||
          (attr.getName() == annotation::taken &&
           isa<RegionBranchOpInterface>(op)) ||
          attr.getName() == annotation::stream ||
          attr.getName() == annotation::keep ||
          attr.getName() == annotation::lossy)
        op->setDiscardableAttr(attr.getName(), attr.getValue());
    if (attrs.contains(annotation::cost) && !allocates &&
        !getViewedOperand(op).first)
      workers[op->getLoc()] = op;
  });
  for (auto [loc, op] : workers)
    op->setDiscardableAttr(annotation::cost,
                           getCarried(loc).get(annotation::cost));

  AttrTypeReplacer unwrapper;
  unwrapper.addReplacement([](FusedLoc loc) -> std::optional<Attribute> {
    if (!getCarried(loc))
      return std::nullopt;
    return LocationAttr(FusedLoc::get(loc.getContext(), loc.getLocations()));
  });
  unwrapper.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/false,
                                         /*replaceLocs=*/true);
}
