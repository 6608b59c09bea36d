//! Sample paths, and quantiles from them.

use ndarray::{Array2, ArrayView1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::Model;
use crate::{Request, stats};

/// Puts the standard error of a 0.9 quantile at 4% of a standard deviation.
const PATHS_FOR_QUANTILES: usize = 2000;

/// Random numbers that depend on a seed alone.
#[derive(Clone, Debug)]
pub struct Noise(Xoshiro256PlusPlus);

impl Noise {
    /// The stream for `seed`.
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// A draw from the standard normal distribution.
    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    /// A draw from the uniform distribution on [0, 1).
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }
}

/// The requested paths, over the last `request.horizon()` steps of `point`.
pub(super) fn paths(model: &impl Model, point: &[f64], request: &Request) -> Array2<f64> {
    let mut paths = Array2::zeros((request.paths(), request.horizon()));
    run(model, point, request.paths(), request.seed(), |step, values| {
        if let Some(column) = (step + request.horizon()).checked_sub(point.len()) {
            paths.column_mut(column).assign(&ArrayView1::from(values));
        }
    });
    paths
}

/// The requested quantiles, over all steps of `point`.
pub(super) fn quantiles(model: &impl Model, point: &[f64], request: &Request) -> Vec<Vec<f64>> {
    let mut quantiles = vec![Vec::new(); request.levels().len()];
    run(model, point, PATHS_FOR_QUANTILES, request.seed(), |_, values| {
        let sorted = stats::sorted(values);
        for (quantile, &level) in quantiles.iter_mut().zip(request.levels()) {
            quantile.push(stats::quantile_of_sorted(&sorted, level));
        }
    });
    quantiles
}

fn run(
    model: &impl Model,
    point: &[f64],
    paths: usize,
    seed: u64,
    mut take: impl FnMut(usize, &[f64]),
) {
    let (mut noise, mut values) = (Noise::new(seed), vec![0.0; paths]);
    let mut simulate = model.simulator(point, paths);
    for step in 0..point.len() {
        simulate(step, &mut noise, &mut values);
        take(step, &values);
    }
}
