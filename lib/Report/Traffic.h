//===- Traffic.h - What crosses the link, and why ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_REPORT_TRAFFIC_H
#define STOW_REPORT_TRAFFIC_H

#include "Analysis/Target/Timing.h"
#include "PlanView/Plan.h"

namespace stow {

std::vector<view::Traffic> describeTraffic(const Timing &timing);
std::vector<view::Nest> describeNests(const Timing &timing);

/// The summary's lines, for the entries that matter most.
llvm::SmallVector<std::string> formatTraffic(const Timing &timing);
llvm::SmallVector<std::string> formatNests(const Timing &timing);

} // namespace stow

#endif // STOW_REPORT_TRAFFIC_H
