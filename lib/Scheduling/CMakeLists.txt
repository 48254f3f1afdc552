stow_add_library(StowScheduling
  Calls.cpp
  LoopBuilder.cpp
  Narrow.cpp
  Recompute.cpp
  Reorder.cpp
  Schedule.cpp
  SliceBuilder.cpp
  TileBlocks.cpp

  USES_MLIR LINK_LIBS StowBufferization
)
