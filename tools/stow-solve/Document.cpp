//===- Document.cpp - A problem or a plan, as read from a file ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Document.h"

#include "Planning/Offsets/RadixSort.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

using namespace stow;
using namespace stow::offsets;
using llvm::StringRef;

llvm::Error offsets::errorAt(size_t line, const llvm::Twine &cause) {
  return llvm::createStringError(llvm::Twine(line) + ": " + cause);
}

llvm::Expected<int64_t> offsets::parseInteger(StringRef text) {
  // Data frames write 4 as 4.0. Three zeros could be a group of thousands.
  if (!text.consume_back(".0"))
    text.consume_back(".00");
  StringRef digits = text;
  bool isNegative = digits.consume_front("-");
  if (!isNegative)
    digits.consume_front("+");
  if (digits.empty() || !llvm::all_of(digits, llvm::isDigit))
    return llvm::createStringError("'" + text.take_front(40) +
                                   "' is not a whole number in plain digits");
  int64_t value;
  if ((isNegative ? text : digits).getAsInteger(10, value))
    return llvm::createStringError("'" + text.take_front(40) +
                                   "' overflows 64 bits");
  return value;
}

std::optional<std::pair<BufferId, BufferId>>
offsets::findRepeatedName(const Problem &problem) {
  // Sorting hashes stays fast where a table would outgrow the cache.
  std::vector<std::pair<uint32_t, BufferId>> hashed;
  hashed.reserve(problem.buffers.size());
  for (auto [id, buffer] : llvm::enumerate(problem.buffers))
    hashed.emplace_back(llvm::xxh3_64bits(buffer.name), id);
  radixSort(hashed, [](const auto &entry) { return entry.first; });
  std::optional<std::pair<BufferId, BufferId>> first;
  for (size_t i = 1; i < hashed.size(); ++i) {
    for (size_t j = i; j-- > 0 && hashed[j].first == hashed[i].first;) {
      std::pair ids(hashed[i].second, hashed[j].second);
      if (problem.buffers[ids.first].name != problem.buffers[ids.second].name)
        continue;
      first = std::min(first.value_or(ids), ids);
      break;
    }
  }
  return first;
}

bool offsets::hasUniqueNames(const Problem &problem) {
  return llvm::none_of(problem.buffers,
                       [](auto &buffer) { return buffer.name.empty(); }) &&
         !findRepeatedName(problem);
}

llvm::Expected<Document> offsets::readDocument(StringRef text, Role role) {
  if (text.size() > maxFileBytes)
    return errorAt(1, "the input exceeds the limit of 2 GiB");
  size_t fault = text.find('\0');
  if (fault != StringRef::npos || !llvm::json::isUTF8(text, &fault))
    return errorAt(1 + text.take_front(fault).count('\n'),
                   "the file is not UTF-8 text; save it with that encoding");
  text.consume_front("\xEF\xBB\xBF");

  Document document;
  if (text.ltrim().starts_with("{") || text.ltrim().starts_with("["))
    document.format = Format::Json;
  auto *read = document.format == Format::Json ? readJson : readCsv;
  if (llvm::Error error = read(text, role, document))
    return error;
  return document;
}
