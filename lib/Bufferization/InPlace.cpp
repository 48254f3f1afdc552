//===- InPlace.cpp - Chooses destinations by liveness ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `insertCopies` checks whatever is said in tensors, so that is preferred.
// What it cannot be told that way, such as that two slices are disjoint, is
// said in buffers, between `to_buffer` and `to_tensor` ops that fold away.
//
//===----------------------------------------------------------------------===//

#include "Bufferization/InPlace.h"

#include "Analysis/Tensors/TensorLoad.h"
#include "Bufferization/Signatures.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SubsetOpInterface.h"

using namespace mlir;
using namespace stow;

static MemRefType getDenseType(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  return MemRefType::get(type.getShape(), type.getElementType());
}

static Value wrapInTensor(OpBuilder &builder, Value buffer,
                          bool writable = true) {
  return bufferization::ToTensorOp::create(
      builder, buffer.getLoc(),
      memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
      /*restrict=*/true, writable);
}

static void copyInto(OpBuilder &builder, Location loc, Value tensor,
                     Value buffer) {
  bufferization::MaterializeInDestinationOp::create(
      builder, loc, Type(), tensor, buffer, /*restrict=*/false,
      /*writable=*/true);
}

static void setDestination(OpResult result, Value destination) {
  getDestination(result)->set(destination);
}

static Value reshapeDense(OpBuilder &builder, Value buffer, MemRefType type) {
  auto asOneGroup = [](int64_t rank) {
    return SmallVector<ReassociationIndices>{
        llvm::to_vector<2>(llvm::seq(rank))};
  };
  int64_t rank = cast<MemRefType>(buffer.getType()).getRank();
  if (buffer.getType() == type)
    return buffer;
  if (rank > 1)
    buffer = memref::CollapseShapeOp::create(builder, buffer.getLoc(), buffer,
                                             asOneGroup(rank));
  if (type.getRank() > 1)
    buffer = memref::ExpandShapeOp::create(builder, buffer.getLoc(), type,
                                           buffer, asOneGroup(type.getRank()));
  return buffer;
}

/// Lets `result` be written over `input`, which from then on seems unrelated to
/// it. Taking the buffer counts as a write, so the input's death is checked.
static void overwriteBuffer(OpResult result, Value input) {
  Operation *op = result.getOwner();
  OpBuilder builder(op);
  Value buffer = bufferization::ToBufferOp::create(builder, op->getLoc(),
                                                   getDenseType(input), input);
  op->replaceUsesOfWith(input,
                        wrapInTensor(builder, buffer, /*writable=*/false));
  setDestination(result,
                 wrapInTensor(builder, reshapeDense(builder, buffer,
                                                    getDenseType(result))));
}

static void applyOverwrites(const TensorGraph &graph,
                            const BufferSharing &sharing) {
  for (auto [node, tensor] : llvm::zip_equal(graph.nodes, sharing.tensors)) {
    OpOperand *use = tensor.overwritten;
    if (!use)
      continue;
    auto result = cast<OpResult>(node.value);
    OpOperand *destination = getDestination(result);
    if (use == destination)
      continue;
    if (compareStepping(*use, *destination) == Stepping::Flat)
      overwriteBuffer(result, use->get());
    else
      setDestination(result, use->get());
  }
}

/// Views `place`, a tensor or a buffer, in the shape of the embedding's entry.
template <typename CollapseOp, typename ExpandOp>
static Value undoReshapes(OpBuilder &builder, Value place,
                          const Embedding &embedding) {
  for (Operation *reshape : embedding.reshapes) {
    Location loc = reshape->getLoc();
    auto source = cast<ShapedType>(reshape->getOperand(0).getType());
    if (auto expand = dyn_cast<tensor::ExpandShapeOp>(reshape)) {
      place = CollapseOp::create(builder, loc, place,
                                 expand.getReassociationIndices());
      continue;
    }
    auto groups =
        cast<tensor::CollapseShapeOp>(reshape).getReassociationIndices();
    if constexpr (std::is_same_v<ExpandOp, memref::ExpandShapeOp>)
      place = ExpandOp::create(builder, loc, source.getShape(), place, groups);
    else
      place = ExpandOp::create(builder, loc, source, place, groups);
  }
  return place;
}

static void applyEmbedding(const Embedding &embedding) {
  Operation *entry = embedding.entry.getOwner();
  for (Operation *op : embedding.hoisted)
    if (entry->isBeforeInBlock(op))
      op->moveBefore(entry);
  OpBuilder builder(entry);
  Value place = embedding.destination;
  if (!place)
    place = cast<SubsetInsertionOpInterface>(embedding.use->getOwner())
                .buildSubsetExtraction(builder, entry->getLoc());
  setDestination(embedding.entry,
                 undoReshapes<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
                     builder, place, embedding));
}

static Value createSlice(OpBuilder &builder, Value buffer,
                         const Assembly::Part &part, ArrayRef<int64_t> shape) {
  MemRefType type = memref::SubViewOp::inferRankReducedResultType(
      shape, cast<MemRefType>(buffer.getType()), part.offsets, part.sizes,
      part.strides);
  return memref::SubViewOp::create(builder, buffer.getLoc(), type, buffer,
                                   part.offsets, part.sizes, part.strides);
}

