//! The quadratic approximation of a cost, and steps on it within bounds.

use std::iter::zip;

use ndarray::Array2;

use super::NormalEquations;
use super::linalg::{Cholesky, dot, elements_mut, submatrix, symmetric_product};

pub(crate) struct Quadratic {
    pub gradient: Vec<f64>,
    /// Positive semi-definite.
    pub hessian: Array2<f64>,
}

impl Quadratic {
    /// The Gauss-Newton approximation of n ln σ², where σ² is the residuals' mean square.
    pub fn of_log_variance(equations: NormalEquations, variance: f64) -> Self {
        let NormalEquations { matrix: mut hessian, right_side: mut gradient } = equations;
        let factor = 2.0 / variance;
        gradient.iter_mut().for_each(|element| *element *= factor);
        elements_mut(&mut hessian).iter_mut().for_each(|element| *element *= factor);
        Self { gradient, hessian }
    }

    /// How much `step` lowers the approximation.
    pub(super) fn predicted_gain(&self, step: &[f64]) -> f64 {
        -dot(&self.gradient, step) - 0.5 * dot(step, &symmetric_product(&self.hessian, step))
    }

    /// Whether the projected gradient is negligible: no variable can gain `tolerance` by moving
    /// downhill within its bounds. Unlike a norm of the gradient, this does not depend on units.
    pub(super) fn is_stationary(&self, x: &[f64], bounds: &[(f64, f64)], tolerance: f64) -> bool {
        zip(&self.gradient, bounds).enumerate().all(|(i, (&slope, &(low, high)))| {
            let curvature = self.hessian[[i, i]];
            let distance = (-slope / curvature).max(low - x[i]).min(high - x[i]);
            low == high
                || slope == 0.0
                || -distance * (slope + 0.5 * curvature * distance) < tolerance
        })
    }

    /// The damped Newton step. The first variable to reach a bound on the way is held there, and
    /// the others are solved for again.
    pub(super) fn step(&self, x: &[f64], bounds: &[(f64, f64)], damping: f64) -> Option<Vec<f64>> {
        let can_move = |&i: &usize| {
            let (low, high) = bounds[i];
            let has_room = if self.gradient[i] > 0.0 { x[i] > low } else { x[i] < high };
            has_room && self.hessian[[i, i]] > 0.0
        };
        let mut free: Vec<usize> = (0..x.len()).filter(can_move).collect();
        let mut step = vec![0.0; x.len()];
        loop {
            let mut system = submatrix(&self.hessian, &free);
            (0..free.len()).for_each(|i| system[[i, i]] *= 1.0 + damping);
            let of_held = symmetric_product(&self.hessian, &step);
            let downhill = free.iter().map(|&i| -(self.gradient[i] + of_held[i])).collect();
            let moves = Cholesky::new(system)?.solve(downhill);

            let allowed = |index: usize| {
                let i = free[index];
                let (low, high) = bounds[i];
                moves[index].max(low - x[i]).min(high - x[i])
            };
            let blocked = (0..free.len()).filter(|&index| allowed(index) != moves[index]);
            let share = |&index: &usize| allowed(index) / moves[index];
            let Some(first) = blocked.min_by(|a, b| share(a).total_cmp(&share(b))) else {
                zip(free, moves).for_each(|(i, distance)| step[i] = distance);
                return Some(step);
            };
            step[free[first]] = allowed(first);
            free.remove(first);
        }
    }
}
