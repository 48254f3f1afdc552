//===- Preparing.cpp - Writes a tool's options into a model ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Preparing.h"

#include "Allocation/IndexWidth.h"
#include "Conversion/Signature/Entry.h"
#include "Dialect/Quantization.h"
#include "codegen/ModelFile.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "stow/Dialect/Annotations.h"
#include "stow/Dialect/Attributes.h"
#include "stow/Dialect/StowDialect.h"

using namespace mlir;
using namespace stow;
using codegen::complain;

LogicalResult compile_tool::setIndexWidth(ModuleOp model, unsigned bits,
                                          bool isPlanned) {
  if (getIndexWidth(model) == bits)
    return success();
  Builder b(model);
  SmallVector<DataLayoutEntryInterface> entries;
  if (DataLayoutSpecInterface spec = model.getDataLayoutSpec()) {
    llvm::append_range(entries, spec.getEntries());
    isPlanned |= !spec.getSpecForType<IndexType>().empty();
  }
  if (isPlanned)
    return complain("the model is laid out for an index of " +
                    Twine(getIndexWidth(model)) +
                    " bits, and the target's has " + Twine(bits) +
                    "; plan it for this target");
  model.getContext()->loadDialect<DLTIDialect>();
  entries.push_back(
      DataLayoutEntryAttr::get(b.getIndexType(), b.getI64IntegerAttr(bits)));
  model->setAttr(DLTIDialect::kDataLayoutAttrName,
                 DataLayoutSpecAttr::get(b.getContext(), entries));
  return success();
}

LogicalResult compile_tool::renameEntry(ModuleOp model, StringRef name) {
  func::FuncOp entry = findEntry(model);
  if (!entry)
    return failure();
  if (!llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return complain("the name '" + name +
                    "' must hold only letters, digits and underscores");
  if (entry.getName() == name)
    return success();
  SymbolTable symbols(model);
  if (Operation *other = symbols.lookup(name)) {
    if (SymbolTable::getSymbolVisibility(other) ==
            SymbolTable::Visibility::Public ||
        cast<SymbolOpInterface>(other).isDeclaration())
      return emitError(other->getLoc(), "the name '") << name << "' is taken";
    if (failed(symbols.renameToUnique(other, {&symbols})))
      return failure();
  }
  // Under any name but "main", the first function is the entry point.
  entry->moveBefore(&model.getBody()->front());
  return symbols.rename(entry, name);
}

LogicalResult compile_tool::setMachine(ModuleOp model, StringRef text) {
  model.getContext()->loadDialect<StowDialect>();
  Attribute attr = parseAttribute(text, model.getContext());
  if (!isa_and_present<TargetAttr>(attr))
    return complain("the machine must be a #stow.target<...>");
  model->setAttr(annotation::target, attr);
  return success();
}

LogicalResult compile_tool::setQuantization(ModuleOp model, StringRef text) {
  func::FuncOp entry = findEntry(model);
  if (!entry)
    return failure();
  SmallVector<StringRef, 3> parts(llvm::split(text, ':'));
  bool isResult = parts[0].consume_front("result");
  unsigned number = 0;
  Quantization numbers;
  if (parts.size() != 3 || (!isResult && !parts[0].consume_front("arg")) ||
      parts[0].getAsInteger(10, number) ||
      number >= (isResult ? entry.getNumResults() : entry.getNumArguments()) ||
      parts[1].getAsDouble(numbers.scale) || !std::isfinite(numbers.scale) ||
      parts[2].getAsInteger(10, numbers.zeroPoint))
    return complain("'" + text +
                    "' must name an argument or a result, its scale and its "
                    "zero point, such as arg0:0.5:-128 or result0:0.5:0");
  model.getContext()->loadDialect<StowDialect>();
  Attribute attr = numbers.getAttr(model.getContext());
  if (isResult)
    entry.setResultAttr(number, Quantization::attrName, attr);
  else
    entry.setArgAttr(number, Quantization::attrName, attr);
  return success();
}
