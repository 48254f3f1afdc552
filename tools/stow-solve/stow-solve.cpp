//===- stow-solve.cpp - Solves or checks an offset problem ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Describe.h"
#include "MiniMallocFlags.h"
#include "ProgressLine.h"

#include "PlanView/OutputFile.h"
#include "Planning/Offsets/Validation.h"
#include "stow/Planning/Offsets/Json.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

#include <cmath>

using namespace stow::offsets;
using llvm::Error;
using llvm::Expected;
using llvm::StringRef;
using llvm::Twine;
namespace cl = llvm::cl;

static cl::OptionCategory category("Options");
static cl::opt<std::string> positionalInput(cl::Positional,
                                            cl::desc("<problem.csv or .json>"),
                                            cl::cat(category));
static cl::opt<std::string> input("input", cl::value_desc("file"),
                                  cl::desc("The problem; - is standard input"),
                                  cl::cat(category));
static cl::opt<std::string>
    output("output", cl::value_desc("file"), cl::init("-"),
           cl::desc("Where the plan goes; .csv or .json picks the format"),
           cl::cat(category));
static cl::alias outputAlias("o", cl::aliasopt(output), cl::NotHidden,
                             cl::desc("Short for --output"), cl::cat(category));
static cl::opt<std::string>
    capacity("capacity", cl::value_desc("bytes"),
             cl::desc("Stop at the first plan of at most this height"),
             cl::cat(category));
static cl::opt<Effort> effort(
    "effort", cl::init(Effort::Default), cl::desc("How long to search"),
    cl::values(clEnumValN(Effort::Low, "low", "Greedy solvers only"),
               clEnumValN(Effort::Default, "default", "Up to a few seconds"),
               clEnumValN(Effort::High, "high", "Up to a minute")),
    cl::cat(category));
static cl::opt<Strategy> strategy(
    "strategy", cl::init(Strategy::Auto), cl::desc("Which solvers to use"),
    cl::values(clEnumValN(Strategy::Auto, "auto", "Greedy, then exact"),
               clEnumValN(Strategy::Somas, "somas", "SOMAS's portfolio")),
    cl::cat(category));
static cl::opt<std::string>
    timeout("timeout", cl::value_desc("duration"), cl::init("inf"),
            cl::desc("End the search after, say, 500ms, 10s or 1m30s"),
            cl::cat(category));
static cl::opt<unsigned>
    threads("max-threads", cl::value_desc("count"),
            cl::desc("Use at most this many; the plan stays the same"),
            cl::cat(category));
static cl::opt<std::string>
    planToCheck("check", cl::value_desc("file"),
                cl::desc("Check this plan instead of solving"),
                cl::cat(category));

static cl::opt<std::string>
    reportPath("report", cl::value_desc("file"),
               cl::desc("Also draw the plan as .html, or describe it as .json"),
               cl::cat(category));

static Switch minimizes("minimize_capacity",
                        "Go on below --capacity, to the lowest plan", category);
static Switch validates("validate", "Check the plan again, and say so",
                        category);
static Switch printsTikz("print_solution", "Print the plan as a LaTeX picture",
                         category);
static TuningFlags tuningFlags(category);

namespace {
enum ExitCode { Success, BadInput, CapacityTooSmall, GaveUp };

struct File {
  std::string name;
  Document document;

  std::string locate(BufferId id) const {
    return name + ":" + std::to_string(document.lines[id]);
  }
};
} // namespace

static ExitCode fail(StringRef where, const Twine &cause,
                     ExitCode code = BadInput) {
  llvm::WithColor::error(llvm::errs(), where) << cause << '\n';
  return code;
}

/// Reports an error of the library at the line of the last buffer it names.
static ExitCode fail(Error error, const File &file,
                     llvm::ArrayRef<BufferId> rows = {}) {
  llvm::handleAllErrors(std::move(error), [&](const ProblemError &fault) {
    if (fault.buffers.empty()) {
      fail(file.name, fault.cause);
      return;
    }
    BufferId id = *llvm::max_element(fault.buffers);
    fail(file.locate(rows.empty() ? id : rows[id]), fault.cause);
  });
  return BadInput;
}

