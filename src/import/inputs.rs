//! Settles the shape and element type of each input, from the model and the [`Options`].

use std::collections::BTreeMap;

use deeploy_dialects::ir::prelude::*;
use deeploy_dialects::ir::{DYNAMIC, check_shape};
use itertools::Itertools;

use super::Options;

/// The size of an axis, as a model declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Size {
    /// A number.
    Fixed(i64),
    /// A symbol, which has one value wherever it occurs.
    Named(String),
    /// Left open. The user calls it `INPUT:AXIS`.
    Unnamed,
}

/// An input, as a model declares it.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Declared {
    pub name: String,
    pub element: Element,
    pub shape: Vec<Size>,
}

/// An input whose type is settled.
#[derive(Clone, Debug)]
pub struct Input {
    /// Its name in the model.
    pub name: String,
    /// Its static type, with the element that the user gave, if any.
    pub ty: TensorType,
    /// The value that `--set` gave. Such an input is no argument of the network.
    pub value: Option<Dense>,
}

impl Declared {
    /// An input whose [`DYNAMIC`] sizes have no names.
    pub fn with_open_sizes(name: String, element: Element, shape: &[i64]) -> Self {
        let size = |&size| if size == DYNAMIC { Size::Unnamed } else { Size::Fixed(size) };
        Self { name, element, shape: shape.iter().map(size).collect() }
    }

    /// What the user calls an axis whose size is open.
    fn symbol(&self, axis: usize) -> Option<String> {
        match &self.shape[axis] {
            Size::Fixed(_) => None,
            Size::Named(name) => Some(name.clone()),
            Size::Unnamed => Some(format!("{}:{axis}", self.name)),
        }
    }

    fn symbols(&self) -> impl Iterator<Item = (usize, String)> {
        (0..self.shape.len()).filter_map(|axis| Some((axis, self.symbol(axis)?)))
    }

    fn is_scalar(&self) -> bool {
        self.shape.iter().all(|size| *size == Size::Fixed(1))
    }

    fn size(&self, axis: usize, sizes: &Sizes) -> Option<i64> {
        match self.shape[axis] {
            Size::Fixed(size) => Some(size),
            _ => sizes.get(&self.symbol(axis)?).copied(),
        }
    }

    fn parse_value(&self, text: &str) -> Result<Dense> {
        let fits = |value: &i64| self.element.holds(*value, *value);
        let value = match (self.element, text) {
            (Element::F32, _) => text.parse().ok().map(Scalar::Float),
            (Element::Bool, "true" | "false") => Some(Scalar::Int((text == "true").into())),
            _ => text.parse().ok().filter(fits).map(Scalar::Int),
        };
        let (name, element) = (&self.name, self.element);
        let value = value.ok_or(format!("--set {name}={text}: that is no value of {element}"))?;
        Ok(Dense::splat(vec![1; self.shape.len()], element, value))
    }
}

type Sizes = BTreeMap<String, i64>;

/// Settles every input. An open size comes from `--set`, else from the arrays; failing both, a
/// leading one is 1, which is added to `notes`.
pub fn resolve(
    declared: &[Declared],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Input>> {
    let (mut sizes, mut values) = (Sizes::new(), BTreeMap::new());
    Error::gather(options.set.iter().map(|(name, text)| {
        if declared.iter().flat_map(Declared::symbols).any(|(_, symbol)| symbol == *name) {
            let size = text.parse().ok().filter(|&size| size >= 0);
            sizes
                .insert(name.clone(), size.ok_or(format!("--set {name}={text}: that is no size"))?);
        } else {
            let input = declared.iter().find(|input| input.is_scalar() && input.name == *name);
            values.insert(name, input.ok_or_else(|| unknown(name, declared))?.parse_value(text)?);
        }
        Ok(())
    }))?;
    let fed = declared.iter().filter(|input| !values.contains_key(&input.name)).collect_vec();
    for (input, array) in fed.iter().zip(&options.array_shapes) {
        take_sizes(input, array, &mut sizes);
    }
    for (_, symbol) in fed.iter().flat_map(|input| input.symbols()).filter(|(axis, _)| *axis == 0) {
        sizes.entry(symbol).or_insert_with_key(|symbol| {
            notes.push(format!("the leading dimension {symbol:?} is taken as 1; --set changes it"));
            1
        });
    }
    let open = fed.iter().flat_map(|input| input.symbols()).map(|(_, symbol)| symbol).unique();
    Error::gather(open.filter(|symbol| !sizes.contains_key(symbol)).map(|symbol| {
        Err::<(), _>(
            Error::new(format!("the dimension {symbol:?} has no size"))
                .remedy(format!("fix it with --set {symbol}=N")),
        )
    }))?;
    let elements = given_elements(&fed, options)?;
    Error::gather(declared.iter().map(|input| {
        let name = input.name.clone();
        let shape = (0..input.shape.len()).filter_map(|axis| input.size(axis, &sizes));
        let element = elements.get(&name).copied().unwrap_or(input.element);
        let ty = TensorType::new(shape.collect(), element);
        check_shape(&ty.shape).map_err(|reason| format!("input {name:?}: {reason}"))?;
        Ok(Input { value: values.remove(&name), name, ty })
    }))
}

fn unknown(name: &str, declared: &[Declared]) -> Error {
    let symbols = declared.iter().flat_map(Declared::symbols).map(|(_, symbol)| symbol);
    let scalars = declared.iter().filter(|it| it.is_scalar()).map(|input| input.name.clone());
    let known = symbols.chain(scalars).unique().map(|name| format!("{name:?}")).join(", ");
    Error::new(format!("--set names {name:?}, which is no open dimension or scalar input")).remedy(
        if known.is_empty() { "this model has none".into() } else { format!("it has {known}") },
    )
}

/// Takes the open sizes of `input` from an array of its rank, or one size from any array's count.
fn take_sizes(input: &Declared, array: &[i64], sizes: &mut Sizes) {
    let open = input.symbols().filter(|(_, symbol)| !sizes.contains_key(symbol)).collect_vec();
    if array.len() == input.shape.len() {
        sizes.extend(open.into_iter().map(|(axis, symbol)| (symbol, array[axis])));
    } else if let [(_, symbol)] = &open[..] {
        let known = (0..input.shape.len()).filter_map(|axis| input.size(axis, sizes));
        let size = array.iter().product::<i64>().checked_div(known.fold(1, i64::saturating_mul));
        sizes.extend(size.map(|size| (symbol.clone(), size)));
    }
}

/// The element types that the user gives, by input. Samples speak only for declared floats.
fn given_elements(fed: &[&Declared], options: &Options) -> Result<BTreeMap<String, Element>> {
    let sampled = fed.iter().zip(&options.types_from).filter(|(input, _)| input.element.is_float());
    let sampled = sampled.filter_map(|(input, element)| Some((input.name.clone(), (*element)?)));
    let named = Error::gather(options.input_types.iter().map(|(name, element)| {
        if fed.iter().any(|input| input.name == *name) {
            return Ok((name.clone(), *element));
        }
        let names = fed.iter().map(|input| format!("{:?}", input.name)).join(", ");
        Err(Error::new(format!("--input-type names {name:?}, which is no input"))
            .remedy(format!("the inputs are {names}")))
    }))?;
    Ok(sampled.chain(named).collect())
}
