//! A Gaussian likelihood given by its residuals alone.

use nalgebra::{DMatrix, DVector, DVectorView};

use super::{Objective, Quadratic};

/// Variables and residuals are of size 1, so this balances rounding against curvature.
const DIFFERENCE: f64 = 1e-7;

/// Added to the variance, so that exact fits tie and the simplest of them wins.
pub(crate) const LEAST_VARIANCE: f64 = 1e-16;

/// The cost n ln σ², where σ² is the mean square of what `residuals` writes.
///
/// `residuals` gets the variables and an empty vector to fill, always to the same length, and
/// returns n. Positions that do not count are 0.
pub(crate) struct LeastSquares<F> {
    residuals: F,
    /// At the last call of `cost`.
    latest: Vec<f64>,
    variance: f64,
}

impl<F: FnMut(&[f64], &mut Vec<f64>) -> usize> LeastSquares<F> {
    pub fn new(residuals: F) -> Self {
        Self { residuals, latest: Vec::new(), variance: f64::NAN }
    }

    pub fn latest(&self) -> &[f64] {
        &self.latest
    }

    /// The residuals' derivatives by the variables at `places`, by forward differences.
    pub fn jacobian(&mut self, x: &[f64], places: &[usize]) -> DMatrix<f64> {
        let (mut x, mut moved, rows) = (x.to_vec(), Vec::new(), self.latest.len());
        let mut columns = Vec::with_capacity(rows * places.len());
        for &place in places {
            let original = x[place];
            x[place] += DIFFERENCE;
            moved.clear();
            (self.residuals)(&x, &mut moved);
            columns
                .extend(moved.iter().zip(&self.latest).map(|(new, old)| (new - old) / DIFFERENCE));
            x[place] = original;
        }
        DMatrix::from_vec(rows, places.len(), columns)
    }

    /// The cost's shape, given JᵀJ and Jᵀr.
    pub fn shape(&self, (square, right): (DMatrix<f64>, DVector<f64>)) -> Quadratic {
        Quadratic::of_log_variance(square, right, self.variance)
    }
}

impl<F: FnMut(&[f64], &mut Vec<f64>) -> usize> Objective for LeastSquares<F> {
    fn cost(&mut self, x: &[f64]) -> f64 {
        self.latest.clear();
        let count = (self.residuals)(x, &mut self.latest) as f64;
        self.variance = DVectorView::from(&self.latest[..]).norm_squared() / count + LEAST_VARIANCE;
        count * self.variance.ln()
    }

    fn approximate(&mut self, x: &[f64]) -> Quadratic {
        let jacobian = self.jacobian(x, &Vec::from_iter(0..x.len()));
        self.shape((
            jacobian.tr_mul(&jacobian),
            jacobian.tr_mul(&DVectorView::from(&self.latest[..])),
        ))
    }
}
