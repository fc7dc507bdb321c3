// RUN: roundtrip-upstream %s | FileCheck %s

func.func @constants() {
  // CHECK: arith.constant -7 : i8
  %0 = arith.constant -7 : i8
  // CHECK: arith.constant 3 : index
  %1 = arith.constant 3 : index
  // CHECK: arith.constant true
  %2 = arith.constant true
  // CHECK: arith.constant 0.1 : f32
  %3 = arith.constant 0.1 : f32
  // CHECK: arith.constant dense<[1, 255]> : tensor<2xui8>
  %4 = arith.constant dense<[1, 255]> : tensor<2xui8>
  return
}

func.func @integers(%a: i32, %b: i32) {
  // CHECK: arith.addi %{{.*}}, %{{.*}} : i32
  %addi = arith.addi %a, %b : i32
  // CHECK: arith.subi %{{.*}}, %{{.*}} : i32
  %subi = arith.subi %a, %b : i32
  // CHECK: arith.muli %{{.*}}, %{{.*}} : i32
  %muli = arith.muli %a, %b : i32
  // CHECK: arith.shli %{{.*}}, %{{.*}} : i32
  %shli = arith.shli %a, %b : i32
  // CHECK: arith.divsi %{{.*}}, %{{.*}} : i32
  %divsi = arith.divsi %a, %b : i32
  // CHECK: arith.remsi %{{.*}}, %{{.*}} : i32
  %remsi = arith.remsi %a, %b : i32
  // CHECK: arith.minsi %{{.*}}, %{{.*}} : i32
  %minsi = arith.minsi %a, %b : i32
  // CHECK: arith.maxsi %{{.*}}, %{{.*}} : i32
  %maxsi = arith.maxsi %a, %b : i32
  // CHECK: arith.andi %{{.*}}, %{{.*}} : i32
  %andi = arith.andi %a, %b : i32
  // CHECK: arith.ori %{{.*}}, %{{.*}} : i32
  %ori = arith.ori %a, %b : i32
  // CHECK: arith.xori %{{.*}}, %{{.*}} : i32
  %xori = arith.xori %a, %b : i32
  // CHECK: arith.shrsi %{{.*}}, %{{.*}} : i32
  %shrsi = arith.shrsi %a, %b : i32
  // CHECK: arith.addi %{{.*}}, %{{.*}} overflow<nsw> : i32
  %exact = arith.addi %a, %b overflow<nsw> : i32
  // CHECK: arith.cmpi eq, %{{.*}}, %{{.*}} : i32
  %eq = arith.cmpi eq, %a, %b : i32
  // CHECK: arith.cmpi ne, %{{.*}}, %{{.*}} : i32
  %ne = arith.cmpi ne, %a, %b : i32
  // CHECK: arith.cmpi slt, %{{.*}}, %{{.*}} : i32
  %slt = arith.cmpi slt, %a, %b : i32
  // CHECK: arith.cmpi sle, %{{.*}}, %{{.*}} : i32
  %sle = arith.cmpi sle, %a, %b : i32
  // CHECK: arith.cmpi sgt, %{{.*}}, %{{.*}} : i32
  %sgt = arith.cmpi sgt, %a, %b : i32
  // CHECK: arith.cmpi sge, %{{.*}}, %{{.*}} : i32
  %sge = arith.cmpi sge, %a, %b : i32
  // CHECK: arith.select %{{.*}}, %{{.*}}, %{{.*}} : i32
  %choice = arith.select %eq, %a, %b : i32
  return
}

func.func @floats(%a: f32, %b: f32) {
  // CHECK: arith.addf %{{.*}}, %{{.*}} : f32
  %addf = arith.addf %a, %b : f32
  // CHECK: arith.subf %{{.*}}, %{{.*}} : f32
  %subf = arith.subf %a, %b : f32
  // CHECK: arith.mulf %{{.*}}, %{{.*}} : f32
  %mulf = arith.mulf %a, %b : f32
  // CHECK: arith.divf %{{.*}}, %{{.*}} : f32
  %divf = arith.divf %a, %b : f32
  // CHECK: arith.remf %{{.*}}, %{{.*}} : f32
  %remf = arith.remf %a, %b : f32
  // CHECK: arith.cmpf false, %{{.*}}, %{{.*}} : f32
  %false = arith.cmpf false, %a, %b : f32
  // CHECK: arith.cmpf oeq, %{{.*}}, %{{.*}} : f32
  %oeq = arith.cmpf oeq, %a, %b : f32
  // CHECK: arith.cmpf ogt, %{{.*}}, %{{.*}} : f32
  %ogt = arith.cmpf ogt, %a, %b : f32
  // CHECK: arith.cmpf oge, %{{.*}}, %{{.*}} : f32
  %oge = arith.cmpf oge, %a, %b : f32
  // CHECK: arith.cmpf olt, %{{.*}}, %{{.*}} : f32
  %olt = arith.cmpf olt, %a, %b : f32
  // CHECK: arith.cmpf ole, %{{.*}}, %{{.*}} : f32
  %ole = arith.cmpf ole, %a, %b : f32
  return
}

func.func @casts(%a: i16, %x: f32) {
  // CHECK: arith.extsi %{{.*}} : i16 to i64
  %0 = arith.extsi %a : i16 to i64
  // CHECK: arith.extui %{{.*}} : i16 to i32
  %1 = arith.extui %a : i16 to i32
  // CHECK: arith.trunci %{{.*}} : i16 to i1
  %2 = arith.trunci %a : i16 to i1
  // CHECK: arith.sitofp %{{.*}} : i16 to f32
  %3 = arith.sitofp %a : i16 to f32
  // CHECK: arith.fptosi %{{.*}} : f32 to i8
  %4 = arith.fptosi %x : f32 to i8
  return
}
