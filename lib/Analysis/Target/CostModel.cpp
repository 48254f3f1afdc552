//===- CostModel.cpp - How long ops take ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Target/CostModel.h"

#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/IndexingMapOpInterface.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Interfaces.h"
#include "stow/Dialect/MemoryOps.h"

using namespace mlir;
using namespace stow;

/// Keeps sums and products of times finite.
static constexpr double maxSeconds = 1e50;

CostModel::CostModel(Operation *root) : sizes(root) {
  for (; root && !target; root = root->getParentOp())
    target = root->getAttrOfType<TargetAttr>(annotation::target);
  if (!target)
    return;
  auto read = [](double &value, FloatAttr attr) {
    value = attr ? attr.getValueAsDouble() : value;
  };
  read(flops, target.getFlops());
  read(bandwidth, target.getBandwidth());
  if (LinkAttr attr = target.getLink()) {
    read(link.toHost, attr.getToHost());
    read(link.fromHost, attr.getFromHost());
    read(link.latency, attr.getLatency());
    link.burst = attr.getBurst().value_or(link.burst);
  }
}

bool CostModel::isArithmetic(Operation *op) {
  return op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() > 0 &&
         !op->getResult(0).getType().isIndex();
}

double CostModel::countPoints(Operation *op) {
  auto structured = dyn_cast<IndexingMapOpInterface>(op);
  if (!structured)
    return 0;
  llvm::SmallDenseMap<AffineExpr, int64_t> extents;
  double count = 1;
  for (auto [map, operand] :
       llvm::zip(structured.getIndexingMapsArray(), op->getOperands()))
    for (auto [index, extent] :
         llvm::zip(map.getResults(), sizes.getLargestShape(operand)))
      if (isa<AffineDimExpr>(index) &&
          extents.try_emplace(index, extent).second)
        count *= double(extent);

  return std::min(count, maxSeconds);
}

double CostModel::countOperations(Operation *op) {
  double points = countPoints(op);
  int64_t perPoint = op->getNumRegions() == 0;
  if (points > 0)
    op->walk([&](Operation *inner) {
      perPoint += inner != op && isArithmetic(inner);
    });
  return points * double(perPoint);
}

double CostModel::countBytes(Operation *op) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  // An op that takes indices, such as a load, touches one element.
  bool isWhole = isa<DestinationStyleOpInterface, CallOpInterface>(op) ||
                 llvm::none_of(op->getOperandTypes(), llvm::IsaPred<IndexType>);
  double bytes = 0;
  llvm::SmallDenseSet<Value> seen;
  for (Value operand : op->getOperands()) {
    bool isTouched =
        isa<MemRefType>(operand.getType())
            ? !effects ||
                  effects.getEffectOnValue<MemoryEffects::Read>(operand) ||
                  effects.getEffectOnValue<MemoryEffects::Write>(operand)
            : isa<RankedTensorType>(operand.getType());
    if (isTouched && seen.insert(operand).second)
      bytes += double(isWhole ? sizes.getBytes(operand)
                              : sizes.getElementBytes(operand));
  }
  return bytes;
}

/// A trip count that is not constant counts with its bound, or else as 1.
static double countTrips(LoopLikeOpInterface loop, Sizes &sizes) {
  auto from = loop.getLoopLowerBounds(), to = loop.getLoopUpperBounds(),
       steps = loop.getLoopSteps();
  double trips = 1;
  if (from && to && steps)
    for (auto [lower, upper, step] : llvm::zip(*from, *to, *steps)) {
      auto begin = getConstantIntValue(lower), end = getConstantIntValue(upper),
           stride = getConstantIntValue(step);
      if (begin && end && stride > 0)
        trips *= std::max(
            std::ceil((double(*end) - double(*begin)) / double(*stride)), 0.0);
      else if (from->size() == 1)
        trips = double(sizes.getLargestTripCount(loop).value_or(1));
    }
  return std::min(trips, maxSeconds);
}

CostModel::Body CostModel::getBody(Operation *op) {
  Body body;
  if (auto call = dyn_cast<CallOpInterface>(op))
    op = call.resolveCallableInTable(&symbols);
  if (!isa_and_present<RegionBranchOpInterface, CallableOpInterface>(op))
    return body;
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op))
    body.trips = countTrips(loop, sizes);

  if (auto share = op->getAttrOfType<FloatAttr>(annotation::taken);
      share && op->getNumRegions() > 0) {
    llvm::append_range(body.blocks, llvm::make_pointer_range(op->getRegion(0)));
    body.trips *= share.getValueAsDouble();
    return body;
  }
  bool isBranch = op->getNumRegions() > 1 && !Timeline::mayRepeatRegions(op);
  double slowest = -1;
  for (Region &region : op->getRegions()) {
    if (isBranch) {
      double sum = 0;
      for (Operation &inner : region.getOps())
        sum += getSeconds(&inner);
      if (sum <= slowest)
        continue;
      slowest = sum;
      body.blocks.clear();
    }
    llvm::append_range(body.blocks, llvm::make_pointer_range(region));
  }
  return body;
}

double CostModel::estimateSeconds(Operation *op) {
  if (auto measured = op->getAttrOfType<FloatAttr>(annotation::cost))
    return measured.getValueAsDouble();
  if (auto costed = dyn_cast<CostOpInterface>(op))
    return costed.getSeconds(target);
  if (isa<SwapOpInterface>(op))
    return 0;
  Body body = getBody(op);
  if (body.blocks.empty())
    return std::max(countOperations(op) / flops, countBytes(op) / bandwidth);
  double sum = 0;
  for (Block *block : body.blocks)
    for (Operation &inner : *block)
      sum += getSeconds(&inner);
  return sum * body.trips;
}

double CostModel::getSeconds(Operation *op) {
  // While its estimate is under way, a recursive call is free.
  auto [known, isNew] = seconds.try_emplace(op, 0);
  if (!isNew)
    return known->second;
  double value = estimateSeconds(op);
  return seconds[op] = value > 0 ? std::min(value, maxSeconds) : 0;
}
