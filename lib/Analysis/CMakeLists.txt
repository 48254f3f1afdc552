stow_add_library(StowAnalysis
  Assembly.cpp
  BufferFlow.cpp
  BufferSharing.cpp
  CalleeSummary.cpp
  Coalescing.cpp
  EmbeddingCandidates.cpp
  Embeddings.cpp
  FrameProblems.cpp
  HappensBefore.cpp
  HeapBuffers.cpp
  Lifetimes.cpp
  MemoryPlan.cpp
  OpGraph.cpp
  PartitionRoles.cpp
  Placement.cpp
  PlanOptions.cpp
  Pools.cpp
  SizeBounds.cpp
  StridedUses.cpp
  TensorGraph.cpp
  TensorLoad.cpp
  Timeline.cpp

  USES_MLIR LINK_LIBS StowDialect StowPlanning
)
