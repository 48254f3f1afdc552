//===- Csv.cpp - Reads and writes MiniMalloc's CSV ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Document.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace stow;
using namespace stow::offsets;
using llvm::Error;
using llvm::StringRef;
using llvm::Twine;

namespace {
/// Splits text into records of fields, by RFC 4180. Spaces round a field and
/// records of empty fields do not count.
class Records {
public:
  explicit Records(StringRef text) : rest(text) {
    // Spreadsheets can name the separator on a line of its own.
    if (rest.starts_with_insensitive("sep="))
      rest = rest.drop_until(endsLine);
    StringRef first = rest.ltrim().take_until(endsLine);
    if (first.count(';') > first.count(','))
      separator = ';';
    else if (!first.contains(',') && first.contains('\t'))
      separator = '\t';
  }

  /// Leaves `fields` empty at the end of the text.
  Error next();

  /// Whether no row of numbers follows the current record.
  bool isLast() const { return llvm::none_of(rest, llvm::isDigit); }

  std::vector<std::string> fields;
  /// Where the current record starts.
  size_t line = 1;

private:
  static bool endsLine(char c) { return c == '\n' || c == '\r'; }
  void skipSpaces() { rest = rest.ltrim(separator == '\t' ? " " : " \t"); }
  Error readField(std::string &field);

  StringRef rest;
  char separator = ',';
  size_t nextLine = 1;
};

enum Column {
  Id,
  Lower,
  Upper,
  Size,
  Alignment,
  Hint,
  Gaps,
  Offset,
  InBin,
  Other
};

class CsvReader {
public:
  CsvReader(StringRef text, Role role, Document &document)
      : records(text), role(role), document(document) {}

  Error read();

private:
  Error fail(const Twine &cause) const { return errorAt(records.line, cause); }
  Error readHeader();
  Error readRow();
  Error checkForTotals();
  Error readNumber(Column column, StringRef text, int64_t &value) const;
  Error readEnd(Column column, StringRef text, Time &upper) const;
  Error readGap(StringRef text, Gap &gap) const;
  StringRef field(Column column) const {
    std::optional<size_t> position = positions[column];
    return position && *position < records.fields.size()
               ? StringRef(records.fields[*position])
               : StringRef();
  }

  Records records;
  Role role;
  Document &document;
  std::vector<std::string> header;
  std::optional<size_t> positions[Other];
  /// The column `end` names the last time in a lifetime, not the first after.
  bool endsAreInclusive = false;
  /// Of the columns Lower to Size as the file has them, modulo 2^64.
  uint64_t sums[Size + 1] = {};
};
} // namespace

Error Records::readField(std::string &field) {
  auto endsField = [&](char c) { return c == separator || endsLine(c); };
  skipSpaces();
  if (!rest.consume_front("\"")) {
    StringRef text = rest.take_until(endsField);
    rest = rest.drop_front(text.size());
    field = text.rtrim();
    return Error::success();
  }
  for (;; field += '"') {
    size_t quote = rest.find('"');
    if (quote == StringRef::npos)
      return errorAt(line, "a quote is never closed");
    field += rest.take_front(quote);
    rest = rest.drop_front(quote + 1);
    if (!rest.consume_front("\""))
      break;
  }
  nextLine += llvm::count(field, '\n');
  skipSpaces();
  if (!rest.empty() && !endsField(rest.front()))
    return errorAt(line, "text follows a closing quote");
  return Error::success();
}

Error Records::next() {
  auto isBlank = [](StringRef field) { return field.trim().empty(); };
  while (!rest.empty()) {
    line = nextLine;
    fields.clear();
    do {
      if (Error error = readField(fields.emplace_back()))
        return error;
    } while (rest.consume_front(StringRef(&separator, 1)));
    rest.consume_front("\r");
    rest.consume_front("\n");
    ++nextLine;
    if (!llvm::all_of(fields, isBlank))
      return Error::success();
  }
  fields.clear();
  return Error::success();
}

Error CsvReader::readHeader() {
  if (Error error = records.next())
    return error;
  header = records.fields;
  if (header.empty())
    return fail("the file is empty; it needs the header 'id,lower,upper,size'");
  while (header.back().empty())
    header.pop_back();
  for (auto [position, spelling] : llvm::enumerate(header)) {
    std::string name = StringRef(spelling).trim().lower();
    Column column = llvm::StringSwitch<Column>(name)
                        .Cases({"id", "buffer", "buffer_id"}, Id)
                        .Cases({"lower", "start", "begin"}, Lower)
                        .Cases({"upper", "end"}, Upper)
                        .Case("size", Size)
                        .Case("alignment", Alignment)
                        .Case("hint", Hint)
                        .Case("gaps", Gaps)
                        .Case("offset", Offset)
                        .Case("bin", role == Role::Plan ? InBin : Other)
                        .Default(Other);
    endsAreInclusive |= name == "end";
    if (column != Other && positions[column])
      return fail("the columns '" + header[*positions[column]] + "' and '" +
                  spelling + "' give the same thing");
    if (column != Other)
      positions[column] = position;
    else if (!name.empty())
      document.warnings.push_back(toString(
          fail("ignoring the unknown column '" + name.substr(0, 40) + "'")));
  }
  bool isPlan = role == Role::Plan;
  for (auto [column, name, isNeeded] : {std::tuple(Id, "id", true),
                                        {Lower, "lower", !isPlan},
                                        {Upper, "upper", !isPlan},
                                        {Size, "size", !isPlan},
                                        {Offset, "offset", isPlan}})
    if (isNeeded && !positions[column])
      return fail("the first line must name the columns, and it has no '" +
                  Twine(name) + "'; it starts with '" +
                  header[0].substr(0, 40) + "'");
  return Error::success();
}

