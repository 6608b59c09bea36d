//! ε-SVR by sequential minimal optimisation, with second-order choice of pairs (Fan, Chen and Lin
//! 2005).
//!
//! It minimises ½ βᵀKβ − yᵀβ + ε Σ|β| over −C ≤ β ≤ C with Σβ = 0, and predicts
//! Σ βᵢ K(xᵢ, x) + bias. Each step moves weight from one example to another.

use std::iter::zip;

use ndarray::Array2;
use timeseries_core::{Context, Result, Termination, stats};

use crate::numeric::linalg::{add_scaled, rows};

/// The optimum counts as reached when no pair can gain more than this per unit of weight.
const TOLERANCE: f64 = 1e-4;
const STEPS_PER_EXAMPLE: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub c: f64,
    pub epsilon: f64,
    pub gamma: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Machine {
    /// The support vectors, one after another.
    pub(super) vectors: Vec<f64>,
    pub weights: Vec<f64>,
    pub(super) bias: f64,
    pub(super) gamma: f64,
    pub termination: Termination,
}

impl Machine {
    /// `inputs` holds one example after another, and there is at least one.
    pub fn train(
        inputs: &[f64],
        targets: &[f64],
        settings: Settings,
        context: &Context,
    ) -> Result<Self> {
        let count = targets.len();
        let Settings { c, epsilon, gamma } = settings;
        let width = inputs.len() / count;
        let mut kernel = Kernel::new(inputs, width, gamma);
        // Each example's target less its prediction without the bias.
        let mut weights = vec![0.0; count];
        let mut errors = targets.to_vec();
        // What raising a weight gains, and what lowering it loses, is its error plus these.
        let offsets = |weight: f64| {
            let up = if weight < 0.0 {
                epsilon
            } else if weight < c {
                -epsilon
            } else {
                f64::NEG_INFINITY
            };
            let down = if weight > 0.0 {
                -epsilon
            } else if weight > -c {
                epsilon
            } else {
                f64::INFINITY
            };
            (up, down)
        };
        let (mut ups, mut downs): (Vec<f64>, Vec<f64>) =
            weights.iter().map(|&weight| offsets(weight)).unzip();

        let mut termination = Termination::IterationLimit;
        let mut bias = 0.0;
        for _ in 0..STEPS_PER_EXAMPLE * count.max(100) {
            context.check()?;
            let (raised, gain) = largest(zip(&errors, &ups).map(|(error, up)| error + up));
            let least_loss = zip(&errors, &downs)
                .fold(f64::INFINITY, |least, (error, down)| least.min(error + down));
            bias = gain.midpoint(least_loss);
            if gain - least_loss < TOLERANCE || context.is_overdue() {
                termination = if context.is_overdue() {
                    Termination::Deadline
                } else {
                    Termination::Converged
                };
                break;
            }
            let curvature = |similarity: f32| (2.0 - 2.0 * f64::from(similarity)).max(1e-12);
            let slopes = zip(&errors, &downs).map(|(error, down)| (gain - error - down).max(0.0));
            let (lowered, _) = largest(
                zip(slopes, kernel.row(raised)).map(|(slope, &k)| slope * slope / curvature(k)),
            );

            // The cost has a kink at 0, so a step ends there at the latest.
            let ceiling = if weights[raised] < 0.0 { 0.0 } else { c };
            let floor = if weights[lowered] > 0.0 { 0.0 } else { -c };
            let room_up = ceiling - weights[raised];
            let room_down = weights[lowered] - floor;
            let ideal =
                (gain - errors[lowered] - downs[lowered]) / curvature(kernel.row(raised)[lowered]);
            let step = ideal.min(room_up).min(room_down);
            for (example, change, room, edge) in
                [(raised, step, room_up, ceiling), (lowered, -step, room_down, floor)]
            {
                weights[example] = if step == room { edge } else { weights[example] + change };
                (ups[example], downs[example]) = offsets(weights[example]);
                zip(&mut errors, kernel.row(example))
                    .for_each(|(error, &k)| *error -= change * f64::from(k));
            }
        }
        let on_margin = (0..count)
            .filter(|&i| ups[i] == downs[i] && weights[i] != 0.0)
            .map(|i| errors[i] + ups[i]);
        let bias = Some(stats::average(on_margin)).filter(|mean| !mean.is_nan()).unwrap_or(bias);
        let vectors = zip(inputs.chunks(width), &weights).filter(|(_, weight)| **weight != 0.0);
        let vectors = vectors.flat_map(|(input, _)| input).copied().collect();
        weights.retain(|&weight| weight != 0.0);
        Ok(Self { vectors, weights, bias, gamma, termination })
    }

    pub fn predict(&self, input: &[f64]) -> f64 {
        let distance =
            |vector: &[f64]| zip(vector, input).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
        let similarities =
            self.vectors.chunks(input.len()).map(|vector| (-self.gamma * distance(vector)).exp());
        self.bias + zip(similarities, &self.weights).map(|(k, weight)| k * weight).sum::<f64>()
    }
}

/// The first of the largest values, with its index.
fn largest(values: impl Iterator<Item = f64>) -> (usize, f64) {
    let larger = |best @ (_, most), next @ (_, value)| if value > most { next } else { best };
    values.enumerate().fold((0, f64::NEG_INFINITY), larger)
}

/// Rows of the kernel matrix, each computed when first needed. f32 halves their memory.
struct Kernel {
    /// A column per example.
    examples: Array2<f64>,
    squares: Vec<f64>,
    rows: Vec<Vec<f32>>,
    gamma: f64,
}

impl Kernel {
    fn new(inputs: &[f64], width: usize, gamma: f64) -> Self {
        let count = inputs.len() / width;
        let examples = Array2::from_shape_fn((width, count), |(lag, i)| inputs[i * width + lag]);
        let squares = inputs.chunks(width).map(|input| input.iter().map(|x| x * x).sum()).collect();
        Self { rows: vec![Vec::new(); count], examples, squares, gamma }
    }

    fn row(&mut self, example: usize) -> &[f32] {
        if self.rows[example].is_empty() {
            let mut products = vec![0.0; self.squares.len()];
            rows(&self.examples).for_each(|lag| add_scaled(&mut products, lag[example], lag));
            let distances = zip(&products, &self.squares)
                .map(|(p, square)| square + self.squares[example] - 2.0 * p);
            self.rows[example] =
                distances.map(|distance| (-self.gamma * distance.max(0.0)).exp() as f32).collect();
        }
        &self.rows[example]
    }
}
