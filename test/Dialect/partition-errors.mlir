// RUN: stow-opt %s --split-input-file --verify-diagnostics

func.func @capture(%a: f32) {
  // expected-note @below {{required by region isolation constraints}}
  %0 = stow.partition() : () -> f32 {
    // expected-error @below {{using value defined outside the region}}
    stow.yield %a : f32
  }
  return
}

// -----

func.func @input_type(%a: f32) {
  // expected-note @below {{region branch point}}
  // expected-error @below {{'f32' should match}}
  stow.partition(%a) : (f32) -> () {
  ^bb0(%x: i32):
    stow.yield
  }
  return
}

// -----

func.func @output_count(%a: f32) {
  // expected-error @below {{has 0 operands, but region successor needs 1}}
  %0 = stow.partition(%a) : (f32) -> f32 {
  ^bb0(%x: f32):
    // expected-note @below {{region branch point}}
    stow.yield
  }
  return
}

// -----

func.func @stray_yield() {
  // expected-error @below {{expects parent op 'stow.partition'}}
  stow.yield
}
