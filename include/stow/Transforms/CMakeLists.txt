foreach(family Memory Partition Shuffle)
  stow_tablegen(${family}Passes.td
    ${family}Passes.h.inc "-gen-pass-decls -name=Stow${family}")
endforeach()
