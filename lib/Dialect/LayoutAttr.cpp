//===- LayoutAttr.cpp - The layout attribute ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "mlir/IR/DialectImplementation.h"
#include "stow/Dialect/Attributes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace stow;

namespace {
struct NamedLayout {
  StringLiteral name, axes;
};
} // namespace

/// Where a layout has several names, the first is the one printed.
static constexpr NamedLayout namedLayouts[] = {
    {"nchw", "N, C, H, W"},
    {"nhwc", "N, H, W, C"},
    {"nchw4", "N, C/4, H, W, C%4"},
    {"nchw8", "N, C/8, H, W, C%8"},
    {"nchw32", "N, C/32, H, W, C%32"},
    {"nchw64", "N, C/64, H, W, C%64"},
    {"chwn4", "C/4, H, W, N, C%4"},
    {"nhcw4", "N, H, C/4, W, C%4"},
    {"kcrs", "K, C, R, S"},
    {"gkcrs", "G, K, C, R, S"},
    {"c11rs", "C, 1, 1, R, S"},
    {"krsc", "K, R, S, C"},
    {"kcrsc4", "K, C/4, R, S, C%4"},
    {"gkcrsc4", "G, K, C/4, R, S, C%4"},
    {"kcrsc32", "K, C/32, R, S, C%32"},
    {"kcrsc64", "K, C/64, R, S, C%64"},
    {"crskc4", "C/4, R, S, K, C%4"},
    {"kcrsc4k4", "K/4, C/4, R, S, C%4, K%4"},
    {"gkcrsc4k4", "G, K/4, C/4, R, S, C%4, K%4"},
    {"kcrsc8k8", "K/8, C/8, R, S, C%8, K%8"},
    {"gkcrsc8k8", "G, K/8, C/8, R, S, C%8, K%8"},
    {"kcrsk4c4", "K/4, C/4, R, S, K%4, C%4"},
    {"gkcrsk4c4", "G, K/4, C/4, R, S, K%4, C%4"},
    {"c11rsc4", "C/4, 1, 1, R, S, C%4"},
    {"c11rsc8", "C/8, 1, 1, R, S, C%8"},
    {"krsck4", "K/4, R, S, C, K%4"},
    {"gkrsck4", "G, K/4, R, S, C, K%4"},
    {"krsck8", "K/8, R, S, C, K%8"},
    {"krsck4c4", "K/4, R, S, C/4, K%4, C%4"},
    {"gkrsck4c4", "G, K/4, R, S, C/4, K%4, C%4"},
    {"c1rsc4", "C/4, 1, R, S, C%4"},
    {"nchwc4", "N, C/4, H, W, C%4"},
    {"nchwc8", "N, C/8, H, W, C%8"},
    {"nchwc32", "N, C/32, H, W, C%32"},
    {"nchwc64", "N, C/64, H, W, C%64"},
    {"chwnc4", "C/4, H, W, N, C%4"},
    {"nhcwc4", "N, H, C/4, W, C%4"},
    {"nhwcd4", "N, H, C/4, W, C%4"},
};

static std::optional<LayoutAxis> parseAxis(StringRef text) {
  if (text == "1")
    return LayoutAxis();
  if (text.empty() || !llvm::isUpper(text.front()))
    return std::nullopt;
  LayoutAxis axis{text.front(), /*stride=*/1, /*extent=*/0};
  text = text.drop_front();
  for (auto [sign, number] :
       {std::pair("/", &axis.stride), std::pair("%", &axis.extent)}) {
    text = text.ltrim();
    if (!text.consume_front(sign))
      continue;
    text = text.ltrim();
    if (text.consumeInteger(10, *number) || *number < 1)
      return std::nullopt;
  }
  return text.empty() ? std::optional(axis) : std::nullopt;
}

static std::string spell(ArrayRef<LayoutAxis> axes) {
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::interleaveComma(axes, os, [&](const LayoutAxis &axis) {
    os << axis.name;
    if (axis.stride != 1)
      os << '/' << axis.stride;
    if (!axis.isOpen() && !axis.isFiller())
      os << '%' << axis.extent;
  });
  return text;
}

