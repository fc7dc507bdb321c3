// RUN: roundtrip-upstream %s | FileCheck %s

// CHECK:      module @outer attributes {demo.flag} {
// CHECK-NEXT:   module {
// CHECK-NEXT:   }
// CHECK-NEXT: }
builtin.module @outer attributes {demo.flag} {
  module {}
}
