//===- ShuffleSyntax.cpp - Parsing and printing a shuffle -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/CastRules.h"
#include "stow/Dialect/ShuffleOps.h"

using namespace mlir;
using namespace stow;

using Operands = SmallVector<OpAsmParser::UnresolvedOperand>;
using NumberParser = function_ref<ParseResult(int64_t &)>;

static ParseResult parseLayout(OpAsmParser &parser, LayoutAttr &layout) {
  SMLoc loc = parser.getCurrentLocation();
  // Without parentheses, an attribute would take the op's type for its own.
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parser.parseAttribute(layout) || parser.parseRParen());
  StringRef name;
  if (parser.parseOptionalKeyword(&name))
    return parser.parseAttribute(layout);
  layout = LayoutAttr::lookup(parser.getContext(), name);
  if (!layout)
    return parser.emitError(loc, "there is no layout named '") << name << "'";
  return success();
}

static void printLayout(OpAsmPrinter &printer, LayoutAttr layout) {
  if (StringRef name = layout.getShorthand(); !name.empty())
    printer << name;
  else
    printer << '(' << Attribute(layout) << ')';
}

/// Parses a number, or a value, for which `size` is set to `marker`.
static ParseResult parseExtent(OpAsmParser &parser, int64_t &size,
                               Operands &values, int64_t marker) {
  SMLoc loc = parser.getCurrentLocation();
  OpAsmParser::UnresolvedOperand value;
  if (OptionalParseResult parsed = parser.parseOptionalOperand(value);
      parsed.has_value()) {
    values.push_back(value);
    size = marker;
    return *parsed;
  }
  if (parser.parseInteger(size))
    return failure();
  if (size < 0)
    return parser.emitError(loc, "an extent cannot be negative");
  return success();
}

/// Parses a list of lists or, unless `nested`, a list of groups of one.
static ParseResult parseGroups(OpAsmParser &parser, ArrayAttr &attribute,
                               NumberParser parseNumber, bool nested = true) {
  SmallVector<Attribute> groups;
  auto parseGroup = [&] {
    SmallVector<int64_t> group;
    auto parseOne = [&] { return parseNumber(group.emplace_back()); };
    ParseResult parsed = nested ? parser.parseCommaSeparatedList(
                                      AsmParser::Delimiter::Square, parseOne)
                                : parseOne();
    groups.push_back(parser.getBuilder().getDenseI64ArrayAttr(group));
    return parsed;
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseGroup))
    return failure();
  attribute = parser.getBuilder().getArrayAttr(groups);
  return success();
}

static void printGroups(OpAsmPrinter &printer, ArrayAttr groups,
                        function_ref<void(int64_t)> printNumber,
                        bool nested = true) {
  printer << '[';
  llvm::interleaveComma(groups.getAsRange<DenseI64ArrayAttr>(), printer,
                        [&](ArrayRef<int64_t> group) {
                          printer << (nested ? "[" : "");
                          llvm::interleaveComma(group, printer, printNumber);
                          printer << (nested ? "]" : "");
                        });
  printer << ']';
}

static ParseResult parseCrop(OpAsmParser &parser,
                             ShuffleOp::Properties &properties,
                             Operands &values) {
  SmallVector<int64_t> axes, sizes;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return failure(parser.parseInteger(axes.emplace_back()) ||
                       parser.parseKeyword("to") ||
                       parseExtent(parser, sizes.emplace_back(), values,
                                   ShapedType::kDynamic));
      }))
    return failure();
  properties.crop_axes = parser.getBuilder().getDenseI64ArrayAttr(axes);
  properties.static_crop_extents =
      parser.getBuilder().getDenseI64ArrayAttr(sizes);
  return success();
}

