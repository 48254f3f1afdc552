//===- CastRules.h - What a cast computes, and when two are one -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_CASTRULES_H
#define STOW_DIALECT_CASTRULES_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "stow/Dialect/ShuffleOps.h"

namespace stow {

/// An element type, with the signedness that a cast gives an integer.
struct NumberType {
  mlir::Type type;
  bool isUnsigned = false;

  bool isInteger() const { return mlir::isa<mlir::IntegerType>(type); }
  bool isFloat() const { return mlir::isa<mlir::FloatType>(type); }
  bool isQuantized() const {
    return mlir::isa<mlir::quant::QuantizedType>(type);
  }
  bool isPerAxis() const {
    return mlir::isa<mlir::quant::UniformQuantizedPerAxisType>(type);
  }
  /// The bits of one stored element.
  unsigned getWidth() const;
  /// The least and greatest value of an integer, or that a quantized type
  /// stores, as signed numbers of 128 bits.
  std::pair<llvm::APInt, llvm::APInt> getRange() const;
  /// The float type that a quantized type expresses, or else this type.
  NumberType getExpressed() const;
  /// Whether every value of `other` is a value of this type.
  bool holds(NumberType other) const;

  bool operator==(const NumberType &other) const {
    return type == other.type && isUnsigned == other.isUnsigned;
  }
};

/// What a `stow.typecvt` does to one element.
struct Cast {
  NumberType source, result;
  Rounding rounding = Rounding::NearestEven;
  Overflow overflow = Overflow::Standard;

  bool isPerAxis() const { return source.isPerAxis() || result.isPerAxis(); }
  /// Whether every value stays what it is.
  bool isExact() const;
  /// Whether the type and all bits stay what they are.
  bool isIdentity() const;
  /// Converts the bits of one element; nothing stands for poison. Per-axis
  /// types are not allowed.
  std::optional<llvm::APInt> evaluate(const llvm::APInt &bits) const;
  /// The same for an integer or float attribute; null stands for poison.
  mlir::TypedAttr evaluate(mlir::Attribute number) const;

  bool operator==(const Cast &other) const {
    return source == other.source && result == other.result &&
           rounding == other.rounding && overflow == other.overflow;
  }
};

/// The one cast that gives, for every source value, what `first` and then
/// `second` give. It may define a result that was poison.
std::optional<Cast> mergeCasts(const Cast &first, const Cast &second);

/// Whether `stow.typecvt` converts to and from `element`.
bool isCastable(mlir::Type element);

Cast getCast(TypecvtOp op);

bool isPerAxisCast(mlir::Operation *op);

Rounding getRounding(mlir::arith::TruncFOp op);

TypecvtOp createTypecvt(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Value source, const Cast &conversion);

inline const llvm::fltSemantics &getSemantics(mlir::Type type) {
  return mlir::cast<mlir::FloatType>(type).getFloatSemantics();
}

llvm::APFloat
convertFloat(llvm::APFloat value, const llvm::fltSemantics &semantics,
             llvm::RoundingMode mode = llvm::APFloat::rmNearestTiesToEven);

/// The type in which an element is kept: itself, unless it is quantized.
mlir::Type getStoredType(mlir::Type element);

/// The stored zero point of a quantized type that has just one, or null.
mlir::TypedAttr getZeroPoint(mlir::Type element);

} // namespace stow

#endif // STOW_DIALECT_CASTRULES_H
