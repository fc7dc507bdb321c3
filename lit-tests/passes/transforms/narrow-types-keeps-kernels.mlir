// RUN: deeploy-opt %s --lower-to-pulp --stop-after bind-kernels | FileCheck %s

// The product's input is never negative, but its kernel knows only that it is an i8.
// CHECK: kernel = "xpulp.conv"
!one = tensor<1x1xi8>
func.func @main(%x: tensor<32x64xi8>) -> tensor<32x32xi8> {
  %w = arith.constant dense<3> : tensor<64x32xi8>
  %k = arith.constant dense<7> : !one
  %0 = nn.rescale floor %x, %k, %k, %k {max = 127, min = 0, zero_point = 0}
    : (tensor<32x64xi8>, !one, !one, !one) -> tensor<32x64xi8>
  %1 = nn.matmul %0, %w : (tensor<32x64xi8>, tensor<64x32xi8>) -> tensor<32x32xi32>
  %2 = nn.rescale floor %1, %k, %k, %k {max = 127, min = -128, zero_point = 0}
    : (tensor<32x32xi32>, !one, !one, !one) -> tensor<32x32xi8>
  return %2 : tensor<32x32xi8>
}
