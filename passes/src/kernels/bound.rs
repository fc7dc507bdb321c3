//! Choosing a layer's kernel, and finding that choice again in the IR.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{Attrs, Layout};
use deeploy_dialects::kernel::{LaunchOp, LayerOp};
use deeploy_dialects::nn::{LoopNest, Range, operand_types};
use deeploy_dialects::{arith, ensure, record};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{CANDIDATES, Candidate, Input, Kernel, Layer};
use crate::target::{InstructionSet, Target};
use crate::tiling::{Problem, Window};

/// The attribute of `nn.fused` and `kernel.layer` that holds a [`Binding`].
pub const BINDING: &str = "binding";

record! {
    /// A layer's kernel, as the IR records it.
    pub struct Binding {
        /// The candidate's name.
        pub kernel: String,
        /// The kernel's [choices](Kernel::choices).
        pub choices: Attrs,
        /// For each argument, the least and the greatest value if it is a constant of integers.
        pub ranges: Vec<Attr>,
        /// For each other candidate, why it was not taken.
        pub discarded: Attrs,
    }
}

/// A layer together with its kernel.
pub struct Bound {
    /// The kernel.
    pub kernel: Box<dyn Kernel>,
    /// How it takes each argument.
    pub inputs: Vec<Input>,
    /// The operands of a launch, in the layouts that the kernel asks for, each with its window.
    pub operands: Vec<(TensorType, Window)>,
    /// The result, in the kernel's own layout.
    pub result: TensorType,
}

/// What the candidates make of a layer that at least one of them takes.
pub enum Outcome {
    /// The cheapest kernel that can be tiled.
    Fits(Binding),
    /// None can be tiled in fewer than this many bytes of L1.
    NeedsL1(i64),
}

/// Tries every candidate on the body of `op`, from the cheapest, until one can be tiled.
pub fn bind(ctx: &Context, op: OpPtr, target: &Target, forbidden: &[&str]) -> Result<Outcome> {
    let range = |operand| {
        Range::of_values(&arith::known(ctx, operand)?).map(|range| vec![range.min, range.max])
    };
    let ranges = op.operands(ctx).into_iter().map(|operand| range(operand).unwrap_or_default());
    let ranges = ranges.filter_map(|range| range.to_attr()).collect_vec();
    let layer = op.judge(ctx, describe(ctx, op, target, &ranges, None))?;

    let (mut discarded, mut accepted) = (Vec::new(), Vec::new());
    for candidate in CANDIDATES.iter().sorted_by_key(|candidate| candidate.name) {
        let verdict = match forbidden.contains(&candidate.name) {
            true => Err("is forbidden".into()),
            false => Bound::new(candidate, &layer, target),
        };
        match verdict {
            Ok(bound) => accepted.push((
                bound.kernel.cycles(&bound.result.shape).first(),
                candidate.name,
                bound,
            )),
            Err(reason) => discarded.push((candidate.name, reason)),
        }
    }
    accepted.sort_by_key(|(cycles, ..)| *cycles);

    let (mut chosen, mut least_l1) = (None, None::<i64>);
    for (cycles, name, bound) in accepted {
        let smallest = Problem::streaming(&bound, target).smallest_bytes();
        if let Some((_, _, best)) = chosen {
            discarded.push((name, format!("would take {cycles} cycles, against {best}")));
        } else if target.l1.as_ref().is_some_and(|l1| smallest > l1.budget) {
            discarded.push((name, format!("needs {smallest} bytes of L1 for its smallest tile")));
            least_l1 = Some(least_l1.unwrap_or(smallest).min(smallest));
        } else {
            chosen = Some((name, bound.kernel.choices(), cycles));
        }
    }
    match (chosen, least_l1) {
        (Some((kernel, choices, _)), _) => {
            let discarded =
                discarded.into_iter().map(|(name, reason)| (name.into(), Attr::String(reason)));
            Ok(Outcome::Fits(Binding {
                kernel: kernel.into(),
                choices,
                ranges,
                discarded: discarded.collect(),
            }))
        }
        (None, Some(least)) => Ok(Outcome::NeedsL1(least)),
        (None, None) => {
            let reasons =
                discarded.iter().map(|(name, reason)| format!("{name} {reason}")).join("; ");
            let error = Error::new(format!("no kernel takes this layer: {reasons}"));
            Err(error.remedy("allow the generic kernel").at(&op.location(ctx)))
        }
    }
}

fn describe<'a>(
    ctx: &'a Context,
    op: OpPtr,
    target: &Target,
    ranges: &[Attr],
    choices: Option<Attrs>,
) -> Verdict<Layer<'a>> {
    let (body, arguments) = (op.body(ctx), op.body(ctx).arguments(ctx));
    let range = |value| match ranges
        .get(arguments.iter().position(|&argument| argument == value)?)?
    {
        Attr::Array(bounds, _) if bounds.len() == 2 && !value.tensor(ctx).element.is_float() => {
            Some(Range::spanning(bounds.iter().copied()))
        }
        _ => None,
    };
    let constants =
        op.operands(ctx).into_iter().map(|operand| arith::known(ctx, operand)).collect();
    Ok(Layer {
        ctx,
        body,
        nest: LoopNest::of_block(ctx, body, &range)?,
        cores: target.cores,
        instruction_set: target.instruction_set,
        choices,
        constants,
    })
}

