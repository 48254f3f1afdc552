stow_add_library(StowPipelines
  FirstThatFits.cpp
  MeasureStage.cpp
  Pipelines.cpp
  Registration.cpp
  UpstreamModels.cpp

  USES_MLIR LINK_LIBS StowConversion
)
