//===- BudgetOptions.td - Options that passes share --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TRANSFORMS_BUDGETOPTIONS_TD
#define STOW_TRANSFORMS_BUDGETOPTIONS_TD

include "mlir/Pass/PassBase.td"

defvar budgetOptions = [
  Option<"budget", "budget", "std::string", [{""}],
         "The most bytes that a public function may take, such as 2MiB">,
  Option<"hostBudget", "host-budget", "std::string", [{""}],
         "The most bytes that a public function may take from the host pool">,
  ListOption<"count", "count", "std::string",
             "What else the budget counts: arguments, constants, stack">
];

// All that decides how many bytes a plan takes.
defvar plannerOptions = budgetOptions # [
  Option<"alignment", "alignment", "int64_t", "64",
         "The least alignment of a slot">,
  Option<"arena", "arena", "::stow::ArenaSource", "::stow::ArenaSource::Alloc",
         "Where a public function's arena comes from",
         "::stow::getArenaSourceNames()">,
  Option<"effort", "effort", "::stow::offsets::Effort",
         "::stow::offsets::Effort::Default",
         "How long to search for offsets and swaps", "::stow::getEffortNames()">
];

defvar hostOption = ListOption<"host", "host", "std::string",
    "What lives in the host pool: arguments, constants, results">;

defvar reportOption = ListOption<"report", "report", "std::string",
    "Files ending in .json, .html or .h, and '-' for text on stderr">;

#endif // STOW_TRANSFORMS_BUDGETOPTIONS_TD
