stow_add_library(StowFit
  Fit.cpp
  RerunSearch.cpp
  Search.cpp
  StreamSearch.cpp
  SwapLimits.cpp
  TimeBound.cpp
  Trials.cpp

  USES_MLIR LINK_LIBS StowConversion StowReport StowStreaming StowSwapping
  StowVerify
)
