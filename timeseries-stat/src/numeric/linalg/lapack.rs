//! Cholesky by ndarray-linalg.

use std::iter::zip;

use ndarray::{Array1, Array2, ArrayView2};
use ndarray_linalg::{Cholesky as _, Diag, SolveTriangular, UPLO};

use super::{Cholesky, dot};

pub(super) fn factorise(matrix: Array2<f64>, least_share: f64) -> Cholesky {
    if !matrix.is_empty()
        && let Ok(upper) = matrix.cholesky(UPLO::Upper)
        && zip(upper.diag(), matrix.diag()).all(|(root, whole)| root * root > least_share * whole)
    {
        return Cholesky { upper, dependent: Vec::new() };
    }
    // LAPACK gives up at a dependent column, so the factor grows by one triangular solve a column.
    let mut factor = Cholesky { upper: Array2::eye(matrix.nrows()), dependent: Vec::new() };
    for k in 0..matrix.nrows() {
        // The factor is still the identity from column k on, so the zeros there stay.
        let mut above = matrix.row(k).to_vec();
        above[k..].fill(0.0);
        let column = factor.forward(above);
        let pivot = matrix[[k, k]] - dot(&column, &column);
        if pivot > least_share * matrix[[k, k]] {
            zip(factor.upper.column_mut(k), column).for_each(|(to, from)| *to = from);
            factor.upper[[k, k]] = pivot.sqrt();
        } else {
            factor.dependent.push(k);
        }
    }
    factor
}

pub(super) fn forward(upper: &Array2<f64>, right_side: Vec<f64>) -> Vec<f64> {
    solve(upper.t(), UPLO::Lower, right_side)
}

pub(super) fn backward(upper: &Array2<f64>, right_side: Vec<f64>) -> Vec<f64> {
    solve(upper.view(), UPLO::Upper, right_side)
}

fn solve(triangle: ArrayView2<'_, f64>, side: UPLO, right_side: Vec<f64>) -> Vec<f64> {
    // LAPACK refuses an empty matrix.
    if right_side.is_empty() {
        return right_side;
    }
    let solution = triangle.solve_triangular(side, Diag::NonUnit, &Array1::from(right_side));
    solution.map_or_else(|_| vec![f64::NAN; triangle.nrows()], |x| x.to_vec())
}
