// RUN: roundtrip-upstream %s | FileCheck %s

func.func @loops(%n: index, %i: i32, %x: f32, %t: tensor<2xi8>) {
  // CHECK: scf.for %{{.*}} = %{{.*}} to %{{.*}} step %{{.*}} {
  scf.for %k = %n to %n step %n {
  }
  // CHECK: scf.for %{{.*}} = %{{.*}} to %{{.*}} step %{{.*}} : i32 {
  scf.for %k = %i to %i step %i : i32 {
    %0 = arith.addi %k, %k : i32
  // CHECK: } {unroll = 2}
  } {unroll = 2}
  // CHECK: scf.for %{{.*}} = %{{.*}} to %{{.*}} step %{{.*}} iter_args(%{{.*}} = %{{.*}}, %{{.*}} = %{{.*}}) -> (f32, tensor<2xi8>) : i32 {
  %r:2 = scf.for %k = %i to %i step %i iter_args(%a = %x, %b = %t) -> (f32, tensor<2xi8>) : i32 {
    // CHECK: scf.yield %{{.*}}, %{{.*}} : f32, tensor<2xi8>
    scf.yield %a, %b : f32, tensor<2xi8>
  }
  // CHECK: arith.addf %[[LOOP:[0-9]+]]#0, %[[LOOP]]#0
  %1 = arith.addf %r#0, %r : f32
  return
}

func.func @conditions(%c: i1, %x: f32) {
  // CHECK: scf.if %{{.*}} {
  scf.if %c {
  }
  scf.if %c {
  // CHECK: } else {
  } else {
    %0 = arith.addf %x, %x : f32
  }
  // CHECK: scf.if %{{.*}} -> (f32) {
  %1 = scf.if %c -> (f32) {
    // CHECK: scf.yield %{{.*}} : f32
    scf.yield %x : f32
  // CHECK: } else {
  } else {
    %0 = arith.mulf %x, %x : f32
    // CHECK: scf.yield %{{.*}} : f32
    scf.yield %0 : f32
  }
  return
}