LayoutAttr LayoutAttr::lookup(MLIRContext *context, StringRef name) {
  for (const NamedLayout &layout : namedLayouts) {
    if (!layout.name.equals_insensitive(name))
      continue;
    SmallVector<LayoutAxis> axes;
    for (StringRef axis : llvm::split(layout.axes, ", "))
      axes.push_back(*parseAxis(axis));
    return get(context, axes);
  }
  return {};
}

StringRef LayoutAttr::getShorthand() const {
  std::string axes = spell(getAxes());
  for (const NamedLayout &layout : namedLayouts)
    if (layout.axes == axes)
      return layout.name;
  return {};
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  if (parser.parseLess())
    return {};

  // MLIR's lexer takes `%4` for a value, so the text is read directly. The
  // caller has matched the brackets already, and resumes after them.
  const char *begin = parser.getCurrentLocation().getPointer();
  StringRef body = StringRef(begin, std::strcspn(begin, ">")).trim();
  if (LayoutAttr named = lookup(parser.getContext(), body))
    return named;

  SmallVector<LayoutAxis> axes;
  for (StringRef text : llvm::split(body, ',')) {
    std::optional<LayoutAxis> axis = parseAxis(text.trim());
    if (!axis) {
      parser.emitError(loc, "expected the name of a layout, or axes such as "
                            "'C', 'C/4', 'C%4', 'C/4%8' and '1', but found '")
          << text.trim() << "'";
      return {};
    }
    axes.push_back(*axis);
  }
  return parser.getChecked<LayoutAttr>(loc, parser.getContext(),
                                       ArrayRef(axes));
}

void LayoutAttr::print(AsmPrinter &printer) const {
  StringRef name = getShorthand();
  printer << '<' << (name.empty() ? spell(getAxes()) : name.str()) << '>';
}

LogicalResult LayoutAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<LayoutAxis> axes) {
  if (axes.empty())
    return emitError() << "a layout needs at least one axis";
  SmallVector<LayoutAxis> sorted;
  for (const LayoutAxis &axis : axes) {
    if (axis == LayoutAxis())
      continue;
    if (!llvm::isUpper(axis.name) || axis.stride < 1 || axis.extent < 0 ||
        axis.extent == 1)
      return emitError() << "axis '" << spell(axis) << "' needs a capital "
                         << "letter, a positive stride and an extent above 1";
    sorted.push_back(axis);
  }
  llvm::sort(sorted, [](const LayoutAxis &a, const LayoutAxis &b) {
    return std::tie(a.name, a.stride, a.extent) <
           std::tie(b.name, b.stride, b.extent);
  });

  for (auto [index, axis] : llvm::enumerate(sorted)) {
    bool isInnermost = index == 0 || sorted[index - 1].name != axis.name;
    if (isInnermost && axis.stride != 1)
      return emitError() << "'" << spell(axis) << "' needs the piece '"
                         << spell(LayoutAxis{axis.name, 1, axis.stride}) << "'";
    if (index + 1 == sorted.size() || sorted[index + 1].name != axis.name) {
      if (!axis.isOpen())
        return emitError() << "'" << spell(axis) << "' is the outermost piece "
                           << "of its axis, so it cannot have an extent";
    } else if (llvm::checkedMul(axis.stride, axis.extent) !=
               sorted[index + 1].stride) {
      return emitError() << "'" << spell(axis) << "' and '"
                         << spell(sorted[index + 1])
                         << "' overlap or leave a gap";
    }
  }
  return success();
}

LogicalResult
LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                           function_ref<InFlightDiagnostic()> emitError) const {
  if (shape.size() != getAxes().size())
    return emitError() << *this << " has " << getAxes().size()
                       << " axes, but the tensor has rank " << shape.size();
  for (auto [index, axis] : llvm::enumerate(getAxes()))
    if (!axis.isOpen() && shape[index] != axis.extent)
      return emitError() << *this << " needs extent " << axis.extent
                         << " on axis " << index << " ('" << spell(axis)
                         << "')";
  return success();
}