ParseResult ShuffleOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  OpAsmParser::UnresolvedOperand source;
  Operands splitValues, cropValues;
  auto accept = [&](StringRef keyword) {
    return succeeded(parser.parseOptionalKeyword(keyword));
  };
  auto parsePosition = [&](int64_t &piece) {
    return parser.parseInteger(piece);
  };
  auto parsePiece = [&](int64_t &size) -> ParseResult {
    size = ShapedType::kDynamic;
    if (succeeded(parser.parseOptionalQuestion()))
      return success();
    return parseExtent(parser, size, splitValues, kOperandExtent);
  };

  if (parser.parseOperand(source))
    return failure();
  if (accept("from") &&
      (parseLayout(parser, properties.from) || parser.parseKeyword("to") ||
       parseLayout(parser, properties.to)))
    return failure();
  if (accept("split") && parseGroups(parser, properties.split, parsePiece))
    return failure();
  if (bool nested = accept("merge"); nested || accept("permute"))
    if (parseGroups(parser, properties.merge, parsePosition, nested))
      return failure();
  SMLoc padLoc = parser.getCurrentLocation();
  bool padsWithZeroPoint = false;
  if (accept("pad")) {
    if (parser.parseLParen())
      return failure();
    padsWithZeroPoint = accept("zero_point");
    if ((!padsWithZeroPoint && parser.parseAttribute(properties.pad)) ||
        parser.parseRParen())
      return failure();
  }
  if (accept("crop") && parseCrop(parser, properties, cropValues))
    return failure();

  RankedTensorType type;
  Type index = parser.getBuilder().getIndexType();
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperand(source, type, state.operands) ||
      parser.resolveOperands(splitValues, index, state.operands) ||
      parser.resolveOperands(cropValues, index, state.operands))
    return failure();
  properties.operandSegmentSizes = {1, static_cast<int>(splitValues.size()),
                                    static_cast<int>(cropValues.size())};
  if (padsWithZeroPoint &&
      !(properties.pad = getZeroPoint(type.getElementType())))
    return parser.emitError(padLoc)
           << type.getElementType() << " has no single zero point";

  if (succeeded(parser.parseOptionalArrow()))
    return parser.parseType(state.types.emplace_back());
  return inferReturnTypes(
      parser.getContext(), parser.getEncodedSourceLoc(parser.getNameLoc()),
      state.operands, state.attributes.getDictionary(parser.getContext()),
      state.getRawProperties(), /*regions=*/{}, state.types);
}

void ShuffleOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getSource();
  if (getFrom()) {
    printLayout(printer << " from ", getFromAttr());
    printLayout(printer << " to ", getToAttr());
  }
  if (getSplit()) {
    auto value = getSplitExtents().begin();
    printGroups(printer << " split ", getSplitAttr(), [&](int64_t size) {
      if (size == kOperandExtent)
        printer << *value++;
      else if (ShapedType::isDynamic(size))
        printer << '?';
      else
        printer << size;
    });
  }
  if (getMerge()) {
    bool nested =
        llvm::any_of(getMerge()->getAsRange<DenseI64ArrayAttr>(),
                     [](DenseI64ArrayAttr group) { return group.size() != 1; });
    printGroups(
        printer << (nested ? " merge " : " permute "), getMergeAttr(),
        [&](int64_t piece) { printer << piece; }, nested);
  }
  if (getPad() && getPadAttr() == getZeroPoint(getType().getElementType()))
    printer << " pad(zero_point)";
  else if (getPad())
    printer << " pad(" << Attribute(getPadAttr()) << ')';
  if (getCropAxes()) {
    auto value = getCropExtents().begin();
    printer << " crop [";
    llvm::interleaveComma(
        llvm::zip_equal(getCropAxesAttr().asArrayRef(),
                        getStaticCropExtentsAttr().asArrayRef()),
        printer, [&](auto crop) {
          auto [axis, size] = crop;
          printer << axis << " to ";
          if (ShapedType::isDynamic(size))
            printer << *value++;
          else
            printer << size;
        });
    printer << ']';
  }
  printer.printOptionalAttrDict(
      (*this)->getDiscardableAttrDictionary().getValue());
  printer << " : " << getSource().getType() << " -> " << getType();
}
