# The verifier shares no analysis with the planner, so it links the dialect alone.
stow_add_library(StowVerify
  CheckAddresses.cpp
  CheckBorrows.cpp
  CheckBudget.cpp
  CheckData.cpp
  CheckEscapes.cpp
  CheckHostPool.cpp
  CheckOrder.cpp
  CheckOwnership.cpp
  CheckSwaps.cpp
  EventGraph.cpp
  FlowGraph.cpp
  Holders.cpp
  IndexSet.cpp
  Overlap.cpp
  Pools.cpp
  Program.cpp
  Verify.cpp
  Views.cpp

  USES_MLIR LINK_LIBS StowDialect
)
