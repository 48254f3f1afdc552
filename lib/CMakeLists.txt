# Each folder is one library, and uses only the folders before it.

stow_add_library(StowPlanning
  Planning/Cut/MinCut.cpp
  Planning/Offsets/Antichain.cpp
  Planning/Offsets/Bins.cpp
  Planning/Offsets/Bounds.cpp
  Planning/Offsets/Checker.cpp
  Planning/Offsets/Fill.cpp
  Planning/Offsets/Footprints.cpp
  Planning/Offsets/JsonWriter.cpp
  Planning/Offsets/Model.cpp
  Planning/Offsets/ModelBuilder.cpp
  Planning/Offsets/Occupancy.cpp
  Planning/Offsets/Orders.cpp
  Planning/Offsets/Overfull.cpp
  Planning/Offsets/PairSearch.cpp
  Planning/Offsets/PieceTree.cpp
  Planning/Offsets/Portfolio.cpp
  Planning/Offsets/Reordering.cpp
  Planning/Offsets/Repair.cpp
  Planning/Offsets/Skyline.cpp
  Planning/Offsets/SkylineSearch.cpp
  Planning/Offsets/Solver.cpp
  Planning/Offsets/Somas.cpp
  Planning/Offsets/Validation.cpp
  Planning/Order/Checker.cpp
  Planning/Order/ListOrders.cpp
  Planning/Order/Progress.cpp
  Planning/Order/Solver.cpp
  Planning/Order/WindowSearch.cpp
  Planning/Partition/Boundaries.cpp
  Planning/Partition/Checker.cpp
  Planning/Partition/GroupGraph.cpp
  Planning/Partition/LiveBytes.cpp
  Planning/Partition/OpSequence.cpp
  Planning/Partition/Solver.cpp
  Planning/Tile/Group.cpp
  Planning/Tile/Loads.cpp
  Planning/Tile/Planner.cpp
)

stow_add_library(StowDialect
  Dialect/Annotations.cpp
  Dialect/Attributes.cpp
  Dialect/ByteSize.cpp
  Dialect/CastEvaluation.cpp
  Dialect/CastRules.cpp
  Dialect/Chain.cpp
  Dialect/ConstantFolding.cpp
  Dialect/LayoutAttr.cpp
  Dialect/MemoryOps.cpp
  Dialect/PartitionOps.cpp
  Dialect/ShuffleAlgebra.cpp
  Dialect/ShuffleMap.cpp
  Dialect/ShuffleOps.cpp
  Dialect/ShuffleSyntax.cpp
  Dialect/StowDialect.cpp
  Dialect/TargetAttrs.cpp
  Dialect/TypecvtOp.cpp
  Dialect/ValueKinds.cpp

  USES_MLIR
)

stow_add_library(StowAnalysis
  Analysis/Assembly.cpp
  Analysis/BufferFlow.cpp
  Analysis/BufferSharing.cpp
  Analysis/CalleeSummary.cpp
  Analysis/Coalescing.cpp
  Analysis/EmbeddingCandidates.cpp
  Analysis/Embeddings.cpp
  Analysis/FrameProblems.cpp
  Analysis/HappensBefore.cpp
  Analysis/HeapBuffers.cpp
  Analysis/Lifetimes.cpp
  Analysis/MemoryPlan.cpp
  Analysis/OpGraph.cpp
  Analysis/PartitionRoles.cpp
  Analysis/Placement.cpp
  Analysis/PlanOptions.cpp
  Analysis/Pools.cpp
  Analysis/SizeBounds.cpp
  Analysis/StridedUses.cpp
  Analysis/TensorGraph.cpp
  Analysis/TensorLoad.cpp
  Analysis/Timeline.cpp

  USES_MLIR LINK_LIBS StowDialect StowPlanning
)

stow_add_library(StowReport
  Report/PartitionDump.cpp
  Report/PlanReport.cpp

  USES_MLIR LINK_LIBS StowAnalysis
)

stow_add_library(StowTransforms
  Transforms/Memory/AnnotationCarrier.cpp
  Transforms/Memory/ApplyPlan.cpp
  Transforms/Memory/Bufferize.cpp
  Transforms/Memory/Destinations.cpp
  Transforms/Memory/InPlace.cpp
  Transforms/Memory/OutParameters.cpp
  Transforms/Memory/PickUnused.cpp
  Transforms/Memory/PlanMemory.cpp
  Transforms/Order/Recipes.cpp
  Transforms/Order/Recompute.cpp
  Transforms/Order/Reorder.cpp
  Transforms/Order/Schedule.cpp
  Transforms/Partition/Alignment.cpp
  Transforms/Partition/DumpPartitions.cpp
  Transforms/Partition/Fuse.cpp
  Transforms/Partition/NestFusion.cpp
  Transforms/Partition/Outline.cpp
  Transforms/Partition/Partition.cpp
  Transforms/Partition/Preparation.cpp
  Transforms/Partition/Wrapping.cpp
  Transforms/Shuffle/AxisModel.cpp
  Transforms/Shuffle/Canonicalize.cpp
  Transforms/Shuffle/Lowering.cpp
  Transforms/Shuffle/Propagation.cpp
  Transforms/Shuffle/Relayout.cpp
  Transforms/Shuffle/ScalarCast.cpp
  Transforms/Shuffle/Views.cpp
  Transforms/Tile/Axes.cpp
  Transforms/Tile/BlockGraph.cpp
  Transforms/Tile/LoopBuilder.cpp
  Transforms/Tile/Tile.cpp
  Transforms/Tile/TileBlocks.cpp
  Transforms/Verify/CheckOrder.cpp
  Transforms/Verify/CheckOwnership.cpp
  Transforms/Verify/EventGraph.cpp
  Transforms/Verify/Ownership.cpp
  Transforms/Verify/VerifyPlan.cpp

  USES_MLIR LINK_LIBS StowReport
)

stow_add_library(StowConversion
  Conversion/InlinePartitions.cpp
  Conversion/Lower.cpp
  Conversion/LowerTensors.cpp
  Conversion/LowerTosa.cpp
  Conversion/QuantizedSignatures.cpp
  Conversion/Raise.cpp

  USES_MLIR LINK_LIBS StowTransforms
)

stow_add_library(StowPipelines
  Pipelines/Pipelines.cpp
  Pipelines/Registration.cpp

  USES_MLIR LINK_LIBS StowConversion
)
