foreach(family Fit Gpu Memory Order Partition Shuffle Signature Tile)
  stow_tablegen(${family}Passes.td
    ${family}Passes.h.inc "-gen-pass-decls -name=Stow${family}")
endforeach()
