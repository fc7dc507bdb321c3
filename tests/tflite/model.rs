//! Builds small `.tflite` files with random scales, weights and inputs.

use deeploy_dialects::ir::prelude::*;
use deeploy_opt::import::tflite::builtins;
use flatbuffers::{FlatBufferBuilder, WIPOffset};

/// A field of a table.
#[derive(Clone)]
pub enum Field {
    Absent,
    Byte(u8),
    Int(i32),
    Float(f32),
    Bytes(Vec<u8>),
    Ints(Vec<i32>),
    Longs(Vec<i64>),
    Floats(Vec<f32>),
    Text(String),
    Table(Vec<Field>),
    Tables(Vec<Vec<Field>>),
}

/// The tag of an op's options, and their fields.
pub type Options<'a> = (u8, &'a [Field]);
pub const NONE: Options<'_> = (0, &[]);

/// The number of a tensor in its subgraph.
pub type Id = i32;
/// An optional input that is left out.
pub const ABSENT: Id = -1;

/// A tensor's declaration.
#[derive(Clone)]
pub struct Tensor {
    pub element: Element,
    pub shape: Vec<i64>,
    pub scales: Vec<f32>,
    pub zero_point: i64,
    pub axis: i32,
    pub is_variable: bool,
    pub has_open_batch: bool,
    /// The format's number for a type that is not `element`.
    pub stored_as: Option<u8>,
}

/// A tensor that is not quantised.
pub fn plain(element: Element, shape: &[i64]) -> Tensor {
    Tensor {
        element,
        shape: shape.into(),
        scales: Vec::new(),
        zero_point: 0,
        axis: 0,
        is_variable: false,
        has_open_batch: false,
        stored_as: None,
    }
}

impl Tensor {
    /// The same encoding in another shape.
    pub fn shaped(&self, shape: &[i64]) -> Self {
        Self { shape: shape.into(), ..self.clone() }
    }

    /// With this scale and zero point, unless it holds floats.
    pub fn encoded(&self, scale: f32, zero_point: i64) -> Self {
        let scales = if self.element.is_float() { Vec::new() } else { vec![scale] };
        Self { scales, zero_point, ..self.clone() }
    }

    pub fn scale(&self) -> f32 {
        self.scales.first().copied().unwrap_or(1.0)
    }
}

#[derive(Default)]
struct Subgraph {
    tensors: Vec<Vec<Field>>,
    inputs: Vec<Id>,
    outputs: Vec<Id>,
    operators: Vec<Vec<Field>>,
}

/// A model, and the inputs to run it on.
pub struct Model {
    pub rng: fastrand::Rng,
    /// Whether this copy is for the oracle, which runs the same function in forms that it knows.
    pub is_for_oracle: bool,
    /// Whether the oracle must be LiteRT, because TFLite Micro lacks the op.
    pub needs_litert: bool,
    /// For each input, its value in each step.
    pub inputs: Vec<Vec<Dense>>,
    pub outputs: Vec<Tensor>,
    pub steps: usize,
    /// The name of each op.
    pub ops: Vec<String>,
    subgraphs: Vec<Subgraph>,
    current: usize,
    codes: Vec<Vec<Field>>,
    buffers: Vec<Vec<Field>>,
}

impl Model {
    pub fn new(seed: u64, is_for_oracle: bool) -> Self {
        Self {
            rng: fastrand::Rng::with_seed(seed),
            is_for_oracle,
            needs_litert: false,
            inputs: Vec::new(),
            outputs: Vec::new(),
            steps: 1,
            ops: Vec::new(),
            subgraphs: vec![Subgraph::default()],
            current: 0,
            codes: Vec::new(),
            buffers: vec![Vec::new()],
        }
    }

    pub fn between(&mut self, min: f32, max: f32) -> f32 {
        min + (max - min) * self.rng.f32()
    }

    /// A tensor for numbers up to about `reach` in size. Narrow integers get a random encoding.
    pub fn tensor(&mut self, element: Element, shape: &[i64], reach: f32) -> Tensor {
        let (tensor, reach) = (plain(element, shape), reach * self.between(0.7, 1.4));
        match element {
            Element::I8 => tensor.encoded(reach / 128.0, self.rng.i64(-60..60)),
            Element::U8 => tensor.encoded(reach / 128.0, self.rng.i64(68..188)),
            Element::I16 => tensor.encoded(reach / 32768.0, 0),
            _ => tensor,
        }
    }

