stow_add_library(StowCAPI
  Dialect.cpp
  Offsets.cpp
  Passes.cpp

  USES_MLIR LINK_LIBS StowPipelines StowMLIRCAPI
)
