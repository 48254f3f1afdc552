//===- DeclareArguments.cpp - Facts about arguments, from options ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/Signature/Entry.h"
#include "Dialect/ValueKinds.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/StowDialect.h"
#include "stow/Transforms/SignaturePasses.h"

namespace stow {
#define GEN_PASS_DEF_DECLAREARGUMENTS
#include "stow/Transforms/SignaturePasses.h.inc"
} // namespace stow

using namespace mlir;
using namespace stow;

namespace {
/// One item of an option, such as the "0:1x128" of `bound`.
struct Declaration {
  InFlightDiagnostic refuse() {
    return emitError(function.getLoc()) << option << " '" << text << "' ";
  }

  FailureOr<BlockArgument> getArgument();
  /// The argument's extents, with the item's in place of dynamic ones.
  FailureOr<SmallVector<int64_t>> getExtents(BlockArgument argument);

  LogicalResult pin(BlockArgument argument);
  LogicalResult bound(BlockArgument argument);
  LogicalResult alias(BlockArgument argument);

  func::FuncOp function;
  StringRef option, example, text;
};
} // namespace

FailureOr<BlockArgument> Declaration::getArgument() {
  unsigned number = 0;
  if (!text.contains(':') || text.split(':').first.getAsInteger(10, number))
    return refuse() << "must have the form " << example;
  if (number >= function.getNumArguments())
    return refuse() << "names argument " << number << ", but @"
                    << function.getName() << " has "
                    << function.getNumArguments();
  return function.getArgument(number);
}

FailureOr<SmallVector<int64_t>>
Declaration::getExtents(BlockArgument argument) {
  SmallVector<int64_t> extents;
  int64_t elements = 1;
  for (StringRef word : llvm::split(text.split(':').second, 'x')) {
    int64_t &extent = extents.emplace_back(ShapedType::kDynamic);
    if (word == "?")
      continue;
    if (word.getAsInteger(10, extent) || extent < 1)
      return refuse() << "must have the form " << example
                      << ", with positive extents or '?'";
    if (llvm::MulOverflow(elements, extent, elements))
      return refuse() << "has more elements than 63 bits can count";
  }
  Type type = argument.getType();
  if (isa<UnrankedTensorType>(type))
    return extents;
  if (!isa<RankedTensorType, MemRefType>(type) ||
      failed(verifyCompatibleShape(cast<ShapedType>(type).getShape(), extents)))
    return refuse() << "does not suit argument " << argument.getArgNumber()
                    << ", which is " << type;
  for (auto [extent, known] :
       llvm::zip_equal(extents, cast<ShapedType>(type).getShape()))
    if (ShapedType::isDynamic(extent))
      extent = known;
  return extents;
}

static Operation *createCast(OpBuilder &builder, Type type, Value value) {
  if (isa<TensorType>(type))
    return tensor::CastOp::create(builder, value.getLoc(), type, value);
  return memref::CastOp::create(builder, value.getLoc(), type, value);
}

/// The operands of the returns must be compatible with `type`.
static void setResultType(func::FuncOp function, unsigned number, Type type) {
  SmallVector<Type> types(function.getResultTypes());
  if (std::exchange(types[number], type) == type)
    return;
  function.setType(function.cloneTypeWith(function.getArgumentTypes(), types));
  for (Operation *exit : getExits(function)) {
    OpBuilder builder(exit);
    exit->setOperand(
        number,
        createCast(builder, type, exit->getOperand(number))->getResult(0));
  }
}

LogicalResult Declaration::pin(BlockArgument argument) {
  FailureOr<SmallVector<int64_t>> extents = getExtents(argument);
  if (failed(extents))
    return failure();
  auto old = cast<ShapedType>(argument.getType());
  ShapedType type = old.clone(*extents);
  if (type == old)
    return success();
  if (isReferenced(function))
    return refuse() << "cannot change @" << function.getName()
                    << ", which the module itself calls";

  argument.setType(type);
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  Operation *widened = createCast(builder, old, argument);
  argument.replaceAllUsesExcept(widened->getResult(0), widened);
  function.setType(function.cloneTypeWith(
      argument.getOwner()->getArgumentTypes(), function.getResultTypes()));
  unsigned number = argument.getArgNumber();
  if (type.hasStaticShape())
    function.removeArgAttr(number, annotation::bound);
  if (auto result =
          function.getArgAttrOfType<IntegerAttr>(number, annotation::alias))
    setResultType(function, result.getInt(), type);
  return success();
}

LogicalResult Declaration::bound(BlockArgument argument) {
  FailureOr<SmallVector<int64_t>> extents = getExtents(argument);
  if (failed(extents))
    return failure();
  if (ShapedType::isDynamicShape(*extents))
    return refuse() << "needs an extent for each dynamic dimension of "
                    << argument.getType();
  function.setArgAttr(argument.getArgNumber(), annotation::bound,
                      Builder(function).getI64ArrayAttr(*extents));
  return success();
}

LogicalResult Declaration::alias(BlockArgument argument) {
  unsigned number = 0;
  if (text.split(':').second.getAsInteger(10, number))
    return refuse() << "must have the form " << example;
  // The verifier refuses all other mismatches.
  Type type = argument.getType();
  if (number < function.getNumResults() && !isReferenced(function) &&
      tensor::CastOp::areCastCompatible(function.getResultTypes()[number],
                                        type))
    setResultType(function, number, type);
  function.setArgAttr(argument.getArgNumber(), annotation::alias,
                      Builder(function).getI64IntegerAttr(number));
  return success();
}

namespace {
struct DeclareArgumentsPass
    : stow::impl::DeclareArgumentsBase<DeclareArgumentsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<memref::MemRefDialect, StowDialect, tensor::TensorDialect>();
  }

  void runOnOperation() override {
    func::FuncOp entry = findEntry(getOperation());
    auto declare = [&](StringRef option, StringRef example,
                       ArrayRef<std::string> items, auto apply) {
      return llvm::all_of(items, [&](StringRef text) {
        Declaration declaration{entry, option, example, text};
        FailureOr<BlockArgument> argument = declaration.getArgument();
        return succeeded(argument) &&
               succeeded((declaration.*apply)(*argument));
      });
    };
    if (!entry || !declare("shape", "0:1x128", *shape, &Declaration::pin) ||
        !declare("bound", "0:1x128", *bound, &Declaration::bound) ||
        !declare("alias", "ARGUMENT:RESULT", *alias, &Declaration::alias))
      signalPassFailure();
  }
};
} // namespace
