//! Cholesky in pure Rust.
//!
//! linfa-linalg takes 1.6 to 2 times the instructions at sizes from 3 to 100, and cannot skip a
//! dependent column. faer and nalgebra would each bring a second array library to compile.

use ndarray::Array2;

use super::{Cholesky, add_scaled, dot, elements_mut, rows};

pub(super) fn factorise(mut matrix: Array2<f64>, least_share: f64) -> Cholesky {
    let size = matrix.nrows();
    let elements = elements_mut(&mut matrix);
    let mut dependent = Vec::new();
    for k in 0..size {
        let (finished, rest) = elements.split_at_mut(k * size);
        let (below_diagonal, row) = rest[..size].split_at_mut(k);
        below_diagonal.fill(0.0);
        let least_pivot = least_share * row[0];
        for earlier in finished.chunks_exact(size) {
            add_scaled(row, -earlier[k], &earlier[k..]);
        }
        if row[0] > least_pivot {
            let root = row[0].sqrt();
            row.iter_mut().for_each(|element| *element /= root);
            row[0] = root;
        } else {
            finished.chunks_exact_mut(size).for_each(|earlier| earlier[k] = 0.0);
            row.fill(0.0);
            row[0] = 1.0;
            dependent.push(k);
        }
    }
    Cholesky { upper: matrix, dependent }
}

pub(super) fn forward(upper: &Array2<f64>, mut x: Vec<f64>) -> Vec<f64> {
    for (k, row) in rows(upper).enumerate() {
        let solved = x[k] / row[k];
        x[k] = solved;
        add_scaled(&mut x[k + 1..], -solved, &row[k + 1..]);
    }
    x
}

pub(super) fn backward(upper: &Array2<f64>, mut x: Vec<f64>) -> Vec<f64> {
    for (k, row) in rows(upper).enumerate().rev() {
        x[k] = (x[k] - dot(&row[k + 1..], &x[k + 1..])) / row[k];
    }
    x
}
