//! Muon (Jordan et al., 2024): momentum, made nearly orthogonal layer by layer. Each direction of a layer
//! then learns at the same rate, which takes far fewer batches than Adam.

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

use crate::models::auto::dense::Dense;
use crate::models::auto::network::WEIGHTS;

const MOMENTUM: f32 = 0.95;
const WEIGHT_DECAY: f32 = 0.15;
/// The quintic that takes all singular values to about 1, and how often it is applied.
const NEWTON_SCHULZ: [f32; 3] = [3.4445, -4.7750, 2.0315];
const ITERATIONS: usize = 5;

pub struct Muon {
    layers: Vec<Dense>,
    momentum: Vec<f32>,
}

impl Muon {
    pub fn new(layers: Vec<Dense>) -> Self {
        Self { layers, momentum: vec![0.0; WEIGHTS] }
    }

    pub fn step(&mut self, weights: &mut [f32], gradient: &mut [f32], rate: f32) {
        // Every batch counts alike, so one wild series cannot steer many steps.
        let norm = norm(gradient);
        if !norm.is_normal() {
            return;
        }
        for (gradient, momentum) in gradient.iter_mut().zip(&mut self.momentum) {
            // The constant keeps the momentum of an unused weight from becoming subnormal.
            *momentum = MOMENTUM * *momentum + *gradient / norm + 1e-12;
            *gradient = *gradient / norm + MOMENTUM * *momentum;
        }
        let updates: Vec<_> =
            self.layers.par_iter().map(|&layer| orthogonalised(layer, gradient)).collect();
        for (layer, update) in self.layers.iter().zip(updates) {
            let mut block =
                ArrayViewMut2::from_shape(update.dim(), &mut weights[layer.start..layer.end()])
                    .expect("the update has the layer's shape");
            // This makes a step about as large as Adam's at the same rate.
            let gain = 0.2 * (layer.inputs.max(layer.outputs) as f32).sqrt();
            block.zip_mut_with(&update, |weight, update| {
                *weight -= rate * (gain * update + WEIGHT_DECAY * *weight)
            });
        }
    }
}

fn norm(values: &[f32]) -> f32 {
    ArrayView1::from(values).dot(&ArrayView1::from(values)).sqrt()
}

/// A layer's part of `all`, with its biases as the last row.
fn orthogonalised(layer: Dense, all: &[f32]) -> Array2<f32> {
    let values = &all[layer.start..layer.end()];
    let block = ArrayView2::from_shape((layer.inputs + 1, layer.outputs), values)
        .expect("the layer has this many weights");
    let is_tall = layer.inputs >= layer.outputs;
    let mut wide = &if is_tall { block.reversed_axes() } else { block } / (norm(values) + 1e-12);
    let [linear, cubic, quintic] = NEWTON_SCHULZ;
    for _ in 0..ITERATIONS {
        let gram = wide.dot(&wide.t());
        let mut factor = quintic * gram.dot(&gram) + cubic * gram;
        factor.diag_mut().mapv_inplace(|value| value + linear);
        wide = factor.dot(&wide);
    }
    if is_tall { wide.reversed_axes() } else { wide }
}
