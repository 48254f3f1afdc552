//===- SliceBuilder.h - Builds ops on slices --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef STOW_SCHEDULING_SLICEBUILDER_H
#define STOW_SCHEDULING_SLICEBUILDER_H

#include "Analysis/Tensors/BlockGraph.h"
#include "Planning/Tile/Loop.h"

#include <map>

namespace stow {

/// The offsets, sizes and strides of a part of a tensor.
struct Box {
  llvm::SmallVector<mlir::OpFoldResult> offsets, sizes, strides;
};

/// What the stages of one loop share.
struct LoopState {
  BlockGraph &block;
  const tile::Loop &loop;
  bool computesInOutputs;
  /// The extents of a value, computed ahead of the loop.
  std::function<llvm::SmallVector<mlir::OpFoldResult>(model::ValueId)>
      getExtents;
  /// Along a dynamic axis, the number of positions.
  mlir::Value dynamicExtent;
  /// The latest contents of the outputs, of the inputs under them, and of
  /// rings.
  llvm::DenseMap<model::ValueId, mlir::Value> carried{};
  llvm::DenseMap<model::ValueId, int64_t> ringSizes{};
};

/// Builds one run of a stage.
class SliceBuilder {
public:
  SliceBuilder(LoopState &state, mlir::OpBuilder &builder, mlir::Value run,
               int64_t numRuns)
      : state(state), block(state.block), builder(builder), run(run),
        numRuns(numRuns), loc(run.getLoc()) {}

  /// Returns the op that makes the member's slices.
  mlir::Operation *buildMember(const tile::Member &member);

  /// Puts the slice of a member's result into its output or its ring.
  mlir::Value buildUpdate(model::ValueId result);

private:
  /// What this run holds of a value. A sum has no dimension.
  struct Slice {
    mlir::Value value;
    std::optional<unsigned> dim;
    tile::Window window;
  };

  const model::Axis &getAxis(const tile::Member &member) const {
    return block.graph.ops[member.op].axes[member.axis];
  }
  mlir::OpFoldResult apply(mlir::AffineExpr expr,
                           llvm::ArrayRef<mlir::OpFoldResult> operands);
  mlir::OpFoldResult getMinimum(mlir::OpFoldResult a, mlir::OpFoldResult b);
  mlir::OpFoldResult clamp(mlir::OpFoldResult value, int64_t low, int64_t high);
  mlir::OpFoldResult subtract(mlir::OpFoldResult left,
                              mlir::OpFoldResult right);
  mlir::OpFoldResult getStart(const tile::Window &window);
  mlir::OpFoldResult getLength(const tile::Window &window);
  tile::Window read(const tile::Member &member, unsigned use) const;
  Box getBox(model::ValueId id, unsigned dim, mlir::OpFoldResult offset,
             mlir::OpFoldResult size);
  Box getCarriedBox(model::ValueId id, unsigned dim,
                    const tile::Window &window);
  mlir::Value createEmpty(model::ValueId id, unsigned dim,
                          const tile::Window &window);
  mlir::Value extract(mlir::Value tensor, const Box &box);
  mlir::Value
  copyRows(model::ValueId id, unsigned dim, const tile::Window &held,
           mlir::OpFoldResult begin, mlir::OpFoldResult end, mlir::Value into,
           Box target,
           llvm::function_ref<mlir::OpFoldResult(mlir::OpFoldResult)> getPlace);
  mlir::Value getSlice(model::ValueId id, unsigned dim,
                       const tile::Window &window);
  mlir::Value getDestination(const tile::Member &member, mlir::OpOperand &init);
  mlir::Value place(const tile::Member &member, unsigned use, mlir::Value into,
                    Box target);
  mlir::Value buildAssembly(const tile::Member &member);
  llvm::SmallVector<mlir::Value> getOperands(const tile::Member &member);
  mlir::Operation *buildIndexed(const tile::Member &member,
                                mlir::ValueRange operands);
  mlir::Operation *buildOp(const tile::Member &member);

  LoopState &state;
  BlockGraph &block;
  mlir::OpBuilder &builder;
  mlir::Value run;
  int64_t numRuns;
  mlir::Location loc;

  llvm::DenseMap<model::ValueId, Slice> computed;
  std::map<std::array<int64_t, 4>, mlir::OpFoldResult> starts;
  mlir::OpFoldResult dynamicLength;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Slice, 1>> extracted;
};

/// Marks an `insert_slice` that copies a varying number of rows, while loops
/// are being built.
inline constexpr llvm::StringLiteral copiesRows = "stow.copies_rows";

/// Spells those out as `linalg.copy`, which needs no runtime library. Until
/// then they can be tiled again.
void finishRowCopies(mlir::Operation *root);

} // namespace stow

#endif // STOW_SCHEDULING_SLICEBUILDER_H
