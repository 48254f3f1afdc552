//===- JsonCursor.cpp - Reads JSON without building a tree ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "JsonCursor.h"

#include "Document.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace stow::offsets;
using llvm::StringRef;
using llvm::Twine;

size_t JsonCursor::line() {
  for (; !rest.empty() && llvm::isSpace(rest.front()); rest = rest.drop_front())
    currentLine += rest.front() == '\n';
  return currentLine;
}

void JsonCursor::failAt(size_t line, const Twine &cause) {
  if (!fault)
    fault.emplace(line, cause.str());
  rest = {};
}

void JsonCursor::failExpecting(const Twine &description) {
  StringRef found = rest.take_front(20).take_until(llvm::isSpace);
  fail("expected " + description + ", but " +
       (rest.empty() ? "the file ends" : "found '" + found.str() + "'"));
}

bool JsonCursor::consume(char token) {
  line();
  return rest.consume_front(StringRef(&token, 1));
}

void JsonCursor::expect(char token, const char *description) {
  if (!consume(token))
    failExpecting(description);
}

void JsonCursor::object(llvm::ArrayRef<StringRef> requiredKeys,
                        llvm::function_ref<bool(StringRef)> readValue) {
  size_t firstLine = line();
  expect('{', "an object");
  llvm::SmallVector<std::string, 12> seen;
  if (!consume('}')) {
    do {
      std::string key = string();
      expect(':', "':'");
      if (llvm::is_contained(seen, key))
        fail("the key '" + key + "' appears twice");
      if (!fault && !readValue(key))
        fail("unknown key '" + key.substr(0, 40) + "'");
      seen.push_back(std::move(key));
    } while (consume(','));
    expect('}', "',' or '}'");
  }
  for (StringRef key : requiredKeys)
    if (!llvm::is_contained(seen, key))
      failAt(firstLine, "the object lacks the key '" + key + "'");
}

void JsonCursor::array(llvm::function_ref<void()> readElement) {
  expect('[', "an array");
  if (fault || consume(']'))
    return;
  do
    readElement();
  while (consume(','));
  expect(']', "',' or ']'");
}

std::string JsonCursor::string() {
  expect('"', "a string in double quotes");
  size_t length = 0;
  while (length < rest.size() && rest[length] != '"' && rest[length] != '\n')
    length += rest[length] == '\\' ? 2 : 1;
  StringRef text = rest.take_front(length);
  rest = rest.substr(length);
  if (!rest.consume_front("\""))
    fail("a string is never closed");
  if (fault || !text.contains('\\'))
    return text.str();
  llvm::Expected<llvm::json::Value> value =
      llvm::json::parse(("\"" + text + "\"").str());
  if (value)
    return value->getAsString()->str();
  llvm::consumeError(value.takeError());
  fail("a string has an invalid escape or a control character");
  return {};
}

int64_t JsonCursor::integer(int64_t min, int64_t max) {
  line();
  StringRef text = rest.take_while([](char c) {
    return llvm::isAlnum(c) || c == '-' || c == '+' || c == '.';
  });
  if (text.empty())
    failExpecting("a whole number");
  rest = rest.drop_front(text.size());
  int64_t value = 0;
  if (llvm::Error error = parseInteger(text).moveInto(value))
    fail(toString(std::move(error)));
  if (value < min || value > max)
    fail(Twine(value) + " is not between " + Twine(min) + " and " + Twine(max));
  return fault ? 0 : value;
}

std::pair<int64_t, int64_t> JsonCursor::pair(int64_t min, int64_t max) {
  expect('[', "an array of two numbers");
  int64_t first = integer(min, max);
  expect(',', "a second number");
  int64_t second = integer(min, max);
  expect(']', "']' after two numbers");
  return {first, second};
}

llvm::Error JsonCursor::finish() {
  line();
  if (!rest.empty())
    failExpecting("the end of the file");
  return fault ? errorAt(fault->first, fault->second) : llvm::Error::success();
}
