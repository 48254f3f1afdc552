stow_add_library(StowBufferization
  AnnotationCarrier.cpp
  Bufferize.cpp
  Destinations.cpp
  Globals.cpp
  InPlace.cpp
  InsertCopies.cpp
  PassedValues.cpp
  RewriteOps.cpp
  Signatures.cpp
  State.cpp
  TensorAccesses.cpp
  TensorAliases.cpp
  TensorCopies.cpp
  TensorLiveness.cpp
  Transfers.cpp
  ZeroExtents.cpp

  USES_MLIR LINK_LIBS StowAllocation
)
