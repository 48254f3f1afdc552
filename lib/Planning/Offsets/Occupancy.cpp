//===- Occupancy.cpp - Where placed blocks leave room ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Offsets/Occupancy.h"

#include "llvm/ADT/STLExtras.h"

using namespace stow;
using namespace stow::offsets;

Occupancy::Occupancy(const PieceTree &tree, StepLimit &stepLimit)
    : tree(tree), model(tree.model), stepLimit(stepLimit),
      addresses(tree.entries.size()), tops(tree.nodes.size()) {
  for (auto [id, block] : llvm::enumerate(model.blocks))
    if (block.isFixed())
      place(id, block.fixedOffset);
}

void Occupancy::place(BlockId id, Bytes offset) {
  const Block &block = model.blocks[id];
  for (PieceId piece = block.firstPiece; piece < block.endPiece; ++piece) {
    Bytes top = offset + model.pieces[piece].end;
    addresses[tree.entryOf[piece]] = {offset + model.pieces[piece].begin, top};
    for (auto node = tree.leafOf[piece]; tops[node] < top;
         node = tree.nodes[node].parent)
      tops[node] = top;
  }
}

void Occupancy::collect(PieceTree::NodeId id, const Piece &piece, Bytes above) {
  const PieceTree::Node &node = tree.nodes[id];
  stepLimit.spend(4 + model.numStreams() / 4);
  if (tops[id] <= above)
    return;
  if (node.maxUpper <= piece.lower || piece.upper <= node.minLower) {
    const Footprints &footprints = *model.footprints;
    if (isAtMost(tree.clock(id, PieceTree::MaxDone),
                 footprints.ready(piece.owner)) ||
        isAtMost(footprints.done(piece.owner),
                 tree.clock(id, PieceTree::MinReady)))
      return;
  }
  if (!node.isLeaf()) {
    collect(node.firstChild, piece, above);
    collect(node.firstChild + 1, piece, above);
    return;
  }
  stepLimit.spend((node.end - node.begin) * (2 + model.numStreams() / 4));
  for (uint32_t i = node.begin; i < node.end; ++i)
    if (addresses[i].end > above &&
        model.areConcurrent(piece, model.pieces[tree.entries[i].piece]))
      block(piece, addresses[i]);
}

void Occupancy::collectAll(BlockId id, Bytes from) {
  blocked.clear();
  const Block &placing = model.blocks[id];
  for (PieceId index = placing.firstPiece; index < placing.endPiece; ++index) {
    const Piece &piece = model.pieces[index];
    if (piece.length() || model.numStreams())
      collect(PieceTree::root, piece, from + piece.begin);
    auto rivals = model.rivals.find(index);
    if (rivals == model.rivals.end())
      continue;
    for (PieceId rival : rivals->second)
      if (AddressRange taken = addresses[tree.entryOf[rival]]; taken.end)
        block(piece, taken);
  }
}

size_t Occupancy::countConflicts(BlockId id) {
  collectAll(id, 0);
  return blocked.size();
}

llvm::ArrayRef<AddressRange> Occupancy::blockedOffsets(BlockId id, Bytes from) {
  collectAll(id, from);
  stepLimit.spend(20 + 12 * blocked.size());
  mergeRanges(blocked);
  return blocked;
}

Bytes Occupancy::lowestFit(BlockId id, Bytes from) {
  Bytes offset = model.nextAllowed(id, from);
  if (offset == tooHigh)
    return tooHigh;
  for (auto [begin, end] : blockedOffsets(id, offset)) {
    if (offset < begin)
      break;
    if (offset < end)
      offset = model.nextAllowed(id, end);
  }
  return offset;
}

Packing
offsets::placeInOrder(const PieceTree &tree, llvm::ArrayRef<BlockId> order,
                      Bytes ceiling, StepLimit &stepLimit,
                      llvm::function_ref<Bytes(Occupancy &, BlockId)> choose) {
  const Model &model = tree.model;
  Occupancy occupancy(tree, stepLimit);
  std::vector<Bytes> offsets(model.blocks.size());
  for (BlockId id : order) {
    const Block &block = model.blocks[id];
    offsets[id] = block.isFixed() ? block.fixedOffset : choose(occupancy, id);
    if (offsets[id] > std::min(ceiling, maxBytes) - block.extent ||
        stepLimit.isSpent())
      return {};
    occupancy.place(id, offsets[id]);
  }
  Bytes height = model.heightOf(offsets);
  return {std::move(offsets), height};
}

Packing offsets::firstFit(const PieceTree &tree, llvm::ArrayRef<BlockId> order,
                          Bytes ceiling, StepLimit &stepLimit) {
  return placeInOrder(
      tree, order, ceiling, stepLimit,
      [](Occupancy &occupancy, BlockId id) { return occupancy.lowestFit(id); });
}