    /// Floats from -4 to 4, wide integers from -100 to 100, and any narrow ones.
    pub fn random(&mut self, tensor: &Tensor) -> Dense {
        match tensor.element.limits() {
            Some((min, max)) if max < 1 << 16 => self.random_in(tensor, min as f32, max as f32),
            Some(_) => self.random_in(tensor, -100.0, 100.0),
            None => self.random_in(tensor, -4.0, 4.0),
        }
    }

    /// Stored elements from `min` to `max`. Integers are all different if there are just enough.
    pub fn random_in(&mut self, tensor: &Tensor, min: f32, max: f32) -> Dense {
        let (count, min_int, max_int) = (tensor.shape.iter().product(), min as i64, max as i64);
        let values = (0..count).map(|position| match tensor.element {
            Element::F32 => Scalar::Float(self.between(min, max)),
            _ if count == max_int - min_int + 1 => Scalar::Int(min_int + position),
            _ => Scalar::Int(self.rng.i64(min_int..=max_int)),
        });
        Dense::new(tensor.shape.clone(), tensor.element, values)
    }

    /// A tensor with these bytes, which is a constant unless there are none.
    pub fn with_bytes(&mut self, tensor: &Tensor, bytes: Vec<u8>) -> Id {
        use Element::{Bool, F32, I8, I16, I32, I64, U8};
        let types = [(F32, 0), (I32, 2), (U8, 3), (I64, 4), (Bool, 6), (I16, 7), (I8, 9)];
        let number = types.iter().find(|(element, _)| *element == tensor.element).unwrap().1;
        let shape: Vec<_> = tensor.shape.iter().map(|&size| size as i32).collect();
        let mut quantization = vec![Field::Absent; 7];
        quantization[2] = Field::Floats(tensor.scales.clone());
        quantization[3] = Field::Longs(vec![tensor.zero_point; tensor.scales.len()]);
        quantization[6] = Field::Int(tensor.axis);
        let tensors = &mut self.subgraphs[self.current].tensors;
        tensors.push(vec![
            Field::Ints(shape.clone()),
            Field::Byte(tensor.stored_as.unwrap_or(number)),
            Field::Int(if bytes.is_empty() { 0 } else { self.buffers.len() as i32 }),
            Field::Text(format!("t{}", tensors.len())),
            if tensor.scales.is_empty() { Field::Absent } else { Field::Table(quantization) },
            Field::Byte(tensor.is_variable.into()),
            Field::Absent,
            if tensor.has_open_batch {
                Field::Ints([&[-1], &shape[1..]].concat())
            } else {
                Field::Absent
            },
        ]);
        self.buffers.extend((!bytes.is_empty()).then(|| vec![Field::Bytes(bytes)]));
        tensors.len() as Id - 1
    }

    pub fn declare(&mut self, tensor: &Tensor) -> Id {
        self.with_bytes(tensor, Vec::new())
    }

    pub fn constant(&mut self, tensor: &Tensor) -> Id {
        let values = self.random(tensor);
        self.with_bytes(tensor, values.to_bytes())
    }

    pub fn constant_in(&mut self, tensor: &Tensor, min: f32, max: f32) -> Id {
        let values = self.random_in(tensor, min, max);
        self.with_bytes(tensor, values.to_bytes())
    }

    /// A constant of 32-bit integers.
    pub fn ints_shaped(&mut self, shape: &[i64], values: &[i64]) -> Id {
        let values = Dense::new(shape.into(), Element::I32, values.iter().copied());
        self.with_bytes(&plain(Element::I32, shape), values.to_bytes())
    }

    pub fn ints(&mut self, values: &[i64]) -> Id {
        self.ints_shaped(&[values.len() as i64], values)
    }

    fn input_from(&mut self, tensor: &Tensor, mut values: impl FnMut(&mut Self) -> Dense) -> Id {
        if self.current == 0 {
            let steps = (0..self.steps).map(|_| values(self)).collect();
            self.inputs.push(steps);
        }
        let id = self.declare(tensor);
        *self.subgraphs[self.current].inputs.push_mut(id)
    }

    pub fn input(&mut self, tensor: &Tensor) -> Id {
        self.input_from(tensor, |model| model.random(tensor))
    }

    pub fn input_in(&mut self, tensor: &Tensor, min: f32, max: f32) -> Id {
        self.input_from(tensor, |model| model.random_in(tensor, min, max))
    }

