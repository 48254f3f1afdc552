stow_add_library(StowTransforms
  Boundary.cpp
  Bufferize.cpp
  Canonicalize.cpp
  Fit.cpp
  InsertSwaps.cpp
  LowerElementwise.cpp
  MeasureStage.cpp
  PlanMemory.cpp
  Schedule.cpp
  Tile.cpp
  VerifyPlan.cpp
  Partition/DumpPartitions.cpp
  Partition/Fuse.cpp
  Partition/LoopMatching.cpp
  Partition/NestFusion.cpp
  Partition/Outline.cpp
  Partition/Partition.cpp
  Partition/Preparation.cpp
  Partition/Wrapping.cpp

  USES_MLIR LINK_LIBS StowFit
)