Error CsvReader::readNumber(Column column, StringRef text,
                            int64_t &value) const {
  if (Error error = parseInteger(text.trim()).moveInto(value))
    return fail("in column '" + header[*positions[column]] + "', " +
                toString(std::move(error)));
  return Error::success();
}

Error CsvReader::readEnd(Column column, StringRef text, Time &upper) const {
  if (Error error = readNumber(column, text, upper))
    return error;
  if (endsAreInclusive && upper == INT64_MAX)
    return fail("the inclusive end " + text + " overflows 64 bits");
  upper += endsAreInclusive;
  return Error::success();
}

Error CsvReader::readGap(StringRef text, Gap &gap) const {
  auto [times, window] = text.split('@');
  // The first time can have a sign.
  size_t dash = times.find('-', 1);
  if (dash == StringRef::npos || text.contains('@') != window.contains(':'))
    return fail("the gap '" + text.take_front(40) +
                "' has neither the form 'a-b' nor 'a-b@x:y'");
  if (Error error = readNumber(Gaps, times.take_front(dash), gap.lower))
    return error;
  if (Error error = readEnd(Gaps, times.drop_front(dash + 1), gap.upper))
    return error;
  if (window.empty())
    return Error::success();
  if (Error error = readNumber(Gaps, window.split(':').first, gap.windowBegin))
    return error;
  return readNumber(Gaps, window.split(':').second, gap.windowEnd);
}

/// Whether a spreadsheet, in one of its languages, labels totals so.
static bool isTotalsLabel(StringRef id) {
  std::string label = id.trim(" \t:=*()").lower();
  return llvm::is_contained<StringRef>(
      {"total",      "totals",      "grand total", "subtotal", "sum",
       "total size", "total bytes", "summe",       "gesamt",   "gesamtergebnis",
       "ergebnis",   "somme",       "suma",        "soma",     "totale",
       "totaal",     "Итого",       "Итог",        "合計",     "合计",
       "总计",       "集計",        "합계"},
      label);
}

/// Refuses a row of totals. Neither sign of one is enough alone: a buffer may
/// be named "sum", and a concatenation is as large as the rows above it.
Error CsvReader::checkForTotals() {
  std::optional<int64_t> numbers[Size + 1];
  bool isSum[Size + 1] = {};
  for (Column column : {Lower, Upper, Size}) {
    numbers[column] =
        llvm::expectedToOptional(parseInteger(field(column).trim()));
    isSum[column] =
        numbers[column] && uint64_t(*numbers[column]) == sums[column];
    sums[column] += numbers[column].value_or(0);
  }
  size_t rowsAbove = document.lines.size();
  bool isLabelled = isTotalsLabel(field(Id));
  bool lacksTimes = !numbers[Lower] && !numbers[Upper];
  bool sumsTimes = isSum[Lower] && isSum[Upper];
  if (rowsAbove == 0 || (!isLabelled && !isSum[Size]))
    return Error::success();

  // With a few rows of small numbers, three sums can agree by chance.
  constexpr size_t rowsBeyondChance = 4;
  bool isCertain =
      lacksTimes || (isLabelled ? sumsTimes || (isSum[Size] && rowsAbove > 1 &&
                                                records.isLast())
                                : sumsTimes && rowsAbove >= rowsBeyondChance &&
                                      records.isLast() && sums[Size] != 0);
  std::string row = "the row '" + field(Id).take_front(40).str() + "' ";
  if (isCertain)
    return fail(row + "holds the totals of those above it, and is no buffer; "
                      "delete it, or make it the first row if it is one");
  if ((isLabelled || (sumsTimes && rowsAbove > 1)) && records.isLast())
    document.warnings.push_back(toString(
        fail(row + "looks like a row of totals, but is planned as a buffer")));
  return Error::success();
}

