//===- MiniMallocFlags.h - MiniMalloc's switches ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_SOLVE_MINIMALLOCFLAGS_H
#define STOW_TOOLS_STOW_SOLVE_MINIMALLOCFLAGS_H

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"

#include <deque>

namespace stow::offsets {

/// A switch as Abseil reads it: `--name`, `--noname`, or `--name=` with a word
/// such as `true`, `no` or `0`. The last one counts.
class Switch {
public:
  Switch(llvm::StringRef name, llvm::StringRef help,
         llvm::cl::OptionCategory &category)
      : negatedName(("no" + name).str()),
        plain(name, llvm::cl::desc(help), llvm::cl::cat(category),
              help.empty() ? llvm::cl::Hidden : llvm::cl::NotHidden),
        negated(llvm::StringRef(negatedName), llvm::cl::ReallyHidden,
                llvm::cl::ValueDisallowed,
                llvm::cl::callback([this](const bool &) { plain = false; })) {}

  explicit operator bool() const { return plain; }

private:
  struct Parser : llvm::cl::parser<bool> {
    using parser::parser;

    bool parse(llvm::cl::Option &option, llvm::StringRef name,
               llvm::StringRef text, bool &value) {
      std::string word = text.lower();
      return parser::parse(option, name,
                           llvm::StringSwitch<llvm::StringRef>(word)
                               .Cases({"t", "yes", "y"}, "true")
                               .Cases({"f", "no", "n"}, "false")
                               .Default(word),
                           value);
    }
  };

  std::string negatedName;
  llvm::cl::opt<bool, /*ExternalStorage=*/false, Parser> plain;
  llvm::cl::opt<bool> negated;
};

/// The flags that tune MiniMalloc's own search. They change how long it takes
/// and not what is a valid plan, so they are taken and ignored.
class TuningFlags {
public:
  explicit TuningFlags(llvm::cl::OptionCategory &category) {
    for (llvm::StringRef name :
         {"canonical_only", "check_dominance", "dynamic_decomposition",
          "dynamic_ordering", "hatless_pruning", "monotonic_floor",
          "section_inference", "static_preordering", "unallocated_floor"})
      switches.emplace_back(name, "", category);
  }

private:
  std::deque<Switch> switches;
  llvm::cl::opt<std::string> heuristics{"preordering_heuristics",
                                        llvm::cl::Hidden};
};

} // namespace stow::offsets

#endif // STOW_TOOLS_STOW_SOLVE_MINIMALLOCFLAGS_H
