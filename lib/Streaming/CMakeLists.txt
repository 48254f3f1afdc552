stow_add_library(StowStreaming
  Gathers.cpp
  Homes.cpp
  NestBuilder.cpp
  OverlapNests.cpp
  PlaceTransfers.cpp
  Prepare.cpp
  Rotate.cpp
  StreamBlocks.cpp

  USES_MLIR LINK_LIBS StowScheduling
)
