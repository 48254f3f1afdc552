//===- PtxParser.cpp - Reads the PTX that LLVM writes ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Ptx.h"

#include <algorithm>
#include <cctype>

using namespace stand_in;
using std::string_view;

static std::vector<string_view> split(string_view text, string_view marks) {
  std::vector<string_view> parts;
  for (size_t at = 0; (at = text.find_first_not_of(marks, at)) != text.npos;) {
    parts.push_back(text.substr(at, text.find_first_of(marks, at) - at));
    at += parts.back().size();
  }
  return parts;
}

static std::optional<Type> parseType(string_view word) {
  if (word == "pred")
    return Type{false, false, 1};
  if (word.size() < 2 || string_view("bsuf").find(word[0]) == word.npos ||
      !std::isdigit(word[1]))
    return std::nullopt;
  return Type{word[0] == 's', word[0] == 'f',
              static_cast<unsigned>(std::atoi(word.data() + 1))};
}

static Opcode parseOpcode(string_view word) {
  // In the order of the enumeration.
  static const std::vector<string_view> names =
      split("abs add and bfe bra clz copysign cvt cvta div ex2 fma ld lg2 mad "
            "max min mov mul neg not or prmt rcp rem ret rsqrt selp setp shf "
            "shl shr sqrt st sub xor",
            " ");
  auto name = std::find(names.begin(), names.end(), word);
  return name == names.end() ? Opcode::Unknown
                             : static_cast<Opcode>(name - names.begin() + 1);
}

static std::optional<uint32_t> parseModifier(string_view word) {
  using M = Modifier;
  // clang-format off
  static const std::map<string_view, std::vector<Modifier>> meanings = {
      {"approx", {M::Approximate}}, {"full", {M::Approximate}},
      {"clamp", {}}, {"ftz", {}}, {"global", {}},
      {"lo", {}}, {"nc", {}}, {"r", {}}, {"rn", {}}, {"to", {}}, {"uni", {}},
      {"v2", {}}, {"v4", {}},
      {"hi", {M::Hi}}, {"wide", {M::Wide}}, {"sat", {M::Sat}},
      {"NaN", {M::NaN}}, {"l", {M::Left}}, {"wrap", {M::Wrap}},
      {"param", {M::Param}}, {"local", {M::Local}},
      {"rz", {M::ToZero}}, {"rm", {M::Down}}, {"rp", {M::Up}},
      {"rni", {M::ToInteger}}, {"rzi", {M::ToInteger, M::ToZero}},
      {"rmi", {M::ToInteger, M::Down}}, {"rpi", {M::ToInteger, M::Up}},
      {"eq", {M::Equal}}, {"ne", {M::Less, M::Greater}}, {"lt", {M::Less}},
      {"le", {M::Less, M::Equal}}, {"gt", {M::Greater}},
      {"ge", {M::Greater, M::Equal}}, {"nan", {M::Unordered}},
      {"num", {M::Less, M::Equal, M::Greater}}};
  // clang-format on
  uint32_t bits = 0;
  if (word.size() == 3 && word.back() == 'u') {
    bits = 1U << static_cast<unsigned>(M::Unordered);
    word.remove_suffix(1);
  }
  auto meaning = meanings.find(word);
  if (meaning == meanings.end())
    return std::nullopt;
  for (Modifier modifier : meaning->second)
    bits |= 1U << static_cast<unsigned>(modifier);
  return bits;
}

static uint64_t parseNumber(string_view word) {
  bool isFloat =
      word.size() > 2 && word[0] == '0' && (word[1] == 'f' || word[1] == 'd');
  return isFloat ? std::strtoull(word.data() + 2, nullptr, 16)
                 : std::strtoull(word.data(), nullptr, 0);
}

namespace {
class Parser {
public:
  explicit Parser(string_view name) {
    kernel.name = name;
    for (string_view special : {"%tid.x", "%ctaid.x", "%ntid.x"})
      getRegister(special);
  }

