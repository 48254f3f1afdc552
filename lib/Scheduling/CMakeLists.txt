stow_add_library(StowScheduling
  LoopBuilder.cpp
  Recompute.cpp
  Reorder.cpp
  Schedule.cpp
  SliceBuilder.cpp
  TileBlocks.cpp

  USES_MLIR LINK_LIBS StowBufferization
)
