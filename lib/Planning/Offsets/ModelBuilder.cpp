//===- ModelBuilder.cpp - Turns constraints into rigid blocks -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Checker.h"
#include "Planning/Offsets/Model.h"
#include "Planning/Offsets/RadixSort.h"
#include "Planning/Offsets/Validation.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace stow;
using namespace stow::offsets;
using llvm::ArrayRef;
using llvm::Error;
using llvm::Twine;

namespace {
class ModelBuilder {
public:
  ModelBuilder(const Footprints &footprints, Model &model,
               Membership &membership)
      : footprints(footprints), problem(footprints.problem), model(model),
        blockOf(membership.blockOf), delta(membership.delta) {}

  Error build();

private:
  void link(BufferId a, BufferId b, Bytes distance);
  Error gatherMembers(BufferId root);
  std::vector<BufferId> pathBetween(BufferId a, BufferId b) const;
  Error measure(Block &block);
  Error constrainOffset(Block &block);
  void addUses(Block &block);
  void findLastUse(Block &block);
  void numberSections();
  void simplifyShapes();
  void findRivals();
  Error checkForcedOverlaps();

  const Footprints &footprints;
  const Problem &problem;
  Model &model;
  std::vector<BlockId> &blockOf;
  std::vector<Bytes> &delta;

  /// For a buffer, the others that a union or a list puts at a given distance.
  llvm::DenseMap<BufferId, llvm::SmallVector<std::pair<BufferId, Bytes>, 2>>
      links;
  /// The link by which a member was reached.
  llvm::DenseMap<BufferId, BufferId> parent;
  /// The buffers of the block being built.
  std::vector<BufferId> members;
  /// The members of blocks that are fixed or have several members.
  std::vector<BufferId> constrained;
  /// Each time at which a piece starts or ends, and twice the piece's number,
  /// plus one for an end.
  std::vector<std::pair<Time, uint32_t>> edges;
  Time firstTime = INT64_MAX, lastTime = INT64_MIN;
};
} // namespace

static constexpr BlockId noBlock = ~BlockId(0);

void ModelBuilder::link(BufferId a, BufferId b, Bytes distance) {
  links[a].emplace_back(b, distance);
  links[b].emplace_back(a, -distance);
}

std::vector<BufferId> ModelBuilder::pathBetween(BufferId a, BufferId b) const {
  auto pathToRoot = [&](BufferId id) {
    std::vector<BufferId> path = {id};
    while (parent.contains(path.back()))
      path.push_back(parent.at(path.back()));
    return path;
  };
  std::vector<BufferId> fromA = pathToRoot(a), fromB = pathToRoot(b);
  BufferId meeting = a;
  for (; !fromA.empty() && !fromB.empty() && fromA.back() == fromB.back();
       fromA.pop_back(), fromB.pop_back())
    meeting = fromA.back();
  fromA.push_back(meeting);
  llvm::append_range(fromA, fromB);
  llvm::sort(fromA);
  return fromA;
}

Error ModelBuilder::gatherMembers(BufferId root) {
  members.assign(1, root);
  blockOf[root] = model.blocks.size();
  for (size_t next = 0; next < members.size(); ++next) {
    BufferId id = members[next];
    auto found = links.find(id);
    if (found == links.end())
      continue;
    for (auto [other, distance] : found->second) {
      Bytes position;
      if (llvm::AddOverflow(delta[id], distance, position) ||
          position <= -maxBytes || position >= maxBytes)
        return blame(problem, {std::min(id, other), std::max(id, other)},
                     "would overflow the limit of 2^62 bytes");
      if (blockOf[other] == noBlock) {
        blockOf[other] = blockOf[root];
        delta[other] = position;
        parent[other] = id;
        members.push_back(other);
      } else if (delta[other] != position) {
        return blame(problem, pathBetween(id, other),
                     "cannot keep every distance that unions and contiguous "
                     "lists ask for");
      }
    }
  }
  return Error::success();
}

/// Counts deltas from the lowest byte of the block, and finds its extent.
Error ModelBuilder::measure(Block &block) {
  Bytes lowest = 0;
  for (BufferId id : members)
    lowest = std::min(lowest, delta[id] + footprints.extent(id).begin);
  for (BufferId id : members) {
    Bytes end = footprints.extent(id).end;
    if (llvm::SubOverflow(delta[id], lowest, delta[id]) ||
        delta[id] > maxBytes - end)
      return blame(problem, members, "would overflow the limit of 2^62 bytes");
    block.extent = std::max(block.extent, delta[id] + end);
  }
  return Error::success();
}