Error CsvReader::readRow() {
  std::vector<std::string> &fields = records.fields;
  while (fields.size() > header.size() && fields.back().empty())
    fields.pop_back();
  if (fields.size() != header.size())
    return fail("the row has " + Twine(fields.size()) +
                " fields, but the header has " + Twine(header.size()));
  document.lines.push_back(records.line);
  Buffer &buffer = document.problem.buffers.emplace_back();
  buffer.name = field(Id);
  if (buffer.name.empty())
    return fail("the id is empty");
  auto readIfGiven = [&](Column column, int64_t &value) {
    return field(column).trim().empty()
               ? Error::success()
               : readNumber(column, field(column), value);
  };

  if (role == Role::Plan) {
    int64_t bin = mainArena;
    if (Error error = readIfGiven(InBin, bin))
      return error;
    if (BinId(bin) != bin)
      return fail("there is no bin " + Twine(bin));
    document.plan.bins.push_back(bin);
    return readNumber(Offset, field(Offset),
                      document.plan.offsets.emplace_back());
  }

  if (Error error = readNumber(Lower, field(Lower), buffer.lower))
    return error;
  if (Error error = readEnd(Upper, field(Upper), buffer.upper))
    return error;
  if (Error error = readNumber(Size, field(Size), buffer.size))
    return error;
  if (Error error = readIfGiven(Alignment, buffer.alignment))
    return error;
  if (!field(Offset).trim().empty())
    if (Error error = readIfGiven(Offset, buffer.fixedOffset.emplace()))
      return error;
  if (positions[Hint])
    if (Error error = readIfGiven(Hint, document.hints.emplace_back(-1)))
      return error;
  for (StringRef gaps = field(Gaps).trim(); !gaps.empty();
       gaps = gaps.split(' ').second.ltrim())
    if (Error error =
            readGap(gaps.split(' ').first, buffer.gaps.emplace_back()))
      return error;
  return Error::success();
}

Error CsvReader::read() {
  if (Error error = readHeader())
    return error;
  while (true) {
    if (Error error = records.next())
      return error;
    if (records.fields.empty())
      break;
    if (Error error =
            role == Role::Problem ? checkForTotals() : Error::success())
      return error;
    if (Error error = readRow())
      return error;
  }
  // MiniMalloc allows it, but it may be a row that was pasted twice.
  if (auto ids = findRepeatedName(document.problem);
      ids && role == Role::Problem)
    document.warnings.push_back(toString(errorAt(
        document.lines[ids->first],
        "the id '" + document.problem.buffers[ids->first].name.substr(0, 40) +
            "' is also on line " + Twine(document.lines[ids->second]) +
            "; each row is a buffer of its own")));
  return Error::success();
}

Error offsets::readCsv(StringRef text, Role role, Document &document) {
  // Every row has a digit. Counting such lines is far quicker than reading
  // them.
  size_t rows = 0;
  bool hasDigit = false;
  for (char c : text) {
    rows += !hasDigit && '0' <= c && c <= '9';
    hasDigit = (hasDigit || ('0' <= c && c <= '9')) && c != '\n' && c != '\r';
  }
  if (rows > maxBuffers + 1)
    return errorAt(1, "the file exceeds the limit of " + Twine(maxBuffers) +
                          " buffers");
  document.problem.buffers.reserve(rows);
  return CsvReader(text, role, document).read();
}

static void writeId(StringRef id, llvm::raw_ostream &os) {
  if (id == id.trim() && id.find_first_of(",\"\r\n") == StringRef::npos) {
    os << id;
    return;
  }
  os << '"';
  for (char c : id)
    os << (c == '"' ? "\"" : "") << c;
  os << '"';
}

void offsets::writeCsv(const Document &document, const Plan &plan,
                       llvm::raw_ostream &os) {
  llvm::ArrayRef<Buffer> buffers = document.problem.buffers;
  bool hasAlignment = llvm::any_of(
      buffers, [](const Buffer &buffer) { return buffer.alignment != 1; });
  bool hasHint =
      llvm::any_of(document.hints, [](int64_t hint) { return hint >= 0; });
  bool hasGaps = llvm::any_of(
      buffers, [](const Buffer &buffer) { return !buffer.gaps.empty(); });
  bool hasNames =
      document.format == Format::Csv || hasUniqueNames(document.problem);
  os << "id,lower,upper,size" << (hasAlignment ? ",alignment" : "")
     << (hasHint ? ",hint" : "") << (hasGaps ? ",gaps" : "") << ",offset"
     << (plan.bins.empty() ? "" : ",bin") << '\n';
  for (auto [id, buffer] : llvm::enumerate(buffers)) {
    if (hasNames)
      writeId(buffer.name, os);
    else
      os << id;
    os << ',' << buffer.lower << ',' << buffer.upper << ',' << buffer.size;
    if (hasAlignment)
      os << ',' << buffer.alignment;
    if (hasHint)
      os << ',' << document.hints[id];
    if (hasGaps)
      os << ',';
    for (const Gap &gap : buffer.gaps) {
      os << (&gap == buffer.gaps.data() ? "" : " ") << gap.lower << '-'
         << gap.upper;
      if (gap.windowBegin || gap.windowEnd)
        os << '@' << gap.windowBegin << ':' << gap.windowEnd;
    }
    os << ',' << plan.offsets[id];
    if (!plan.bins.empty())
      os << ',' << plan.bins[id];
    os << '\n';
  }
}