impl Bound {
    fn new(candidate: &Candidate, layer: &Layer<'_>, target: &Target) -> Verdict<Self> {
        let needs = candidate.needs;
        ensure!(
            needs == InstructionSet::C || needs == target.instruction_set,
            "needs the instruction set {needs}"
        );
        ensure!(layer.nest.result_type.count() > 0, "has nothing to compute");
        let kernel = (candidate.accept)(layer)?;
        let (inputs, nest) = (kernel.inputs(), &layer.nest);
        let mut operands = Vec::new();
        for (argument, (input, ty)) in inputs.iter().zip(layer.argument_types()).enumerate() {
            let Some(window) = input.window(nest, argument, &ty.shape) else { continue };
            operands.push(match input {
                Input::Needs(demand) => (ty.with_layout(demand.layout.clone()), window),
                _ => (ty, window),
            });
        }
        operands.extend(kernel.packing().map(|packing| {
            let ty =
                TensorType::new(vec![nest.extents[packing.axis], packing.row_bytes], Element::I8);
            (ty, Window::rows(packing.axis, packing.row_bytes))
        }));
        let result = nest
            .result_type
            .with_layout(kernel.result_layout().unwrap_or(Layout::dense(nest.rank())));
        Ok(Self { kernel, inputs, operands, result })
    }

    /// The kernel that an `nn.fused` or a `kernel.layer` is bound to, and the layer.
    pub fn load<'a>(ctx: &'a Context, op: OpPtr, target: &Target) -> Result<(Self, Layer<'a>)> {
        let load = || {
            let binding: Binding = op
                .attr(ctx, BINDING)
                .ok_or_else(|| format!("needs '{BINDING}' to be {}", Binding::expected()))?;
            let name = &binding.kernel;
            let candidate = CANDIDATES
                .iter()
                .find(|it| it.name == name)
                .ok_or(format!("names the unknown kernel '{name}'"))?;
            let layer = describe(ctx, op, target, &binding.ranges, Some(binding.choices))?;
            let bound = Self::new(candidate, &layer, target)
                .map_err(|reason| format!("is bound to {name}, which {reason}"))?;
            Ok((bound, layer))
        };
        op.judge(ctx, load())
    }

    /// For each operand of a launch, the layout that the kernel demands, if any.
    pub fn demands(&self) -> Vec<Option<Layout>> {
        let inputs = self.inputs.iter().filter_map(|input| match input {
            Input::Absorbed => None,
            Input::AnyLayout => Some(None),
            Input::Needs(demand) => Some(Some(demand.layout.clone())),
        });
        inputs.chain(self.kernel.packing().map(|_| Some(Layout::dense(2)))).collect()
    }

    /// Refuses a launch with other types than the kernel takes and gives.
    fn check_launch(&self, operands: &[TensorType], result: &TensorType) -> Verdict {
        ensure!(
            operands.len() == self.operands.len(),
            "needs {} operands for its kernel",
            self.operands.len()
        );
        let same_values =
            |a: &TensorType, b: &TensorType| (&a.shape, a.element) == (&b.shape, b.element);
        for (given, (wanted, _), demand) in
            itertools::izip!(operands, &self.operands, self.demands())
        {
            let layout = given.layout();
            let suits = |demand: Layout| {
                layout.same_bytes(&demand, &given.shape)
                    || layout.merged(&demand).as_ref() == Some(&layout)
            };
            ensure!(
                same_values(given, wanted) && demand.is_none_or(suits),
                "gives {given} to a kernel that takes {wanted}"
            );
        }
        ensure!(
            same_values(result, &self.result),
            "takes {result} from a kernel that gives {}",
            self.result
        );
        Ok(())
    }
}

/// The kernel of every `kernel.layer` of a module.
pub struct Layers(FxHashMap<String, Bound>);

impl Layers {
    /// Finds them all again.
    pub fn load(ctx: &Context, module: ModuleOp, target: &Target) -> Result<Self> {
        let load =
            |layer: LayerOp| Ok((layer.sym_name(ctx).0, Bound::load(ctx, layer.op(), target)?.0));
        module.members(ctx).into_iter().map(load).collect::<Result<_>>().map(Self)
    }

    /// The kernel of the layer called `name`.
    pub fn get(&self, name: &str) -> Option<&Bound> {
        self.0.get(name)
    }

    /// The kernel that a launch runs, if the launch has the types that it takes.
    pub fn launched(&self, ctx: &Context, launch: LaunchOp) -> Result<&Bound> {
        let bound = self
            .get(&launch.layer(ctx).0)
            .ok_or_else(|| launch.error(ctx, "names no 'kernel.layer'"))?;
        launch.judge(
            ctx,
            bound.check_launch(&operand_types(ctx, launch), &launch.result(ctx).tensor(ctx)),
        )?;
        Ok(bound)
    }
}
