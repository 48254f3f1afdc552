stow_add_library(StowSwapping
  ApplySwaps.cpp
  HostPlacement.cpp
  Slices.cpp
  SwapLoads.cpp
  SwapPlan.cpp
  SwapPools.cpp
  SwapSearch.cpp
  SwapSurvey.cpp

  USES_MLIR LINK_LIBS StowAllocation
)
