//! Linear algebra on small dense matrices. Matrices are ndarray's, and vectors are slices.
//!
//! The feature `blas` hands the Cholesky factorisation and its solves to ndarray-linalg.

#[cfg_attr(not(feature = "blas"), path = "native.rs")]
#[cfg_attr(feature = "blas", path = "lapack.rs")]
mod backend;
#[cfg(test)]
mod tests;

use std::iter::zip;

use ndarray::{Array2, ArrayView1};

/// RᵀR = A for a symmetric A, with R upper triangular.
pub(crate) struct Cholesky {
    upper: Array2<f64>,
    /// Columns that were left out. R has the identity's row and column there.
    dependent: Vec<usize>,
}

impl Cholesky {
    /// `None` if `matrix` is not positive definite.
    pub fn new(matrix: Array2<f64>) -> Option<Self> {
        Some(Self::without_dependent(matrix, 0.0)).filter(|factor| factor.dependent.is_empty())
    }

    /// Leaves out each column whose pivot is at most `least_share` of its diagonal element.
    /// Solutions are 0 there.
    pub fn without_dependent(matrix: Array2<f64>, least_share: f64) -> Self {
        backend::factorise(matrix, least_share)
    }

    pub fn uses(&self, column: usize) -> bool {
        !self.dependent.contains(&column)
    }

    /// A⁻¹ `right_side`.
    pub fn solve(&self, right_side: Vec<f64>) -> Vec<f64> {
        self.backward(self.forward(right_side))
    }

    /// R⁻ᵀ `right_side`.
    pub fn forward(&self, mut right_side: Vec<f64>) -> Vec<f64> {
        self.dependent.iter().for_each(|&column| right_side[column] = 0.0);
        backend::forward(&self.upper, right_side)
    }

    /// R⁻¹ `right_side`.
    pub fn backward(&self, right_side: Vec<f64>) -> Vec<f64> {
        backend::backward(&self.upper, right_side)
    }
}

/// Vectors whose outer products add up to a semi-definite `matrix`, but for variances under
/// `least_variance`.
///
/// This is Cholesky with pivoting, which ndarray-linalg lacks. Eigenvectors would serve too, but
/// the paths simulated from one seed would then depend on the feature `blas`.
pub(crate) fn low_rank_factors(mut matrix: Array2<f64>, least_variance: f64) -> Vec<Vec<f64>> {
    let size = matrix.nrows();
    let mut factors = Vec::new();
    while factors.len() < size {
        let larger = |a: usize, b: usize| if matrix[[b, b]] > matrix[[a, a]] { b } else { a };
        let pivot = (1..size).fold(0, larger);
        let variance = matrix[[pivot, pivot]];
        if variance.is_nan() || variance < least_variance {
            break;
        }
        let factor = Vec::from_iter((0..size).map(|i| matrix[[pivot, i]] / variance.sqrt()));
        add_outer_product(&mut matrix, -1.0, &factor);
        factors.push(factor);
    }
    factors
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    ArrayView1::from(a).dot(&ArrayView1::from(b))
}

/// `sum` ← `sum` + `factor` × `vector`.
#[inline]
pub(crate) fn add_scaled(sum: &mut [f64], factor: f64, vector: &[f64]) {
    zip(sum, vector).for_each(|(sum, element)| *sum += factor * element);
}

/// `matrix` ← `matrix` + `factor` × `vector` `vector`ᵀ.
pub(crate) fn add_outer_product(matrix: &mut Array2<f64>, factor: f64, vector: &[f64]) {
    zip(rows_mut(matrix), vector).for_each(|(row, x)| add_scaled(row, factor * x, vector));
}

/// `matrix` × `vector`, for a symmetric matrix. Steps and lasso coefficients are often 0, and
/// those rows are skipped.
pub(crate) fn symmetric_product(matrix: &Array2<f64>, vector: &[f64]) -> Vec<f64> {
    let mut product = vec![0.0; vector.len()];
    for (row, &element) in zip(rows(matrix), vector).filter(|(_, element)| **element != 0.0) {
        add_scaled(&mut product, element, row);
    }
    product
}

/// Moves the elements of a square matrix, so that it is still stored row by row.
pub(crate) fn transpose(matrix: &mut Array2<f64>) {
    let size = matrix.nrows();
    let elements = elements_mut(matrix);
    for k in 1..size {
        let (above, rest) = elements.split_at_mut(k * size);
        for (element, row) in zip(&mut rest[..k], above.chunks_exact_mut(size)) {
            std::mem::swap(element, &mut row[k]);
        }
    }
}

/// The rows and columns at `indices`.
pub(crate) fn submatrix(matrix: &Array2<f64>, indices: &[usize]) -> Array2<f64> {
    let mut selected = Array2::zeros((indices.len(), indices.len()));
    for (to, &row) in zip(rows_mut(&mut selected), indices) {
        let from = &elements(matrix)[row * matrix.ncols()..];
        zip(to, indices).for_each(|(to, &column)| *to = from[column]);
    }
    selected
}

/// The rows as slices. On rows this short, ndarray's views cost more than the arithmetic.
pub(crate) fn rows(matrix: &Array2<f64>) -> std::slice::ChunksExact<'_, f64> {
    elements(matrix).chunks_exact(matrix.ncols().max(1))
}

pub(crate) fn rows_mut(matrix: &mut Array2<f64>) -> std::slice::ChunksExactMut<'_, f64> {
    let width = matrix.ncols().max(1);
    elements_mut(matrix).chunks_exact_mut(width)
}

pub(crate) fn elements(matrix: &Array2<f64>) -> &[f64] {
    matrix.as_slice().expect("every matrix here is stored row by row")
}

pub(crate) fn elements_mut(matrix: &mut Array2<f64>) -> &mut [f64] {
    matrix.as_slice_mut().expect("every matrix here is stored row by row")
}
