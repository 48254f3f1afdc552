stow_add_library(StowPipelines
  Pipelines.cpp
  Registration.cpp
  UpstreamModels.cpp

  USES_MLIR LINK_LIBS StowTransforms
)
