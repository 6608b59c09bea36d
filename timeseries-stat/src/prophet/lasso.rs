//! Least squares with normal priors on some coefficients and a Laplace prior on the others, solved
//! exactly by an active set.
//!
//! Between changes of sign the Laplace term is linear, so one linear solve gives the optimum for a
//! guess at which coefficients are positive, negative and 0. The guess is then corrected: one that
//! would cross 0 stops there, and one at 0 whose gradient is steeper than the prior is freed.

use std::iter::zip;
use std::ops::Range;

use crate::numeric::NormalEquations;
use crate::numeric::linalg::{Cholesky, dot, submatrix, symmetric_product};

/// Keeps the system solvable when features repeat each other and the noise is next to nothing.
const JITTER: f64 = 1e-13;

/// ½ |r − J (x − origin)|² + variance × (½ Σ precision x² + Σ |x| / scale), up to a constant.
pub(super) struct Lasso<'a> {
    pub equations: NormalEquations,
    pub origin: &'a [f64],
    pub precisions: &'a [f64],
    /// The coefficients under the Laplace prior, and its scale.
    pub sparse: Range<usize>,
    pub scale: f64,
}

impl Lasso<'_> {
    /// How much the sum of squares is lower at `x` than at the origin.
    pub fn reduction(&self, x: &[f64]) -> f64 {
        let step = self.step_to(x);
        let mut slopes = symmetric_product(&self.equations.matrix, &step);
        zip(&mut slopes, &self.equations.right_side)
            .for_each(|(slope, right)| *slope = 2.0 * right - *slope);
        dot(&step, &slopes)
    }

    /// Moves `x` to the optimum for this variance of the noise. Returns whether every system on
    /// the way could be solved.
    pub fn solve(&self, x: &mut [f64], variance: f64) -> bool {
        let threshold = variance / self.scale;
        let sign =
            |i: usize| if self.sparse.contains(&i) && x[i] != 0.0 { x[i].signum() } else { 0.0 };
        let mut signs = Vec::from_iter((0..x.len()).map(sign));
        let mut gradient = self.gradient(x, variance);
        // Every round lowers the cost, so no guess comes twice; the bound is for rounding.
        for _ in 0..20 * (self.sparse.len() + 1) {
            let active: Vec<usize> =
                (0..x.len()).filter(|i| !self.sparse.contains(i) || signs[*i] != 0.0).collect();
            let mut system = submatrix(&self.equations.matrix, &active);
            for (index, &i) in active.iter().enumerate() {
                let diagonal = &mut system[[index, index]];
                *diagonal += JITTER * *diagonal + variance * self.precisions[i];
            }
            let Some(factor) = Cholesky::new(system) else { return false };
            let downhill = active.iter().map(|&i| -(gradient[i] + threshold * signs[i]));
            let step = factor.solve(downhill.collect());

            let crossing = zip(&active, &step).filter(|&(&i, step)| signs[i] * (x[i] + step) < 0.0);
            let shares = crossing.map(|(&i, step)| (-x[i] / step, i));
            let first = shares.min_by(|(a, _), (b, _)| a.total_cmp(b));
            let share = first.map_or(1.0, |(share, _)| share);
            zip(&active, &step).for_each(|(&i, step)| x[i] += share * step);
            if let Some((_, i)) = first {
                x[i] = 0.0;
                signs[i] = 0.0;
            }
            gradient = self.gradient(x, variance);
            if first.is_some() {
                if share > 0.0 {
                    continue;
                }
                // The one just freed went the wrong way, which only rounding can cause.
                break;
            }
            let violates =
                |&i: &usize| signs[i] == 0.0 && gradient[i].abs() > threshold * (1.0 + 1e-9);
            let violators = self.sparse.clone().filter(violates);
            match violators.max_by(|&a, &b| gradient[a].abs().total_cmp(&gradient[b].abs())) {
                Some(i) => signs[i] = -gradient[i].signum(),
                None => break,
            }
        }
        true
    }

    /// Of everything but the Laplace term.
    fn gradient(&self, x: &[f64], variance: f64) -> Vec<f64> {
        let mut gradient = symmetric_product(&self.equations.matrix, &self.step_to(x));
        for (i, slope) in gradient.iter_mut().enumerate() {
            *slope = *slope - self.equations.right_side[i] + variance * (self.precisions[i] * x[i]);
        }
        gradient
    }

    fn step_to(&self, x: &[f64]) -> Vec<f64> {
        zip(x, self.origin).map(|(to, from)| to - from).collect()
    }
}
