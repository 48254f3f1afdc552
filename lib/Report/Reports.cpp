//===- Reports.cpp - The 'report' option ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/Reports.h"

#include "PlanView/OutputFile.h"
#include "Report/CHeader.h"
#include "Report/DescribePlan.h"
#include "Report/PlanReport.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace stow;

namespace {
enum class Format : uint8_t { Unknown, Text, Json, Page, Header };
} // namespace

static Format getFormat(StringRef destination) {
  return llvm::StringSwitch<Format>(destination)
      .Case("-", Format::Text)
      .EndsWithLower(".json", Format::Json)
      .EndsWithLower(".html", Format::Page)
      .EndsWithLower(".h", Format::Header)
      .Default(Format::Unknown);
}

static std::string cannotWrite(StringRef destination, const Twine &cause) {
  return ("cannot write report '" + destination + "': " + cause).str();
}

std::optional<std::string>
stow::findBadDestination(ArrayRef<std::string> destinations) {
  for (StringRef destination : destinations) {
    Format format = getFormat(destination);
    if (format == Format::Unknown)
      return cannotWrite(destination, "name a .json, .html or .h file, or '-' "
                                      "for text on stderr");
    if (format == Format::Text)
      continue;
    if (std::error_code code = checkWritable(destination))
      return cannotWrite(destination, code.message());
  }
  return std::nullopt;
}

LogicalResult stow::checkReportDestinations(ArrayRef<std::string> destinations,
                                            ModuleOp module) {
  if (std::optional<std::string> bad = findBadDestination(destinations))
    return emitError(UnknownLoc::get(module.getContext())) << *bad;
  for (StringRef destination : destinations)
    for (Operation *op = module; destination != "-" && op->getBlock();
         op = op->getParentOp())
      if (isa<ModuleOp>(op) &&
          !llvm::hasSingleElement(op->getBlock()->getOps<ModuleOp>()))
        return emitError(op->getLoc()) << cannotWrite(
                   destination, "the pipeline also runs on this module's "
                                "siblings, and each would replace the file");
  return success();
}

bool stow::reportsStages(ArrayRef<std::string> destinations) {
  return llvm::any_of(destinations, [](StringRef destination) {
    return getFormat(destination) != Format::Header;
  });
}

bool stow::reportsHeader(ArrayRef<std::string> destinations) {
  return llvm::is_contained(llvm::map_range(destinations, getFormat),
                            Format::Header);
}

static LogicalResult write(const ModulePlan &plan, StringRef destination,
                           function_ref<void(raw_ostream &)> print) {
  if (llvm::Error error = writeWhole(destination, print))
    return emitError(UnknownLoc::get(plan.pools.front().name.getContext()))
           << cannotWrite(destination, toString(std::move(error)));
  return success();
}

LogicalResult stow::writeReports(const ModulePlan &plan,
                                 ArrayRef<std::string> destinations,
                                 const StageLog &log,
                                 std::optional<view::Plan> described) {
  if (llvm::is_contained(destinations, "-")) {
    // In one piece, because other threads may report other modules.
    llvm::buffer_ostream os(llvm::errs());
    printPlanSummary(plan, log, os);
  }
  for (StringRef destination : destinations) {
    Format format = getFormat(destination);
    if (format != Format::Json && format != Format::Page)
      continue;
    if (!described)
      described = describePlan(plan, log);
    auto *print = format == Format::Json ? view::printJson : view::printPage;
    if (failed(write(plan, destination,
                     [&](raw_ostream &os) { print(*described, os); })))
      return failure();
  }
  return success();
}

LogicalResult stow::writeHeaders(const ModulePlan &plan, ArenaSource arena,
                                 ArrayRef<std::string> destinations) {
  for (StringRef destination : destinations)
    if (getFormat(destination) == Format::Header &&
        failed(write(plan, destination,
                     [&](raw_ostream &os) { printCHeader(plan, arena, os); })))
      return failure();
  return success();
}
