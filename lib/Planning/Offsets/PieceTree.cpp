//===- PieceTree.cpp - A k-d tree over the lifetimes of pieces ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/PieceTree.h"

#include "Planning/Offsets/RadixSort.h"
#include "llvm/ADT/STLExtras.h"

using namespace stow::offsets;

/// The stream that advances most during the buffer's life. Buffers of one
/// stream have clocks that rise with time, so their bounds are tight.
static uint32_t findHomeStream(const Footprints &footprints, BufferId id) {
  Clock ready = footprints.ready(id), done = footprints.done(id);
  uint32_t home = 0;
  for (uint32_t stream = 1; stream < ready.size(); ++stream)
    if (done[stream] - ready[stream] > done[home] - ready[home])
      home = stream;
  return home;
}

PieceTree::PieceTree(const Model &model)
    : model(model), entryOf(model.pieces.size()), leafOf(model.pieces.size()),
      numStreams(model.numStreams()) {
  std::vector<uint32_t> homeStream;
  entries.reserve(model.pieces.size());
  for (auto [id, piece] : llvm::enumerate(model.pieces)) {
    entries.push_back({piece.lower, piece.upper, PieceId(id)});
    if (numStreams)
      homeStream.push_back(findHomeStream(*model.footprints, piece.owner));
  }
  if (numStreams)
    radixSort(entries, [&](Entry entry) { return homeStream[entry.piece]; });
  nodes.push_back({0, uint32_t(entries.size())});
  split(root, homeStream);
  if (numStreams)
    boundClocks();
}

void PieceTree::split(NodeId id, llvm::ArrayRef<uint32_t> homeStream) {
  constexpr size_t maxLeafSize = 12;
  Node &node = nodes[id];
  uint32_t begin = node.begin, end = node.end;
  auto range = llvm::MutableArrayRef(entries).slice(begin, end - begin);
  for (const Entry &entry : range) {
    node.minLower = std::min(node.minLower, entry.lower);
    node.maxLower = std::max(node.maxLower, entry.lower);
    node.minUpper = std::min(node.minUpper, entry.upper);
    node.maxUpper = std::max(node.maxUpper, entry.upper);
  }
  if (range.size() <= maxLeafSize) {
    for (auto [index, entry] : llvm::enumerate(range)) {
      entryOf[entry.piece] = begin + index;
      leafOf[entry.piece] = id;
    }
    return;
  }

  Entry *middle = range.begin() + range.size() / 2;
  auto home = [&](const Entry &entry) { return homeStream[entry.piece]; };
  if (numStreams && home(range.front()) != home(range.back())) {
    uint32_t pivot = (home(range.front()) + home(range.back())) / 2;
    middle = llvm::partition_point(
        range, [&](const Entry &entry) { return home(entry) <= pivot; });
  } else {
    Section Entry::*axis =
        node.maxLower - node.minLower >= node.maxUpper - node.minUpper
            ? &Entry::lower
            : &Entry::upper;
    std::nth_element(range.begin(), middle, range.end(),
                     [axis](const Entry &a, const Entry &b) {
                       return (uint64_t(a.*axis) << 32 | a.piece) <
                              (uint64_t(b.*axis) << 32 | b.piece);
                     });
  }
  NodeId child = node.firstChild = nodes.size();
  uint32_t cut = middle - entries.data();
  nodes.push_back({begin, cut, id});
  nodes.push_back({cut, end, id});
  split(child, homeStream);
  split(child + 1, homeStream);
}

void PieceTree::boundClocks() {
  clocks.resize(nodes.size() * NumBounds * numStreams);
  for (NodeId id = nodes.size(); id-- > 0;) {
    const Node &node = nodes[id];
    for (Bound bound : {MinReady, MaxReady, MinDone, MaxDone}) {
      bool isMin = bound == MinReady || bound == MinDone;
      uint32_t *result = &clocks[clock(id, bound).data() - clocks.data()];
      std::fill_n(result, numStreams, isMin ? ~0u : 0);
      auto include = [&](Clock other) {
        for (size_t i = 0; i < other.size(); ++i)
          result[i] = isMin ? std::min(result[i], other[i])
                            : std::max(result[i], other[i]);
      };
      if (!node.isLeaf()) {
        include(clock(node.firstChild, bound));
        include(clock(node.firstChild + 1, bound));
        continue;
      }
      for (uint32_t i = node.begin; i < node.end; ++i) {
        BufferId owner = model.pieces[entries[i].piece].owner;
        include(bound <= MaxReady ? model.footprints->ready(owner)
                                  : model.footprints->done(owner));
      }
    }
  }
}
