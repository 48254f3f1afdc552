//===- JsonReader.cpp - Reads the JSON form -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Document.h"
#include "JsonCursor.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow;
using namespace stow::offsets;
using llvm::StringRef;
using llvm::Twine;

namespace {
class JsonReader {
public:
  JsonReader(StringRef text, Role role, Document &document)
      : json(text), role(role), document(document), problem(document.problem) {}

  llvm::Error read();

private:
  /// Reads the number into the field with that key, if there is one.
  bool
  readNumber(StringRef key,
             std::initializer_list<std::pair<StringRef, int64_t *>> fields);
  bool readTopLevel(StringRef key);
  bool readConstraints(StringRef key);
  void readBuffer();
  bool readBufferField(StringRef key, Buffer &buffer);
  void readGap(Gap &gap);
  void readUnionMember(Union::Member &member);
  void readList(ContiguousList &list);
  void readBin(Bin &bin);
  void readSteps(std::vector<uint32_t> &steps);
  void readIds(std::vector<BufferId> &ids);
  BufferId noteId(int64_t id);

  JsonCursor json;
  Role role;
  Document &document;
  Problem &problem;
  /// Keys come in any order, so these are checked at the end: the lengths of
  /// each buffer's clocks, and the highest buffer named, with its line.
  std::vector<std::pair<uint32_t, uint32_t>> clockLengths;
  std::pair<int64_t, size_t> highestId = {-1, 0};
};
} // namespace

bool JsonReader::readNumber(
    StringRef key,
    std::initializer_list<std::pair<StringRef, int64_t *>> fields) {
  for (auto [name, field] : fields) {
    if (key == name) {
      *field = json.integer();
      return true;
    }
  }
  return false;
}

void JsonReader::readSteps(std::vector<uint32_t> &steps) {
  json.array([&] { steps.push_back(json.integer(0, UINT32_MAX)); });
}

BufferId JsonReader::noteId(int64_t id) {
  if (id > highestId.first)
    highestId = {id, json.line()};
  return id;
}

void JsonReader::readIds(std::vector<BufferId> &ids) {
  json.array([&] { ids.push_back(noteId(json.integer(0, maxBuffers))); });
}

void JsonReader::readGap(Gap &gap) {
  json.object({"lower", "upper"}, [&](StringRef key) {
    if (key != "window")
      return readNumber(key, {{"lower", &gap.lower}, {"upper", &gap.upper}});
    std::tie(gap.windowBegin, gap.windowEnd) = json.pair();
    return true;
  });
}

bool JsonReader::readBufferField(StringRef key, Buffer &buffer) {
  if (key == "id") {
    buffer.name = json.string();
  } else if (key == "fixed_offset") {
    buffer.fixedOffset = json.integer();
  } else if (key == "lifelong") {
    static const StringRef names[] = {"none", "start", "end", "all"};
    const StringRef *name = llvm::find(names, json.string());
    if (name == std::end(names))
      json.fail("'lifelong' must be \"none\", \"start\", \"end\" or \"all\"");
    buffer.lifelong = Lifelong(name - names);
  } else if (key == "gaps") {
    json.array([&] { readGap(buffer.gaps.emplace_back()); });
  } else if (key == "ready") {
    readSteps(problem.order.ready);
  } else if (key == "done") {
    readSteps(problem.order.done);
  } else if (key == "bin") {
    document.plan.bins.back() = json.integer(mainArena, maxBins);
  } else {
    return readNumber(key, {{"lower", &buffer.lower},
                            {"upper", &buffer.upper},
                            {"size", &buffer.size},
                            {"alignment", &buffer.alignment},
                            {"offset", &document.plan.offsets.back()}});
  }
  return true;
}

void JsonReader::readBuffer() {
  document.lines.push_back(json.line());
  document.plan.offsets.push_back(0);
  document.plan.bins.push_back(mainArena);
  Buffer &buffer = problem.buffers.emplace_back();
  StreamOrder &order = problem.order;
  size_t numReady = order.ready.size(), numDone = order.done.size();
  auto readField = [&](StringRef key) { return readBufferField(key, buffer); };
  if (role == Role::Plan)
    json.object({"offset"}, readField);
  else
    json.object({"lower", "upper", "size"}, readField);
  clockLengths.emplace_back(order.ready.size() - numReady,
                            order.done.size() - numDone);
}

