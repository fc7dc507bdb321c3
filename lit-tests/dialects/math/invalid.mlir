// RUN: deeploy-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects scalars of one float type, not tensor<2xf32>}}
  %0 = math.exp %a : tensor<2xf32>
  return
}
