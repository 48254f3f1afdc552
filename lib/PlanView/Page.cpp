//===- Page.cpp - A plan as one HTML page ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PlanView/Plan.h"

using llvm::StringRef;

static constexpr char page[] =
#include "Page.html.inc"
    ;

void stow::view::printPage(const Plan &plan, llvm::raw_ostream &os) {
  std::string json;
  llvm::raw_string_ostream jsonStream(json);
  printJson(plan, jsonStream);

  auto [before, after] = StringRef(page).split("{{plan}}");
  os << before;
  // Only a '<' can end a script element, and JSON has one only in strings.
  for (char c : json)
    if (c == '<')
      os << "\\u003c";
    else
      os << c;
  os << after;
}
