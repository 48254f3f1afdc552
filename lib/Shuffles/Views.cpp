//===- Views.cpp - The parts of a shuffle that move no data ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Shuffles/Views.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

#include <numeric>

using namespace mlir;
using namespace stow;

using Reassociation = SmallVector<ReassociationIndices>;

static RankedTensorType getType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

static Value collapse(OpBuilder &builder, Location loc, Value tensor,
                      const Reassociation &groups) {
  if (llvm::size(groups) == getType(tensor).getRank())
    return tensor;
  return tensor::CollapseShapeOp::create(builder, loc, tensor, groups);
}

static Value expand(OpBuilder &builder, Location loc, Value tensor,
                    const Reassociation &groups, ArrayRef<OpFoldResult> sizes) {
  if (groups.size() == sizes.size())
    return tensor;
  SmallVector<int64_t> shape = decomposeMixedValues(sizes).first;
  return tensor::ExpandShapeOp::create(
      builder, loc, getType(tensor).clone(shape), tensor, groups, sizes);
}

/// The axes of `fine` that make up each axis of `coarse`, if it is so made.
static std::optional<Reassociation> groupAxes(ArrayRef<int64_t> fine,
                                              ArrayRef<int64_t> coarse) {
  Reassociation groups;
  size_t next = 0;
  for (int64_t size : coarse) {
    ReassociationIndices &group = groups.emplace_back();
    int64_t product = 1;
    for (; next < fine.size() && (group.empty() || product < size); ++next) {
      product *= fine[next];
      group.push_back(next);
    }
    if (group.empty() || product != size)
      return std::nullopt;
  }
  if (!groups.empty())
    llvm::append_range(groups.back(), llvm::seq<int64_t>(next, fine.size()));
  return groups;
}

/// A shape that both `a` and `b` expand to, or else the flat one. Flattening
/// comes last because it forces a copy of a strided source.
static SmallVector<int64_t> getShapeBetween(ArrayRef<int64_t> a,
                                            ArrayRef<int64_t> b) {
  auto getCuts = [](ArrayRef<int64_t> shape) {
    SmallVector<int64_t> cuts(shape.size());
    std::partial_sum(shape.begin(), shape.end(), cuts.begin(),
                     std::multiplies<>());
    return cuts;
  };
  SmallVector<int64_t> cutsOfA = getCuts(a), cutsOfB = getCuts(b), shape;
  std::set_union(cutsOfA.begin(), cutsOfA.end(), cutsOfB.begin(), cutsOfB.end(),
                 std::back_inserter(shape));
  for (size_t axis = shape.size(); axis-- > 1;) {
    if (shape[axis] % shape[axis - 1] != 0)
      return {cutsOfA.back()};
    shape[axis] /= shape[axis - 1];
  }
  return shape;
}

/// Reshapes a static tensor with at most two ops.
static Value reshape(OpBuilder &builder, Location loc, Value tensor,
                     ArrayRef<int64_t> shape) {
  ArrayRef<int64_t> current = getType(tensor).getShape();
  if (current == shape)
    return tensor;
  if (std::optional<Reassociation> groups = groupAxes(current, shape))
    return collapse(builder, loc, tensor, *groups);
  if (std::optional<Reassociation> groups = groupAxes(shape, current))
    return expand(builder, loc, tensor, *groups,
                  getAsIndexOpFoldResult(builder.getContext(), shape));
  tensor = reshape(builder, loc, tensor, getShapeBetween(current, shape));
  return reshape(builder, loc, tensor, shape);
}

/// Numbers the pieces of the groups that have any.
static Reassociation numberPieces(const ShuffleMap::Groups &groups) {
  Reassociation numbered;
  int64_t next = 0;
  for (const ShuffleMap::Group &group : groups) {
    if (!group.empty())
      numbered.push_back(
          llvm::to_vector<2>(llvm::seq<int64_t>(next, next + group.size())));
    next += group.size();
  }
  return numbered;
}

/// Joins each axis that has no pieces to a neighbour that has.
static Reassociation attachUnitAxes(const ShuffleMap::Groups &groups) {
  Reassociation joined;
  ReassociationIndices pending;
  for (auto [axis, group] : llvm::enumerate(groups)) {
    pending.push_back(axis);
    if (!group.empty())
      joined.push_back(std::exchange(pending, {}));
  }
  if (!joined.empty())
    joined.back().append(pending);
  return joined;
}

Value stow::splitIntoPieces(OpBuilder &builder, Location loc, Value source,
                            const ShuffleMap &map) {
  if (map.isStatic())
    return reshape(builder, loc, source,
                   llvm::map_to_vector(map.pieces, std::mem_fn(&Extent::size)));
  Reassociation groups = numberPieces(map.split);
  Value tensor = collapse(builder, loc, source, attachUnitAxes(map.split));
  if (groups.size() == map.pieces.size())
    return tensor;
  return expand(
      builder, loc, tensor, groups,
      buildSizes(builder, loc, map, tensor::getMixedSizes(builder, loc, source))
          .pieces);
}

Value stow::mergePieces(OpBuilder &builder, Location loc, Value pieces,
                        const ShuffleMap &map) {
  if (map.isStatic()) {
    ShuffleMap uncropped = map;
    if (map.crops())
      uncropped.inferResultShape();
    return reshape(builder, loc, pieces, uncropped.resultShape);
  }
  Value tensor = collapse(builder, loc, pieces, numberPieces(map.merge));
  if (getType(tensor).getRank() == llvm::size(map.merge))
    return tensor;
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(builder, loc, tensor);
  for (auto [axis, group] : llvm::enumerate(map.merge))
    if (group.empty())
      sizes.insert(sizes.begin() + axis, builder.getIndexAttr(1));
  return expand(builder, loc, tensor, attachUnitAxes(map.merge), sizes);
}

Value stow::buildView(OpBuilder &builder, Location loc, Value source,
                      const ShuffleMap &map) {
  // Axes of extent one may have changed places, so they are not pieces here.
  ShuffleMap wide = map;
  SmallVector<unsigned> number;
  wide.pieces.clear();
  for (const Extent &piece : map.pieces)
    number.push_back(piece.size == 1 ? 0 : wide.addPiece(piece));
  for (ShuffleMap::Groups *side : {&wide.split, &wide.merge}) {
    for (ShuffleMap::Group &group : *side) {
      llvm::erase_if(
          group, [&](unsigned piece) { return map.pieces[piece].size == 1; });
      for (unsigned &piece : group)
        piece = number[piece];
    }
  }

  Value view = source;
  if (!map.isStatic() && !map.isIdentity())
    view = splitIntoPieces(builder, loc, source, wide);
  if (!map.isIdentity())
    view = mergePieces(builder, loc, view, wide);
  if (!map.crops())
    return view;
  size_t rank = map.resultShape.size();
  return tensor::ExtractSliceOp::create(
      builder, loc, getType(view).clone(map.resultShape), view,
      SmallVector<OpFoldResult>(rank, builder.getIndexAttr(0)),
      buildSizes(builder, loc, map, tensor::getMixedSizes(builder, loc, source))
          .result,
      SmallVector<OpFoldResult>(rank, builder.getIndexAttr(1)));
}
