stow_add_library(StowReport
  BufferUses.cpp
  CHeader.cpp
  DescribePlan.cpp
  PlanFacts.cpp
  PlanQuery.cpp
  PlanReport.cpp
  Refusal.cpp
  Reports.cpp
  ShortMessages.cpp
  StageLog.cpp

  USES_MLIR LINK_LIBS StowAllocation StowPlanView
)
