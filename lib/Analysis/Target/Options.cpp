//===- Options.cpp - Options of the memory planner --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Analysis/Target/Options.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace stow;

std::optional<int64_t> stow::parseByteCount(StringRef text) {
  StringRef number =
      text.take_while([](char c) { return llvm::isDigit(c) || c == '.'; });
  int64_t unit =
      llvm::StringSwitch<int64_t>(text.drop_front(number.size()).trim())
          .Cases({"", "B"}, 1)
          .Case("KiB", 1 << 10)
          .Case("MiB", 1 << 20)
          .Case("GiB", 1 << 30)
          .Case("kB", 1'000)
          .Case("MB", 1'000'000)
          .Case("GB", 1'000'000'000)
          .Default(0);
  auto [wholeText, fractionText] = number.split('.');
  int64_t whole = 0, fraction = 0, scale = 1;
  if (unit == 0 || wholeText.getAsInteger(10, whole) ||
      whole >= INT64_MAX / unit)
    return std::nullopt;
  if (number.contains('.') && (unit == 1 || fractionText.size() > 9 ||
                               fractionText.getAsInteger(10, fraction)))
    return std::nullopt;
  for ([[maybe_unused]] char digit : fractionText)
    scale *= 10;
  return whole * unit + fraction * unit / scale;
}

LogicalResult stow::parseByteOption(MLIRContext *context, StringRef name,
                                    StringRef text,
                                    std::optional<int64_t> &bytes) {
  if (text.empty() || (bytes = parseByteCount(text)))
    return success();
  return emitError(UnknownLoc::get(context))
         << name << " '" << text
         << "' is not a number of bytes, KiB, MiB, GiB, kB, MB or GB";
}

/// Reads the option `name`, a list whose `words` name the values of `Kind`.
template <typename Kind>
static LogicalResult
parseKinds(MLIRContext *context, StringRef name, ArrayRef<std::string> list,
           ArrayRef<StringRef> words, SmallVectorImpl<Kind> &kinds) {
  for (const std::string &word : list) {
    if (!llvm::is_contained(words, word))
      return emitError(UnknownLoc::get(context))
             << name << " takes " << words << ", but has '" << word << "'";
    kinds.push_back(Kind(llvm::find(words, word) - words.begin()));
  }
  return success();
}

FailureOr<SmallVector<OnHost, 3>>
stow::parseHostOption(MLIRContext *context, ArrayRef<std::string> host) {
  SmallVector<OnHost, 3> kinds;
  if (failed(parseKinds(context, "host", host,
                        {"arguments", "constants", "results"}, kinds)))
    return failure();
  return kinds;
}

FailureOr<PlannerOptions>
stow::parsePlannerOptions(MLIRContext *context, PlannerOptions options,
                          StringRef budget, StringRef hostBudget,
                          ArrayRef<std::string> count) {
  if (failed(parseKinds(context, "count", count,
                        {"arguments", "constants", "stack"},
                        options.counted)) ||
      failed(parseByteOption(context, "budget", budget, options.budget)) ||
      failed(parseByteOption(context, "host-budget", hostBudget,
                             options.hostBudget)))
    return failure();
  if (options.alignment < 1 || !llvm::isPowerOf2_64(options.alignment))
    return emitError(UnknownLoc::get(context))
           << "alignment " << options.alignment << " is not a power of two";
  return options;
}