/// Reads durations as MiniMalloc's flag does. A bare number counts seconds.
static std::optional<double> parseSeconds(StringRef text) {
  if (text == "inf")
    return HUGE_VAL;
  auto isNumeral = [](char c) { return llvm::isDigit(c) || c == '.'; };
  bool isBare = llvm::all_of(text, isNumeral);
  double seconds = 0;
  do {
    StringRef number = text.take_while(isNumeral);
    StringRef unit = text.drop_front(number.size()).take_until(isNumeral);
    text = text.drop_front(number.size() + unit.size());
    double amount, scale = llvm::StringSwitch<double>(isBare ? "s" : unit)
                               .Case("ns", 1e-9)
                               .Case("us", 1e-6)
                               .Case("ms", 1e-3)
                               .Case("s", 1)
                               .Case("m", 60)
                               .Case("h", 3600)
                               .Default(0);
    if (!scale || number.getAsDouble(amount))
      return std::nullopt;
    seconds += amount * scale;
  } while (!text.empty());
  return seconds;
}

static Expected<SolverOptions> readOptions() {
  SolverOptions options;
  options.effort = effort;
  options.strategy = strategy;
  options.threads = threads;
  if (capacity.getNumOccurrences()) {
    options.capacity = llvm::expectedToOptional(parseInteger(capacity));
    if (options.capacity.value_or(-1) < 0)
      return llvm::createStringError(
          "--capacity takes a number of bytes, not '" + capacity + "'");
  }
  std::optional<double> seconds = parseSeconds(timeout);
  if (!seconds)
    return llvm::createStringError(
        "--timeout takes a duration such as 500ms, 10s or 1m30s, not '" +
        timeout + "'");
  if (*seconds < 1e9)
    options.timeLimit = std::chrono::milliseconds(int64_t(*seconds * 1000));
  if (input.empty() == positionalInput.empty())
    return llvm::createStringError(
        "name one problem file, or - for standard input; see --help");
  if (planToCheck.getNumOccurrences() && output.getNumOccurrences())
    return llvm::createStringError(
        "--check writes no plan, so takes no --output");
  if (!reportPath.getNumOccurrences())
    return options;
  StringRef path = reportPath;
  if (!path.ends_with_insensitive(".html") &&
      !path.ends_with_insensitive(".json"))
    return llvm::createStringError(
        "--report takes a .html or .json file, not '" + path + "'");
  for (const auto *other : {&positionalInput, &input, &output, &planToCheck})
    if (path == *other || llvm::sys::fs::equivalent(path, *other))
      return llvm::createStringError("--report would replace '" + *other + "'");
  if (std::error_code code = stow::checkWritable(path))
    return llvm::createStringError("cannot write the report '" + path +
                                   "': " + code.message());
  return options;
}

static std::optional<File> load(StringRef path, Role role) {
  File file = {path == "-" ? "<stdin>" : path.str()};
  if (uint64_t size;
      !llvm::sys::fs::file_size(path, size) && size > maxFileBytes) {
    fail(file.name, "the file exceeds the limit of 2 GiB");
    return std::nullopt;
  }
  auto text = llvm::MemoryBuffer::getFileOrSTDIN(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!text) {
    fail(file.name, "cannot read: " + text.getError().message());
    return std::nullopt;
  }
  auto report = [&](llvm::raw_ostream &(*start)(llvm::raw_ostream &, StringRef,
                                                bool),
                    StringRef message) {
    auto [line, cause] = message.split(": ");
    start(llvm::errs(), file.name + ":" + line.str(), false) << cause << '\n';
  };
  if (Error error =
          readDocument((*text)->getBuffer(), role).moveInto(file.document)) {
    report(llvm::WithColor::error, toString(std::move(error)));
    return std::nullopt;
  }
  for (const std::string &warning : file.document.warnings)
    report(llvm::WithColor::warning, warning);
  return file;
}

