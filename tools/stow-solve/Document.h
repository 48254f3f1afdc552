//===- Document.h - A problem or a plan, as read from a file ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_SOLVE_DOCUMENT_H
#define STOW_TOOLS_STOW_SOLVE_DOCUMENT_H

#include "stow/Planning/Offsets/Solver.h"
#include "llvm/Support/raw_ostream.h"

namespace stow::offsets {

constexpr uint64_t maxFileBytes = uint64_t(2) << 30;

enum class Format : uint8_t { Csv, Json };

/// A CSV file's `offset` column fixes the offsets of a problem, and gives those
/// of a plan.
enum class Role : uint8_t { Problem, Plan };

struct Document {
  Format format = Format::Csv;
  Problem problem;
  /// Filled when the file is read as a plan.
  Plan plan;
  /// The line on which each buffer starts.
  std::vector<uint32_t> lines;
  /// MiniMalloc's `hint` column, if there is one. It is only copied.
  std::vector<int64_t> hints;
  /// Each starts with its line, as errors do.
  std::vector<std::string> warnings;
};

/// Tells the format from the text. An error's message reads "<line>: <cause>".
llvm::Expected<Document> readDocument(llvm::StringRef text, Role role);

llvm::Error readCsv(llvm::StringRef text, Role role, Document &document);
llvm::Error readJson(llvm::StringRef text, Role role, Document &document);

/// Writes the rows in MiniMalloc's form, with their places.
void writeCsv(const Document &document, const Plan &plan,
              llvm::raw_ostream &os);

/// The first buffer whose name an earlier one has, and that earlier one.
std::optional<std::pair<BufferId, BufferId>>
findRepeatedName(const Problem &problem);

/// Whether every buffer has a name of its own.
bool hasUniqueNames(const Problem &problem);

llvm::Error errorAt(size_t line, const llvm::Twine &cause);

/// On failure, says what is wrong with the text.
llvm::Expected<int64_t> parseInteger(llvm::StringRef text);

} // namespace stow::offsets

#endif // STOW_TOOLS_STOW_SOLVE_DOCUMENT_H
