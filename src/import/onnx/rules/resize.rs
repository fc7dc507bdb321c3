//! `Resize` and `Upsample`. The weights are worked out here, one axis at a time.

use deeploy_dialects::ir::check_shape;
use deeploy_passes::graph::only_at;

use super::prelude::*;

rules! {
    /// The scales, sizes and region are known.
    "Resize" [
        antialias, axes, coordinate_transformation_mode, cubic_coeff_a, exclude_outside,
        extrapolation_value, keep_aspect_ratio_policy, mode, nearest_mode
    ] Whole => |graph, node| resize(graph, node, node.opset < 11);
    "Upsample" [mode, scales] Whole => |graph, node| resize(graph, node, true);
}

/// How one axis changes.
#[derive(Clone, Copy)]
struct Stretch {
    axis: usize,
    from: f64,
    to: f64,
    scale: f64,
    /// The part of the axis that is kept, as fractions of it.
    region: (f64, f64),
}

/// Where an index of the result lies in the input.
type Transformation = fn(Stretch, f64) -> f64;

const CROP: &str = "tf_crop_and_resize";
const ASYMMETRIC: Transformation = |it, x| x / it.scale;
const HALF_PIXEL: Transformation = |it, x| (x + 0.5) / it.scale - 0.5;

const TRANSFORMATIONS: [(&str, Transformation); 7] = [
    ("half_pixel", HALF_PIXEL),
    ("half_pixel_symmetric", |it, x| HALF_PIXEL(it, x) + (it.from - it.to / it.scale) / 2.0),
    ("pytorch_half_pixel", |it, x| if it.to > 1.0 { HALF_PIXEL(it, x) } else { 0.0 }),
    ("align_corners", |it, x| if it.to > 1.0 { x * (it.from - 1.0) / (it.to - 1.0) } else { 0.0 }),
    ("asymmetric", ASYMMETRIC),
    ("tf_half_pixel_for_nn", |it, x| (x + 0.5) / it.scale),
    (CROP, |it, x| {
        let progress = if it.to > 1.0 { x / (it.to - 1.0) } else { 0.5 };
        (it.region.0 + progress * (it.region.1 - it.region.0)) * (it.from - 1.0)
    }),
];

/// Picks the one scale that keeps the aspect ratio.
type Policy = fn(f64, f64) -> f64;

type Rounding = fn(f32) -> f32;

const ROUNDINGS: [(&str, Rounding); 4] = [
    ("round_prefer_floor", |x| (x - 0.5).ceil()),
    ("round_prefer_ceil", |x| (x + 0.5).floor()),
    ("floor", f32::floor),
    ("ceil", f32::ceil),
];

/// The weight of a sample by its distance.
#[derive(Clone, Copy)]
enum Filter {
    Linear,
    Cubic(f64),
}

impl Filter {
    fn radius(self) -> f64 {
        if matches!(self, Self::Linear) { 1.0 } else { 2.0 }
    }

    fn weight(self, distance: f64) -> f64 {
        match (self, distance.abs()) {
            (_, x) if x >= self.radius() => 0.0,
            (Self::Linear, x) => 1.0 - x,
            (Self::Cubic(a), x) if x <= 1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
            (Self::Cubic(a), x) => a * (x - 1.0) * (x - 2.0) * (x - 2.0),
        }
    }

    /// The indices and weights of the samples around `centre`, on an axis whose end is `last`.
    fn blend(self, centre: f64, width: f64, last: i64, excludes_outside: bool) -> Vec<(i64, f32)> {
        let reach = self.radius() * width;
        let near = ((centre - reach).ceil() as i64..=(centre + reach).floor() as i64)
            .filter(|index| !excludes_outside || (0..=last).contains(index))
            .map(|index| (index.clamp(0, last), self.weight((index as f64 - centre) / width)))
            .filter(|(_, weight)| *weight != 0.0);
        let total: f64 = near.clone().map(|(_, weight)| weight).sum();
        near.map(|(index, weight)| (index, (weight / total) as f32)).collect()
    }
}