/// For each buffer of the problem, its row in the plan. Rows go by id, and
/// those of one id in order. JSON's ids are only labels, so they count only if
/// they are unique; otherwise rows go by position.
static std::optional<std::vector<BufferId>> matchRows(const File &problem,
                                                      const File &plan) {
  const std::vector<Buffer> &wanted = problem.document.problem.buffers;
  const std::vector<Buffer> &given = plan.document.problem.buffers;
  bool byName = (problem.document.format == Format::Csv &&
                 plan.document.format == Format::Csv) ||
                (hasUniqueNames(problem.document.problem) &&
                 hasUniqueNames(plan.document.problem));
  llvm::StringMap<llvm::SmallVector<BufferId, 1>> unmatched;
  for (BufferId row = given.size(); byName && row-- > 0;)
    unmatched[given[row].name].push_back(row);
  std::vector<BufferId> rows;
  for (auto [id, buffer] : llvm::enumerate(wanted)) {
    if (byName && unmatched[buffer.name].empty()) {
      fail(problem.locate(id), "the plan lacks buffer '" + buffer.name + "'");
      return std::nullopt;
    }
    rows.push_back(byName ? unmatched[buffer.name].pop_back_val() : id);
  }
  if (wanted.size() != given.size()) {
    fail(plan.name, "the plan has " + Twine(given.size()) +
                        " buffers, but the problem has " +
                        Twine(wanted.size()));
    return std::nullopt;
  }
  return rows;
}

/// Tells whether the report is written, or was not asked for.
static bool writeReport(const File &file, const Plan &plan,
                        stow::view::Arena arena,
                        std::optional<Bytes> capacity) {
  if (reportPath.empty())
    return true;
  stow::view::Plan described{{{llvm::sys::path::filename(file.name).str()}}};
  stow::view::Pool &pool = described.functions.front().pools.emplace_back(
      describeBuffers(file.name, file.document, plan));
  pool.arena = arena;
  pool.total = arena.size;
  pool.capacity = capacity;
  auto *print = StringRef(reportPath).ends_with_insensitive(".json")
                    ? stow::view::printJson
                    : stow::view::printPage;
  Error error = stow::writeWhole(
      reportPath, [&](llvm::raw_ostream &os) { print(described, os); });
  if (!error)
    return true;
  fail("stow-solve", "cannot write the report: " + toString(std::move(error)));
  return false;
}

static ExitCode checkFile(const File &file, const SolverOptions &options) {
  if (Error error = validate(file.document.problem))
    return fail(std::move(error), file);
  std::optional<File> given = load(planToCheck, Role::Plan);
  if (!given)
    return BadInput;
  std::optional<std::vector<BufferId>> rows = matchRows(file, *given);
  if (!rows)
    return BadInput;
  Plan plan;
  for (BufferId row : *rows) {
    plan.offsets.push_back(given->document.plan.offsets[row]);
    plan.bins.push_back(given->document.plan.bins[row]);
  }
  Expected<Bytes> height = check(file.document.problem, plan);
  if (!height)
    return fail(height.takeError(), *given, *rows);
  if (!writeReport(file, plan, {*height}, options.capacity))
    return BadInput;
  if (options.capacity && *height > *options.capacity)
    return fail(given->name, "the height " + Twine(*height) +
                                 " exceeds the capacity " +
                                 Twine(*options.capacity));
  llvm::errs() << "valid plan, height " << *height << '\n';
  return Success;
}

static ExitCode explainMisfit(const File &file, const Solution &solution,
                              Bytes capacity) {
  if (solution.lowerBound <= capacity)
    return fail(file.name,
                "gave up on the capacity " + Twine(capacity) + " at height " +
                    Twine(solution.height) + ", lower bound " +
                    Twine(solution.lowerBound) +
                    (effort == Effort::High ? "" : "; try --effort=high"),
                GaveUp);
  const Problem &problem = file.document.problem;
  fail(file.name,
       "the capacity " + Twine(capacity) + " is too small: every plan needs " +
           Twine(solution.lowerBound) + " bytes or more, and " +
           describe(problem, solution.cannotFit) + " alone cannot fit");
  for (BufferId id : solution.cannotFit) {
    const Buffer &buffer = problem.buffers[id];
    llvm::WithColor::note(llvm::errs(), file.locate(id))
        << llvm::formatv("{0} has size {1} and lives over [{2}, {3})\n",
                         buffer.name.empty() ? "#" + std::to_string(id)
                                             : "'" + buffer.name + "'",
                         buffer.size, buffer.lower, buffer.upper);
  }
  return CapacityTooSmall;
}