/// Fills what lies around `interior`, as up to two slabs for each dimension.
static void fillBorder(OpBuilder &builder, Value buffer,
                       const Assembly::Part &interior, Value padding) {
  Assembly::Part slab = interior;
  ArrayRef<int64_t> shape = cast<MemRefType>(buffer.getType()).getShape();
  llvm::fill(slab.offsets, 0);
  llvm::copy(shape, slab.sizes.begin());
  for (auto [dim, extent] : llvm::enumerate(shape)) {
    int64_t begin = interior.offsets[dim], end = begin + interior.sizes[dim];
    for (auto [offset, size] :
         {std::pair<int64_t, int64_t>(0, begin), {end, extent - end}}) {
      slab.offsets[dim] = offset;
      slab.sizes[dim] = size;
      if (size > 0)
        linalg::FillOp::create(builder, buffer.getLoc(), padding,
                               createSlice(builder, buffer, slab, slab.sizes));
    }
    slab.offsets[dim] = begin;
    slab.sizes[dim] = interior.sizes[dim];
  }
}

/// Replaces an assembly by a buffer that its parts are written to. `places` has
/// the buffer of each assembly that is itself embedded.
static void applyAssembly(const BufferSharing::InPlaceAssembly &plan,
                          Operation *start, DenseMap<Value, Value> &places) {
  const Assembly &assembly = plan.assembly;
  Value result = assembly.getResult();
  Location loc = result.getLoc();
  OpBuilder early(start), late(assembly.ops.back());
  Value whole = places.lookup(result);
  if (!whole)
    whole =
        memref::AllocOp::create(early, loc, getDenseType(result),
                                early.getI64IntegerAttr(allocationAlignment));

  auto findEmbedding = [&](const Assembly::Part &part) {
    return llvm::find_if(plan.embeddings, [&](const Embedding &embedding) {
      return embedding.use == part.use;
    });
  };
  auto slice = [&](OpBuilder &builder, const Assembly::Part &part) {
    return createSlice(builder, whole, part,
                       cast<ShapedType>(part.use->get().getType()).getShape());
  };
  // These go first: they may be read from the place of an embedded part.
  for (const Assembly::Part &part : assembly.parts)
    if (findEmbedding(part) == plan.embeddings.end())
      copyInto(late, loc, part.use->get(), slice(late, part));

  bool isShared = false;
  for (const Assembly::Part &part : assembly.parts) {
    const Embedding *embedding = findEmbedding(part);
    if (embedding == plan.embeddings.end())
      continue;
    Operation *entry = embedding->entry.getOwner();
    Value place = slice(early, part);
    Value entered =
        undoReshapes<memref::CollapseShapeOp, memref::ExpandShapeOp>(
            early, place, *embedding);
    if (!isa<tensor::InsertSliceOp>(entry) && matchAssembly(entry))
      places[embedding->entry] = entered;
    else
      setDestination(embedding->entry, wrapInTensor(early, entered));

    // This copies a buffer to itself, and is erased, unless some op on the way
    // has had to move to another buffer.
    Value last = part.use->get();
    while (isTensorReshape(last.getDefiningOp()))
      last = last.getDefiningOp()->getOperand(0);
    if (last.getType() == embedding->entry.getType())
      copyInto(late, loc, last, entered);
    else
      copyInto(late, loc, part.use->get(), place);

    for (OpOperand *use : embedding->laterUses) {
      use->set(wrapInTensor(late, place, /*writable=*/false));
      isShared = true;
    }
  }
  if (assembly.padding)
    fillBorder(late, whole, assembly.parts.front(), assembly.padding);
  result.replaceAllUsesWith(wrapInTensor(late, whole, !isShared));
}

static void chooseInBlock(Block &block, TensorContext &context) {
  TensorLoad load(block, context);
  const BufferSharing &sharing = load.sharing;
  applyOverwrites(load.graph, sharing);
  for (const Embedding &embedding : sharing.embeddings)
    applyEmbedding(embedding);

  DenseMap<Value, Value> places;
  for (const BufferSharing::InPlaceAssembly &plan : sharing.assemblies)
    applyAssembly(plan, load.graph.ops[sharing.tensors[plan.host].range.begin],
                  places);
  for (const BufferSharing::InPlaceAssembly &plan : sharing.assemblies)
    for (Operation *op : llvm::reverse(plan.assembly.ops))
      op->erase();
  for (auto empty : llvm::make_early_inc_range(block.getOps<tensor::EmptyOp>()))
    if (empty->use_empty())
      empty.erase();
}

void stow::chooseDestinations(ModuleOp module) {
  for (auto function : module.getOps<FunctionOpInterface>()) {
    if (!runsInProgramOrder(function))
      continue;
    TensorContext context(function);
    // Outer blocks go first, since they settle the layouts of inner ones.
    function->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!holdsTensors(op))
        return WalkResult::skip();
      for (Region &region : op->getRegions())
        for (Block &block : region)
          chooseInBlock(block, context);
      return WalkResult::advance();
    });
  }
}
