//===- Fill.cpp - Fills an arena from the bottom up -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Heuristics.h"
#include "Planning/Offsets/Occupancy.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <queue>

using namespace stow;
using namespace stow::offsets;
using llvm::ArrayRef;

static constexpr uint32_t none = ~0u;

namespace {
/// A set of sections that finds the nearest member in a few word operations.
class SectionSet {
public:
  explicit SectionSet(size_t size) {
    do {
      size = size / 64 + 1;
      levels.emplace_back(size);
    } while (size > 1);
  }

  void insert(Section section) {
    for (std::vector<uint64_t> &level : levels) {
      level[section / 64] |= uint64_t(1) << section % 64;
      section /= 64;
    }
  }

  void erase(Section section) {
    for (std::vector<uint64_t> &level : levels) {
      if (level[section / 64] &= ~(uint64_t(1) << section % 64))
        return;
      section /= 64;
    }
  }

  /// The smallest member above `section`, or `none`.
  Section after(Section section, size_t depth = 0) const {
    if (depth == levels.size())
      return none;
    Section word = section / 64;
    uint64_t bits = levels[depth][word] & (~uint64_t(1) << section % 64);
    if (!bits && (word = after(word, depth + 1)) == none)
      return none;
    return word * 64 + llvm::countr_zero(bits ? bits : levels[depth][word]);
  }

  /// The largest member below `section`, or `none`.
  Section before(Section section, size_t depth = 0) const {
    if (depth == levels.size())
      return none;
    Section word = section / 64;
    uint64_t bits = levels[depth][word] & ~(~uint64_t(0) << section % 64);
    if (!bits && (word = before(word, depth + 1)) == none)
      return none;
    return word * 64 + llvm::Log2_64(bits ? bits : levels[depth][word]);
  }

private:
  /// A bit of one level is set when a word of the level before is not zero.
  std::vector<std::vector<uint64_t>> levels;
};

/// The free time between two pieces that cover the current address. A clock is
/// empty where there is no such piece, or no streams.
struct Hole {
  Section lower, upper;
  Clock doneBefore, readyAfter;
};

/// The ranked pieces that wait for a hole.
class WaitingPieces {
public:
  WaitingPieces(const PieceTree &tree, StepLimit &stepLimit)
      : tree(tree), stepLimit(stepLimit), ranks(tree.entries.size(), none),
        bestRanks(tree.nodes.size(), none) {}

  void insert(PieceId piece, uint32_t rank) {
    ranks[tree.entryOf[piece]] = rank;
    for (auto node = tree.leafOf[piece]; rank < bestRanks[node];
         node = tree.nodes[node].parent)
      bestRanks[node] = rank;
  }

  void erase(PieceId piece) {
    uint32_t rank = std::exchange(ranks[tree.entryOf[piece]], none);
    for (auto id = tree.leafOf[piece]; bestRanks[id] == rank;
         id = tree.nodes[id].parent) {
      const PieceTree::Node &node = tree.nodes[id];
      bestRanks[id] = node.isLeaf()
                          ? *std::min_element(ranks.data() + node.begin,
                                              ranks.data() + node.end)
                          : std::min(bestRanks[node.firstChild],
                                     bestRanks[node.firstChild + 1]);
    }
  }

  /// The smallest rank of a piece that lies within the hole, or `none`.
  uint32_t bestWithin(const Hole &hole) {
    uint32_t best = none;
    search(PieceTree::root, hole, best);
    return best;
  }

private:
  static bool isBetween(const Hole &hole, Clock ready, Clock done) {
    return isAtMost(hole.doneBefore, ready) &&
           (hole.readyAfter.empty() || isAtMost(done, hole.readyAfter));
  }

  void search(PieceTree::NodeId id, const Hole &hole, uint32_t &best) {
    const PieceTree::Node &node = tree.nodes[id];
    stepLimit.spend(6);
    if (bestRanks[id] >= best || node.maxLower < hole.lower ||
        node.minUpper > hole.upper || node.minLower >= hole.upper ||
        node.maxUpper <= hole.lower)
      return;
    size_t streams = tree.model.numStreams();
    stepLimit.spend(streams / 2);
    if (streams && !isBetween(hole, tree.clock(id, PieceTree::MaxReady),
                              tree.clock(id, PieceTree::MinDone)))
      return;
    if (node.minLower >= hole.lower && node.maxUpper <= hole.upper &&
        isBetween(hole, tree.clock(id, PieceTree::MinReady),
                  tree.clock(id, PieceTree::MaxDone))) {
      best = bestRanks[id];
      return;
    }
    if (!node.isLeaf()) {
      bool swap = bestRanks[node.firstChild + 1] < bestRanks[node.firstChild];
      search(node.firstChild + swap, hole, best);
      search(node.firstChild + !swap, hole, best);
      return;
    }
    stepLimit.spend(2 * (node.end - node.begin));
    for (uint32_t i = node.begin; i < node.end; ++i) {
      const PieceTree::Entry &entry = tree.entries[i];
      if (ranks[i] >= best || entry.lower < hole.lower ||
          entry.upper > hole.upper)
        continue;
      if (streams) {
        BufferId owner = tree.model.pieces[entry.piece].owner;
        if (!isBetween(hole, tree.model.footprints->ready(owner),
                       tree.model.footprints->done(owner)))
          continue;
      }
      best = ranks[i];
    }
  }

