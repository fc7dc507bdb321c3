//! A network under construction, and random tensors.

use deeploy_dialects::builtin::ModuleOp;
use deeploy_dialects::func::{FuncOp, ReturnOp, STATE};
use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{FunctionType, verify};
use deeploy_passes::graph::Graph;
use fastrand::Rng;
use pliron::basic_block::BasicBlock;

pub struct Network<'a> {
    pub graph: Graph<'a>,
    pub rng: Rng,
    pub outputs: Vec<Value>,
    /// The initial and the next value of each of the last inputs.
    pub state: Vec<(Dense, Value)>,
    body: Block,
}

impl Network<'_> {
    pub fn generate(ctx: &mut Context, seed: u64, fill: fn(&mut Network<'_>)) -> ModuleOp {
        let module = ModuleOp::empty(ctx);
        let mut outer = Builder::at_end(ctx, module.body(ctx));
        let function =
            FuncOp::declare(&mut outer, "main", FunctionType { inputs: vec![], results: vec![] });
        let (builder, _) = outer.enter(function, 0, &[]);
        let body = function.body(builder.ctx);
        let mut network = Network {
            graph: Graph { builder },
            rng: Rng::with_seed(seed),
            outputs: vec![],
            state: vec![],
            body,
        };
        fill(&mut network);
        let (initial, next): (Vec<_>, Vec<_>) =
            network.state.into_iter().map(|(initial, next)| (Attr::Dense(initial), next)).unzip();
        ReturnOp::build(&mut network.graph.builder, &[network.outputs, next].concat());
        function.set_attr(ctx, STATE, (!initial.is_empty()).then_some(initial));
        function.update_signature(ctx);
        verify(ctx, module.op()).unwrap();
        module
    }

    pub fn input(&mut self, shape: &[i64], element: Element) -> Value {
        let ctx = &*self.graph.builder.ctx;
        let position = BasicBlock::push_argument(
            self.body,
            ctx,
            TensorType::new(shape.to_vec(), element).handle(ctx),
        );
        self.body.arguments(ctx)[position]
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn byte_type(&mut self) -> Element {
        self.pick(&[Element::U8, Element::I8])
    }

    /// A constant of integers from `min` to `max`.
    pub fn integers(&mut self, shape: &[i64], element: Element, min: i64, max: i64) -> Value {
        let values: Vec<_> = (0..shape.iter().product()).map(|_| self.rng.i64(min..=max)).collect();
        self.graph.constant(Dense::new(shape.to_vec(), element, values))
    }

    /// A constant with [`random_values`].
    pub fn constant(&mut self, shape: &[i64], element: Element) -> Value {
        let values = random_values(&mut self.rng, &TensorType::new(shape.to_vec(), element));
        self.graph.constant(values)
    }
}

/// Values from all over a type, with its extremes and the numbers around zero often among them.
pub fn random_values(rng: &mut Rng, ty: &TensorType) -> Dense {
    let mut value = || match (ty.element.limits(), rng.u8(..8)) {
        (None, 0) => Scalar::Float(rng.i32(-4..=4) as f32 / 2.0),
        (None, _) => Scalar::Float(rng.f32() * 8.0 - 4.0),
        (Some((least, greatest)), 0) => Scalar::Int(if rng.bool() { least } else { greatest }),
        (Some((least, greatest)), 1) => Scalar::Int(rng.i64(-2..=2).clamp(least, greatest)),
        (Some((least, greatest)), _) => Scalar::Int(rng.i64(least..=greatest)),
    };
    Dense::new(ty.shape.clone(), ty.element, (0..ty.count()).map(|_| value()).collect::<Vec<_>>())
}
