//! Builds models from the protobuf messages, imports them and checks what they compute.

use std::path::Path;

use deeploy_dialects::ir::prelude::*;
use deeploy_opt::evaluate::{Platform, evaluate};
use deeploy_opt::import::onnx::proto::{attribute_kind as kind, *};
use deeploy_opt::import::{Format, Imported, Options, import};
use deeploy_opt::run;
use deeploy_passes::network;
use deeploy_passes::target::Target;
use itertools::Itertools;
use prost::Message;

pub fn floats(shape: &[i64], values: impl IntoIterator<Item = impl Into<f64>>) -> Dense {
    Dense::new(shape.to_vec(), Element::F32, values.into_iter().map(|it| it.into() as f32))
}

pub fn ints(shape: &[i64], values: impl IntoIterator<Item = i64>) -> Dense {
    Dense::new(shape.to_vec(), Element::I64, values)
}

pub fn list(values: &[i64]) -> Dense {
    ints(&[values.len() as i64], values.to_vec())
}

pub fn truth(holds: bool) -> Dense {
    Dense::splat(Vec::new(), Element::Bool, i64::from(holds))
}

/// 0, 1, 2 and so on, as floats.
pub fn counting(shape: &[i64]) -> Dense {
    floats(shape, 0..shape.iter().product::<i64>() as i32)
}

/// Small whole numbers as floats, whose sums are exact in any order.
pub fn noise(shape: &[i64], seed: u64) -> Dense {
    let mut random = fastrand::Rng::with_seed(seed);
    floats(shape, (0..shape.iter().product()).map(|_: i64| random.i8(-9..=9)))
}

/// Random integers from all of an element type.
pub fn random(shape: &[i64], element: Element, seed: u64) -> Dense {
    let (mut random, (min, max)) = (fastrand::Rng::with_seed(seed), element.limits().unwrap());
    let values = (0..shape.iter().product()).map(|_: i64| random.i64(min..=max));
    Dense::new(shape.to_vec(), element, values)
}

/// Every index of `shape`, in row-major order.
pub fn indices(shape: &[i64]) -> impl Iterator<Item = Vec<i64>> {
    shape.iter().map(|&size| 0..size).multi_cartesian_product()
}

/// The floats that `element` gives for each index.
pub fn tabulate(shape: &[i64], element: impl Fn(&[i64]) -> f32) -> Dense {
    floats(shape, indices(shape).map(|index| element(&index)))
}

/// An element, unless `index` is outside.
pub fn get(values: &Dense, index: &[i64]) -> Option<f32> {
    let mut axes = index.iter().zip_eq(values.shape());
    let position =
        axes.try_fold(0, |sum, (at, &size)| (0..size).contains(at).then(|| sum * size + at));
    position.map(|position| values.get(position).as_float())
}

pub fn at(values: &Dense, index: &[i64]) -> f32 {
    get(values, index).expect("inside")
}

fn data_type(element: Element) -> i32 {
    use Element::*;
    let position = [F32, U8, I8, U16, I16, I32, I64].iter().position(|&it| it == element);
    position.map_or(9, |position| position as i32 + 1)
}

pub fn tensor(name: &str, values: &Dense) -> TensorProto {
    TensorProto {
        name: name.into(),
        dims: values.shape().to_vec(),
        data_type: data_type(values.element()),
        raw_data: values.to_bytes(),
        ..TensorProto::default()
    }
}

/// A tensor's declaration. Each size is a number or a symbol.
fn declaration(name: &str, element: Element, sizes: &[impl ToString]) -> ValueInfoProto {
    let dimension = |size: String| Dimension { dim_value: size.parse().ok(), dim_param: size };
    let dim = sizes.iter().map(|size| dimension(size.to_string())).collect();
    let (elem_type, shape) = (data_type(element), Some(TensorShapeProto { dim }));
    let tensor_type = Some(TensorTypeProto { elem_type, shape });
    ValueInfoProto {
        name: name.into(),
        r#type: Some(TypeProto { tensor_type, optional_type: None }),
    }
}

/// Names between commas.
pub fn names(text: &str) -> Vec<String> {
    text.split(',').filter(|_| !text.is_empty()).map(|name| name.trim().into()).collect()
}

/// What can be an attribute's value.
pub trait Setting {
    fn attribute(self) -> AttributeProto;
}

