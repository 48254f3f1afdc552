//===- Quantization.h - What stored integers stand for ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_QUANTIZATION_H
#define STOW_DIALECT_QUANTIZATION_H

#include "mlir/IR/BuiltinAttributes.h"

namespace stow {

/// The value of `stow.quantized`, on an argument or a result: its integer `n`
/// stands for `scale * (n - zeroPoint)`.
struct Quantization {
  static constexpr llvm::StringLiteral attrName = "stow.quantized";

  /// Nothing if the attribute is null or malformed.
  static std::optional<Quantization> read(mlir::Attribute attr);
  mlir::DictionaryAttr getAttr(mlir::MLIRContext *context) const;

  double scale = 1;
  int64_t zeroPoint = 0;
};

} // namespace stow

#endif // STOW_DIALECT_QUANTIZATION_H
