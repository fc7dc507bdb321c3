// RUN: deeploy-opt %s --cse --canonicalize --print-ir-after-all 2>&1 | FileCheck %s --check-prefix=DUMP
// RUN: deeploy-opt %s --cse --canonicalize --mlir-print-ir-after-all 2>&1 | FileCheck %s --check-prefix=DUMP
// DUMP: // -----// IR Dump After cse //----- //
// DUMP: nn.elementwise
// DUMP: // -----// IR Dump After canonicalize //----- //
// DUMP-NOT: nn.elementwise

// RUN: deeploy-opt %s --cse --lower-to-pulp --stop-after cse | FileCheck %s --check-prefix=STOP
// STOP: nn.elementwise identity

// RUN: not deeploy-opt %s --cse --stop-after fuse 2>&1 | FileCheck %s --check-prefix=NEVER
// NEVER: no pass called 'fuse' ran

// RUN: deeploy-opt %s --cse --mlir-timing 2>&1 | FileCheck %s --check-prefix=TIME
// TIME: {{[0-9.]+}} s  cse
// TIME-NEXT: {{[0-9.]+}} s  total

// RUN: deeploy-opt %s --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
// GENERIC: "nn.elementwise"(%arg0) <{function = "identity"}>

// RUN: deeploy-opt --list-passes | FileCheck %s --check-prefix=LIST
// LIST: canonicalize {{ *}}Folds constants
// LIST-NEXT: max-iterations:

func.func @f(%x: tensor<2xi8>) -> tensor<2xi8> {
  %0 = nn.elementwise identity %x : (tensor<2xi8>) -> tensor<2xi8>
  return %0 : tensor<2xi8>
}
