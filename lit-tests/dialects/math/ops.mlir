// RUN: roundtrip-upstream %s | FileCheck %s

func.func @functions(%x: f32) {
  // CHECK: math.absf %{{.*}} : f32
  %absf = math.absf %x : f32
  // CHECK: math.acos %{{.*}} : f32
  %acos = math.acos %x : f32
  // CHECK: math.acosh %{{.*}} : f32
  %acosh = math.acosh %x : f32
  // CHECK: math.asin %{{.*}} : f32
  %asin = math.asin %x : f32
  // CHECK: math.asinh %{{.*}} : f32
  %asinh = math.asinh %x : f32
  // CHECK: math.atan %{{.*}} : f32
  %atan = math.atan %x : f32
  // CHECK: math.atanh %{{.*}} : f32
  %atanh = math.atanh %x : f32
  // CHECK: math.ceil %{{.*}} : f32
  %ceil = math.ceil %x : f32
  // CHECK: math.cos %{{.*}} : f32
  %cos = math.cos %x : f32
  // CHECK: math.cosh %{{.*}} : f32
  %cosh = math.cosh %x : f32
  // CHECK: math.erf %{{.*}} : f32
  %erf = math.erf %x : f32
  // CHECK: math.exp %{{.*}} : f32
  %exp = math.exp %x : f32
  // CHECK: math.expm1 %{{.*}} : f32
  %expm1 = math.expm1 %x : f32
  // CHECK: math.floor %{{.*}} : f32
  %floor = math.floor %x : f32
  // CHECK: math.log %{{.*}} : f32
  %log = math.log %x : f32
  // CHECK: math.log1p %{{.*}} : f32
  %log1p = math.log1p %x : f32
  // CHECK: math.round %{{.*}} : f32
  %round = math.round %x : f32
  // CHECK: math.roundeven %{{.*}} : f32
  %roundeven = math.roundeven %x : f32
  // CHECK: math.sin %{{.*}} : f32
  %sin = math.sin %x : f32
  // CHECK: math.sinh %{{.*}} : f32
  %sinh = math.sinh %x : f32
  // CHECK: math.sqrt %{{.*}} : f32
  %sqrt = math.sqrt %x : f32
  // CHECK: math.tan %{{.*}} : f32
  %tan = math.tan %x : f32
  // CHECK: math.tanh %{{.*}} : f32
  %tanh = math.tanh %x : f32
  // CHECK: math.powf %{{.*}}, %{{.*}} : f32
  %powf = math.powf %x, %x : f32
  return
}
