//===- Relayout.cpp - Ops that can work in another layout -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Shuffles/Relayout.h"

#include "Dialect/Chain.h"
#include "Shuffles/AxisModel.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

using namespace mlir;
using namespace stow;

using Piece = Relayout::Piece;
using Port = RelaidOp::Port;

/// How many ops may lie between an allocation and an op that writes into it.
static constexpr unsigned maxDestinationDepth = 8;

static bool isUserAllocation(Value destination) {
  for (unsigned depth = 0; depth < maxDestinationDepth; ++depth) {
    auto writer = destination.getDefiningOp<DestinationStyleOpInterface>();
    if (!writer)
      break;
    destination = writer.getTiedOpOperand(cast<OpResult>(destination))->get();
  }
  return destination.getDefiningOp<bufferization::AllocTensorOp>();
}

bool stow::isRewritable(Operation *op) {
  auto writer = dyn_cast<DestinationStyleOpInterface>(op);
  return !isPinned(op) &&
         (!writer || llvm::none_of(writer.getDpsInits(), isUserAllocation));
}

//===----------------------------------------------------------------------===//
// Relayout
//===----------------------------------------------------------------------===//

/// Adds each axis that has no piece yet, right after the axis before it.
static void addMissingAxes(Relayout &layout, unsigned rank) {
  for (unsigned axis : llvm::seq(rank)) {
    auto find = [&](unsigned wanted) {
      return llvm::find_if(layout.pieces,
                           [&](Piece piece) { return piece.axis == wanted; });
    };
    if (find(axis) == layout.pieces.end())
      layout.pieces.insert(
          axis == 0 ? layout.pieces.begin() : find(axis - 1) + 1, {axis, 0, 0});
  }
}

std::optional<Relayout> Relayout::get(const ShuffleMap &anyForm) {
  ShuffleMap map = anyForm.normalize();
  if (map.hasFlatSource() || map.pads() || map.crops() || map.isEmpty() ||
      map.hasExtentOperands())
    return std::nullopt;
  SmallVector<Piece, 8> byNumber;
  for (auto [axis, group] : llvm::enumerate(map.split)) {
    for (auto [level, piece] : llvm::enumerate(group)) {
      if (level > 0 && !map.pieces[piece].isStatic())
        return std::nullopt;
      byNumber.push_back({static_cast<unsigned>(axis),
                          level > 0 ? map.pieces[piece].size : 0,
                          static_cast<unsigned>(level)});
    }
  }
  Relayout layout;
  for (const ShuffleMap::Group &group : map.merge)
    for (unsigned piece : group)
      layout.pieces.push_back(byNumber[piece]);
  addMissingAxes(layout, map.sourceShape.size());
  return layout;
}

int64_t Relayout::getBlockSize(unsigned axis) const {
  int64_t size = 1;
  for (Piece piece : pieces)
    if (piece.axis == axis && piece.level > 0)
      size *= piece.extent;
  return size;
}

std::optional<ShuffleMap> Relayout::getMap(ArrayRef<int64_t> shape,
                                           ArrayRef<unsigned> axes,
                                           bool keepsRank) const {
  ShuffleMap map;
  map.sourceShape.assign(shape);
  map.split.resize(shape.size());
  for (Piece piece : pieces) {
    size_t axis = llvm::find(axes, piece.axis) - axes.begin();
    if (axis == axes.size()) {
      if (keepsRank)
        map.merge.emplace_back();
      continue;
    }
    int64_t extent = piece.level > 0 ? piece.extent : shape[axis];
    if (piece.level == 0 && ShapedType::isStatic(extent)) {
      if (extent == 0 || extent % getBlockSize(piece.axis) != 0)
        return std::nullopt;
      extent /= getBlockSize(piece.axis);
    }
    ShuffleMap::Group &group = map.split[axis];
    group.resize(std::max<size_t>(group.size(), piece.level + 1));
    group[piece.level] = map.addPiece({extent});
    map.merge.push_back({group[piece.level]});
  }
  map.inferResultShape();
  return map;
}

//===----------------------------------------------------------------------===//
// RelaidOp
//===----------------------------------------------------------------------===//

/// Whether the type means the same with its axes in another order.
static bool ignoresAxes(Type type) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  if (!ranked)
    return !isa<TensorType>(type);
  return !ranked.getEncoding() &&
         !isa<quant::UniformQuantizedPerAxisType,
              quant::UniformQuantizedSubChannelType>(ranked.getElementType());
}

Value RelaidOp::getValue(const Port &port) const {
  unsigned operands = op->getNumOperands();
  return port.number < operands ? op->getOperand(port.number)
                                : op->getResult(port.number - operands);
}

