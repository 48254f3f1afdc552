stow_add_library(StowConversion
  FilledBuffers.cpp
  GPU/Arithmetic.cpp
  GPU/Buffers.cpp
  GPU/Globals.cpp
  GPU/Kernels.cpp
  GPU/Legality.cpp
  GPU/LowerGpu.cpp
  GPU/SmallFloats.cpp
  GPU/Stacks.cpp
  GPU/Tokens.cpp
  InlinePartitions.cpp
  IsolateAccumulators.cpp
  Lower.cpp
  LowerTensors.cpp
  LowerTosa.cpp
  QuantizedSignatures.cpp
  Raise.cpp

  USES_MLIR LINK_LIBS StowTransforms
)
