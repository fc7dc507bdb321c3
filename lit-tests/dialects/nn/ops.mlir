// RUN: roundtrip %s | FileCheck %s

func.func @elementwise(%a: tensor<2x3xi8>, %b: tensor<1x3xui8>, %c: tensor<2x1xi1>) {
  // CHECK: nn.elementwise exp %{{.*}} : (tensor<2x3xi8>) -> tensor<2x3xf32>
  %0 = nn.elementwise exp %a : (tensor<2x3xi8>) -> tensor<2x3xf32>
  // CHECK: nn.elementwise add %{{.*}}, %{{.*}} : (tensor<2x3xi8>, tensor<1x3xui8>) -> tensor<2x3xi16>
  %1 = nn.elementwise add %a, %b : (tensor<2x3xi8>, tensor<1x3xui8>) -> tensor<2x3xi16>
  // CHECK: nn.elementwise select %{{.*}}, %{{.*}}, %{{.*}} : (tensor<2x1xi1>, tensor<2x3xi8>, tensor<1x3xui8>) -> tensor<2x3xi16>
  %2 = nn.elementwise select %c, %a, %b : (tensor<2x1xi1>, tensor<2x3xi8>, tensor<1x3xui8>) -> tensor<2x3xi16>
  return
}

func.func @rescale(%x: tensor<4xi32>, %k: tensor<1xi32>) {
  // CHECK: nn.rescale half_even %{{.*}}, %{{.*}}, %{{.*}}, %{{.*}} {max = 127, min = -128, zero_point = -3} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi8>
  %0 = nn.rescale half_even %x, %k, %k, %k {max = 127, min = -128, zero_point = -3} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi8>
  return
}

func.func @windows(%x: tensor<1x4x6xi8>, %w: tensor<2x3x3xi8>, %row: tensor<5xf32>) {
  // CHECK: nn.conv %{{.*}}, %{{.*}} {channels_last, groups = 2, pad_value = -1, window = {dilations = array<i64: 1>, high = array<i64: 1>, low = array<i64: 1>, strides = array<i64: 2>}} : (tensor<1x4x6xi8>, tensor<2x3x3xi8>) -> tensor<1x2x2xi32>
  %0 = nn.conv %x, %w {channels_last, groups = 2, pad_value = -1, window = {dilations = array<i64: 1>, high = array<i64: 1>, low = array<i64: 1>, strides = array<i64: 2>}} : (tensor<1x4x6xi8>, tensor<2x3x3xi8>) -> tensor<1x2x2xi32>
  // CHECK: nn.pool max %{{.*}} {size = array<i64: 3>, window = {dilations = array<i64: 1>, high = array<i64: 1>, low = array<i64: 1>, strides = array<i64: 2>}} : (tensor<5xf32>) -> tensor<3xf32>
  %1 = nn.pool max %row {size = array<i64: 3>, window = {dilations = array<i64: 1>, high = array<i64: 1>, low = array<i64: 1>, strides = array<i64: 2>}} : (tensor<5xf32>) -> tensor<3xf32>
  return
}

func.func @reductions(%a: tensor<5x2x3xf32>, %b: tensor<1x3x4xf32>) {
  // CHECK: nn.matmul %{{.*}}, %{{.*}} : (tensor<5x2x3xf32>, tensor<1x3x4xf32>) -> tensor<5x2x4xf32>
  %0 = nn.matmul %a, %b : (tensor<5x2x3xf32>, tensor<1x3x4xf32>) -> tensor<5x2x4xf32>
  // CHECK: nn.reduce add %{{.*}} along [0, 2] : (tensor<5x2x3xf32>) -> tensor<1x2x1xf32>
  %1 = nn.reduce add %a along [0, 2] : (tensor<5x2x3xf32>) -> tensor<1x2x1xf32>
  return
}

func.func @moves(%a: tensor<1x3xi8>, %i: tensor<4x2xi32>) {
  // CHECK: nn.gather %{{.*}}[%{{.*}}] along 1 : (tensor<1x3xi8>, tensor<4x2xi32>) -> tensor<1x4x2xi8>
  %0 = nn.gather %a[%i] along 1 : (tensor<1x3xi8>, tensor<4x2xi32>) -> tensor<1x4x2xi8>
  // CHECK: nn.scatter add %{{.*}}[%{{.*}}], %{{.*}} along 1 : (tensor<1x3xi8>, tensor<1x3xi8>, tensor<1x3xi8>) -> tensor<1x3xi8>
  %s = nn.scatter add %a[%a], %a along 1 : (tensor<1x3xi8>, tensor<1x3xi8>, tensor<1x3xi8>) -> tensor<1x3xi8>
  // CHECK: nn.transpose %{{.*}} by [1, 0] : (tensor<1x3xi8>) -> tensor<3x1xi8>
  %1 = nn.transpose %a by [1, 0] : (tensor<1x3xi8>) -> tensor<3x1xi8>
  // CHECK: nn.broadcast %{{.*}} to [2, 3] : (tensor<1x3xi8>) -> tensor<2x3xi8>
  %2 = nn.broadcast %a to [2, 3] : (tensor<1x3xi8>) -> tensor<2x3xi8>
  return
}

func.func @fused(%a: tensor<3xf32>) {
  // CHECK: nn.fused %{{.*}} {node = "sum/1"} : (tensor<3xf32>) -> tensor<1xf32> {
  %0 = nn.fused %a {node = "sum/1"} : (tensor<3xf32>) -> tensor<1xf32> {
  // CHECK: ^bb0(%{{.*}}: tensor<3xf32>):
  ^bb0(%x: tensor<3xf32>):
    %sum = nn.reduce add %x along [0] : (tensor<3xf32>) -> tensor<1xf32>
    %root = nn.elementwise sqrt %sum : (tensor<1xf32>) -> tensor<1xf32>
    // CHECK: nn.yield %{{.*}} : tensor<1xf32>
    nn.yield %root : tensor<1xf32>
  }
  return
}
