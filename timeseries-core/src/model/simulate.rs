//! Sample paths, and quantiles from them.

use ndarray::{Array2, ArrayView1};

use crate::rng::Noise;
use crate::{Request, stats};

/// The requested paths, over the last `request.horizon()` of `steps` steps.
#[doc(hidden)]
pub fn simulated_paths(
    mut simulate: impl FnMut(usize, &mut Noise, &mut [f64]),
    steps: usize,
    fingerprint: u64,
    request: &Request,
) -> Array2<f64> {
    let (mut rng, mut values) =
        (Noise::new(request.seed() ^ fingerprint), vec![0.0; request.paths()]);
    let mut paths = Array2::zeros((request.paths(), request.horizon()));
    for step in 0..steps {
        simulate(step, &mut rng, &mut values);
        if let Some(column) = (step + request.horizon()).checked_sub(steps) {
            paths.column_mut(column).assign(&ArrayView1::from(&values));
        }
    }
    paths
}

/// For each of the request's levels, the quantile of each of `steps` steps, over `paths` paths of a
/// [simulator](super::Model::simulator). Only one step's values are held at a time.
#[doc(hidden)]
pub fn simulated_quantiles(
    mut simulate: impl FnMut(usize, &mut Noise, &mut [f64]),
    steps: usize,
    paths: usize,
    request: &Request,
) -> Vec<Vec<f64>> {
    let (mut rng, mut values) = (Noise::new(request.seed()), vec![0.0; paths]);
    let mut quantiles = vec![Vec::new(); request.levels().len()];
    for step in 0..steps {
        simulate(step, &mut rng, &mut values);
        for (quantile, &level) in quantiles.iter_mut().zip(request.levels()) {
            quantile.push(stats::select_quantile(&mut values, level));
        }
    }
    quantiles
}
