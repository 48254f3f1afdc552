//===- ShuffleAlgebra.cpp - Normal form and composition of shuffles -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/ShuffleMap.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace stow;

using Group = ShuffleMap::Group;
using Groups = ShuffleMap::Groups;

static void flatten(Groups &groups) {
  Group all;
  for (const Group &group : groups)
    all.append(group);
  groups = {all};
}

static void dropUnitPieces(ShuffleMap &map) {
  for (Groups *side : {&map.split, &map.merge})
    for (Group &group : *side)
      llvm::erase_if(
          group, [&](unsigned piece) { return map.pieces[piece].size == 1; });
}

/// The index of the group that holds `piece`.
static unsigned findAxis(const Groups &groups, unsigned piece) {
  return llvm::find_if(groups,
                       [&](const Group &group) {
                         return llvm::is_contained(group, piece);
                       }) -
         groups.begin();
}

/// Cuts a new piece off the inner or outer end of `piece`, and returns it.
static unsigned cutPiece(ShuffleMap &map, unsigned piece, Extent extent,
                         bool inner) {
  if (map.pieces[piece].isStatic())
    map.pieces[piece].size /= extent.size;
  unsigned cut = map.addPiece(extent);
  for (Groups *side : {&map.split, &map.merge}) {
    Group &group = (*side)[findAxis(*side, piece)];
    group.insert(llvm::find(group, piece) + inner, cut);
  }
  return cut;
}

/// Takes pieces that multiply to `wanted` from one end of `run`, cutting the
/// last if need be. With `mayPad`, the run may be too short for that.
static std::optional<Group> takePieces(ShuffleMap &map, Group &run,
                                       Extent wanted, bool inner,
                                       bool mayPad = false) {
  Group taken;
  auto take = [&](unsigned piece) {
    taken.insert(inner ? taken.begin() : taken.end(), piece);
  };
  while (wanted.size != 1) {
    if (run.empty())
      return std::nullopt;
    auto *end = inner ? run.end() - 1 : run.begin();
    Extent extent = map.pieces[*end];
    bool bothStatic = extent.isStatic() && wanted.isStatic();
    if (bothStatic ? wanted.size % extent.size == 0 : extent == wanted) {
      take(*end);
      run.erase(end);
      wanted = {bothStatic ? wanted.size / extent.size : 1};
      continue;
    }
    // What divides a product need not divide one of its factors, and only the
    // outermost piece of an axis can grow by padding.
    bool divides =
        bothStatic
            ? extent.size % wanted.size == 0
            : extent.isInferred() && run.size() == 1 &&
                  (!mayPad || map.split[findAxis(map.split, *end)][0] == *end);
    if (!divides)
      return std::nullopt;
    take(cutPiece(map, *end, wanted, inner));
    break;
  }
  return taken;
}

//===----------------------------------------------------------------------===//
// Normal form
//===----------------------------------------------------------------------===//

static bool hasPlainSource(const ShuffleMap &map) {
  return ShapedType::isStaticShape(map.sourceShape) && !map.pads() &&
         map.isStatic();
}

static bool hasPlainResult(const ShuffleMap &map) {
  return ShapedType::isStaticShape(map.resultShape) && !map.crops();
}

/// Joins pieces that are neighbours on both sides. A side that is static and
/// whole is flattened first, as its axes are only a view.
static void coalesce(ShuffleMap &map) {
  dropUnitPieces(map);
  if (hasPlainSource(map))
    flatten(map.split);
  if (hasPlainResult(map))
    flatten(map.merge);
  for (auto [axis, group] : llvm::enumerate(map.split)) {
    for (unsigned index = group.size(); index-- > 1;) {
      Extent &outer = map.pieces[group[index - 1]];
      Extent inner = map.pieces[group[index]];
      Group &merged = map.merge[findAxis(map.merge, group[index])];
      auto *position = llvm::find(merged, group[index]);
      if (position == merged.begin() || position[-1] != group[index - 1] ||
          outer.value || inner.value)
        continue;
      if (outer.isStatic() && inner.isStatic())
        outer.size *= inner.size;
      else if (!map.padsAxis(axis))
        outer = {};
      else
        continue;
      merged.erase(position);
      group.erase(group.begin() + index);
    }
  }
}