/// A reference to an attribute of the function's caller.
pub struct Argument(pub &'static str);

macro_rules! settings {
    ($($type:ty: $kind:ident, |$value:ident| $field:ident = $stored:expr;)+) => {$(
        impl Setting for $type {
            fn attribute(self) -> AttributeProto {
                let $value = self;
                AttributeProto { kind: kind::$kind, $field: $stored, ..AttributeProto::default() }
            }
        }
    )+};
}

settings! {
    i64: INT, |value| i = value;
    f32: FLOAT, |value| f = value;
    &str: STRING, |text| s = text.into();
    Vec<i64>: INTS, |values| ints = values;
    Vec<f32>: FLOATS, |values| floats = values;
    Vec<&str>: STRINGS, |texts| strings = texts.into_iter().map(Vec::from).collect();
    GraphProto: GRAPH, |graph| g = Some(graph);
    Argument: FLOAT, |argument| ref_attr_name = argument.0.into();
}

/// `node!("Op", "a, b" -> "y", attribute = value)`
macro_rules! node {
    ($op:expr, $inputs:literal -> $outputs:literal $(, $name:ident = $value:expr)* $(,)?) => {
        deeploy_opt::import::onnx::proto::NodeProto {
            op_type: $op.into(),
            input: $crate::model::names($inputs),
            output: $crate::model::names($outputs),
            attribute: vec![$(deeploy_opt::import::onnx::proto::AttributeProto {
                name: stringify!($name).into(),
                ..$crate::model::Setting::attribute($value)
            }),*],
            ..Default::default()
        }
    };
}
pub(crate) use node;

pub fn in_domain(domain: &str, node: NodeProto) -> NodeProto {
    NodeProto { domain: domain.into(), ..node }
}

/// A graph whose inputs and outputs have no declared types.
pub fn graph(inputs: &str, outputs: &str, nodes: impl Into<Vec<NodeProto>>) -> GraphProto {
    let untyped =
        |text| names(text).into_iter().map(|name| ValueInfoProto { name, r#type: None }).collect();
    GraphProto {
        input: untyped(inputs),
        output: untyped(outputs),
        node: nodes.into(),
        ..GraphProto::default()
    }
}

/// A model, its inputs, and the outputs that it must give.
pub struct Case {
    pub model: ModelProto,
    pub options: Options,
    pub inputs: Vec<Dense>,
    pub expected: Vec<Dense>,
}

impl Case {
    pub fn new(opset: i64, nodes: impl Into<Vec<NodeProto>>) -> Self {
        let opset_import = vec![OperatorSetIdProto { domain: String::new(), version: opset }];
        let graph = Some(graph("", "", nodes));
        let model = ModelProto { ir_version: 10, graph, opset_import, functions: Vec::new() };
        Self { model, options: Options::default(), inputs: Vec::new(), expected: Vec::new() }
    }

    pub fn graph(&mut self) -> &mut GraphProto {
        self.model.graph.as_mut().expect("made with one")
    }

    /// Declares an input of floats, and gives it no array.
    pub fn declare(mut self, name: &str, sizes: &[&str]) -> Self {
        self.graph().input.push(declaration(name, Element::F32, sizes));
        self
    }

    pub fn input(mut self, name: &str, values: Dense) -> Self {
        self.graph().input.push(declaration(name, values.element(), values.shape()));
        self.inputs.push(values);
        self
    }

    /// An input that is declared as floats and given as integers, as Deeploy's are.
    pub fn whole_input(mut self, name: &str, values: Dense, element: Element) -> Self {
        self.graph().input.push(declaration(name, Element::F32, values.shape()));
        self.options.input_types.push((name.into(), element));
        self.inputs.push(values.converted(element));
        self
    }

    pub fn constant(mut self, name: &str, values: Dense) -> Self {
        self.graph().initializer.push(tensor(name, &values));
        self
    }

    pub fn output(mut self, name: &str, values: Dense) -> Self {
        self.graph().output.push(declaration(name, values.element(), values.shape()));
        self.expected.push(values);
        self
    }

    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.options.set.push((name.into(), value.into()));
        self
    }

    /// Saves the model in `folder`, and imports it.
    pub fn import_in(&self, ctx: &mut Context, folder: &Path) -> Result<Imported> {
        let path = folder.join("model.onnx");
        std::fs::write(&path, self.model.encode_to_vec()).unwrap();
        import(ctx, Format::Onnx, &path, &self.options)
    }

    pub fn import(&self, ctx: &mut Context) -> Result<Imported> {
        self.import_in(ctx, tempfile::tempdir().unwrap().path())
    }

    /// The message with which the model is refused.
    pub fn refusal(&self) -> String {
        self.import(&mut Context::new()).err().expect("a refusal").to_string()
    }

    /// The ops of the imported network, other than constants and the return.
    pub fn ops(&self) -> String {
        let ctx = &mut Context::new();
        let module = self.import(ctx).unwrap_or_else(|error| panic!("{error}")).module;
        let ops = network::entry(ctx, module).unwrap().body(ctx).ops(ctx);
        let names = ops.iter().map(|op| op.name(ctx)).dropping_back(1);
        names.filter(|&name| name != "arith.constant").join(" ")
    }

    pub fn check(&self, platform: Platform) {
        self.check_in(platform, tempfile::tempdir().unwrap().path());
    }

    pub fn check_in(&self, platform: Platform, folder: &Path) {
        let ctx = &mut Context::new();
        let module = self.import_in(ctx, folder).unwrap_or_else(|error| panic!("{error}")).module;
        let (target, steps) = (Target::built_in("siracusa").unwrap(), [self.inputs.clone()]);
        let outcome = evaluate(ctx, module, &target, platform, &steps, &run::Options::default());
        let outputs = outcome.unwrap_or_else(|error| panic!("{error}")).outputs.remove(0);
        for (position, (actual, expected)) in outputs.iter().zip_eq(&self.expected).enumerate() {
            assert_eq!(TensorType::of(actual), TensorType::of(expected), "output {position}");
            let is_close = |(a, b): (Scalar, Scalar)| {
                a == b || a.is_float() && (a.as_float() - b.as_float()).abs() < 1e-5
            };
            assert!(
                actual.values().zip(expected.values()).all(is_close),
                "output {position} is [{}], not [{}]",
                actual.values().format(", "),
                expected.values().format(", ")
            );
        }
    }
}
