// RUN: stow-opt %s --allow-unregistered-dialect --stow-plan-memory=report=- --stow-verify-plan 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY --input-file=%t
// RUN: stow-opt %s --allow-unregistered-dialect --stow-plan-memory --remarks-filter=stow 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: not stow-opt %s --allow-unregistered-dialect --stow-plan-memory=strict 2>&1 | FileCheck %s --check-prefix=STRICT

!t = memref<16xf32>
func.func private @use(memref<?xf32>)

// WHY: unplanned: memref<?xf32> at {{.*}}:[[#@LINE+8]]:8: its size has no bound
// REMARK: :[[#@LINE+7]]:8: remark: [Missed] Unplanned {{.*}}its size has no bound
// STRICT: :[[#@LINE+6]]:8: error: 'strict' needs this buffer planned, but its size has no bound
// CHECK-LABEL: @freed_after_its_last_use
// CHECK: call @use(%[[A:alloc]])
// CHECK-NEXT: memref.dealloc %[[A]]
// CHECK-NEXT: call @use(%arg1)
func.func @freed_after_its_last_use(%n: index, %x: memref<?xf32>) {
  %a = memref.alloc(%n) : memref<?xf32>
  call @use(%a) : (memref<?xf32>) -> ()
  call @use(%x) : (memref<?xf32>) -> ()
  return
}

// WHY: unplanned: memref<16xf32> {{.*}} its memref.dealloc may also free an unplanned buffer
// CHECK-LABEL: @one_dealloc_for_two
// CHECK-NOT: stow.slot
// CHECK: memref.dealloc
func.func @one_dealloc_for_two(%x: !t, %c: i1) {
  %a = memref.alloc() : !t
  %either = arith.select %c, %a, %x : !t
  memref.dealloc %either : !t
  return
}

// WHY: unplanned: {{.*}} it is stored in memory
// CHECK-LABEL: @stored
// CHECK-NOT: {{stow.slot|memref.dealloc}}
func.func @stored(%table: memref<!t>) {
  %a = memref.alloc() : !t
  memref.store %a, %table[] : memref<!t>
  return
}

// WHY: unplanned: {{.*}} a callee may free it or keep it
// CHECK-LABEL: @freed_by_a_callee
// CHECK-NOT: {{stow.slot|memref.dealloc}}
func.func @freed_by_a_callee(%c: i1, %x: !t) {
  %a = memref.alloc() : !t
  call @one_dealloc_for_two(%a, %c) : (!t, i1) -> ()
  return
}

// WHY: unplanned: {{.*}} its function is recursive
// CHECK-LABEL: @recursive
// CHECK: memref.dealloc
func.func private @recursive(%x: !t) {
  %a = memref.alloc() : !t
  call @recursive(%a) : (!t) -> ()
  return
}

// CHECK-LABEL: @outside_the_recursion
// CHECK-SAME: stow.arena_size = 64 :
func.func @outside_the_recursion() {
  %a = memref.alloc() : !t
  call @recursive(%a) : (!t) -> ()
  return
}

// WHY: unplanned: {{.*}} an op round it does not tell how it runs its regions
// CHECK-LABEL: @unknown_region
// CHECK: memref.dealloc
func.func @unknown_region() {
  "npu.threads"() ({
    %a = memref.alloc() : !t
    "npu.use"(%a) : (!t) -> ()
    "npu.end"() : () -> ()
  }) : () -> ()
  return
}

// WHY: unplanned: {{.*}} a parallel loop round it has no bound on its iterations
func.func @unbounded_parallel_loop(%n: index) {
  scf.forall (%i) in (%n) {
    %a = memref.alloc() : !t
  }
  return
}

// WHY: unplanned: {{.*}} asynchronous work may use it after the function returns
// CHECK-LABEL: @task_outlives_function
// CHECK-NOT: {{stow.slot|memref.dealloc}}
func.func @task_outlives_function(%x: !t) -> !async.token {
  %a = memref.alloc() : !t
  %token = async.execute {
    memref.copy %x, %a : !t to !t
    async.yield
  }
  return %token : !async.token
}