static bool isExtentOf(Value size, Value tensor, unsigned axis) {
  auto dim = size ? size.getDefiningOp<tensor::DimOp>() : nullptr;
  return dim && dim.getSource() == tensor && dim.getConstantIndex() == axis;
}

/// Removes padding that is cropped away again. Returns whether there was any.
static bool cancelPadding(ShuffleMap &map, Value source) {
  if (map.hasFlatSource() || map.hasFlatResult())
    return false;
  bool changed = false;
  for (auto [axis, group] : llvm::enumerate(map.split)) {
    if (group.empty())
      continue;
    unsigned resultAxis = findAxis(map.merge, group.front());
    Group &merged = map.merge[resultAxis];
    int64_t size = map.sourceShape[axis], kept = map.resultShape[resultAxis];
    if (merged.front() != group.front() || !map.cropsAxis(resultAxis))
      continue;

    Value &cropValue = map.cropValues[resultAxis];
    if (merged == group && size == kept &&
        (ShapedType::isStatic(size) || isExtentOf(cropValue, source, axis))) {
      group = merged = {map.addPiece({size})};
      cropValue = nullptr;
      changed = true;
    } else if (ShapedType::isStaticShape(
                   {kept, map.getExtent(group), map.getExtent(merged)})) {
      int64_t needed =
          std::max(llvm::divideCeilSigned(
                       size, map.getExtent(ArrayRef(group).drop_front())),
                   llvm::divideCeilSigned(
                       kept, map.getExtent(ArrayRef(merged).drop_front())));
      changed |=
          std::exchange(map.pieces[group.front()].size, needed) != needed;
    }
  }
  return changed;
}

/// Gives a flattened side a group for each axis, where the pieces allow it.
static void unflatten(ShuffleMap &map, Groups ShuffleMap::*side,
                      ArrayRef<int64_t> shape) {
  if ((map.*side).size() == shape.size())
    return;
  ShuffleMap refined = map;
  Group run = (map.*side).front();
  Groups groups;
  for (int64_t size : shape) {
    std::optional<Group> taken =
        takePieces(refined, run, {size}, /*inner=*/false);
    if (!taken)
      return;
    groups.push_back(*taken);
  }
  refined.*side = groups;
  map = std::move(refined);
}

/// Pairs axes of extent one, so that a transpose reads as a permutation.
static void pairUnitAxes(ShuffleMap &map) {
  auto isEmpty = [](const Group &group) { return group.empty(); };
  for (Group &group : llvm::make_filter_range(map.split, isEmpty))
    if (auto *partner = llvm::find_if(map.merge, isEmpty);
        partner != map.merge.end())
      group = *partner = {map.addPiece({1})};
}

static void numberInSourceOrder(ShuffleMap &map) {
  SmallVector<unsigned> number(map.pieces.size());
  SmallVector<Extent, 8> pieces = std::exchange(map.pieces, {});
  for (Group &group : map.split)
    for (unsigned &piece : group) {
      number[piece] = map.addPiece(pieces[piece]);
      piece = number[piece];
    }
  for (Group &group : map.merge)
    for (unsigned &piece : group)
      piece = number[piece];
}

ShuffleMap ShuffleMap::normalize(Value source) const {
  ShuffleMap map = *this;
  if (!isEmpty()) {
    do {
      coalesce(map);
      unflatten(map, &ShuffleMap::split, sourceShape);
      unflatten(map, &ShuffleMap::merge, resultShape);
    } while (cancelPadding(map, source));
    pairUnitAxes(map);
  }
  numberInSourceOrder(map);
  if (!map.pads())
    map.padValue = nullptr;
  return map;
}

//===----------------------------------------------------------------------===//
// Composition
//===----------------------------------------------------------------------===//

/// Grows `group` to `extent` by its outermost piece. On the far side of the
/// map the new indices must all come after the old ones of a static axis.
static bool growOutermost(ShuffleMap &map, const Group &group, int64_t extent,
                          const Groups &farSide) {
  if (group.empty())
    return false;
  const Group &far = farSide[findAxis(farSide, group.front())];
  int64_t block = map.getExtent(ArrayRef(group).drop_front());
  if (far.front() != group.front() || extent % block != 0 ||
      ShapedType::isDynamic(map.getExtent(far)))
    return false;
  map.pieces[group.front()].size = extent / block;
  return true;
}

