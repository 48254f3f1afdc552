//===- stow-solve-fuzzer.cpp - Fuzzes the readers and solvers -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Document.h"

#include "stow/Planning/Offsets/Json.h"

using namespace stow::offsets;

/// Whatever is written must be read back as the same valid plan.
static void expectRoundTrip(const std::string &text, const Problem &problem,
                            const Solution &solution) {
  Plan plan = cantFail(readDocument(text, Role::Plan)).plan;
  if (plan.offsets != solution.offsets ||
      cantFail(check(problem, plan)) != solution.height)
    llvm::report_fatal_error("the plan changed on its way through a file");
}

// The packaged LLVM is not instrumented, so its allocators poison nothing.
// NOLINTNEXTLINE(readability-identifier-naming): the sanitizer's own name.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::StringRef text(reinterpret_cast<const char *>(data), size);
  llvm::consumeError(readDocument(text, Role::Plan).takeError());
  std::optional<Document> document =
      llvm::expectedToOptional(readDocument(text, Role::Problem));
  if (!document)
    return 0;

  SolverOptions options;
  options.timeLimit = std::chrono::milliseconds(5);
  options.threads = 1;
  options.strategy = size % 4 == 0 ? Strategy::Somas : Strategy::Auto;
  if (size % 4 == 1)
    options.capacity = size / 16;
  llvm::Expected<Solution> solution = solve(document->problem, options);
  if (!solution) {
    std::string message = toString(solution.takeError());
    if (message.rfind("internal error", 0) == 0)
      llvm::report_fatal_error(message.c_str());
    return 0;
  }
  if (solution->lowerBound > solution->height)
    llvm::report_fatal_error("the lower bound is above a valid plan");

  std::string csv, json;
  llvm::raw_string_ostream csvStream(csv), jsonStream(json);
  writeCsv(*document, *solution, csvStream);
  writeJson(document->problem, *solution, jsonStream);
  expectRoundTrip(csv, document->problem, *solution);
  expectRoundTrip(json, cantFail(readDocument(json, Role::Problem)).problem,
                  *solution);
  return 0;
}
