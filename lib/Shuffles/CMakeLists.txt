stow_add_library(StowShuffles
  AxisModel.cpp
  Lowering.cpp
  Propagation.cpp
  Relayout.cpp
  ScalarCast.cpp
  Views.cpp

  USES_MLIR LINK_LIBS StowAnalysis
)