/// Moves a crop by `first` to the result of `second`, and static padding by
/// `second` to the source of `first`, so that the two agree on `axis`.
static bool alignAxis(ShuffleMap &first, ShuffleMap &second, unsigned axis) {
  bool crops = first.cropsAxis(axis), pads = second.padsAxis(axis);
  int64_t made = first.getExtent(first.merge[axis]);
  int64_t read = second.getExtent(second.split[axis]);
  // Padding does not undo a crop: the cropped elements may have had any value.
  if (crops && pads)
    return false;
  if (pads && ShapedType::isStatic(read))
    return !first.hasFlatSource() &&
           growOutermost(first, first.merge[axis], read, first.split);
  if (!crops)
    return true;
  if (second.hasFlatResult())
    return false;
  if (ShapedType::isStaticShape({made, read}))
    return growOutermost(second, second.split[axis], made, second.merge);

  // A dynamic crop follows only an axis that stays whole.
  const Group &group = second.split[axis];
  unsigned moved = llvm::find(second.merge, group) - second.merge.begin();
  if (group.size() != 1 || moved == second.merge.size() ||
      second.cropsAxis(moved))
    return false;
  second.pieces[group.front()] = {};
  second.cropValues[moved] = first.cropValues[axis];
  return true;
}

/// Spells each piece of `second` in `group` with pieces of `first` from `run`.
static bool matchPieces(ShuffleMap &first, Group run, const ShuffleMap &second,
                        ArrayRef<unsigned> group, bool mayPad,
                        MutableArrayRef<Group> spelling) {
  // Work inwards from both ends; an inferred piece takes whatever remains.
  for (bool inner : {true, false}) {
    while (!group.empty()) {
      unsigned piece = inner ? group.back() : group.front();
      if (second.pieces[piece].isInferred())
        break;
      std::optional<Group> taken =
          takePieces(first, run, second.pieces[piece], inner, mayPad);
      if (!taken)
        return false;
      spelling[piece] = *taken;
      group = inner ? group.drop_back() : group.drop_front();
    }
  }
  if (group.empty())
    return run.empty();
  spelling[group.front()] = run;
  return true;
}

std::optional<ShuffleMap> stow::compose(const ShuffleMap &firstMap,
                                        const ShuffleMap &secondMap,
                                        Value source) {
  if (firstMap.isEmpty() || secondMap.isEmpty())
    return std::nullopt;
  ShuffleMap first = firstMap.normalize(source), second = secondMap.normalize();
  if (first.padValue && second.padValue && first.padValue != second.padValue)
    return std::nullopt;

  SmallVector<bool> mayPad;
  if (hasPlainResult(first) && hasPlainSource(second)) {
    coalesce(first);
    coalesce(second);
    mayPad.push_back(false);
  } else {
    if (first.hasFlatResult() || second.hasFlatSource())
      return std::nullopt;
    for (unsigned axis : llvm::seq<unsigned>(second.split.size())) {
      mayPad.push_back(second.padsAxis(axis));
      if (!alignAxis(first, second, axis))
        return std::nullopt;
    }
    dropUnitPieces(first);
  }

  SmallVector<Group> spelling(second.pieces.size());
  for (auto [axis, group] : llvm::enumerate(second.split))
    if (!matchPieces(first, first.merge[axis], second, group, mayPad[axis],
                     spelling))
      return std::nullopt;

  first.resultShape = second.resultShape;
  first.cropValues = second.cropValues;
  first.padValue = first.padValue ? first.padValue : second.padValue;
  first.merge.clear();
  for (const Group &group : second.merge) {
    Group &merged = first.merge.emplace_back();
    for (unsigned piece : group)
      merged.append(spelling[piece]);
  }
  // An axis that turns out to be static would change the result's type.
  for (auto [axis, size] : llvm::enumerate(first.resultShape))
    if (ShapedType::isDynamic(size) && !first.cropValues[axis] &&
        ShapedType::isStatic(first.getExtent(first.merge[axis])))
      return std::nullopt;
  return first.normalize(source);
}