  void parseParameter(string_view text);
  void parseStatement(string_view text);

  Kernel kernel;

private:
  uint32_t getRegister(string_view word);
  void define(string_view word, uint64_t value) {
    uint32_t index = getRegister(word);
    kernel.registers[index] = value;
  }

  std::map<string_view, uint32_t> indices;
};
} // namespace

uint32_t Parser::getRegister(string_view word) {
  auto [entry, isNew] = indices.try_emplace(word, kernel.registers.size());
  if (isNew)
    kernel.registers.push_back(parseNumber(word));
  return entry->second;
}

void Parser::parseParameter(string_view text) {
  size_t bytes = 0;
  std::vector<string_view> words = split(text, " \t\n.");
  for (string_view word : words)
    if (std::optional<Type> type = parseType(word))
      bytes = type->bits / 8;
  if (bytes == 0)
    return;
  std::vector<string_view> nameAndCount = split(words.back(), "[]");
  if (nameAndCount.size() == 2)
    bytes *= parseNumber(nameAndCount[1]);
  if (bytes > Kernel::parameterStride)
    reject("a parameter is larger than the stand-in follows");
  define(nameAndCount[0],
         kernel.parameterBytes.size() * Kernel::parameterStride);
  kernel.parameterBytes.push_back(bytes);
}

void Parser::parseStatement(string_view text) {
  std::vector<string_view> words = split(text, " \t\n,{}");
  auto word = words.begin();
  for (; word != words.end() && word->back() == ':'; ++word)
    define(word->substr(0, word->size() - 1), kernel.instructions.size());
  if (word == words.end() || word->front() == '.')
    return;

  Instruction instruction;
  if (word->front() == '@') {
    instruction.guardValue = (*word)[1] != '!';
    instruction.guard = getRegister(split(*word++, "@!").front());
  }
  instruction.text = *word;
  string_view rest = text.substr(word->data() + word->size() - text.data());
  instruction.splits = rest.find('{') < rest.find(',');

  std::vector<string_view> parts = split(*word++, ".");
  instruction.opcode = parseOpcode(parts.front());
  for (auto part = parts.begin() + 1; part != parts.end(); ++part) {
    if (std::optional<Type> type = parseType(*part)) {
      instruction.sourceType = *type;
      if (instruction.type.bits == 0)
        instruction.type = *type;
      if (type->isFloat && type->bits < 32)
        instruction.opcode = Opcode::Unknown;
    } else if (std::optional<uint32_t> bits = parseModifier(*part)) {
      instruction.modifiers |= *bits;
    } else {
      instruction.opcode = Opcode::Unknown;
    }
  }

  std::optional<uint32_t> address;
  for (; word != words.end(); ++word) {
    if (word->front() != '[') {
      instruction.operands.push_back(getRegister(*word));
      continue;
    }
    std::vector<string_view> terms = split(*word, "[+]");
    address = getRegister(terms.front());
    if (terms.size() == 2)
      instruction.offset = static_cast<int64_t>(parseNumber(terms[1]));
  }
  if (address)
    instruction.operands.push_back(*address);
  kernel.instructions.push_back(std::move(instruction));
}

std::optional<Kernel> stand_in::parseKernel(string_view ptx, string_view name) {
  size_t start = ptx.find(".entry " + std::string(name) + "(");
  if (start == ptx.npos)
    return std::nullopt;
  std::string entry;
  for (string_view line :
       split(ptx.substr(start, ptx.find("\n}\n", start) - start), "\n"))
    entry.append(line.substr(0, line.find("//"))).push_back('\n');

  Parser parser(name);
  string_view text = entry;
  size_t open = text.find('(') + 1;
  for (string_view parameter :
       split(text.substr(open, text.find(')') - open), ","))
    parser.parseParameter(parameter);
  for (string_view statement : split(text.substr(text.find('{')), ";"))
    parser.parseStatement(statement);
  return std::move(parser.kernel);
}
