// Passes that work on a copy of a nested module keep the layout that it inherits.
// RUN: stow-opt %s --pass-pipeline='builtin.module(builtin.module(stow-pipeline{arena=global report=-}))' 2>%t \
// RUN:   | FileCheck %s
// RUN: FileCheck %s --input-file=%t --check-prefix=STAGES --implicit-check-not=8192
// RUN: sed s/1024x/536870912x/ %s \
// RUN:   | not stow-opt --pass-pipeline='builtin.module(builtin.module(stow-plan-memory))' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=HUGE

// CHECK: stow.arena_size = 4096 :
// STAGES: stages of @f
// STAGES-NEXT: 4096 bytes
// HUGE: needs a block of 2147483648 bytes, which the data layout's index of 32 bits cannot address
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  module @inner attributes {dlti.dl_spec = #dlti.dl_spec<"dlti.endianness" = "little">} {
    func.func @f(%x: index) -> index {
      %a = memref.alloc() : memref<1024xindex>
      linalg.fill ins(%x : index) outs(%a : memref<1024xindex>)
      %y = memref.load %a[%x] : memref<1024xindex>
      return %y : index
    }
  }
}
