stow_add_library(StowConversion
  FilledBuffers.cpp
  InlinePartitions.cpp
  IsolateAccumulators.cpp
  Lower.cpp
  LowerTensors.cpp
  LowerTosa.cpp
  QuantizedSignatures.cpp
  Raise.cpp

  USES_MLIR LINK_LIBS StowTransforms
)