  const PieceTree &tree;
  StepLimit &stepLimit;
  /// For each entry of the tree, and the smallest under each node.
  std::vector<uint32_t> ranks, bestRanks;
};

/// Each block waits under one of its pieces, its anchor. For plain blocks a
/// hole is all the room they need. Once there are others, a hole only proposes
/// a block, and an `Occupancy` decides.
class Fill {
public:
  Fill(const PieceTree &tree, ArrayRef<BlockId> order, Bytes ceiling,
       StepLimit &stepLimit);

  Packing run();

private:
  /// What happens when the walk reaches an address.
  struct Event {
    enum Kind : uint8_t { SpanEnds, PieceBegins, BlockWakes };
    Bytes address;
    Kind kind;
    /// The span's first section, the piece, or the block's rank.
    uint32_t subject;

    bool operator<(const Event &other) const {
      return std::tie(address, kind, subject) >
             std::tie(other.address, other.kind, other.subject);
    }
  };

  /// Sections in which a piece covers the current address.
  struct Span {
    Section upper;
    BufferId owner;
  };

  PieceId anchorOf(BlockId id) const;
  std::optional<Hole> holeAt(Section section) const;
  void cover(PieceId id);
  void announce(BlockId id, Bytes offset);
  bool place(BlockId id, Bytes offset);
  bool fillHoles();
  void advance();

  const Model &model;
  ArrayRef<BlockId> order;
  Bytes ceiling, granule;
  StepLimit &stepLimit;
  std::optional<Occupancy> occupancy;
  WaitingPieces waiting;
  Bytes address = 0;
  std::priority_queue<Event> events;
  /// The spans, each under its first section.
  SectionSet spanStarts;
  std::vector<Span> spans;
  /// Sections whose holes may take a block at the current address.
  std::vector<Section> openings;
  /// How many more proposals may be turned down. This keeps the walk linear.
  int64_t refusalsLeft;
  std::vector<Bytes> offsets;
};
} // namespace

Fill::Fill(const PieceTree &tree, ArrayRef<BlockId> order, Bytes ceiling,
           StepLimit &stepLimit)
    : model(tree.model), order(order), ceiling(std::min(ceiling, maxBytes)),
      granule(model.granule()), stepLimit(stepLimit), waiting(tree, stepLimit),
      spanStarts(model.numSections + 1), spans(model.numSections),
      refusalsLeft(100'000 + 4 * order.size()), offsets(order.size()) {
  auto needsNoCheck = [&](BlockId id) {
    return model.isPlain(id) || model.piecesOf(id).empty();
  };
  if (!model.reserved.empty() ||
      !llvm::all_of(llvm::seq<BlockId>(order.size()), needsNoCheck))
    occupancy.emplace(tree, stepLimit);
}

/// The longest of the lowest pieces, or `none` if the block is never alive.
PieceId Fill::anchorOf(BlockId id) const {
  const Piece *anchor = nullptr;
  for (const Piece &piece : model.piecesOf(id))
    if (piece.length() &&
        (!anchor || std::pair(piece.begin, anchor->length()) <
                        std::pair(anchor->begin, piece.length())))
      anchor = &piece;
  return anchor ? anchor - model.pieces.data() : none;
}

std::optional<Hole> Fill::holeAt(Section section) const {
  Hole hole = {0, model.numSections, {}, {}};
  if (Section start = spanStarts.before(section + 1); start != none) {
    hole.lower = spans[start].upper;
    hole.doneBefore = model.footprints->done(spans[start].owner);
  }
  if (hole.lower > section)
    return std::nullopt;
  if (Section start = spanStarts.after(section); start != none) {
    hole.upper = start;
    hole.readyAfter = model.footprints->ready(spans[start].owner);
  }
  return hole;
}

