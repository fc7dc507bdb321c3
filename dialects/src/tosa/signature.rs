//! Checks an op's operands and results against its signature, such as `T4 W4 A1 -> A4`.
//!
//! Each word is a letter for the element type and a mark for the shape. Equal capitals stand for
//! equal types. The last operand's word serves for any further operands.
//!
//! | Letter | Element | Mark | Shape |
//! |---|---|---|---|
//! | `I`, `J` | An integer type | A digit | That rank |
//! | `F` | A float type | `.` | `[1]` |
//! | Another capital | Any type | `n` | The rank of the others so marked |
//! | `b`, `c`, `i` | `i1`, `i8`, `i32` | `*` | Broadcasts to the result |
//! | `s` | No tensor, but a `!tosa.shape` | `?` | Any |

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::ShapeType;
use crate::ensure;
use crate::ir::prelude::*;
use crate::ir::{DYNAMIC, Storage};

pub(super) fn check(ctx: &Context, op: OpPtr, signature: &str) -> Verdict {
    let (operands, results) = signature.split_once("->").expect("a signature has an arrow");
    let last = operands.split_whitespace().last().into_iter().cycle();
    let operands = izip!(op.operands(ctx), operands.split_whitespace().chain(last));
    let (made, declared) = (op.results(ctx).len(), results.split_whitespace().count());
    ensure!(made == declared, "has {declared} results, not {made}");
    let results = izip!(op.results(ctx), results.split_whitespace());

    let (mut elements, mut ranks, mut broadcast) = (FxHashMap::default(), None, Vec::new());
    for (value, word) in operands.chain(results) {
        let (ty, (letter, mark)) =
            (value.ty(ctx), word.chars().collect_tuple().expect("two marks"));
        let text = ty.text(ctx);
        if letter == 's' {
            let ShapeType(rank) = value.expect(ctx, "a !tosa.shape")?;
            check_rank(mark, rank, &mut ranks).map_err(|it| format!("expects {it}, not {text}"))?;
            continue;
        }
        let (shape, storage) =
            Storage::of_tensor(ctx, ty).ok_or_else(|| format!("expects a tensor, not {text}"))?;
        let (first, first_ty) = *elements.entry(letter).or_insert((storage, ty));
        ensure!(first == storage, "needs {text} to have the elements of {}", first_ty.text(ctx));
        check_element(letter, storage)
            .and_then(|()| check_rank(mark, shape.len(), &mut ranks))
            .map_err(|expected| format!("expects {expected}, not {text}"))?;
        ensure!(mark != '.' || matches!(shape[0], 1 | DYNAMIC), "expects one element, not {text}");
        broadcast.extend((mark == '*').then_some(shape));
    }
    broadcast.split_last().map_or(Ok(()), |(result, operands)| check_broadcast(operands, result))
}

fn check_element(letter: char, storage: Storage) -> Verdict {
    let is_float = storage.element().is_float();
    let (holds, expected) = match letter {
        'I' | 'J' => (!is_float, "integers"),
        'F' => (is_float, "floats"),
        'b' => (storage == Storage::Plain(Element::Bool), "elements of i1"),
        'c' => (storage == Storage::Plain(Element::I8), "elements of i8"),
        'i' => (storage == Storage::Plain(Element::I32), "elements of i32"),
        _ => return Ok(()),
    };
    ensure!(holds, "{expected}");
    Ok(())
}

fn check_rank(mark: char, rank: usize, common: &mut Option<usize>) -> Verdict {
    let expected = match mark {
        '?' => rank,
        '.' => 1,
        'n' | '*' => *common.get_or_insert(rank),
        digit => digit.to_digit(10).expect("a rank") as usize,
    };
    ensure!(rank == expected, "rank {expected}");
    Ok(())
}

fn check_broadcast(operands: &[Vec<i64>], result: &[i64]) -> Verdict {
    for (axis, &size) in result.iter().enumerate() {
        let sizes =
            operands.iter().map(|shape| shape[axis]).filter(|&size| size != 1).collect_vec();
        let known = sizes.iter().copied().chain([size]).filter(|&size| size != DYNAMIC);
        ensure!(
            known.clone().all_equal() && (!sizes.is_empty() || known.clone().all(|size| size == 1)),
            "cannot broadcast its operands to its result along axis {axis}"
        );
    }
    Ok(())
}

/// Checks the attributes that have one meaning in all ops.
pub(super) fn check_attributes(ctx: &Context, op: OpPtr) -> Verdict {
    let first = op.operands(ctx).first().and_then(|it| Storage::of_tensor(ctx, it.ty(ctx)));
    let Some((shape, _)) = first else { return Ok(()) };
    let (rank, spatial) = (shape.len(), shape.len().saturating_sub(2));
    let declared = |name: &str| op.spec(ctx).attribute(name).is_some();
    if let Some(axis) = op.attr::<i64>(ctx, "axis").filter(|_| declared("axis")) {
        ensure!(
            (0..rank.max(1) as i64).contains(&axis),
            "names axis {axis} of a tensor of rank {rank}"
        );
    }
    let lists = [
        ("kernel", spatial, 1),
        ("stride", spatial, 1),
        ("dilation", spatial, 1),
        ("pad", 2 * spatial, 0),
        ("out_pad", 2 * spatial, i32::MIN),
        ("perms", rank, 0),
    ];
    for (name, length, least) in lists.into_iter().filter(|(name, ..)| declared(name)) {
        let values: Vec<i64> = op.attr(ctx, name).expect("declared");
        let allowed = i64::from(least)..=i32::MAX.into();
        ensure!(
            values.len() == length && values.iter().all(|value| allowed.contains(value)),
            "needs '{name}' to be {length} 32-bit integers of at least {least}"
        );
    }
    Ok(())
}
