//! The functions that a recurrent layer may apply to its gates.

use crate::import::onnx::rules::prelude::*;

type Formula = for<'f> fn(Term<'f>, f32, f32) -> Term<'f>;

/// Each function's name, the defaults of the parameters alpha and beta that it takes, and itself.
const FUNCTIONS: [(&str, &[f32], Formula); 11] = [
    ("Relu", &[], |x, _, _| x.max(0.0)),
    ("Tanh", &[], |x, _, _| x.map(Function::Tanh)),
    ("Sigmoid", &[], |x, _, _| x.sigmoid()),
    ("Softsign", &[], |x, _, _| x.softsign()),
    ("Softplus", &[], |x, _, _| x.softplus()),
    ("Elu", &[1.0], |x, alpha, _| x.elu(alpha)),
    ("LeakyRelu", &[0.01], |x, alpha, _| x.leaky_relu(alpha)),
    ("ThresholdedRelu", &[1.0], |x, alpha, _| x.lift(alpha).less(x).select(x, 0.0)),
    ("Affine", &[1.0, 0.0], |x, alpha, beta| x * alpha + beta),
    ("ScaledTanh", &[1.0, 1.0], |x, alpha, beta| (x * beta).map(Function::Tanh) * alpha),
    ("HardSigmoid", &[0.2, 0.5], |x, alpha, beta| x.hard_sigmoid(alpha, beta)),
];

/// A function with its parameters.
#[derive(Clone, Copy)]
pub struct Activation {
    formula: Formula,
    parameters: [f32; 2],
    clip: Option<f32>,
}

impl Activation {
    /// Those of a node: as many as `defaults` for each of its directions.
    pub fn all(node: &Node<'_>, defaults: &[&str], directions: usize) -> Result<Vec<Self>> {
        let usual = defaults.repeat(directions).into_iter().map(String::from).collect_vec();
        let (count, names) = (usual.len(), node.attr_or("activations", usual)?);
        // The specification's default for RNN names two, whatever the direction.
        let is_spare = names.len() == 2 && count == 1;
        ensure!(names.len() == count || is_spare, "needs {count} activations, not {names:?}");
        let clip: Option<f32> = node.attr("clip")?;
        ensure!(clip.is_none_or(|clip| clip > 0.0), "needs a positive clip");
        // Each function takes from these lists only the parameters that it has.
        let listed = |name| node.attr_or(name, Vec::<f32>::new()).map(Vec::into_iter);
        let mut lists = [listed("activation_alpha")?, listed("activation_beta")?];
        let activation = |name: &String| {
            let found = FUNCTIONS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name));
            let &(_, defaults, formula) = found.ok_or_else(|| {
                let known = FUNCTIONS.iter().map(|(name, ..)| name).join(", ");
                Error::new(format!("does not support the activation {name:?}"))
                    .remedy(format!("use one of {known}"))
            })?;
            let mut parameters = [0.0; 2];
            for (parameter, list, &default) in izip!(&mut parameters, &mut lists, defaults) {
                *parameter = list.next().unwrap_or(default);
            }
            Ok(Self { formula, parameters, clip })
        };
        names[..count].iter().map(activation).collect()
    }

    /// The function of `x`.
    pub fn of(self, x: Term<'_>) -> Term<'_> {
        (self.formula)(x, self.parameters[0], self.parameters[1])
    }

    /// The function of a gate's sum, which is first clipped.
    pub fn of_gate(self, sum: Term<'_>) -> Term<'_> {
        self.of(self.clip.map_or(sum, |clip| sum.clamp(-clip, clip)))
    }
}