/// The map of a view between the two ends of `view` in their new layouts.
static std::optional<ShuffleMap> getRelaidView(const ShuffleMap &view,
                                               const ShuffleMap &sourceMap,
                                               const ShuffleMap &resultMap) {
  std::optional<ShuffleMap> map = compose(*sourceMap.invert(), view);
  map = map ? compose(*map, resultMap) : map;
  return map && map->isView() ? map : std::nullopt;
}

/// A view stays one if both its ends have their elements in the same order.
static std::optional<RelaidOp> relayView(ShuffleOp op, Value value,
                                         const ShuffleMap &map) {
  ShuffleMap view = getMap(op);
  bool isSource = value == op.getSource();
  std::optional<ShuffleMap> farMap = isSource ? view.invert() : view;
  if (!view.isView() || !farMap || !(farMap = compose(*farMap, map)))
    return std::nullopt;
  std::optional<Relayout> layout = Relayout::get(*farMap);
  ArrayRef<int64_t> shape = farMap->sourceShape;
  if (!layout ||
      !(farMap = layout->getMap(
            shape, llvm::to_vector(llvm::seq<unsigned>(shape.size())))))
    return std::nullopt;
  RelaidOp relaid{
      op,
      *layout,
      {{0, isSource ? map : *farMap}, {1, isSource ? *farMap : map}}};
  if (!getRelaidView(view, relaid.ports[0].map, relaid.ports[1].map))
    return std::nullopt;
  return relaid;
}

static bool allows(const AxisModel &model, const Relayout &layout) {
  for (auto [axis, granule] : llvm::enumerate(model.granules))
    if (granule % layout.getBlockSize(axis) != 0)
      return false;
  SmallVector<unsigned> order;
  for (Piece piece : layout.pieces)
    if (llvm::is_contained(model.ordered, piece.axis))
      order.push_back(piece.axis);
  return order == model.ordered;
}

std::optional<RelaidOp> RelaidOp::get(Operation *op, Value value,
                                      const ShuffleMap &map) {
  if (!llvm::all_of(op->getOperandTypes(), ignoresAxes) ||
      !llvm::all_of(op->getResultTypes(), ignoresAxes))
    return std::nullopt;
  if (auto shuffle = dyn_cast<ShuffleOp>(op))
    return isChainLink(op) ? relayView(shuffle, value, map) : std::nullopt;
  std::optional<AxisModel> model = AxisModel::get(op);
  std::optional<Relayout> given = Relayout::get(map);
  if (!model || !given || !isRewritable(op) || !isMemoryEffectFree(op))
    return std::nullopt;

  RelaidOp relaid{op, {}, std::move(model->ports)};
  const Port *entry = llvm::find_if(relaid.ports, [&](const Port &port) {
    return relaid.getValue(port) == value;
  });
  for (Piece piece : given->pieces)
    if (unsigned axis = entry->axes[piece.axis]; axis != Relayout::noAxis)
      relaid.layout.pieces.push_back({axis, piece.extent, piece.level});
  addMissingAxes(relaid.layout, model->granules.size());
  if (!allows(*model, relaid.layout))
    return std::nullopt;

  for (Port &port : relaid.ports) {
    std::optional<ShuffleMap> portMap = relaid.layout.getMap(
        getTensorShape(relaid.getValue(port)), port.axes, model->keepsRank);
    if (!portMap)
      return std::nullopt;
    port.map = std::move(*portMap);
  }
  return relaid;
}

SmallVector<ShuffleOp> RelaidOp::apply(RewriterBase &rewriter) const {
  Location loc = op->getLoc();
  SmallVector<ShuffleOp> shuffles;
  SmallVector<Value> operands = op->getOperands();
  SmallVector<Type> types(op->getResultTypes());
  rewriter.setInsertionPoint(op);
  for (const Port &port : ports) {
    if (port.number < operands.size()) {
      shuffles.push_back(
          createShuffle(rewriter, loc, getValue(port), port.map));
      operands[port.number] = shuffles.back();
    } else {
      Type &type = types[port.number - operands.size()];
      type = getShuffledType(port.map, getElementTypeOrSelf(type));
    }
  }

  Operation *adapted = nullptr;
  if (auto view = dyn_cast<ShuffleOp>(op)) {
    adapted = shuffles.emplace_back(createShuffle(
        rewriter, loc, operands[0],
        *getRelaidView(getMap(view), ports[0].map, ports[1].map)));
  } else {
    adapted = adaptToLayout(rewriter, *this, operands, types);
    adapted->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  }

  rewriter.setInsertionPointAfter(adapted);
  for (const Port &port : ports) {
    if (port.number < operands.size())
      continue;
    shuffles.push_back(createShuffle(
        rewriter, loc, adapted->getResult(port.number - operands.size()),
        *port.map.invert()));
    rewriter.replaceAllUsesExcept(getValue(port), shuffles.back(),
                                  shuffles.back());
  }
  if (adapted != op)
    rewriter.eraseOp(op);
  return shuffles;
}
