//===- ShortMessages.cpp - Keeps a tool's diagnostics short ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Report/ShortMessages.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace stow;

// In bytes. A whole message leaves room for colour codes and a last line.
static constexpr size_t maxMessage = 7000, maxText = 2000;
/// A longer source line is cut to `excerptLength`.
static constexpr size_t maxSourceLine = 400, excerptLength = 120;

namespace {
/// Lays out a diagnostic as upstream's handler does, but with limits.
class Shortener {
public:
  explicit Shortener(std::optional<llvm::MemoryBufferRef> input);

  /// Fails, and prints nothing, if upstream's handler would be brief too.
  LogicalResult print(Diagnostic &diagnostic);

private:
  struct Renderer : SourceMgrDiagnosticHandler {
    using SourceMgrDiagnosticHandler::emitDiagnostic;
    using SourceMgrDiagnosticHandler::SourceMgrDiagnosticHandler;
  };

  std::string cut(StringRef whole, size_t limit);
  void hideUnreadableSources(Location loc);
  void printWithExcerpt(const llvm::SMDiagnostic &line);

  llvm::SourceMgr sources;
  llvm::StringSet<> hiddenSources;
  std::string text;
  llvm::raw_string_ostream os{text};
  /// The renderer registers itself, which no real context is to notice.
  MLIRContext spareContext{MLIRContext::Threading::DISABLED};
  Renderer renderer{sources, &spareContext, os};
  /// Whether upstream's handler might print more than `text`.
  bool isCut = false;
};
} // namespace

Shortener::Shortener(std::optional<llvm::MemoryBufferRef> input) {
  if (input)
    sources.AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBuffer(*input,
                                         /*RequiresNullTerminator=*/false),
        SMLoc());
  sources.setDiagHandler(
      [](const llvm::SMDiagnostic &line, void *self) {
        static_cast<Shortener *>(self)->printWithExcerpt(line);
      },
      this);
}

/// Keeps both ends, since a cause often follows a long name.
std::string Shortener::cut(StringRef whole, size_t limit) {
  if (whole.size() <= limit)
    return whole.str();
  isCut = true;
  // No character of UTF-8 is split.
  auto findStart = [&](size_t position) {
    for (int back = 0; back < 3 && (whole[position] & 0xC0) == 0x80; ++back)
      --position;
    return position;
  };
  size_t from = findStart(limit / 2);
  size_t to = findStart(whole.size() - limit / 4);
  return (whole.take_front(from) + " [" + Twine(to - from) +
          " bytes left out] " + whole.drop_front(to))
      .str();
}

/// A pipe cannot be read again, so its lines may be of any length.
void Shortener::hideUnreadableSources(Location loc) {
  loc->walk([&](Location part) {
    auto place = dyn_cast<FileLineColLoc>(part);
    if (!place)
      return WalkResult::advance();
    StringRef name = place.getFilename();
    bool isInput = sources.getNumBuffers() > 0 &&
                   sources.getMemoryBuffer(1)->getBufferIdentifier() == name;
    bool isPipe = name == "<stdin>" || (llvm::sys::fs::exists(name) &&
                                        !llvm::sys::fs::is_regular_file(name));
    if (!isInput && isPipe && hiddenSources.insert(name).second)
      sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer("", name),
                                 SMLoc());
    isCut |= hiddenSources.contains(name);
    return WalkResult::advance();
  });
}

void Shortener::printWithExcerpt(const llvm::SMDiagnostic &line) {
  StringRef source = line.getLineContents();
  // A tab is printed as up to 8 spaces.
  if (source.size() + 7 * source.count('\t') <= maxSourceLine)
    return line.print(nullptr, os, /*ShowColors=*/false);
  isCut = true;
  size_t column = line.getColumnNo();
  size_t begin = column - std::min(column, excerptLength / 3);
  std::string lead = begin > 0 ? "..." : "";
  std::string excerpt = lead + source.substr(begin, excerptLength).str() +
                        (begin + excerptLength < source.size() ? "..." : "");
  std::replace_if(excerpt.begin(), excerpt.end(), std::not_fn(llvm::isPrint),
                  ' ');
  std::string place = (line.getFilename() + ":" + Twine(line.getLineNo()) +
                       ":" + Twine(column + 1))
                          .str();
  llvm::SMDiagnostic(place, line.getKind(), line.getMessage())
      .print(nullptr, os, /*ShowColors=*/false);
  os << excerpt << '\n';
  os.indent(lead.size() + column - begin) << "^\n";
}

