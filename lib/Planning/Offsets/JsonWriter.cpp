//===- JsonWriter.cpp - Writes problems and plans as JSON -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "stow/Planning/Offsets/Json.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

using namespace stow::offsets;
using llvm::json::OStream;

template <typename Numbers>
static void writeNumbers(OStream &json, const Numbers &numbers) {
  json.array([&] {
    for (int64_t number : numbers)
      json.value(number);
  });
}

template <typename Numbers>
static void writeNumbers(OStream &json, llvm::StringRef key,
                         const Numbers &numbers) {
  json.attributeBegin(key);
  writeNumbers(json, numbers);
  json.attributeEnd();
}

/// Writes one element a line, so that files are easy to search and compare.
template <typename Element, typename WriteElement>
static void writeList(llvm::raw_ostream &os, llvm::StringRef key,
                      const std::vector<Element> &elements,
                      WriteElement writeElement) {
  os << ",\n  \"" << key << "\": [";
  for (const Element &element : elements) {
    os << (&element == elements.data() ? "\n    " : ",\n    ");
    OStream json(os);
    writeElement(json, element);
  }
  os << "\n  ]";
}

static void writeBufferFields(OStream &json, const Problem &problem,
                              BufferId id) {
  static const char *const lifelongNames[] = {"none", "start", "end", "all"};
  const Buffer &buffer = problem.buffers[id];
  if (!buffer.name.empty())
    json.attribute("id", llvm::json::isUTF8(buffer.name)
                             ? buffer.name
                             : llvm::json::fixUTF8(buffer.name));
  json.attribute("lower", buffer.lower);
  json.attribute("upper", buffer.upper);
  json.attribute("size", buffer.size);
  if (buffer.alignment != 1)
    json.attribute("alignment", buffer.alignment);
  if (buffer.fixedOffset)
    json.attribute("fixed_offset", *buffer.fixedOffset);
  if (buffer.lifelong != Lifelong::None)
    json.attribute("lifelong", lifelongNames[unsigned(buffer.lifelong)]);
  if (!buffer.gaps.empty())
    json.attributeArray("gaps", [&] {
      for (const Gap &gap : buffer.gaps)
        json.object([&] {
          json.attribute("lower", gap.lower);
          json.attribute("upper", gap.upper);
          if (gap.windowBegin || gap.windowEnd)
            writeNumbers(json, "window",
                         std::array{gap.windowBegin, gap.windowEnd});
        });
    });
  if (size_t streams = problem.order.numStreams) {
    writeNumbers(
        json, "ready",
        llvm::ArrayRef(problem.order.ready).slice(id * streams, streams));
    writeNumbers(
        json, "done",
        llvm::ArrayRef(problem.order.done).slice(id * streams, streams));
  }
}

static void writeConstraints(const Problem &problem, llvm::raw_ostream &os) {
  auto writeIfAny = [&](llvm::StringRef key, const auto &list, auto write) {
    if (!list.empty())
      writeList(os, key, list, write);
  };
  writeIfAny("unions", problem.unions, [](OStream &json, const Union &group) {
    json.array([&] {
      for (const Union::Member &member : group.members)
        json.object([&] {
          json.attribute("buffer", member.buffer);
          if (member.delta)
            json.attribute("delta", member.delta);
        });
    });
  });
  writeIfAny("allowed_overlaps", problem.allowedOverlaps,
             [](OStream &json, const auto &ids) { writeNumbers(json, ids); });
  writeIfAny("contiguous_lists", problem.contiguousLists,
             [](OStream &json, const ContiguousList &list) {
               json.object([&] {
                 writeNumbers(json, "members", list.members);
                 if (list.guard)
                   json.attribute("guard", list.guard);
               });
             });
  writeIfAny("conflicts", problem.conflicts, [](OStream &json, auto pair) {
    writeNumbers(json, std::array{pair.first, pair.second});
  });
  writeIfAny("reserved", problem.reserved, [](OStream &json, auto range) {
    writeNumbers(json, std::array{range.begin, range.end});
  });
  writeIfAny("bins", problem.bins, [](OStream &json, const Bin &bin) {
    json.object([&] {
      json.attribute("size", bin.size);
      if (bin.freeFrom != Bin().freeFrom)
        json.attribute("free_from", bin.freeFrom);
      json.attribute("free_until", bin.freeUntil);
      if (bin.alignment != 1)
        json.attribute("alignment", bin.alignment);
      if (!bin.ready.empty())
        writeNumbers(json, "ready", bin.ready);
    });
  });
}

static void writeDocument(const Problem &problem, const Solution *solution,
                          llvm::raw_ostream &os) {
  os << "{\n  \"version\": 1";
  if (solution)
    os << ",\n  \"height\": " << solution->height
       << ",\n  \"lower_bound\": " << solution->lowerBound;
  if (problem.order.numStreams)
    os << ",\n  \"streams\": " << problem.order.numStreams;
  if (SizeRule rule = problem.sizeRule; rule.granule != 1 || rule.spare)
    os << ",\n  \"size_rule\": {\"granule\":" << rule.granule
       << ",\"spare\":" << rule.spare << "}";
  writeList(os, "buffers", problem.buffers,
            [&](OStream &json, const Buffer &buffer) {
              BufferId id = &buffer - problem.buffers.data();
              json.object([&] {
                writeBufferFields(json, problem, id);
                if (!solution)
                  return;
                json.attribute("offset", solution->offsets[id]);
                if (solution->binOf(id) != mainArena)
                  json.attribute("bin", solution->binOf(id));
              });
            });
  writeConstraints(problem, os);
  os << "\n}\n";
}

void stow::offsets::writeJson(const Problem &problem, llvm::raw_ostream &os) {
  writeDocument(problem, nullptr, os);
}

void stow::offsets::writeJson(const Problem &problem, const Solution &solution,
                              llvm::raw_ostream &os) {
  writeDocument(problem, &solution, os);
}
