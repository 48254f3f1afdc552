//===- Json.cpp - A plan as JSON ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PlanView/Plan.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

#include <cmath>

using namespace stow::view;
using llvm::StringRef;

/// Raised only when a reader of the last version would misread the file.
static constexpr int64_t schemaVersion = 1;

namespace {
class Printer {
public:
  Printer(llvm::raw_ostream &os, unsigned indent) : json(os, indent) {}

  void print(const Plan &plan);

private:
  void print(const Function &function);
  void print(const Pool &pool);
  void print(const Arena &arena);
  void print(const Stage &stage);
  void print(const Buffer &buffer);
  void print(const Gap &gap);
  void print(const Unplanned &unplanned);
  void print(const NotCounted &bytes);
  void print(const Traffic &traffic);
  void print(const Nest &nest);
  void print(const Swaps &swaps);
  void print(const Copy &copy);
  void print(const Reruns &reruns);
  void print(const Alternative &alternative);
  void print(const Refusal &refusal);
  void print(const Alias &alias);
  void print(const Unsplit &unsplit);
  void print(const std::pair<int64_t, int64_t> &range);
  void print(const std::string &text);
  void print(double number);
  void print(int64_t number) { json.value(number); }
  void print(uint64_t number) { json.value(number); }

  template <typename T>
  void field(StringRef key, const T &value) {
    json.attributeBegin(key);
    print(value);
    json.attributeEnd();
  }
  template <typename T>
  void field(StringRef key, const std::optional<T> &value) {
    if (value)
      field(key, *value);
  }
  void text(StringRef key, const std::string &value) {
    if (!value.empty())
      field(key, value);
  }
  template <typename Range>
  void list(StringRef key, const Range &items) {
    json.attributeArray(key, [&] {
      for (const auto &item : items)
        print(item);
    });
  }
  template <typename Range>
  void listIfAny(StringRef key, const Range &items) {
    if (!items.empty())
      list(key, items);
  }
  /// Prints an object on one line, so that a plan can be read with grep.
  void row(llvm::function_ref<void(Printer &)> fill) {
    json.rawValue([&](llvm::raw_ostream &os) {
      Printer line(os, /*indent=*/0);
      line.json.object([&] { fill(line); });
    });
  }

  llvm::json::OStream json;
};
} // namespace

void Printer::print(const std::string &text) {
  json.value(llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text));
}

void Printer::print(double number) {
  if (!std::isfinite(number))
    return json.value(nullptr);
  json.rawValue(
      [&](llvm::raw_ostream &os) { os << llvm::format("%.15g", number); });
}

void Printer::print(const std::pair<int64_t, int64_t> &range) {
  row([&](Printer &line) {
    line.field("begin", range.first);
    line.field("end", range.second);
  });
}

void Printer::print(const Gap &gap) {
  json.object([&] {
    field("lower", gap.lower);
    field("upper", gap.upper);
    if (gap.begin < gap.end) {
      field("begin", gap.begin);
      field("end", gap.end);
    }
  });
}

void Printer::print(const Buffer &buffer) {
  row([&](Printer &line) {
    line.text("kind", buffer.kind);
    line.field("size", buffer.size);
    line.field("lower", buffer.lower);
    line.field("upper", buffer.upper);
    line.listIfAny("gaps", buffer.gaps);
    line.listIfAny("offsets", buffer.offsets);
    if (buffer.inside)
      line.field("inside", uint64_t(*buffer.inside));
    line.text("name", buffer.name);
    line.text("type", buffer.type);
    line.text("op", buffer.op);
    line.listIfAny("written_by", buffer.writtenBy);
    if (buffer.isRecomputed)
      line.json.attribute("recomputed", true);
    line.text("location", buffer.location);
  });
}

void Printer::print(const Arena &arena) {
  row([&](Printer &line) {
    line.field("size", arena.size);
    line.field("alignment", arena.alignment);
    line.field("lower_bound", arena.lowerBound);
    line.json.attribute("optimal", arena.lowerBound == arena.size);
  });
}

void Printer::print(const Stage &stage) {
  row([&](Printer &line) {
    line.field("name", stage.name);
    line.field("total", stage.total);
  });
}

void Printer::print(const Pool &pool) {
  json.object([&] {
    field("name", pool.name);
    field("capacity", pool.capacity);
    field("total", pool.total);
    field("arena", pool.arena);
    listIfAny("reserved", pool.reserved);
    listIfAny("stages", pool.stages);
    list("buffers", pool.buffers);
  });
}

