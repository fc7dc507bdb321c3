//! The flags that shape the C file, and the target that lowered IR keeps.

use expect_test::expect;
use libtest_mimic::Trial;

use crate::{Folder, TIGHT, trial};

/// Runs three builds of the example on one image. It fails unless they agree on some scores.
const FIRMWARE: &str = r#"
#include <stdint.h>
#include <string.h>

#define NETWORK(name)                                              \
  uint8_t *name##_input_0(void *);                                 \
  int8_t *name##_output_0(void *);                                 \
  void name##_reset(void *);                                       \
  int name##_run(void *);                                          \
  static int name(int8_t *scores) {                                \
    static uint64_t arena[1024];                                   \
    name##_reset(arena);                                           \
    for (int i = 0; i < 64; i++) name##_input_0(arena)[i] = i * 4; \
    int status = name##_run(arena);                                \
    memcpy(scores, name##_output_0(arena), 10);                    \
    return status;                                                 \
  }

NETWORK(roomy)
NETWORK(tight)
NETWORK(portable)

int main(void) {
  int8_t a[10], b[10], c[10], zeros[10] = {0};
  if (roomy(a) || tight(b) || portable(c)) return 1;
  return memcmp(a, b, 10) || memcmp(a, c, 10) || !memcmp(a, zeros, 10);
}
"#;

pub fn trials() -> Vec<Trial> {
    vec![
        trial(
            "interface::networks_link_together",
            which::which("cc").is_ok(),
            networks_link_together,
        ),
        trial("interface::a_name_is_an_identifier", true, a_name_is_an_identifier),
        trial("interface::the_port_is_one_line", true, the_port_is_one_line),
        trial("interface::lowered_ir_keeps_its_target", true, lowered_ir_keeps_its_target),
    ]
}

fn networks_link_together(folder: &Folder) {
    let pulp = "deeploy-opt in.mlir --lower-to-pulp --port emulated";
    folder.run(&format!("{pulp} --name roomy -o roomy.c"));
    folder.run(&format!("{pulp} {TIGHT} --name tight -o tight.c"));
    folder.run("deeploy-opt in.mlir --lower-to-c --name portable -o portable.c");
    folder.write("main.c", FIRMWARE);
    folder
        .run("cc -std=c99 -Wall -Wextra -Werror -pthread main.c roomy.c tight.c portable.c -o app");
    folder.run("./app");
}

fn a_name_is_an_identifier(folder: &Folder) {
    let [_, error] = folder.finish("deeploy-opt in.mlir --lower-to-c --name my-net", 1);
    expect![[r#"
        error: the name "my-net" is not a C identifier
         |
         = help: use letters, digits and underscores, and start with a letter
    "#]]
    .assert_eq(&error);
}

fn the_port_is_one_line(folder: &Folder) {
    let [bare, emulated] = ["bare-metal", "emulated"]
        .map(|port| folder.run(&format!("deeploy-opt in.mlir --lower-to-pulp --port {port}")));
    let (before, after) = emulated.split_once("#define PULP_EMULATED 1\n").unwrap();
    assert!(bare == [before, after].concat(), "the ports differ in more than one line");
}

fn lowered_ir_keeps_its_target(folder: &Folder) {
    folder.run(&format!(
        "deeploy-opt in.mlir --lower-to-pulp {TIGHT} --stop-after tile -o tiled.mlir"
    ));
    folder.run(&format!("deeploy-opt tiled.mlir --lower-to-pulp {TIGHT}"));
    let errors =
        ["--lower-to-pulp --cores 8", "--lower-to-pulp --l1 4000", "--lower-to-c"].map(|flags| {
            let [_, error] = folder.finish(&format!("deeploy-opt tiled.mlir {flags}"), 1);
            error
        });
    expect![[r#"
        error: this IR is being lowered for siracusa (--cores 3 --l1 600 --l2 1966080), not for siracusa (--cores 8 --l1 600 --l2 1966080)
         |
         = help: keep its target, or start again from the IR before lowering
        error: this IR is being lowered for siracusa (--cores 3 --l1 600 --l2 1966080), not for siracusa (--cores 3 --l1 4000 --l2 1966080)
         |
         = help: keep its target, or start again from the IR before lowering
        error: this IR is being lowered for siracusa (--cores 3 --l1 600 --l2 1966080), not for portable (--l2 2147483647)
         |
         = help: keep its target, or start again from the IR before lowering
    "#]].assert_eq(&errors.concat());
}
