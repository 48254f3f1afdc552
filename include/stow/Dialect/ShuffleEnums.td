//===- ShuffleEnums.td - The modes of a cast ---------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_SHUFFLEENUMS_TD
#define STOW_DIALECT_SHUFFLEENUMS_TD

include "mlir/IR/EnumAttr.td"
include "stow/Dialect/StowDialect.td"

let cppNamespace = "::stow" in {

def Stow_Signedness : I32EnumAttr<"Signedness", "how to read an integer", [
  I32EnumAttrCase<"Signed", 0, "signed">,
  I32EnumAttrCase<"Unsigned", 1, "unsigned">]>;

def Stow_Rounding : I32EnumAttr<"Rounding", "how to round", [
  I32EnumAttrCase<"NearestEven", 0, "nearest_even">,
  I32EnumAttrCase<"NearestAway", 1, "nearest_away">,
  I32EnumAttrCase<"TowardZero", 2, "toward_zero">,
  I32EnumAttrCase<"Upward", 3, "upward">,
  I32EnumAttrCase<"Downward", 4, "downward">]>;

def Stow_Overflow : I32EnumAttr<"Overflow", "what a value out of range gives", [
  I32EnumAttrCase<"Standard", 0, "standard">,
  I32EnumAttrCase<"Saturate", 1, "saturate">,
  I32EnumAttrCase<"Poison", 2, "poison">]>;

}

#endif // STOW_DIALECT_SHUFFLEENUMS_TD
