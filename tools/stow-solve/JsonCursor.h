//===- JsonCursor.h - Reads JSON without building a tree --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_TOOLS_STOW_SOLVE_JSONCURSOR_H
#define STOW_TOOLS_STOW_SOLVE_JSONCURSOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace stow::offsets {

/// `llvm::json::parse` takes kilobytes for each object, recurses on nesting and
/// forgets lines. Here the caller says what it expects next. After the first
/// fault every call does nothing.
class JsonCursor {
public:
  explicit JsonCursor(llvm::StringRef text) : rest(text) {}

  /// `readValue` reads the value of a key that it knows, or returns false.
  void object(llvm::ArrayRef<llvm::StringRef> requiredKeys,
              llvm::function_ref<bool(llvm::StringRef)> readValue);
  void array(llvm::function_ref<void()> readElement);
  std::string string();
  int64_t integer(int64_t min = INT64_MIN, int64_t max = INT64_MAX);
  /// An array of two.
  std::pair<int64_t, int64_t> pair(int64_t min = INT64_MIN,
                                   int64_t max = INT64_MAX);

  /// The line of the next token.
  size_t line();
  void fail(const llvm::Twine &cause) { failAt(currentLine, cause); }
  void failAt(size_t line, const llvm::Twine &cause);
  /// Expects the end of the text, and returns the first fault.
  llvm::Error finish();

private:
  bool consume(char token);
  void expect(char token, const char *description);
  void failExpecting(const llvm::Twine &description);

  llvm::StringRef rest;
  size_t currentLine = 1;
  std::optional<std::pair<size_t, std::string>> fault;
};

} // namespace stow::offsets

#endif // STOW_TOOLS_STOW_SOLVE_JSONCURSOR_H
