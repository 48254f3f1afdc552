stow_add_library(StowReport
  AliasFacts.cpp
  BufferUses.cpp
  CHeader.cpp
  DescribePlan.cpp
  PlanFacts.cpp
  PlanQuery.cpp
  PlanReport.cpp
  Refusal.cpp
  Reports.cpp
  RerunFacts.cpp
  ShortMessages.cpp
  StageLog.cpp
  Traffic.cpp

  USES_MLIR LINK_LIBS StowAllocation StowPlanView
)
