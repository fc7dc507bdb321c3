// RUN: deeploy-opt %s --print-pipeline --fuse --pass-pipeline ' cse , canonicalize{max-iterations=2}' \
// RUN:   --canonicalize=max-iterations=3 --fuse | FileCheck %s --check-prefix=ORDER
// ORDER: fuse,cse,canonicalize{max-iterations=2},canonicalize{max-iterations=3},fuse

// RUN: deeploy-opt %s --print-pipeline --pass-pipeline 'builtin.module(func.func(cse),any(fuse))' \
// RUN:   | FileCheck %s --check-prefix=ANCHORS
// ANCHORS: cse,fuse

// RUN: deeploy-opt %s --print-pipeline --cse --lower-to-pulp | FileCheck %s --check-prefix=WHOLE
// WHOLE: cse,tosa-to-nn,canonicalize,

// RUN: deeploy-opt %s --canonicalize=max-iterations=0 | FileCheck %s --check-prefix=OPTION
// OPTION: nn.elementwise identity

// RUN: not deeploy-opt %s --pass-pipeline inline 2>&1 | FileCheck %s --check-prefix=PASS
// PASS: error: unknown pass 'inline'
// PASS: help: use one of {{.*}}canonicalize,

// RUN: not deeploy-opt %s --canonicalize=depth=1 2>&1 | FileCheck %s --check-prefix=KEY
// KEY: pass 'canonicalize' has no option 'depth'
// KEY: help: use one of max-iterations

// RUN: not deeploy-opt %s --canonicalize=max-iterations=many 2>&1 | FileCheck %s --check-prefix=VALUE
// VALUE: 'many' is no value for option 'max-iterations'

// RUN: not deeploy-opt %s --pass-pipeline 'scf.for(cse)' 2>&1 | FileCheck %s --check-prefix=ANCHOR
// ANCHOR: nests passes under an unknown op

// RUN: not deeploy-opt %s --pass-pipeline 'cse{' 2>&1 | FileCheck %s --check-prefix=BRACE
// BRACE: never closes a '{'

// RUN: not deeploy-opt %s --pass-pipeline 'any(cse' 2>&1 | FileCheck %s --check-prefix=OPEN
// OPEN: never closes a '('

// RUN: not deeploy-opt %s --pass-pipeline 'cse)' 2>&1 | FileCheck %s --check-prefix=CLOSE
// CLOSE: has a stray ')'

// RUN: not deeploy-opt %s --pass-pipeline 'cse{}fuse' 2>&1 | FileCheck %s --check-prefix=COMMA
// COMMA: lacks a comma

func.func @f(%x: tensor<2xi8>) -> tensor<2xi8> {
  %0 = nn.elementwise identity %x : (tensor<2xi8>) -> tensor<2xi8>
  return %0 : tensor<2xi8>
}