LogicalResult Shortener::print(Diagnostic &diagnostic) {
  text.clear();
  isCut = false;
  hideUnreadableSources(diagnostic.getLocation());
  Diagnostic shorter(diagnostic.getLocation(), diagnostic.getSeverity());
  shorter << cut(diagnostic.str(), maxText);
  for (Diagnostic &note : diagnostic.getNotes()) {
    hideUnreadableSources(note.getLocation());
    shorter.attachNote(note.getLocation()) << cut(note.str(), maxText);
  }
  renderer.emitDiagnostic(shorter);

  // A location is part of its line, and may hold a name of any length.
  std::string message;
  StringRef rest = text;
  while (!rest.empty()) {
    auto [whole, next] = rest.split('\n');
    std::string line = cut(whole, maxText + maxSourceLine);
    if (message.size() + line.size() >= maxMessage)
      break;
    message += line + "\n";
    rest = next;
  }
  if (!isCut && rest.empty())
    return failure();
  if (!rest.empty())
    message += "[" + std::to_string(rest.count('\n')) + " lines left out]\n";
  llvm::errs() << message;
  return success();
}

void stow::shortenMessages(MLIRContext &context,
                           std::optional<llvm::MemoryBufferRef> input) {
  context.getDiagEngine().registerHandler(
      [input, shortener = std::unique_ptr<Shortener>()](
          Diagnostic &diagnostic) mutable {
        if (!shortener)
          shortener = std::make_unique<Shortener>(input);
        return shortener->print(diagnostic);
      });
}

/// Whether the tool's own handler has to see every diagnostic: to compare them
/// with the expected ones.
static bool verifiesDiagnostics() {
  llvm::cl::Option *option =
      llvm::cl::getRegisteredOptions().lookup("verify-diagnostics");
  return option && option->getNumOccurrences() > 0;
}

namespace {
/// The latest handler is asked first, so ours has to follow the tool's. The
/// context loads the builtin dialect before that, and all others after it.
struct ShortenOnFirstDialect : DialectExtensionBase {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ShortenOnFirstDialect)

  explicit ShortenOnFirstDialect(std::optional<llvm::MemoryBufferRef> input)
      : DialectExtensionBase(/*dialectNames=*/{}), input(input) {}

  void apply(MLIRContext *context,
             MutableArrayRef<Dialect *> loaded) const override {
    if (!llvm::all_of(loaded, llvm::IsaPred<BuiltinDialect>) &&
        !std::exchange(isDone, true) && !verifiesDiagnostics())
      shortenMessages(*context, input);
  }
  /// Each context works on a clone of its own.
  std::unique_ptr<DialectExtensionBase> clone() const override {
    return std::make_unique<ShortenOnFirstDialect>(input);
  }

  std::optional<llvm::MemoryBufferRef> input;
  mutable bool isDone = false;
};
} // namespace

void stow::shortenMessages(DialectRegistry &registry,
                           std::optional<llvm::MemoryBufferRef> input) {
  registry.addExtension(TypeID::get<ShortenOnFirstDialect>(),
                        std::make_unique<ShortenOnFirstDialect>(input));
}

LogicalResult stow::checkStartOfInput(const DialectRegistry &registry,
                                      llvm::MemoryBufferRef input,
                                      bool allowsUnregisteredDialects) {
  if (verifiesDiagnostics())
    return success();
  // No dialect can be loaded, so the parser stops where it first needs one.
  bool needsDialect = false, isReported = false;
  DialectRegistry empty;
  for (StringRef name : registry.getDialectNames())
    if (name != BuiltinDialect::getDialectNamespace())
      empty.insert(TypeID::get<void>(), name, [&](MLIRContext *) -> Dialect * {
        needsDialect = true;
        return nullptr;
      });
  MLIRContext context(empty, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects(allowsUnregisteredDialects);
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (!needsDialect && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      isReported |= succeeded(Shortener(input).print(diagnostic));
    return success();
  });
  llvm::SourceMgr source;
  source.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(input), SMLoc());
  (void)parseSourceFile(source, &context);
  return failure(isReported);
}