/// Marks the sections of the piece that no other piece covers yet.
void Fill::cover(PieceId id) {
  const Piece &piece = model.pieces[id];
  Bytes top = roundUp(offsets[piece.block] + piece.end, granule);
  for (Section section = piece.lower; section < piece.upper;) {
    if (std::optional<Hole> hole = holeAt(section)) {
      spanStarts.insert(section);
      spans[section] = {std::min(hole->upper, piece.upper), piece.owner};
      events.push({top, Event::SpanEnds, section});
    }
    section = spans[spanStarts.before(section + 1)].upper;
  }
}

/// Covers each piece of a placed block now, or when the walk reaches it.
void Fill::announce(BlockId id, Bytes offset) {
  const Block &block = model.blocks[id];
  offsets[id] = offset;
  Bytes reached = block.isFixed() ? address : block.align(address);
  for (PieceId piece = block.firstPiece; piece < block.endPiece; ++piece) {
    Bytes begin = offset + model.pieces[piece].begin;
    if (begin <= reached)
      cover(piece);
    else
      events.push({begin, Event::PieceBegins, piece});
  }
}

bool Fill::place(BlockId id, Bytes offset) {
  if (offset > ceiling - model.blocks[id].extent)
    return false;
  if (occupancy)
    occupancy->place(id, offset);
  announce(id, offset);
  stepLimit.spend(150);
  return true;
}

bool Fill::fillHoles() {
  llvm::sort(openings, std::greater<>());
  // A hole can be listed many times, but one search in vain is enough.
  std::pair<Section, Section> searched;
  while (!openings.empty()) {
    Section section = openings.back();
    openings.pop_back();
    if (section >= model.numSections)
      continue;
    std::optional<Hole> hole = holeAt(section);
    if (!hole || searched == std::pair(hole->lower, hole->upper))
      continue;
    uint32_t rank = waiting.bestWithin(*hole);
    if (rank == none) {
      searched = {hole->lower, hole->upper};
      continue;
    }
    BlockId id = order[rank];
    waiting.erase(anchorOf(id));
    Bytes aligned = model.blocks[id].align(address);
    Bytes offset = occupancy ? occupancy->lowestFit(id, address) : aligned;
    if (offset != aligned && offset != tooHigh && refusalsLeft-- > 0)
      events.push({offset, Event::BlockWakes, rank});
    else if (!place(id, offset))
      return false;
    // Look again at what is left of the hole.
    for (Section start = spanStarts.before(hole->upper);
         start != none && start >= hole->lower;
         start = spanStarts.before(start))
      openings.push_back(spans[start].upper);
    openings.push_back(hole->lower);
  }
  return true;
}

void Fill::advance() {
  address = events.top().address;
  while (!events.empty() && events.top().address == address) {
    Event event = events.top();
    events.pop();
    switch (event.kind) {
    case Event::SpanEnds:
      spanStarts.erase(event.subject);
      openings.push_back(event.subject);
      break;
    case Event::PieceBegins:
      cover(event.subject);
      openings.push_back(model.pieces[event.subject].upper);
      break;
    case Event::BlockWakes:
      PieceId anchor = anchorOf(order[event.subject]);
      waiting.insert(anchor, event.subject);
      openings.push_back(model.pieces[anchor].lower);
      break;
    }
  }
}

Packing Fill::run() {
  std::vector<BlockId> neverAlive;
  for (auto [rank, id] : llvm::enumerate(order)) {
    if (model.blocks[id].isFixed())
      announce(id, model.blocks[id].fixedOffset);
    else if (PieceId anchor = anchorOf(id); anchor != none)
      waiting.insert(anchor, rank);
    else
      neverAlive.push_back(id);
  }
  openings.push_back(0);
  for (;; advance()) {
    if (!fillHoles())
      return {};
    if (events.empty())
      break;
  }
  // Once the steps are spent these go on top, which needs no search for a hole.
  for (BlockId id : neverAlive) {
    bool isCostly = model.numStreams() && !model.piecesOf(id).empty();
    Bytes from = isCostly && stepLimit.isSpent() ? address : 0;
    Bytes offset =
        occupancy ? occupancy->lowestFit(id, from) : model.nextAllowed(id, 0);
    if (!place(id, offset))
      return {};
    address = std::max(address, offset + model.blocks[id].extent);
  }
  Bytes height = model.heightOf(offsets);
  return {std::move(offsets), height};
}

Packing offsets::fill(const PieceTree &tree, ArrayRef<BlockId> order,
                      Bytes ceiling, StepLimit &stepLimit) {
  return Fill(tree, order, ceiling, stepLimit).run();
}