static Error writePlan(const Document &document, const Solution &solution) {
  StringRef path = output;
  bool isJson =
      path.ends_with_insensitive(".json") ||
      (document.format == Format::Json && !path.ends_with_insensitive(".csv"));
  return stow::writeWhole(path, [&](llvm::raw_ostream &os) {
    if (isJson)
      writeJson(document.problem, solution, os);
    else
      writeCsv(document, solution, os);
  });
}

/// The picture takes standard output, so the plan then needs `--output`.
static Error writeOutputs(const File &file, const Solution &solution,
                          std::optional<Bytes> capacity) {
  if (!printsTikz || output.getNumOccurrences())
    if (Error error = writePlan(file.document, solution))
      return error;
  if (!printsTikz)
    return Error::success();
  return stow::writeWhole("-", [&](llvm::raw_ostream &os) {
    printTikz(describeBuffers(file.name, file.document, solution),
              capacity.value_or(solution.height), os);
  });
}

/// A search for a capacity stops at the first plan that fits. To minimize, a
/// second search without it gets the time that is left.
static Expected<Solution> search(const Problem &problem,
                                 SolverOptions options) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  Expected<Solution> fitting = solve(problem, options);
  if (!fitting || !minimizes || !options.capacity || fitting->isOptimal() ||
      fitting->height > *options.capacity)
    return fitting;
  options.capacity.reset();
  if (options.timeLimit)
    *options.timeLimit -=
        std::min(*options.timeLimit,
                 std::chrono::duration_cast<std::chrono::milliseconds>(
                     Clock::now() - start));
  Expected<Solution> lowest = solve(problem, options);
  return !lowest || lowest->height <= fitting->height ? std::move(lowest)
                                                      : std::move(fitting);
}

static ExitCode solveFile(const File &file, SolverOptions options) {
  std::optional<ProgressLine> progress;
  if (llvm::errs().is_displayed()) {
    progress.emplace(llvm::errs());
    options.onProgress = [&](Progress latest) { progress->update(latest); };
  }
  Expected<Solution> solution = search(file.document.problem, options);
  progress.reset();
  if (!solution)
    return fail(solution.takeError(), file);
  if (!writeReport(file, *solution,
                   {solution->height, std::nullopt, solution->lowerBound},
                   options.capacity))
    return BadInput;
  if (options.capacity && solution->height > *options.capacity)
    return explainMisfit(file, *solution, *options.capacity);
  if (validates) {
    Expected<Bytes> height = check(file.document.problem, *solution);
    if (!height)
      return fail(height.takeError(), file);
    llvm::errs() << "Validation PASS, height " << *height << '\n';
  }
  if (Error error = writeOutputs(file, *solution, options.capacity))
    return fail("stow-solve",
                "cannot write the plan: " + toString(std::move(error)));
  llvm::errs() << "height " << solution->height << ", lower bound "
               << solution->lowerBound
               << (solution->isOptimal() ? ", optimal\n"
                                         : ", not proved optimal\n");
  return Success;
}

int main(int argc, char **argv) {
  llvm::InitLLVM llvm(argc, argv);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(
      argc, argv,
      "Finds offsets for buffers with known lifetimes.\n\n"
      "Exits 0 for a plan, 1 for bad input, 2 when the capacity is proved too\n"
      "small, and 3 when the search gave up.\n");
  Expected<SolverOptions> options = readOptions();
  if (!options)
    return fail("stow-solve", toString(options.takeError()));
  std::optional<File> file =
      load(input.empty() ? positionalInput : input, Role::Problem);
  if (!file)
    return BadInput;
  return planToCheck.getNumOccurrences() ? checkFile(*file, *options)
                                         : solveFile(*file, *options);
}
