//===- Signature.cpp - Tells a program how to call a model ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Signature.h"

#include "Dialect/ValueKinds.h"
#include "Report/BufferUses.h"
#include "mlir/IR/TypeUtilities.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace stow;
namespace json = llvm::json;

static bool isCallable(Type type, bool isResult) {
  if (auto buffer = dyn_cast<MemRefType>(type)) {
    // The descriptor of a result tells its layout.
    if (!isResult && !buffer.getLayout().isIdentity())
      return false;
    type = buffer.getElementType();
    if (isa<ComplexType>(type))
      return true;
  }
  return type.isIntOrIndexOrFloat();
}

static json::Object describe(Type type) {
  json::Object value{
      {"element", llvm::formatv("{0}", getElementTypeOrSelf(type)).str()}};
  if (auto buffer = dyn_cast<MemRefType>(type)) {
    json::Array shape;
    for (int64_t extent : buffer.getShape())
      shape.push_back(ShapedType::isDynamic(extent) ? json::Value(nullptr)
                                                    : json::Value(extent));
    value["shape"] = std::move(shape);
  }
  return value;
}

FailureOr<std::string> compile_tool::describeSignature(func::FuncOp function) {
  for (bool isResult : {false, true})
    for (Type type :
         isResult ? function.getResultTypes() : function.getArgumentTypes())
      if (!isCallable(type, isResult))
        return emitError(function.getLoc(), "an array cannot stand for ")
               << type;

  BufferUses uses(function);
  json::Array arguments, results;
  for (BlockArgument argument : function.getArguments()) {
    unsigned number = argument.getArgNumber();
    json::Object value = describe(argument.getType());
    value["written"] =
        !uses.isReadOnly(argument) || isDonated(function, number);
    if (auto bound =
            function.getArgAttrOfType<ArrayAttr>(number, annotation::bound))
      value["bound"] = json::Array(
          llvm::map_range(bound.getAsRange<IntegerAttr>(),
                          [](IntegerAttr extent) { return extent.getInt(); }));
    arguments.push_back(std::move(value));
  }
  for (Type type : function.getResultTypes())
    results.push_back(describe(type));
  for (auto [argument, result] : getAliases(function))
    (*results[result].getAsObject())["argument"] = argument;
  json::Value signature = json::Object{{"arguments", std::move(arguments)},
                                       {"results", std::move(results)}};
  return llvm::formatv("{0}\n", signature).str();
}