/// The early form, before opset 11, has the scales as input 1, and no choice of coordinates.
fn resize(graph: &mut Graph<'_>, node: &Node<'_>, is_early: bool) -> Result<Value> {
    let mut value = node.input(0)?;
    let cubic = Filter::Cubic(node.attr_or("cubic_coeff_a", -0.75f32)?.into());
    let filters = [("nearest", None), ("linear", Some(Filter::Linear)), ("cubic", Some(cubic))];
    let filter = node.choice("mode", &filters)?;
    let mode = "coordinate_transformation_mode";
    let transform = if is_early { ASYMMETRIC } else { node.choice(mode, &TRANSFORMATIONS)? };
    let crops = node.attr::<String>(mode)?.is_some_and(|mode| mode == CROP);
    let element =
        if node.is_whole && filter.is_some() { Element::F32 } else { graph.element(value) };
    if filter.is_some() && !element.is_float() {
        return Err(Error::new("interpolates integers, whose rounding ONNX leaves open")
            .remedy("cast them to float first, or use the mode nearest"));
    }
    for stretch in stretches(node, &graph.shape(value), is_early, crops)? {
        let Stretch { axis, from, to, scale, .. } = stretch;
        let centres = (0..to as i64).map(|index| transform(stretch, index as f64)).collect_vec();
        if to == from && centres.iter().zip(0..).all(|(&centre, index)| centre == f64::from(index))
        {
            continue;
        }
        let last = from as i64 - 1;
        ensure!(last >= 0, "cannot resize an empty axis");
        value = if let Some(filter) = filter {
            let width =
                if node.attr_or("antialias", false)? { scale.recip().max(1.0) } else { 1.0 };
            let excludes = node.attr_or("exclude_outside", false)?;
            let blends = centres.iter().map(|&centre| filter.blend(centre, width, last, excludes));
            graph.interpolate(value, axis, &blends.collect_vec())?
        } else {
            let early = if scale < 1.0 { f32::ceil } else { f32::floor };
            let round = if is_early { early } else { node.choice("nearest_mode", &ROUNDINGS)? };
            // In single precision, 1 / 0.33333334 is the 3 that the exporter meant.
            let nearest =
                centres.iter().map(|&centre| (round(centre as f32) as i64).clamp(0, last));
            graph.take(value, axis, nearest.collect())?
        };
        if crops {
            let inside = centres.iter().map(|it| i64::from((0.0..=from - 1.0).contains(it)));
            let shape = only_at(axis, to as i64, 1, graph.rank(value));
            let terms = [graph.constant(Dense::new(shape, Element::Bool, inside)), value];
            let filler = node.attr_or("extrapolation_value", 0f32)?;
            let element = if node.is_whole { Element::F32 } else { element };
            value = graph.formula(terms, element, |[inside, x]| inside.select(x, filler))?;
        }
    }
    Ok(value)
}

fn stretches(node: &Node<'_>, shape: &[i64], is_early: bool, crops: bool) -> Result<Vec<Stretch>> {
    let numbers = |position| -> Result<Vec<f64>> {
        let values = node.optional_known(position)?;
        Ok(values.iter().flat_map(Dense::values).map(|it| it.as_float().into()).collect())
    };
    let axes = axes(&node.attr_or("axes", (0..shape.len() as i64).collect_vec())?, shape.len())?;
    let (count, from) = (axes.len(), axes.iter().map(|&axis| shape[axis] as f64).collect_vec());
    let (mut scales, mut sizes) = (numbers(if is_early { 1 } else { 2 })?, numbers(3)?);
    scales.extend(node.attr_or("scales", Vec::<f32>::new())?.into_iter().map(f64::from));
    ensure!(
        [[count, 0], [0, count]].contains(&[scales.len(), sizes.len()]),
        "needs either {count} scales or {count} sizes"
    );
    let region = if crops { numbers(1)? } else { [vec![0.0; count], vec![1.0; count]].concat() };
    let is_near = |bound: &f64| bound.abs() < 1e6;
    ensure!(
        region.len() == 2 * count && region.iter().all(is_near),
        "needs a region for each axis"
    );
    if sizes.is_empty() {
        sizes = izip!(&from, &scales).map(|(a, b)| f64::from((a * b) as f32).floor()).collect();
    } else {
        scales = izip!(&sizes, &from)
            .map(|(to, from)| if to == from { 1.0 } else { to / from })
            .collect();
        let policies: [(_, Option<Policy>); 3] =
            [("stretch", None), ("not_larger", Some(f64::min)), ("not_smaller", Some(f64::max))];
        let policy = node.choice("keep_aspect_ratio_policy", &policies)?;
        if let Some(scale) = policy.and_then(|pick| scales.iter().copied().reduce(pick)) {
            (scales, sizes) = from.iter().map(|from| (scale, (from * scale).round())).unzip();
        }
    }
    ensure!(scales.iter().all(|&scale| scale > 0.0), "needs positive scales, not {scales:?}");
    check_shape(&sizes.iter().map(|&size| size as i64).collect_vec())?;
    let stretch = |at: usize| Stretch {
        axis: axes[at],
        from: from[at],
        to: sizes[at],
        scale: scales[at],
        region: (region[at], region[count + at]),
    };
    Ok((0..count).map(stretch).collect())
}
