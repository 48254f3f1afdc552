// RUN: stow-opt %s --split-input-file --stow-lower-tosa --verify-diagnostics

func.func @custom(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{cannot lower 'tosa.custom': only its back end knows what it does}}
  %y = tosa.custom %x {operator_name = "a", domain_name = "b", implementation_attrs = ""} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @below {{cannot lower 'tosa.reverse': the rank of a tensor cannot be inferred}}
  %y = tosa.reverse %x {axis = 0 : i32} : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @wrong_once_ranked(%x: tensor<2xf32>) -> tensor<*xf32> {
  %any = tosa.identity %x : (tensor<2xf32>) -> tensor<*xf32>
  // expected-error @below {{to be larger than reverse axis}}
  %y = tosa.reverse %any {axis = 3 : i32} : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

func.func @contradiction(%x: tensor<2xf32>) -> tensor<3xf32> {
  %any = tosa.identity %x : (tensor<2xf32>) -> tensor<?xf32>
  // expected-error @below {{the operands of 'tosa.exp' give a 'tensor<2xf32>', not a 'tensor<3xf32>'}}
  %y = tosa.exp %any : (tensor<?xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

!m = tensor<1x2x2xi8>
func.func @zero_point(%x: !m, %zero: tensor<1xi8>) -> tensor<1x2x2xi32> {
  // expected-error @below {{cannot lower 'tosa.matmul': its zero points must be constants}}
  %y = tosa.matmul %x, %x, %zero, %zero : (!m, !m, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32>
  return %y : tensor<1x2x2xi32>
}

// -----

func.func @unsigned(%x: tensor<2xui8>) -> tensor<2xi32> {
  // expected-error @below {{cannot lower 'tosa.cast': TOSA computes on signless integers}}
  %y = tosa.cast %x : (tensor<2xui8>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// -----

func.func @element_type(%x: tensor<2xi32>) -> tensor<2xi32> {
  // expected-error @below {{cannot lower 'tosa.exp': there is no lowering for '(tensor<2xi32>) -> tensor<2xi32>'}}
  %y = tosa.exp %x : (tensor<2xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// -----

// expected-error @below {{cannot lower 'tosa.variable': it needs a static shape}}
tosa.variable @state : tensor<?xf32>
