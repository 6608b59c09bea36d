//! Ordinary least squares from the normal equations.

use super::linalg::Cholesky;
use super::{Gram, NormalEquations};

/// A column with less than this share of its square left after the earlier ones adds nothing.
const DEPENDENT: f64 = 1e-10;

/// Regressions of one target on the first k columns, for every k, from one factorisation.
/// A column that the earlier ones explain is left out, and gets the coefficient 0.
pub(crate) struct Regression {
    /// RᵀR = XᵀX.
    factor: Cholesky,
    /// R⁻ᵀ Xᵀy: the square of each is what its column takes off the sum of squares.
    effects: Vec<f64>,
}

impl Regression {
    pub fn new(equations: NormalEquations) -> Self {
        let factor = Cholesky::without_dependent(equations.matrix, DEPENDENT);
        Self { effects: factor.forward(equations.right_side), factor }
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
        self.factor.uses(column)
    }

    /// What each column in turn takes off the sum of squares.
    pub fn gains(&self) -> impl Iterator<Item = f64> {
        self.effects.iter().map(|effect| effect * effect)
    }

    /// The last column's coefficient over its standard error, for errors of variance 1.
    pub fn last_effect(&self) -> f64 {
        self.effects.last().copied().unwrap_or(0.0)
    }

    pub fn coefficients(&self) -> Vec<f64> {
        self.factor.backward(self.effects.clone())
    }
}

pub(crate) struct Line {
    /// The value at position 0.
    pub intercept: f64,
    pub slope: f64,
}

/// The least-squares line through (position, value). NaN values are skipped.
pub(crate) fn line(values: &[f64]) -> Line {
    use timeseries_core::stats::{average, mean};
    let points =
        || values.iter().enumerate().filter(|(_, y)| !y.is_nan()).map(|(t, &y)| (t as f64, y));
    let middle = average(points().map(|(t, _)| t));
    let level = mean(values);
    let slope = average(points().map(|(t, y)| (t - middle) * (y - level)))
        / average(points().map(|(t, _)| (t - middle).powi(2)));
    Line { intercept: level - slope * middle, slope }
}
