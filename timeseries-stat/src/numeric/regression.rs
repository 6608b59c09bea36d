//! Ordinary least squares from the normal equations.

use nalgebra::{DMatrix, DVector};

use super::Gram;

/// A column with less than this share of its square left after the earlier ones adds nothing.
const DEPENDENT: f64 = 1e-10;

/// Regressions of one target on the first k columns, for every k, from one factorisation.
/// A column that the earlier ones explain is left out, and gets the coefficient 0.
pub(crate) struct Regression {
    /// Upper triangular, with RᵀR = XᵀX. Columns that were left out have a row of zeros.
    factor: DMatrix<f64>,
    /// R⁻ᵀ Xᵀy: the square of each is what its column takes off the sum of squares.
    effects: DVector<f64>,
}

impl Regression {
    /// From XᵀX and Xᵀy.
    pub fn new((square, right): (DMatrix<f64>, DVector<f64>)) -> Self {
        let size = right.len();
        let (mut factor, mut effects) = (DMatrix::<f64>::zeros(size, size), DVector::zeros(size));
        for k in 0..size {
            let own = factor.view((0, k), (k, 1)).column(0).clone_owned();
            let left = square[(k, k)] - own.norm_squared();
            if left > DEPENDENT * square[(k, k)] {
                for later in k..size {
                    let shared = own.dot(&factor.column(later).rows(0, k));
                    factor[(k, later)] = (square[(k, later)] - shared) / left.sqrt();
                }
                effects[k] = (right[k] - own.dot(&effects.rows(0, k))) / left.sqrt();
            }
        }
        Self { factor, effects }
    }

    /// From rows, each an iterator over its columns, with their targets.
    pub fn of_rows<R: IntoIterator<Item = f64>>(
        columns: usize,
        rows: impl IntoIterator<Item = (R, f64)>,
    ) -> Self {
        let mut gram = Gram::new(columns);
        rows.into_iter().for_each(|(row, target)| gram.push_row(row, target));
        Self::new(gram.finish())
    }

    pub fn uses(&self, column: usize) -> bool {
        self.factor[(column, column)] != 0.0
    }

    /// What each column in turn takes off the sum of squares.
    pub fn gains(&self) -> impl Iterator<Item = f64> {
        self.effects.iter().map(|effect| effect * effect)
    }

    /// The last column's coefficient over its standard error, for errors of variance 1.
    pub fn last_effect(&self) -> f64 {
        self.effects.iter().next_back().copied().unwrap_or(0.0)
    }

    pub fn coefficients(&self) -> Vec<f64> {
        let mut rest = self.effects.clone();
        for k in (0..rest.len()).rev().filter(|&k| self.uses(k)) {
            let coefficient = rest[k] / self.factor[(k, k)];
            rest.rows_mut(0, k).axpy(-coefficient, &self.factor.column(k).rows(0, k), 1.0);
            rest[k] = coefficient;
        }
        rest.data.into()
    }
}

/// The least-squares line through (position, value), as its value at position 0 and its slope.
/// NaN values are skipped.
pub(crate) fn line(values: &[f64]) -> (f64, f64) {
    use timeseries_core::stats::{average, mean};
    let points =
        || values.iter().enumerate().filter(|(_, y)| !y.is_nan()).map(|(t, &y)| (t as f64, y));
    let (middle, level) = (average(points().map(|(t, _)| t)), mean(values));
    let slope = average(points().map(|(t, y)| (t - middle) * (y - level)))
        / average(points().map(|(t, _)| (t - middle).powi(2)));
    (level - slope * middle, slope)
}