    /// Adds an op, and returns its outputs. A name that is no builtin's makes a custom op.
    pub fn op(
        &mut self,
        name: &str,
        options: Options<'_>,
        inputs: &[Id],
        outputs: &[Tensor],
    ) -> Vec<Id> {
        let outputs: Vec<_> = outputs.iter().map(|tensor| self.declare(tensor)).collect();
        self.ops.push(name.into());
        let number = builtins::number(name).or(builtins::number("CUSTOM")).unwrap();
        let custom =
            if builtins::number(name).is_some() { Field::Absent } else { Field::Text(name.into()) };
        self.subgraphs[self.current].operators.push(vec![
            Field::Int(self.codes.len() as i32),
            Field::Ints(inputs.into()),
            Field::Ints(outputs.clone()),
            Field::Byte(options.0),
            if options.0 == 0 { Field::Absent } else { Field::Table(options.1.into()) },
        ]);
        self.codes.push(vec![
            Field::Byte(number.min(127) as u8),
            custom,
            Field::Int(1),
            Field::Int(number),
        ]);
        outputs
    }

    /// Adds an op with one output.
    pub fn value(
        &mut self,
        name: &str,
        options: Options<'_>,
        inputs: &[Id],
        output: &Tensor,
    ) -> Id {
        self.op(name, options, inputs, std::slice::from_ref(output))[0]
    }

    pub fn expose(&mut self, id: Id, tensor: &Tensor) {
        self.subgraphs[self.current].outputs.push(id);
        self.outputs.extend((self.current == 0).then(|| tensor.clone()));
    }

    /// Adds an op whose output is one of the subgraph's.
    pub fn output(&mut self, name: &str, options: Options<'_>, inputs: &[Id], output: &Tensor) {
        let id = self.value(name, options, inputs, output);
        self.expose(id, output);
    }

    /// Adds an op whose outputs are all the subgraph's.
    pub fn outputs(&mut self, name: &str, options: Options<'_>, inputs: &[Id], outputs: &[Tensor]) {
        for (id, tensor) in self.op(name, options, inputs, outputs).into_iter().zip(outputs) {
            self.expose(id, tensor);
        }
    }

    /// Adds a subgraph, and returns its number as a field.
    pub fn subgraph(&mut self, build: impl FnOnce(&mut Self)) -> Field {
        let (outer, number) = (self.current, self.subgraphs.len());
        self.subgraphs.push(Subgraph::default());
        self.current = number;
        build(self);
        self.current = outer;
        Field::Int(number as i32)
    }

    /// The inputs of each step.
    pub fn feed(&self) -> Vec<Vec<Dense>> {
        let step = |step: usize| self.inputs.iter().map(|input| input[step].clone()).collect();
        (0..self.steps).map(step).collect()
    }

    pub fn file(&self) -> Vec<u8> {
        let subgraphs = self.subgraphs.iter().map(|subgraph| {
            vec![
                Field::Tables(subgraph.tensors.clone()),
                Field::Ints(subgraph.inputs.clone()),
                Field::Ints(subgraph.outputs.clone()),
                Field::Tables(subgraph.operators.clone()),
            ]
        });
        let model = [
            Field::Int(3),
            Field::Tables(self.codes.clone()),
            Field::Tables(subgraphs.collect()),
            Field::Absent,
            Field::Tables(self.buffers.clone()),
        ];
        let mut builder = FlatBufferBuilder::new();
        let root = write_table(&mut builder, &model);
        builder.finish(root, Some("TFL3"));
        builder.finished_data().into()
    }
}

fn write_table(builder: &mut FlatBufferBuilder<'_>, fields: &[Field]) -> WIPOffset<()> {
    let mut write_child = |field: &Field| {
        Some(match field {
            Field::Bytes(values) => builder.create_vector(values).value(),
            Field::Ints(values) => builder.create_vector(values).value(),
            Field::Longs(values) => builder.create_vector(values).value(),
            Field::Floats(values) => builder.create_vector(values).value(),
            Field::Text(text) => builder.create_string(text).value(),
            Field::Table(fields) => write_table(builder, fields).value(),
            Field::Tables(tables) => {
                let tables: Vec<_> = tables.iter().map(|it| write_table(builder, it)).collect();
                builder.create_vector(&tables).value()
            }
            _ => return None,
        })
    };
    let children: Vec<_> = fields.iter().map(&mut write_child).collect();
    let start = builder.start_table();
    for (position, (field, child)) in (0..).zip(fields.iter().zip(children)) {
        let slot = flatbuffers::field_index_to_field_offset(position);
        match (field, child) {
            (_, Some(child)) => builder.push_slot_always(slot, WIPOffset::<()>::new(child)),
            (Field::Byte(value), _) => builder.push_slot_always(slot, *value),
            (Field::Int(value), _) => builder.push_slot_always(slot, *value),
            (Field::Float(value), _) => builder.push_slot_always(slot, *value),
            _ => {}
        }
    }
    WIPOffset::new(builder.end_table(start).value())
}
