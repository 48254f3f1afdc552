stow_add_library(StowPipelines
  Pipelines.cpp
  Registration.cpp

  USES_MLIR LINK_LIBS StowConversion
)