/// The inverse of `value` modulo `modulus`, which must be coprime.
static uint64_t invert(int64_t value, int64_t modulus) {
  int64_t inverse = 1, other = 0;
  for (int64_t rest = modulus; rest;) {
    inverse = std::exchange(other, inverse - value / rest * other);
    value = std::exchange(rest, value % rest);
  }
  return llvm::mod(inverse, modulus);
}

/// Narrows the block's offsets to those that align a member at `delta`, by the
/// Chinese remainder theorem.
static bool alignMember(Block &block, Bytes delta, Bytes alignment) {
  Bytes common = std::gcd(block.alignment, alignment);
  Bytes missing = llvm::mod(-delta - block.residue, alignment);
  Bytes factor = alignment / common;
  if (missing % common || factor > maxAlignment / block.alignment)
    return false;
  if (missing)
    block.residue +=
        block.alignment *
        (missing / common * invert(block.alignment / common, factor) % factor);
  block.alignment *= factor;
  return true;
}

Error ModelBuilder::constrainOffset(Block &block) {
  std::optional<BufferId> anchor;
  for (BufferId id : members) {
    const Buffer &buffer = problem.buffers[id];
    if (!alignMember(block, delta[id], buffer.alignment))
      return blame(problem, members,
                   "cannot all be aligned at the distances that unions and "
                   "contiguous lists ask for");
    if (!buffer.fixedOffset)
      continue;
    Bytes offset = *buffer.fixedOffset - delta[id];
    if (anchor && offset != block.fixedOffset)
      return blame(problem, pathBetween(*anchor, id),
                   "cannot keep both their fixed offsets and the distances "
                   "that unions and contiguous lists ask for");
    anchor = id;
    block.fixedOffset = offset;
  }
  if (!anchor)
    return Error::success();

  for (BufferId id : members) {
    auto fail = [&](const Twine &text) {
      return blame(problem, pathBetween(*anchor, id),
                   text + " because of the fixed offset " +
                       Twine(*problem.buffers[*anchor].fixedOffset));
    };
    auto [begin, end] = footprints.extent(id);
    if (block.fixedOffset > maxBytes - (delta[id] + end))
      return fail("would overflow the limit of 2^62 bytes");
    Bytes offset = block.fixedOffset + delta[id];
    if (offset + begin < 0)
      return fail("would reach below address 0");
    if (Bytes alignment = problem.buffers[id].alignment; offset % alignment)
      return fail("would miss an alignment of " + Twine(alignment));
    auto next = llvm::partition_point(
        model.reserved,
        [low = offset + begin](auto range) { return range.end <= low; });
    if (begin < end && next != model.reserved.end() &&
        next->begin < offset + end)
      return fail("would use a reserved address");
  }
  return Error::success();
}

void ModelBuilder::addUses(Block &block) {
  block.firstPiece = model.pieces.size();
  Time lower = lastTime, upper = firstTime;
  double busy = 0;
  for (BufferId id : members) {
    Bytes size = footprints.size(id);
    auto [begin, end] = footprints.extent(id);
    auto add = [&](Use use) {
      edges.emplace_back(use.lower, 2 * model.pieces.size());
      edges.emplace_back(use.upper, 2 * model.pieces.size() + 1);
      model.pieces.push_back(
          {0, 0, delta[id] + use.begin, delta[id] + use.end, id, blockOf[id]});
    };
    bool isWhole = begin == end;
    footprints.forEachUse(id, [&](Use use) {
      add(use);
      isWhole |= use.begin <= 0 && size <= use.end;
      Time from = std::max(use.lower, firstTime);
      Time to = std::min(use.upper, lastTime);
      lower = std::min(lower, from);
      upper = std::max(upper, to);
      busy += double(to) - double(from);
    });
    // Streams, conflict pairs and reserved ranges apply to unused bytes too.
    if (!isWhole)
      add({firstTime, firstTime, begin, end});
  }
  block.duration = std::max(0.0, std::min(busy, double(upper) - double(lower)));
  block.endPiece = model.pieces.size();
}

void ModelBuilder::findLastUse(Block &block) {
  if (problem.bins.empty())
    return;
  size_t first = model.doneClocks.size();
  model.doneClocks.resize(first + model.numStreams());
  for (BufferId id : members) {
    block.firstUse = std::min(block.firstUse, footprints.lifetime(id).first);
    block.lastUse = std::max(block.lastUse, footprints.lifetime(id).second);
    for (auto [latest, done] : llvm::zip_equal(
             llvm::drop_begin(model.doneClocks, first), footprints.done(id)))
      latest = std::max(latest, done);
  }
}

