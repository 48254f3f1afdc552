stow_tablegen(StowDialect.td
  StowDialect.h.inc "-gen-dialect-decls -dialect=stow"
  StowDialect.cpp.inc "-gen-dialect-defs -dialect=stow")

stow_tablegen(Attributes.td
  Attributes.h.inc "-gen-attrdef-decls -attrdefs-dialect=stow"
  Attributes.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=stow")

stow_tablegen(Interfaces.td
  Interfaces.h.inc -gen-op-interface-decls
  Interfaces.cpp.inc -gen-op-interface-defs)

stow_tablegen(MemoryOps.td
  MemoryOps.h.inc -gen-op-decls
  MemoryOps.cpp.inc -gen-op-defs
  SwapOpInterface.h.inc -gen-op-interface-decls
  SwapOpInterface.cpp.inc -gen-op-interface-defs
  MemoryTypes.h.inc "-gen-typedef-decls -typedefs-dialect=stow"
  MemoryTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=stow")

stow_tablegen(PartitionOps.td
  PartitionOps.h.inc -gen-op-decls
  PartitionOps.cpp.inc -gen-op-defs)

stow_tablegen(ShuffleEnums.td
  ShuffleEnums.h.inc -gen-enum-decls
  ShuffleEnums.cpp.inc -gen-enum-defs)

stow_tablegen(ShuffleOps.td
  ShuffleOps.h.inc -gen-op-decls
  ShuffleOps.cpp.inc -gen-op-defs)
