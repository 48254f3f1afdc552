//===- ShuffleOps.td - Shuffles and casts ------------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_DIALECT_SHUFFLEOPS_TD
#define STOW_DIALECT_SHUFFLEOPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "stow/Dialect/LayoutAttr.td"
include "stow/Dialect/ShuffleEnums.td"

def Stow_GroupsAttr
    : TypedArrayAttrBase<DenseI64ArrayAttr, "a list of lists of integers">;

def Stow_ShuffleOp : Stow_Op<"shuffle", [
    Pure, AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<InferTypeOpInterface, ["refineReturnTypes"]>,
    DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                              ["reifyResultShapes"]>]> {
  let summary = "Moves the elements of a tensor and changes none";
  let description = [{
    Pads the source, splits each axis into pieces, merges the pieces in a new
    order, and crops the result. Two layouts can stand for `split` and `merge`,
    and so can the encodings of the two types.

    ```mlir
    stow.shuffle %x permute [1, 0] : tensor<2x?xf32> -> tensor<?x2xf32>
    stow.shuffle %x split [[?, 4], [3]] merge [[0], [2, 1]]
        : tensor<?x3xf32> -> tensor<?x12xf32>
    stow.shuffle %x from nchw to nchw4 pad(0 : i8)
        : tensor<1x22x7x7xi8> -> tensor<1x6x7x7x4xi8>
    stow.shuffle %y from nchw4 to nchw crop [1 to 22]
        : tensor<1x6x7x7x4xi8> -> tensor<1x22x7x7xi8>
    stow.shuffle %x : tensor<2x3xf32> -> tensor<3x2xf32>
    ```

    - `split` lists the extents of each source axis's pieces, outermost first.
      An extent is a number, an `index` value, or `?` for what is left of the
      axis. By default each axis is one piece.
    - `merge` lists the pieces of each result axis by their position in
      `split`. `permute` is the same with one piece for each axis.
    - A single list, in `split` or `merge`, can also stand for the whole of a
      static tensor of any rank, in row-major order.
    - `pad` fills an axis up to the product of its pieces. Without it the two
      must be equal, at run time too. A quantized type takes `pad(zero_point)`.
    - `crop` keeps the first elements of the listed result axes.

    The result type may be left out of the syntax, and is then inferred.
  }];
  let arguments = (ins
    AnyRankedTensor:$source,
    Variadic<Index>:$split_extents,
    Variadic<Index>:$crop_extents,
    OptionalAttr<Stow_LayoutAttr>:$from,
    OptionalAttr<Stow_LayoutAttr>:$to,
    OptionalAttr<Stow_GroupsAttr>:$split,
    OptionalAttr<Stow_GroupsAttr>:$merge,
    OptionalAttr<TypedAttrInterface>:$pad,
    OptionalAttr<DenseI64ArrayAttr>:$crop_axes,
    OptionalAttr<DenseI64ArrayAttr>:$static_crop_extents);
  let results = (outs AnyRankedTensor:$result);

  let builders = [
    OpBuilder<(ins "::mlir::Value":$source,
                   "::llvm::ArrayRef<int64_t>":$permutation)>,
    OpBuilder<(ins "::mlir::Value":$source, "::stow::LayoutAttr":$from,
                   "::stow::LayoutAttr":$to,
                   CArg<"::mlir::TypedAttr", "{}">:$pad)>];
  let extraClassDeclaration = [{
    /// In `split`, stands for the next of `split_extents`.
    static constexpr int64_t kOperandExtent = -1;
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def Stow_TypecvtOp : Stow_Op<"typecvt", [
    Pure,
    DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                              ["reifyResultShapes"]>]> {
  let summary = "Converts each element to another type";
  let description = [{
    Converts between integers of up to 64 bits, floats and `!quant.uniform`.
    The value is rounded once, by default to the nearest even. `from` and `to`
    give the signedness of a signless integer.

    ```mlir
    stow.typecvt %x : tensor<4xf32> -> tensor<4xbf16>
    stow.typecvt %x to unsigned round toward_zero overflow saturate
        : tensor<4xf32> -> tensor<4xi8>
    stow.typecvt %x : tensor<4xf32> -> tensor<4x!quant.uniform<i8:f32, 0.1>>
    ```

    | `overflow` | Integer result | Float result |
    |---|---|---|
    | `standard` | Wraps; NaN and infinity give 0 | As IEEE 754; NaN without an infinity; the largest value without either |
    | `saturate` | Clamps; NaN gives 0 | Clamps, infinity too |
    | `poison` | Poison, as in `arith.fptosi` | Not allowed |

    A quantized source stands for `(stored - zeroPoint) * scale`, and a
    quantized result stores `round(x / scale + zeroPoint)`, clamped to its
    range. Both are computed in the expressed type. NaN is stored as the zero
    point. As in `arith`, the sign and payload of a NaN are unspecified.
  }];
  let arguments = (ins
    AnyRankedTensor:$source,
    OptionalAttr<Stow_Signedness>:$source_sign,
    OptionalAttr<Stow_Signedness>:$result_sign,
    DefaultValuedAttr<Stow_Rounding, "::stow::Rounding::NearestEven">:$rounding,
    DefaultValuedAttr<Stow_Overflow, "::stow::Overflow::Standard">:$overflow);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $source (`from` $source_sign^)? (`to` $result_sign^)? (`round` $rounding^)?
    (`overflow` $overflow^)? attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

#endif // STOW_DIALECT_SHUFFLEOPS_TD
