stow_add_library(StowReport
  PartitionDump.cpp
  PlanReport.cpp

  USES_MLIR LINK_LIBS StowAnalysis
)
