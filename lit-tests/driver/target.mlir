// RUN: deeploy-opt %s --cse | FileCheck %s --check-prefix=NONE
// NONE: module {

// A flag changes the target that the IR already has.
// RUN: roundtrip %s --target pulp-open --cores 3 --name digits | deeploy-opt - --l1 16000 \
// RUN:   | FileCheck %s --check-prefix=KEPT
// KEPT: kernel.prefix = "digits", kernel.target = {cores = 3, {{.*}} l1 = {budget = 16000, {{.*}} name = "pulp-open"}

// RUN: deeploy-opt %s --target %S/../../passes/targets/pulp-open.toml | FileCheck %s --check-prefix=FILE
// FILE: name = "pulp-open"

// RUN: deeploy-opt %s --cores 2 | deeploy-opt - --cse --lower-to-c --l2 5000 --stop-after cse \
// RUN:   | FileCheck %s --check-prefix=PORTABLE
// PORTABLE: {cores = 1, instruction_set = "c", l2 = {budget = 5000,

// RUN: deeploy-opt %s --cse --lower-to-c --stop-after cse | not deeploy-opt - --lower-to-pulp 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CLUSTER
// CLUSTER: the target portable is not a PULP cluster

// RUN: not deeploy-opt %s --target gap9 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: cannot read the target gap9
// UNKNOWN: help: name a TOML file, or one of siracusa, pulp-open

// RUN: not deeploy-opt %s --cores 9 2>&1 | FileCheck %s --check-prefix=CORES
// CORES: a target has 1 to 8 cores, not 9

// RUN: not deeploy-opt %s --l1 300000 2>&1 | FileCheck %s --check-prefix=BUDGET
// BUDGET: siracusa has 262144 bytes of L1, so its budget cannot be 300000

// RUN: not deeploy-opt %s --name 'a b' 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: the name "a b" is not a C identifier

func.func @f() {
  return
}
