// Either %large or both small buffers must leave. Each @work takes a second.
// DEFINE: %{run} = stow-opt %s --stow-insert-swaps

// Copies hide behind the work.
// RUN: %{run}="budget=384" | FileCheck %s --check-prefix=HIDDEN
// HIDDEN:      stow.swap_out
// HIDDEN:      call @work
// HIDDEN:      stow.wait
// HIDDEN:      call @busy
// HIDDEN:      stow.swap_in
// HIDDEN:      call @work
// HIDDEN:      stow.wait

// RUN: %{run}="budget=384 serial" | FileCheck %s --check-prefix=SERIAL
// RUN: %{run}="budget=384 serial strategy=greedy" | FileCheck %s --check-prefix=SERIAL
// SERIAL:      %[[OUT:.*]] = stow.swap_out
// SERIAL-NEXT: stow.wait %[[OUT]]
// SERIAL:      %[[IN:.*]] = stow.swap_in
// SERIAL-NEXT: stow.wait %[[IN]]

// RUN: %{run}="budget=384 min-size=100 prefetch=2" | FileCheck %s --check-prefix=PREFETCH
// PREFETCH:         stow.swap_in
// PREFETCH-COUNT-2: call @work
// PREFETCH-NEXT:    stow.wait
// PREFETCH-NEXT:    call @large

// RUN: %{run}="budget=384 min-size=100" | FileCheck %s --check-prefix=LARGE --implicit-check-not=stow.swap
// RUN: %{run}="budget=384 max-swaps=1" | FileCheck %s --check-prefix=LARGE --implicit-check-not=stow.swap
// RUN: stow-opt %s --stow-plan-pipeline="budget=384 lower=none swaps={min-size=100 strategy=greedy}" \
// RUN:   | FileCheck %s --check-prefix=LARGE --implicit-check-not=stow.swap
// LARGE: stow.swap_out {{.*}} to memref<32xf32>
// LARGE: stow.swap_in {{.*}} to memref<32xf32>

// Seven ops lie between the uses of %large, and nine between those of the others.
// RUN: %{run}="budget=384 share=7" | FileCheck %s --check-prefix=SMALL --implicit-check-not=stow.swap
// SMALL-COUNT-2: stow.swap_out {{.*}} to memref<16xf32>
// SMALL-COUNT-2: stow.swap_in {{.*}} to memref<16xf32>

// RUN: %{run}="budget=384 max-bytes=256" -o /dev/null
// RUN: not %{run}="budget=384 max-bytes=255" 2>&1 | FileCheck %s --check-prefix=LIMITS
// RUN: not %{run}="budget=384 max-swaps=0" 2>&1 | FileCheck %s --check-prefix=LIMITS
// RUN: not %{run}="budget=384 min-size=129" 2>&1 | FileCheck %s --check-prefix=LIMITS
// RUN: not %{run}="budget=384 share=9" 2>&1 | FileCheck %s --check-prefix=LIMITS
// LIMITS: swaps could bring the load down to 256 bytes, but not within the limits on them

// RUN: not %{run}="min-size=big" 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: min-size 'big' is not a number of bytes
// RUN: not stow-opt %s --stow-pipeline="swaps={speed=1}" 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: no such option speed

!small = memref<16xf32>
!large = memref<32xf32>
func.func private @small(!small, !small)
func.func private @large(!large)
func.func private @busy(memref<64xf32>)
func.func private @work()

func.func @f() {
  %a = memref.alloc() : !small
  %b = memref.alloc() : !small
  %large = memref.alloc() : !large
  %t = memref.alloc() : memref<64xf32>
  call @small(%a, %b) : (!small, !small) -> ()
  call @large(%large) : (!large) -> ()
  call @work() {stow.cost = 1.0} : () -> ()
  call @work() {stow.cost = 1.0} : () -> ()
  call @busy(%t) : (memref<64xf32>) -> ()
  call @work() {stow.cost = 1.0} : () -> ()
  call @work() {stow.cost = 1.0} : () -> ()
  call @work() {stow.cost = 1.0} : () -> ()
  call @work() {stow.cost = 1.0} : () -> ()
  call @large(%large) : (!large) -> ()
  call @small(%a, %b) : (!small, !small) -> ()
  return
}
