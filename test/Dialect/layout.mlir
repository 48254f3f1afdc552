// RUN: stow-opt %s --split-input-file --verify-diagnostics --verify-roundtrip | FileCheck %s

// CHECK: a = #stow.layout<nchw4>, b = #stow.layout<nhcw4>, c = #stow.layout<c1rsc4>
// CHECK-SAME: d = #stow.layout<N, C/32, H, W, C/4%8, C%4>
func.func private @spellings() attributes {
  a = #stow.layout<N, C / 4, H, W, C % 4>, b = #stow.layout<NHWCD4>,
  c = #stow.layout<C/4,1,R,S,C%4>, d = #stow.layout<N, C/32, H, W, C/4%8, C%4>}

// -----
// expected-error @+1 {{expected the name of a layout, or axes such as 'C', 'C/4', 'C%4', 'C/4%8' and '1', but found 'nchw5'}}
#a = #stow.layout<nchw5>
// -----
// expected-error @+1 {{but found 'C/0'}}
#a = #stow.layout<C/0>
// -----
// expected-error @+1 {{but found ''}}
#a = #stow.layout<>
// -----
// expected-error @+1 {{'C/4' needs the piece 'C%4'}}
#a = #stow.layout<N, C/4>
// -----
// expected-error @+1 {{'C%4' is the outermost piece of its axis, so it cannot have an extent}}
#a = #stow.layout<N, C%4>
// -----
// expected-error @+1 {{'C%4' and 'C/8' overlap or leave a gap}}
#a = #stow.layout<C/8, C%4>
// -----
// expected-error @+1 {{'C' and 'C' overlap or leave a gap}}
#a = #stow.layout<C, C>
// -----
// expected-error @+1 {{axis 'C%1' needs a capital letter, a positive stride and an extent above 1}}
#a = #stow.layout<C, C%1>
// -----
// expected-error @+1 {{#stow.layout<nchw4> has 5 axes, but the tensor has rank 4}}
!t = tensor<1x2x3x4xf32, #stow.layout<nchw4>>
// -----
// expected-error @+1 {{#stow.layout<nchw4> needs extent 4 on axis 4 ('C%4')}}
!t = tensor<1x2x3x4x?xf32, #stow.layout<nchw4>>
