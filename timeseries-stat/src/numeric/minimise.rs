//! Levenberg-Marquardt within bounds.
//!
//! The likelihoods here are sums of squares with exact derivatives, and their optima often lie on
//! a bound. Gauss-Newton steps with an active set use both facts, which a general optimiser on
//! reparameterised variables cannot.

use nalgebra::{DMatrix, DVector};
use timeseries_core::{Context, Result, Termination};

const MAX_ITERATIONS: usize = 200;
const LONGEST_STRETCH: f64 = 16.0;
const FIRST_DAMPING: f64 = 1e-2;
const LEAST_DAMPING: f64 = 1e-12;
/// At this damping a step is too short to matter.
const MOST_DAMPING: f64 = 1e10;

pub(crate) trait Objective {
    /// −2 × the log-likelihood, up to a constant. It is not finite where `x` is not allowed.
    fn cost(&mut self, x: &[f64]) -> f64;

    /// The cost's shape at `x`, which was also the last argument of `cost`.
    fn approximate(&mut self, x: &[f64]) -> Quadratic;
}

pub(crate) struct Quadratic {
    pub gradient: DVector<f64>,
    /// Positive semi-definite.
    pub curvature: DMatrix<f64>,
}

/// Moves `x` downhill until a step gains less than `tolerance`, and returns the cost there.
/// A variable whose bounds are equal stays fixed.
pub(crate) fn minimise(
    objective: &mut impl Objective,
    x: &mut [f64],
    bounds: &[(f64, f64)],
    tolerance: f64,
    context: &Context,
) -> Result<(f64, Termination)> {
    let (mut cost, mut damping) = (objective.cost(x), FIRST_DAMPING);
    let mut trial = x.to_vec();
    for _ in 0..MAX_ITERATIONS {
        context.check()?;
        if context.is_overdue() {
            return Ok((cost, Termination::Deadline));
        }
        if !cost.is_finite() {
            return Ok((cost, Termination::IterationLimit));
        }
        let shape = objective.approximate(x);
        let mut growth = 2.0;
        let (gain, promised) = loop {
            if let Some(step) = shape.step(x, bounds, damping) {
                let promised =
                    -shape.gradient.dot(&step) - 0.5 * step.dot(&(&shape.curvature * &step));
                let go = |times: f64, to: &mut [f64]| {
                    for (((to, x), step), &(low, high)) in
                        to.iter_mut().zip(&*x).zip(&step).zip(bounds)
                    {
                        *to = (x + times * step).max(low).min(high);
                    }
                };
                let mut gain_at = |times: f64| {
                    go(times, &mut trial);
                    Some(cost - objective.cost(&trial))
                        .filter(|gain| gain.is_finite())
                        .unwrap_or(-1.0)
                };
                let mut gain = gain_at(1.0);
                // With large residuals Gauss-Newton overrates the curvature and creeps. The
                // parabola through what was promised and what was gained says how far to go.
                let slope = -shape.gradient.dot(&step);
                let times = (0.5 * slope / (slope - gain).max(0.0)).min(LONGEST_STRETCH);
                if gain > 0.0 && times > 1.5 {
                    let further = gain_at(times);
                    gain = if further > gain { further } else { gain_at(1.0) };
                }
                if gain > 0.0 {
                    cost -= gain;
                    break (gain, promised);
                }
                if (0.0..tolerance / 10.0).contains(&promised) {
                    return Ok((cost, Termination::Converged));
                }
            }
            damping *= growth;
            growth *= 2.0;
            if damping > MOST_DAMPING {
                return Ok((cost, Termination::Converged));
            }
        };
        x.copy_from_slice(&trial);
        if gain.max(promised) < tolerance {
            return Ok((cost, Termination::Converged));
        }
        // Nielsen's rule: trust the quadratic more, the better it kept its promise.
        let change = 1.0 - (2.0 * gain / promised - 1.0).powi(3);
        damping = (damping * change.clamp(0.1, 2.0)).max(LEAST_DAMPING);
    }
    Ok((cost, Termination::IterationLimit))
}

impl Quadratic {
    /// The shape of n ln σ², from the residuals' JᵀJ, Jᵀr and mean square σ².
    pub fn of_log_variance(square: DMatrix<f64>, right: DVector<f64>, variance: f64) -> Self {
        Self { gradient: right * (2.0 / variance), curvature: square * (2.0 / variance) }
    }

    /// The damped Newton step. The first variable to reach a bound on the way is held there, and
    /// the others are solved for again.
    fn step(&self, x: &[f64], bounds: &[(f64, f64)], damping: f64) -> Option<DVector<f64>> {
        let can_move = |&i: &usize| {
            let (slope, (low, high)) = (self.gradient[i], bounds[i]);
            self.curvature[(i, i)] > 0.0 && if slope > 0.0 { x[i] > low } else { x[i] < high }
        };
        let mut free: Vec<usize> = (0..x.len()).filter(can_move).collect();
        let mut step = DVector::zeros(x.len());
        loop {
            let mut system = self.curvature.select_rows(&free).select_columns(&free);
            (0..free.len()).for_each(|i| system[(i, i)] *= 1.0 + damping);
            let slope = (&self.gradient + &self.curvature * &step).select_rows(&free);
            let moves = super::solve(system, -slope)?;

            let allowed = |place: usize| {
                let (i, (low, high)) = (free[place], bounds[free[place]]);
                moves[place].max(low - x[i]).min(high - x[i])
            };
            let blocked = (0..free.len()).filter(|&place| allowed(place) != moves[place]);
            let share = |&place: &usize| allowed(place) / moves[place];
            let Some(first) = blocked.min_by(|a, b| share(a).total_cmp(&share(b))) else {
                free.iter().zip(&moves).for_each(|(&i, &distance)| step[i] = distance);
                return Some(step);
            };
            step[free[first]] = allowed(first);
            free.remove(first);
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    /// 100 (y − x²)² + (1 − x)², least at (1, 1), and at (c, c²) when x may not pass c.
    struct Rosenbrock;

    impl Objective for Rosenbrock {
        fn cost(&mut self, x: &[f64]) -> f64 {
            100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)
        }

        fn approximate(&mut self, x: &[f64]) -> Quadratic {
            let residuals = DVector::from_vec(vec![10.0 * (x[1] - x[0] * x[0]), 1.0 - x[0]]);
            let jacobian = DMatrix::from_row_slice(2, 2, &[-20.0 * x[0], 10.0, -1.0, 0.0]);
            Quadratic {
                gradient: 2.0 * jacobian.tr_mul(&residuals),
                curvature: 2.0 * jacobian.tr_mul(&jacobian),
            }
        }
    }

    #[test]
    fn reaches_an_optimum_inside_the_bounds_or_on_one() {
        for (ceiling, best) in [(9.0, [1.0, 1.0]), (0.5, [0.5, 0.25])] {
            let (mut x, bounds) = ([-1.2, 1.0], [(-9.0, ceiling), (-9.0, 9.0)]);
            let (_, stop) =
                minimise(&mut Rosenbrock, &mut x, &bounds, 1e-14, &Context::new(1)).unwrap();
            assert_eq!(stop, Termination::Converged);
            assert_abs_diff_eq!(x[..], best[..], epsilon = 1e-6);
        }
    }
}
