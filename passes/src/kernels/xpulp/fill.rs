//! The kernel behind `kernel.fill`.

use deeploy_dialects::ir::Element;

use super::blocks::{Axis, share_blocks};
use crate::xpulp::{Assembler, Routine};

/// The routine that sets `bytes` bytes, a multiple of 4, to `value`.
pub(crate) fn fill(bytes: i64, value: i64, cores: i64) -> Routine {
    let (mut asm, words) = (Assembler::hoisting_constants(), bytes / 4);
    // A block that divides the run needs no second loop; one of 3 or more needs no padding.
    let block = [4, 3, 5, 6, 7].into_iter().find(|block| words % block == 0).unwrap_or(4);
    share_blocks(
        &mut asm,
        cores,
        &[Axis { extent: words, block, steps: vec![4] }],
        |asm, share| {
            let word = asm.constant((value & 0xFF) * 0x0101_0101);
            asm.nest(&share.loops, &mut |asm| {
                (0..share.block[0]).for_each(|position| {
                    asm.store(Element::I32, word, share.pointers[0], 4 * position)
                });
            });
        },
    );
    asm.finish()
}
