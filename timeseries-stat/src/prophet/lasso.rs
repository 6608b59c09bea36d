//! Least squares with normal priors on some coefficients and a Laplace prior on the others, solved
//! exactly by an active set.
//!
//! Between changes of sign the Laplace term is linear, so one linear solve gives the optimum for a
//! guess at which coefficients are positive, negative and 0. The guess is then corrected: one that
//! would cross 0 stops there, and one at 0 that is pulled harder than the prior holds it is let go.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

/// Keeps the system solvable when features repeat each other and the noise is next to nothing.
const JITTER: f64 = 1e-13;

/// ½ |r − J (x − origin)|² + variance × (½ Σ precision x² + Σ |x| / scale), up to a constant.
pub(super) struct Lasso<'a> {
    /// JᵀJ and Jᵀr.
    pub square: DMatrix<f64>,
    pub right: DVector<f64>,
    pub origin: &'a DVector<f64>,
    pub precisions: &'a DVector<f64>,
    /// The coefficients under the Laplace prior, and its scale.
    pub sparse: Range<usize>,
    pub scale: f64,
}

impl Lasso<'_> {
    /// How much the sum of squares is lower at `x` than at the origin.
    pub fn reduction(&self, x: &DVector<f64>) -> f64 {
        let step = x - self.origin;
        step.dot(&(2.0 * &self.right - &self.square * &step))
    }

    /// Moves `x` to the optimum for this variance of the noise.
    pub fn solve(&self, x: &mut DVector<f64>, variance: f64) {
        let (size, pull_needed) = (x.len(), variance / self.scale);
        let gradient = |x: &DVector<f64>| {
            &self.square * (x - self.origin) - &self.right
                + variance * self.precisions.component_mul(x)
        };
        let mut signs = DVector::from_fn(size, |i, _| {
            if self.sparse.contains(&i) && x[i] != 0.0 { x[i].signum() } else { 0.0 }
        });
        // Every round lowers the cost, so no guess comes twice; the bound is for rounding.
        for _ in 0..20 * (self.sparse.len() + 1) {
            let active: Vec<usize> =
                (0..size).filter(|i| !self.sparse.contains(i) || signs[*i] != 0.0).collect();
            let mut system = self.square.select_rows(&active).select_columns(&active);
            for (place, &i) in active.iter().enumerate() {
                system[(place, place)] +=
                    JITTER * self.square[(i, i)] + variance * self.precisions[i];
            }
            let slope = (gradient(x) + pull_needed * &signs).select_rows(&active);
            let Some(step) = crate::numeric::solve(system, -slope) else { return };

            let crossing =
                active.iter().zip(&step).filter(|&(&i, step)| signs[i] * (x[i] + step) < 0.0);
            let first =
                crossing.map(|(&i, step)| (-x[i] / step, i)).min_by(|a, b| a.0.total_cmp(&b.0));
            active
                .iter()
                .zip(&step)
                .for_each(|(&i, step)| x[i] += first.map_or(1.0, |first| first.0) * step);
            if let Some((share, i)) = first {
                (x[i], signs[i]) = (0.0, 0.0);
                if share > 0.0 {
                    continue;
                }
                // The one just let go went the wrong way, which only rounding can cause.
                return;
            }
            let pulls = gradient(x);
            let held = self
                .sparse
                .clone()
                .filter(|&i| signs[i] == 0.0 && pulls[i].abs() > pull_needed * (1.0 + 1e-9));
            match held.max_by(|&a, &b| pulls[a].abs().total_cmp(&pulls[b].abs())) {
                Some(i) => signs[i] = -pulls[i].signum(),
                None => return,
            }
        }
    }
}
