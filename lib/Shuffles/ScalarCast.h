//===- ScalarCast.h - A cast as arith and math ops --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SHUFFLES_SCALARCAST_H
#define STOW_SHUFFLES_SCALARCAST_H

#include "Dialect/CastRules.h"

namespace stow {

/// The scale and zero point of one element, in its expressed type, and the
/// zero point as it is stored. Null values stand for zero.
struct Quantization {
  mlir::Value scale, offset, zeroPoint;
};

/// Converts one element. Quantized values come and go as stored integers.
/// Only per-axis types need their parameters passed in.
mlir::Value buildScalarCast(mlir::OpBuilder &builder, mlir::Location loc,
                            mlir::Value value, const Cast &conversion,
                            Quantization source = {}, Quantization result = {});

/// A scalar constant, which may be a signed or unsigned integer.
mlir::Value buildScalarConstant(mlir::OpBuilder &builder, mlir::Location loc,
                                mlir::TypedAttr value);

} // namespace stow

#endif // STOW_SHUFFLES_SCALARCAST_H
