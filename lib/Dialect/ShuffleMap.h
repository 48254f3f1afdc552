//===- ShuffleMap.h - The index map of a shuffle ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_SHUFFLEMAP_H
#define STOW_DIALECT_SHUFFLEMAP_H

#include "stow/Dialect/ShuffleOps.h"

namespace stow {

using ErrorEmitter = llvm::function_ref<mlir::InFlightDiagnostic()>;

inline llvm::ArrayRef<int64_t> getTensorShape(mlir::Value tensor) {
  return mlir::cast<mlir::RankedTensorType>(tensor.getType()).getShape();
}

/// A static size, a size in `value`, or else what is left of a source axis.
struct Extent {
  int64_t size = mlir::ShapedType::kDynamic;
  mlir::Value value;

  bool isStatic() const { return mlir::ShapedType::isStatic(size); }
  bool isInferred() const { return !isStatic() && !value; }
  bool operator==(const Extent &other) const {
    return size == other.size && value == other.value;
  }
};

/// Where a shuffle puts each element. A piece is one digit of an element's
/// index; the source and the result spell their axes with the same pieces.
struct ShuffleMap {
  /// The pieces of one axis, outermost first.
  using Group = llvm::SmallVector<unsigned, 4>;
  using Groups = llvm::SmallVector<Group, 6>;

  llvm::SmallVector<int64_t> sourceShape, resultShape;
  llvm::SmallVector<Extent, 8> pieces;
  /// A group for each axis, or one for the whole of a static tensor.
  Groups split, merge;
  /// For each result axis, the value that it is cropped to, or null.
  llvm::SmallVector<mlir::Value> cropValues;
  mlir::TypedAttr padValue;

  /// Leaves each axis whole and in its place.
  static ShuffleMap getIdentity(llvm::ArrayRef<int64_t> shape);
  /// Both shapes are static and have as many elements.
  static ShuffleMap getReshape(llvm::ArrayRef<int64_t> source,
                               llvm::ArrayRef<int64_t> result);
  /// Rounds each logical axis up to whole blocks; the caller sets `padValue`.
  static mlir::FailureOr<ShuffleMap>
  getConversion(llvm::ArrayRef<int64_t> shape, LayoutAttr from, LayoutAttr to,
                ErrorEmitter emitError);

  unsigned addPiece(Extent extent);
  /// Gives the result one uncropped axis for each group of `merge`.
  void inferResultShape();
  /// The product of the group's extents, which may be dynamic.
  int64_t getExtent(llvm::ArrayRef<unsigned> group) const;

  bool hasFlatSource() const { return split.size() != sourceShape.size(); }
  bool hasFlatResult() const { return merge.size() != resultShape.size(); }
  bool padsAxis(unsigned axis) const;
  bool cropsAxis(unsigned axis) const;
  bool pads() const;
  bool crops() const;
  bool hasExtentOperands() const;
  bool isStatic() const;
  /// Whether the result is known to have no elements.
  bool isEmpty() const { return llvm::is_contained(resultShape, 0); }
  bool keepsOrder() const;
  /// Whether the result has the source's elements in the source's order.
  bool isView() const { return keepsOrder() && !pads() && !crops(); }
  bool isIdentity() const;

  /// The form in which equal maps compare equal. Given the tensor shuffled, a
  /// crop to one of its dynamic extents is seen to undo padding.
  ShuffleMap normalize(mlir::Value source = {}) const;
  std::optional<ShuffleMap> invert() const;

  bool operator==(const ShuffleMap &other) const;
};

/// The one map that does `first` and then `second`, if there is one.
std::optional<ShuffleMap> compose(const ShuffleMap &first,
                                  const ShuffleMap &second,
                                  mlir::Value source = {});

/// Whether `map` is the conversion between two layouts, cropped or not.
bool convertsLayouts(const ShuffleMap &map, LayoutAttr from, LayoutAttr to);

/// The map of a verified op.
ShuffleMap getMap(ShuffleOp op);

/// The type of a shuffled tensor, without an encoding. Null if the map does
/// not keep the axis whole along which the source is quantized.
mlir::RankedTensorType getShuffledType(const ShuffleMap &map,
                                       mlir::Type element);

/// Builds the op for `map`, spelled with layouts if they are given.
ShuffleOp createShuffle(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Value source, const ShuffleMap &map,
                        mlir::Attribute encoding = {}, LayoutAttr from = {},
                        LayoutAttr to = {});

/// The run-time extents of a shuffle's pieces and of its result.
struct ShuffleSizes {
  llvm::SmallVector<mlir::OpFoldResult> pieces, result;
};
ShuffleSizes buildSizes(mlir::OpBuilder &builder, mlir::Location loc,
                        const ShuffleMap &map,
                        llvm::ArrayRef<mlir::OpFoldResult> sourceSizes);

} // namespace stow

#endif // STOW_DIALECT_SHUFFLEMAP_H