void ModelBuilder::numberSections() {
  radixSort(edges, [](const auto &edge) { return edge.first; });
  Section section = 0;
  for (auto [index, edge] : llvm::enumerate(edges)) {
    section += index && edge.first != edges[index - 1].first;
    Piece &piece = model.pieces[edge.second / 2];
    (edge.second % 2 ? piece.upper : piece.lower) = section;
  }
  edges = decltype(edges)();
  model.numSections = mergeSections(model.pieces, section);
}

/// Where owners make no difference, joins pieces. A chain of updates in place
/// then becomes one rectangle.
void ModelBuilder::simplifyShapes() {
  if (model.numStreams() || links.empty())
    return;
  std::vector<bool> hasRival(problem.buffers.size());
  for (auto [a, b] : problem.conflicts)
    hasRival[a] = hasRival[b] = true;
  auto ownerMatters = [&](const Piece &piece) {
    return hasRival[piece.owner] || footprints.hasAllowedOverlap(piece.owner);
  };
  std::vector<Piece> simplified;
  for (auto [id, block] : llvm::enumerate(model.blocks)) {
    ArrayRef<Piece> pieces = model.piecesOf(id);
    std::optional<std::vector<Piece>> joined;
    if (pieces.size() > 1 && llvm::none_of(pieces, ownerMatters))
      joined = makeDisjoint(pieces);
    block.firstPiece = simplified.size();
    llvm::append_range(simplified, joined ? ArrayRef(*joined) : pieces);
    block.endPiece = simplified.size();
  }
  model.pieces = std::move(simplified);
  model.numSections = mergeSections(model.pieces, model.numSections);
}

void ModelBuilder::findRivals() {
  if (problem.conflicts.empty())
    return;
  std::vector<llvm::SmallVector<PieceId, 1>> piecesOf(problem.buffers.size());
  for (auto [id, piece] : llvm::enumerate(model.pieces))
    piecesOf[piece.owner].push_back(id);
  for (auto [a, b] : problem.conflicts) {
    if (blockOf[a] == blockOf[b])
      continue;
    for (PieceId ofA : piecesOf[a]) {
      for (PieceId ofB : piecesOf[b]) {
        model.rivals[ofA].push_back(ofB);
        model.rivals[ofB].push_back(ofA);
      }
    }
  }
}

/// Fixed blocks share the main arena here, and each other block has a bin.
Error ModelBuilder::checkForcedOverlaps() {
  if (constrained.empty())
    return Error::success();
  Plan plan = {delta, std::vector<BinId>(delta.size(), mainArena)};
  for (BufferId id : constrained) {
    const Block &block = model.blocks[blockOf[id]];
    if (block.isFixed())
      plan.offsets[id] += block.fixedOffset;
    else
      plan.bins[id] = blockOf[id];
  }
  std::optional<BufferPair> pair = findCollision(footprints, plan, constrained);
  if (!pair)
    return Error::success();
  auto [a, b] = *pair;
  return blame(problem, {a, b},
               Twine("conflict, but ") +
                   (blockOf[a] == blockOf[b] ? "unions and contiguous lists"
                                             : "fixed offsets") +
                   " make them share bytes");
}

Error ModelBuilder::build() {
  model.footprints = &footprints;
  model.reserved = problem.reserved;
  mergeRanges(model.reserved);
  for (const Union &group : problem.unions)
    for (auto [id, distance] : group.members)
      link(group.members[0].buffer, id, distance - group.members[0].delta);
  for (const ContiguousList &list : problem.contiguousLists)
    for (size_t i = 1; i < list.members.size(); ++i)
      link(list.members[i - 1], list.members[i],
           footprints.size(list.members[i - 1]));
  for (const Buffer &buffer : problem.buffers) {
    firstTime = std::min(firstTime, buffer.lower);
    lastTime = std::max(lastTime, buffer.upper);
  }

  size_t count = problem.buffers.size();
  blockOf.assign(count, noBlock);
  delta.assign(count, 0);
  model.blocks.reserve(count);
  model.pieces.reserve(count);
  edges.reserve(2 * count);
  for (BufferId id = 0; id < count; ++id) {
    if (blockOf[id] != noBlock)
      continue;
    Block block;
    if (Error error = gatherMembers(id))
      return error;
    if (Error error = measure(block))
      return error;
    if (Error error = constrainOffset(block))
      return error;
    addUses(block);
    findLastUse(block);
    if (block.isFixed() || members.size() > 1)
      llvm::append_range(constrained, members);
    model.blocks.push_back(block);
  }
  numberSections();
  simplifyShapes();
  findRivals();
  return checkForcedOverlaps();
}

Error offsets::buildModel(const Footprints &footprints, Model &model,
                          Membership &membership) {
  return ModelBuilder(footprints, model, membership).build();
}