void Printer::print(const Unplanned &unplanned) {
  row([&](Printer &line) {
    line.text("type", unplanned.type);
    line.text("location", unplanned.location);
    line.text("reason", unplanned.reason);
  });
}

void Printer::print(const NotCounted &bytes) {
  row([&](Printer &line) {
    line.field("arguments", bytes.arguments);
    line.field("globals", bytes.globals);
    line.field("stack", bytes.stack);
  });
}

void Printer::print(const Copy &copy) {
  row([&](Printer &line) {
    line.json.attribute("direction", copy.isToHost ? "to_host" : "from_host");
    line.field("size", copy.size);
    line.field("lower", copy.lower);
    line.field("upper", copy.upper);
    line.field("start", copy.start);
    line.field("end", copy.end);
    line.field("stall", copy.stall);
    if (copy.buffer) {
      line.field("pool", uint64_t(copy.buffer->first));
      line.field("buffer", uint64_t(copy.buffer->second));
    }
    line.text("type", copy.type);
    line.text("location", copy.location);
  });
}

void Printer::print(const Traffic &traffic) {
  row([&](Printer &line) {
    line.text("name", traffic.name);
    line.field("bytes_to_host", traffic.bytesToHost);
    line.field("bytes_from_host", traffic.bytesFromHost);
    line.field("stall", traffic.stall);
    line.text("type", traffic.type);
    line.text("location", traffic.location);
  });
}

void Printer::print(const Nest &nest) {
  row([&](Printer &line) {
    line.field("seconds", nest.seconds);
    line.field("stall", nest.stall);
    line.json.attribute("waits_for", nest.waitsForLink() ? "link" : "compute");
    line.text("location", nest.location);
  });
}

void Printer::print(const Swaps &swaps) {
  json.object([&] {
    field("bytes_to_host", swaps.bytesToHost);
    field("bytes_from_host", swaps.bytesFromHost);
    field("seconds", swaps.seconds);
    field("seconds_without_swaps", swaps.secondsWithoutSwaps);
    field("seconds_lower_bound", swaps.secondsLowerBound);
    list("copies", swaps.copies);
    listIfAny("tensors", swaps.tensors);
    listIfAny("nests", swaps.nests);
  });
}

void Printer::print(const Reruns &reruns) {
  row([&](Printer &line) {
    line.field("ops", reruns.ops);
    line.field("operations", reruns.operations);
    line.field("other_operations", reruns.otherOperations);
    line.field("seconds", reruns.seconds);
  });
}

void Printer::print(const Unsplit &unsplit) {
  row([&](Printer &line) {
    line.text("op", unsplit.op);
    line.text("location", unsplit.location);
    line.text("reason", unsplit.reason);
  });
}

void Printer::print(const Alias &alias) {
  row([&](Printer &line) {
    line.field("argument", alias.argument);
    line.field("result", alias.result);
    line.field("size", alias.size);
    if (alias.isCopied)
      line.json.attribute("copied", true);
    line.text("reader", alias.reader);
    line.text("location", alias.location);
  });
}

void Printer::print(const Function &function) {
  json.object([&] {
    field("name", function.name);
    text("location", function.location);
    json.attribute("entry", function.isEntry);
    field("seconds", function.seconds);
    list("pools", function.pools);
    listIfAny("unplanned", function.unplanned);
    field("not_counted", function.notCounted);
    field("swaps", function.swaps);
    field("recomputed", function.reruns);
    listIfAny("aliases", function.aliases);
    listIfAny("suggested_aliases", function.suggestedAliases);
    listIfAny("unsplit", function.unsplit);
  });
}

void Printer::print(const Alternative &alternative) {
  row([&](Printer &line) {
    line.field("least_budget", alternative.leastBudget);
    line.field("seconds", alternative.seconds);
  });
}

void Printer::print(const Refusal &refusal) {
  json.object([&] {
    field("function", refusal.function);
    field("pool", refusal.pool);
    field("capacity", refusal.capacity);
    field("cause", refusal.cause);
    field("least_budget", refusal.leastBudget);
    field("seconds", refusal.seconds);
    field("without_swaps", refusal.withoutSwaps);
  });
}

void Printer::print(const Plan &plan) {
  json.object([&] {
    json.attribute("format", "stow-plan");
    field("version", schemaVersion);
    field("refusal", plan.refusal);
    list("functions", plan.functions);
  });
}

void stow::view::printJson(const Plan &plan, llvm::raw_ostream &os) {
  Printer(os, /*indent=*/2).print(plan);
  os << '\n';
}
