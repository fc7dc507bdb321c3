// RUN: deeploy-opt %s --tosa-to-nn | FileCheck %s

// CHECK-NOT: tosa
tosa.variable @total = dense<[1, 2]> : tensor<2xi32>
tosa.variable @previous : tensor<2xi32>
tosa.variable @scratch : tensor<2xi32>

// Only a variable that is read before it is written is state.
// CHECK: nn.state = [dense<[1, 2]> : tensor<2xi32>, dense<0> : tensor<2xi32>]
// CHECK-NEXT: %[[SUM:.*]] = nn.elementwise add %arg1, %arg0
// CHECK-NEXT: return %arg2, %[[SUM]], %arg0
func.func @main(%x: tensor<2x!quant.uniform<i32:f32, 0.5>>) -> tensor<2xi32> {
  %total = tosa.variable_read @total : tensor<2xi32>
  %previous = tosa.variable_read @previous : tensor<2xi32>
  %sum = tosa.add %total, %x : (tensor<2xi32>, tensor<2x!quant.uniform<i32:f32, 0.5>>) -> tensor<2xi32>
  tosa.variable_write @scratch, %sum : tensor<2xi32>
  %again = tosa.variable_read @scratch : tensor<2xi32>
  tosa.variable_write @total, %again : tensor<2xi32>
  %stored = builtin.unrealized_conversion_cast %x : tensor<2x!quant.uniform<i32:f32, 0.5>> to tensor<?xi32>
  %sized = tensor.cast %stored : tensor<?xi32> to tensor<2xi32>
  tosa.variable_write @previous, %sized : tensor<2xi32>
  return %previous : tensor<2xi32>
}
