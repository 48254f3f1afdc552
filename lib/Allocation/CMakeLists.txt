stow_add_library(StowAllocation
  AddressConstraints.cpp
  ApplyPlan.cpp
  Boundary.cpp
  Budget.cpp
  Coalescing.cpp
  FrameProblems.cpp
  Frees.cpp
  GivenBuffers.cpp
  HeapBuffers.cpp
  HiddenAllocations.cpp
  IndexWidth.cpp
  ModulePlanner.cpp
  OutParameters.cpp
  OverlapChecks.cpp
  PickUnused.cpp
  Placement.cpp
  Rotation.cpp
  Summaries.cpp

  USES_MLIR LINK_LIBS StowAnalysis
)
