//===- Main.cpp - The executable that stow-gpu builds ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Linked.h"
#include "Measure.h"

#include <algorithm>
#include <charconv>
#include <cinttypes>
#include <cstdio>
#include <string_view>

using namespace stow::cuda;
using namespace stow::harness;

static constexpr char usage[] =
    "usage: %s [--runs=N] [--measure]\n"
    "Runs the model on the GPU, as planned and unswapped, and compares them.\n"
    "  --runs=N   how often to run each (5); the median time is reported\n"
    "  --measure  instead, print the model with the time of each op and of "
    "the\n"
    "             link, for stow-gpu or stow-plan-pipeline to plan again\n";

/// The status when results differ or the budget is exceeded.
static constexpr int checkFailed = 2;

/// Runs `program`, prints its figures, and returns whether it kept its budget
/// and gave `expected` every time. If that is empty, the first run sets it.
static bool check(const char *name, const Program &program, int runs,
                  Outcome &expected) {
  std::vector<double> seconds;
  Outcome most;
  std::optional<size_t> difference;
  for (int run = 0; run < runs; ++run) {
    Outcome outcome = program.run();
    seconds.push_back(outcome.seconds);
    most.peakBytes = std::max(most.peakBytes, outcome.peakBytes);
    most.driverBytes = std::max(most.driverBytes, outcome.driverBytes);
    if (expected.values.empty())
      expected = outcome;
    for (size_t i = 0; i < expected.values.size() && !difference; ++i)
      if (outcome.values[i] != expected.values[i])
        difference = i;
  }
  std::sort(seconds.begin(), seconds.end());

  bool fits = program.budget < 0 || most.peakBytes <= size_t(program.budget);
  std::printf("%s:\n  device memory: %zu bytes", name, most.peakBytes);
  if (program.budget >= 0)
    std::printf(", %s the budget of %" PRId64, fits ? "within" : "OVER",
                program.budget);
  std::printf("\n  the driver's free memory fell by: %" PRId64 " bytes\n",
              most.driverBytes);
  std::printf("  host arena: %zu bytes\n", program.getBytes("arena", true));
  std::printf("  time: %.6g s, predicted %.6g s\n", seconds[(runs - 1) / 2],
              program.predictedSeconds);
  if (difference) {
    bool isResult = *difference < expected.resultCount;
    std::printf("  %s %zu DIFFERS from the first planned run\n",
                isResult ? "result" : "argument",
                *difference - (isResult ? 0 : expected.resultCount));
  }
  return fits && !difference;
}

static int compare(const Program &planned, int runs) {
  Program unswapped(stowRunUnswapped, stowUnswappedSummary);
  std::printf("device: %s\n", Device::get().getName().c_str());
  std::printf("arguments: %zu bytes on the device, %zu on the host\n",
              planned.getBytes("argument", false),
              planned.getBytes("argument", true));
  std::printf("constants of both versions: %zu bytes on the device\n",
              Device::get().liveBytes);

  // The planned version goes first, since the other may not fit.
  Outcome expected;
  bool passes = check("planned", planned, runs, expected);
  passes &= check("unswapped", unswapped, runs, expected);
  if (!passes)
    return checkFailed;
  size_t bytes = 0;
  for (size_t i = 0; i < expected.resultCount; ++i)
    bytes += expected.values[i].size();
  std::printf("results: %zu bytes, bit-identical; %zu values are infinite or "
              "NaN\n",
              bytes, expected.notFinite);
  return 0;
}

static bool parseRuns(std::string_view flag, int &runs) {
  constexpr std::string_view name = "--runs=";
  if (flag.substr(0, name.size()) != name)
    return false;
  const char *end = flag.data() + flag.size();
  auto [rest, error] = std::from_chars(flag.data() + name.size(), end, runs);
  return rest == end && error == std::errc() && runs > 0;
}

int main(int argc, char **argv) {
  int runs = 5;
  bool measures = false;
  for (int i = 1; i < argc; ++i) {
    std::string_view flag = argv[i];
    if (flag == "--measure") {
      measures = true;
    } else if (!parseRuns(flag, runs)) {
      std::fprintf(flag == "--help" ? stdout : stderr, usage, argv[0]);
      return flag != "--help";
    }
  }

  Session session;
  Program planned(stowRunPlanned, stowPlannedSummary);
  int status = 0;
  if (measures)
    std::fputs(measure(planned, runs).c_str(), stdout);
  else
    status = compare(planned, runs);
  if (std::fflush(stdout) != 0 || std::ferror(stdout))
    fail("cannot write the output");
  return status;
}
