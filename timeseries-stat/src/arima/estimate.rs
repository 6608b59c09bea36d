//! Estimation at fixed orders.
//!
//! The variables are the reflection coefficients of the four polynomials, then the regression's
//! coefficients. Keeping each reflection inside (−1, 1) is exactly stationarity and invertibility.

use std::f64::consts::TAU;

use ndarray::Array2;
use timeseries_core::{Context, Error, Result, Termination};

use super::Order;
use super::arma::Arma;
use super::data::{Data, less_regression};
use super::kalman::{Filter, System, UNINFORMED};
use crate::Criteria;
use crate::numeric::linalg::Cholesky;
use crate::numeric::polynomial::from_reflections;
use crate::numeric::{LeastSquares, LogProduct, Minimum, Objective, minimise};

const LARGEST_REFLECTION: f64 = 0.9999;
/// A start this close to the edge would leave the exact search stuck there.
const LARGEST_START: f64 = 0.98;
const CONDITIONAL_TOLERANCE: f64 = 1e-2;

#[derive(Clone, Debug)]
pub(super) struct Fit {
    pub order: Order,
    pub x: Vec<f64>,
    pub criteria: Criteria,
    pub termination: Termination,
}

impl Fit {
    /// The variables with each part's reflections turned into its polynomial.
    pub fn coefficients(&self) -> Vec<f64> {
        coefficients(self.order, &self.x)
    }
}

fn coefficients(order: Order, x: &[f64]) -> Vec<f64> {
    let (parts, regression) = order.split(x);
    parts.into_iter().flat_map(from_reflections).chain(regression.iter().copied()).collect()
}

/// A start for `order` from the variables of a fit of `other` orders: reflections are cut off or
/// padded with zeros, which keeps the polynomials that they share.
pub(super) fn start_near(other: Order, x: &[f64], order: Order, data: &Data) -> Vec<f64> {
    let (parts, regression) = other.split(x);
    let reflections = parts.into_iter().zip(order.degrees());
    let padded = reflections
        .flat_map(|(part, degree)| part.iter().copied().chain(std::iter::repeat(0.0)).take(degree));
    let same_columns = other.constant == order.constant && regression.len() == data.columns.len();
    padded
        .chain(if same_columns { regression } else { &data.first_guess }.iter().copied())
        .collect()
}

/// A start by conditional least squares. `data` must have no gaps.
pub(super) fn conditional_start(order: Order, data: &Data, context: &Context) -> Result<Vec<f64>> {
    let mut x = start_near(order, &[], order, data);
    let skipped = order.plain[0] + order.seasonal[0] * order.period;
    if data.differenced[0].len() > 2 * (skipped + x.len()) {
        let mut objective = LeastSquares::new(|x: &[f64], residuals: &mut Vec<f64>| {
            let coefficients = coefficients(order, x);
            let (parts, regression) = order.split(&coefficients);
            let values = less_regression(&data.differenced, regression);
            Arma::new(order, parts).conditional_residuals(skipped, &values, residuals)
        });
        let bounds = bounds(order, x.len(), LARGEST_START);
        x = minimise(&mut objective, x, &bounds, CONDITIONAL_TOLERANCE, context)?.x;
    }
    Ok(x)
}

/// Exact maximum likelihood from the start `x`.
pub(super) fn estimate(
    order: Order,
    data: &Data,
    x: Vec<f64>,
    tolerance: f64,
    context: &Context,
) -> Result<Fit> {
    let bounds = bounds(order, x.len(), LARGEST_REFLECTION);
    let has_gaps = data.has_gaps();
    let mut observations = 0;
    let mut objective = LeastSquares::new(|x: &[f64], residuals: &mut Vec<f64>| {
        observations = exact_residuals(order, &coefficients(order, x), data, has_gaps, residuals);
        observations
    });
    let Minimum { x, cost, termination } =
        minimise(&mut objective, x, &bounds, tolerance, context)?;
    if !cost.is_finite() {
        return Err(Error::Numerical(format!("{order} has no finite likelihood on this series")));
    }
    let n = observations as f64;
    let log_likelihood = -0.5 * (cost + n * (1.0 + TAU.ln())) - n * data.scale.ln();
    Ok(Fit {
        order,
        criteria: Criteria { log_likelihood, parameters: x.len() + 1, observations },
        x,
        termination,
    })
}

/// The Hessian of −2 × the log-likelihood by the [coefficients](Fit::coefficients), from central
/// differences. `None` if the estimate is on the edge or at no proper maximum.
pub(super) fn hessian(fit: &Fit, data: &Data) -> Option<Cholesky> {
    const STEP: f64 = 1e-4;
    let centre = fit.coefficients();
    let has_gaps = data.has_gaps();
    let mut objective = LeastSquares::new(|coefficients: &[f64], residuals: &mut Vec<f64>| {
        exact_residuals(fit.order, coefficients, data, has_gaps, residuals)
    });
    let middle = objective.cost(&centre);
    // The second derivative along the sum of some axes.
    let mut curvature = |axes: &[usize]| {
        let [above, below] = [STEP, -STEP].map(|step| {
            let mut moved = centre.clone();
            axes.iter().for_each(|&axis| moved[axis] += step);
            objective.cost(&moved)
        });
        (above + below - 2.0 * middle) / (STEP * STEP)
    };
    let mut hessian = Array2::zeros((centre.len(), centre.len()));
    for i in 0..centre.len() {
        hessian[[i, i]] = curvature(&[i]);
        for j in 0..i {
            hessian[[i, j]] = (curvature(&[i, j]) - hessian[[i, i]] - hessian[[j, j]]) / 2.0;
            hessian[[j, i]] = hessian[[i, j]];
        }
    }
    Cholesky::new(hessian)
}

/// Standardised errors, times the factor that folds their variances' product into the sum of
/// squares. Returns how many count.
fn exact_residuals(
    order: Order,
    coefficients: &[f64],
    data: &Data,
    has_gaps: bool,
    residuals: &mut Vec<f64>,
) -> usize {
    let (parts, regression) = order.split(coefficients);
    let arma = Arma::new(order, parts);
    let (count, logs) = if has_gaps {
        let values = less_regression(&data.levels, regression);
        let (first, rest) = values.split_at(order.lost());
        let mut filter = Filter::new(System::new(arma, &order.differencing()), first);
        let mut count = 0;
        let mut logs = LogProduct::default();
        residuals.extend(rest.iter().map(|&value| match filter.update(value) {
            (_, variance) if value.is_nan() || variance > UNINFORMED => 0.0,
            (predicted, variance) => {
                count += 1;
                logs.include(variance);
                (value - predicted) / variance.sqrt()
            }
        }));
        (count, logs.total())
    } else {
        let values = less_regression(&data.differenced, regression);
        (values.len(), arma.exact_residuals(&values, residuals))
    };
    let factor = (0.5 * logs / count as f64).exp();
    residuals.iter_mut().for_each(|residual| *residual *= factor);
    count
}

fn bounds(order: Order, variables: usize, reflection: f64) -> Vec<(f64, f64)> {
    let mut bounds = vec![(-reflection, reflection); order.degrees().iter().sum()];
    bounds.resize(variables, (f64::NEG_INFINITY, f64::INFINITY));
    bounds
}
