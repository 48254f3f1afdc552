//===- AliasFacts.cpp - What reports say of aliased results ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/AliasFacts.h"

#include "Analysis/Target/Sizes.h"
#include "Dialect/ValueKinds.h"
#include "Report/PlanFacts.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "stow/Dialect/Annotations.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>

using namespace mlir;
using namespace stow;

std::vector<view::Alias> stow::describeAliases(FunctionOpInterface function) {
  Sizes sizes(function);
  llvm::MapVector<int64_t, view::Alias> aliases;
  for (auto [argument, result] : getAliases(function))
    aliases[argument] = {argument, result,
                         sizes.getBytes(function.getArgument(argument))};
  if (aliases.empty())
    return {};
  // Bufferization notes in a copy's location which argument it is for, and why.
  function->walk([&](memref::CopyOp copy) {
    auto place = copy.getLoc()->findInstanceOf<FusedLocWith<ArrayAttr>>();
    ArrayRef<Attribute> note =
        place ? place.getMetadata().getValue() : ArrayRef<Attribute>();
    if (note.size() != 3 ||
        note[0] != StringAttr::get(copy.getContext(), annotation::alias))
      return;
    auto *entry = aliases.find(cast<IntegerAttr>(note[1]).getInt());
    if (entry == aliases.end())
      return;
    entry->second.isCopied = true;
    entry->second.reader = cast<StringAttr>(note[2]).str();
    entry->second.location = formatPlace(place);
  });
  auto described = llvm::make_second_range(aliases);
  return {described.begin(), described.end()};
}

std::vector<view::Alias> stow::suggestAliases(FunctionOpInterface function) {
  SmallVector<Operation *> exits = getExits(function);
  if (exits.empty() || function.isPrivate())
    return {};
  DenseMap<Type, std::deque<unsigned>> donated;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isa<MemRefType>(type) && isDonated(function, index) &&
        !function.getArgAttr(index, annotation::alias))
      donated[type].push_back(index);

  Sizes sizes(function);
  std::vector<view::Alias> suggested;
  for (auto [index, value] : llvm::enumerate(exits.front()->getOperands())) {
    std::deque<unsigned> &arguments = donated[value.getType()];
    if (arguments.empty() || isa<BlockArgument>(getViewRoot(value)))
      continue;
    suggested.push_back(
        {arguments.front(), int64_t(index),
         sizes.getBytes(function.getArgument(arguments.front()))});
    arguments.pop_front();
  }
  return suggested;
}

SmallVector<std::string> stow::formatAliases(FunctionOpInterface function) {
  SmallVector<std::string> lines;
  int64_t count = 0, bytes = 0;
  for (const view::Alias &alias : describeAliases(function)) {
    if (!alias.isCopied) {
      ++count;
      bytes += alias.size;
      continue;
    }
    lines.push_back(llvm::formatv(
        "copied: result {0} into argument {1}, {2} bytes, because {3}{4}",
        alias.result, alias.argument, alias.size,
        alias.reader.empty() ? "its value is made elsewhere"
                             : "'" + alias.reader + "' needs the old value",
        alias.location.empty() ? "" : ", at " + alias.location));
  }
  if (count > 0)
    lines.insert(
        lines.begin(),
        llvm::formatv("in place: {0} of the results, {1} bytes", count, bytes));
  for (const view::Alias &alias : suggestAliases(function))
    lines.push_back(llvm::formatv(
        "suggestion: donated argument {0} could hold result {1}, {2} bytes; "
        "mark it 'stow.alias = {1}'",
        alias.argument, alias.result, alias.size));
  return lines;
}
