// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected an op, found '}'}}
}

// -----

// expected-error @+1 {{unknown op 'math.cbrt'; use one of math.absf, }}
math.cbrt

// -----

// expected-error @+1 {{unknown op 'linalg.fill'; convert it to one of these dialects: arith, }}
"linalg.fill"() : () -> ()

// -----

// expected-error @+1 {{expected a name, found '='}}
% = arith.constant 1 : i8

// -----

// expected-error @+1 {{expected a word, found '('}}
func.func @() { return }

// -----

// expected-error @+1 {{expected '=', found 'a'}}
%0 arith.constant 1 : i8

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{%b is not defined here}}
  %0 = arith.addi %a, %b : i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{%a is not defined here}}
  %0 = arith.addi %a, %a#1 : i32
  return
}

// -----

%outer = arith.constant 1 : i8
func.func @f() -> i8 {
  // expected-error @+1 {{%outer is not defined here}}
  return %outer : i8
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{%a is defined twice}}
  %a = arith.addi %a, %a : i32
  return
}

// -----

// expected-error @+1 {{2 results are named, but the op has 1}}
%0:2 = arith.constant 1 : i8

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{1 types for 2 operands}}
  %0 = "arith.addi"(%a, %a) : (i32) -> i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{an operand of type i32 is used as i8}}
  %0 = arith.extsi %a : i8 to i64
  return
}

// -----

func.func @f() {
  return
  // expected-error @+1 {{a region has one block at most; write control flow with the scf dialect}}
  ^next:
  return
}

// -----

// expected-error @+1 {{the alias #missing is not defined}}
module attributes {demo.a = #missing} {}

// -----

// expected-error @+1 {{'demo.a' is given twice}}
module attributes {demo.a = 1, demo.a = 2} {}

// -----

// expected-error @+1 {{this string never ends}}
module attributes {demo.a = "open} {}

// -----

// expected-error @+1 {{this string has an unknown escape}}
module attributes {demo.a = "\q"} {}

// -----

// expected-error @+1 {{this '<' is never closed}}
module attributes {demo.a = #demo.open<1} {}

// -----

// expected-error @+1 {{expected a number, found 'x'}}
module attributes {demo.a = -x} {}

// -----

// expected-error @+1 {{256 is not a value of type i8}}
module attributes {demo.a = 256 : i8} {}

// -----

// expected-error @+1 {{-1 is not a value of type ui8}}
module attributes {demo.a = -1 : ui8} {}

// -----

// expected-error @+1 {{1.5 is not a value of type i32}}
module attributes {demo.a = 1.5 : i32} {}

// -----

// expected-error @+1 {{9223372036854775808 is not a 64-bit integer}}
module attributes {demo.a = array<i64: 9223372036854775808>} {}

// -----

// expected-error @+1 {{dense elements need a tensor type}}
module attributes {demo.a = dense<1> : i8} {}

// -----

// expected-error @+1 {{dense elements need a static shape, not tensor<?xi8>}}
module attributes {demo.a = dense<1> : tensor<?xi8>} {}

// -----

// expected-error @+1 {{expected "0x" and pairs of hexadecimal digits}}
module attributes {demo.a = dense<"0x1"> : tensor<1xi8>} {}

// -----

// expected-error @+1 {{2 bytes do not fill a tensor<3xi8>}}
module attributes {demo.a = dense<"0x0102"> : tensor<3xi8>} {}

// -----

// expected-error @+1 {{the elements do not have the shape of tensor<3xi8>}}
module attributes {demo.a = dense<[1, 2]> : tensor<3xi8>} {}

// -----

// expected-error @+1 {{the rows of the elements differ in length}}
module attributes {demo.a = dense<[[1], [2, 3]]> : tensor<3xi8>} {}

// -----

// expected-error @+1 {{nesting is past the limit of 100 levels}}
module attributes {demo.a = [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[} {}

// -----

#half = [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]
// expected-error @+1 {{nesting is past the limit of 100 levels}}
#whole = [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[#half]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]

// -----

#one = []
#ten = [#one, #one, #one, #one, #one, #one, #one, #one, #one, #one]
#hundred = [#ten, #ten, #ten, #ten, #ten, #ten, #ten, #ten, #ten, #ten]
// expected-error @+1 {{#thousand is past the limit of 1000 uses of aliases}}
#thousand = [#hundred, #hundred, #hundred, #hundred, #hundred, #hundred, #hundred, #hundred, #hundred, #hundred]

// -----

// expected-error @+1 {{expected a type, found ')'}}
func.func @f(%a: ) { return }

// -----

// expected-error @+1 {{'int' is not a type}}
func.func @f(%a: int) { return }

// -----

// expected-error @+1 {{'f64' is not a supported element type}}
func.func @f(%a: tensor<2xf64>) { return }

// -----

// expected-error @+1 {{tensors of unknown rank are not supported}}
func.func @f(%a: tensor<*xi8>) { return }

// -----

// expected-error @+1 {{expected 'x', found 'i'}}
func.func @f(%a: tensor<2i8>) { return }

// -----

// expected-error @+1 {{a rank of 13 is past the limit of 12}}
func.func @f(%a: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1xi8>) { return }

// -----

// expected-error @+1 {{is past the limit of 2147483648 elements}}
func.func @f(%a: tensor<99999999999999999999xi8>) { return }

// -----

// expected-error @+1 {{a layout must list each axis once}}
func.func @f(%a: tensor<2x2xi8, #kernel.layout<[0, 0]>>) { return }

// -----

// expected-error @+1 {{a layout needs a border of zero or more for each axis}}
func.func @f(%a: tensor<2xi8, #kernel.layout<[0], [-1], [0]>>) { return }

// -----

// expected-error @+1 {{a tensor with a layout needs a static shape}}
func.func @f(%a: tensor<?xi8, #kernel.layout<[0]>>) { return }

// -----

// expected-error @+2 {{expected an op, found the end of the file}}
module {