void JsonReader::readUnionMember(Union::Member &member) {
  json.object({"buffer"}, [&](StringRef key) {
    if (key != "buffer")
      return readNumber(key, {{"delta", &member.delta}});
    member.buffer = noteId(json.integer(0, maxBuffers));
    return true;
  });
}

void JsonReader::readList(ContiguousList &list) {
  json.object({"members"}, [&](StringRef key) {
    if (key != "members")
      return readNumber(key, {{"guard", &list.guard}});
    readIds(list.members);
    return true;
  });
}

void JsonReader::readBin(Bin &bin) {
  json.object({"size", "free_until"}, [&](StringRef key) {
    if (key != "ready")
      return readNumber(key, {{"size", &bin.size},
                              {"free_from", &bin.freeFrom},
                              {"free_until", &bin.freeUntil},
                              {"alignment", &bin.alignment}});
    readSteps(bin.ready);
    return true;
  });
}

bool JsonReader::readConstraints(StringRef key) {
  if (key == "unions") {
    json.array([&] {
      Union &group = problem.unions.emplace_back();
      json.array([&] { readUnionMember(group.members.emplace_back()); });
    });
  } else if (key == "allowed_overlaps") {
    json.array([&] { readIds(problem.allowedOverlaps.emplace_back()); });
  } else if (key == "contiguous_lists") {
    json.array([&] { readList(problem.contiguousLists.emplace_back()); });
  } else if (key == "conflicts") {
    json.array([&] {
      auto [a, b] = json.pair(0, maxBuffers);
      problem.conflicts.emplace_back(noteId(a), noteId(b));
    });
  } else if (key == "reserved") {
    json.array([&] {
      auto [begin, end] = json.pair();
      problem.reserved.push_back({begin, end});
    });
  } else if (key == "bins") {
    json.array([&] { readBin(problem.bins.emplace_back()); });
  } else {
    return false;
  }
  return true;
}

bool JsonReader::readTopLevel(StringRef key) {
  if (key == "version") {
    if (int64_t version = json.integer(); version != 1)
      json.fail("the file has version " + Twine(version) +
                ", but this program reads version 1");
  } else if (key == "height" || key == "lower_bound") {
    json.integer();
  } else if (key == "streams") {
    problem.order.numStreams = json.integer(0, maxStreams);
  } else if (key == "size_rule") {
    json.object({}, [&](StringRef key) {
      return readNumber(key, {{"granule", &problem.sizeRule.granule},
                              {"spare", &problem.sizeRule.spare}});
    });
  } else if (key == "buffers") {
    json.array([&] { readBuffer(); });
  } else {
    return readConstraints(key);
  }
  return true;
}

llvm::Error JsonReader::read() {
  json.object({"version", "buffers"},
              [&](StringRef key) { return readTopLevel(key); });
  uint32_t streams = problem.order.numStreams;
  for (auto [lengths, line] : llvm::zip_equal(clockLengths, document.lines))
    if (lengths != std::pair(streams, streams))
      json.failAt(line, "'ready' and 'done' need one entry for each of the " +
                            Twine(streams) + " streams");
  if (highestId.first >= int64_t(problem.buffers.size()))
    json.failAt(highestId.second,
                "there is no buffer #" + Twine(highestId.first));
  return json.finish();
}

llvm::Error offsets::readJson(StringRef text, Role role, Document &document) {
  // Each buffer and each bin has one size.
  size_t numSizes = text.count("\"size\"");
  if (numSizes > maxBuffers + maxBins)
    return errorAt(1, "the file exceeds the limit of " + Twine(maxBuffers) +
                          " buffers");
  document.problem.buffers.reserve(numSizes);
  return JsonReader(text, role, document).read();
}
