// RUN: deeploy-opt %s | FileCheck %s --check-prefix=KEPT
// RUN: deeploy-opt %s --tosa-to-nn --set audio:1=5 2>&1 | FileCheck %s
// RUN: deeploy-opt %s --tosa-to-nn --set audio:0=2 --set audio:1=3 --set gain=4 | FileCheck %s --check-prefix=SET
// RUN: not deeploy-opt %s --tosa-to-nn 2>&1 | FileCheck %s --check-prefix=OPEN

// KEPT: tosa.add {{.*}} -> tensor<?x?xi32>
// CHECK: the leading dimension "audio:0" is taken as 1
// CHECK: -> (tensor<1x5xi32> {nn.name = "louder"})
// SET: @main(%arg0: tensor<2x3xi32> {nn.name = "audio"}) ->
// SET: arith.constant dense<4>
// OPEN: the dimension "audio:1" has no size
func.func @main(%x: tensor<?x?xi32>, %y: tensor<1x1xi32>) -> tensor<?x?xi32>
    attributes {tf.entry_function = {inputs = "audio,gain", outputs = "louder"}} {
  %0 = tosa.add %x, %y : (tensor<?x?xi32>, tensor<1x1xi32>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}
