//! The factorisation at the heart of every fit.

use nalgebra::{DMatrix, DVector};

/// x with `system` x = `right`, by Cholesky; `None` if `system` is not positive definite.
#[cfg(not(feature = "blas"))]
pub(crate) fn solve(system: DMatrix<f64>, right: DVector<f64>) -> Option<DVector<f64>> {
    Some(system.cholesky()?.solve(&right))
}

/// x with `system` x = `right`, by Cholesky; `None` if `system` is not positive definite.
#[cfg(feature = "blas")]
pub(crate) fn solve(system: DMatrix<f64>, right: DVector<f64>) -> Option<DVector<f64>> {
    use ndarray_linalg::SolveC;
    use timeseries_core::ndarray::{Array1, Array2};
    if right.is_empty() {
        return Some(right);
    }
    let system = Array2::from_shape_vec(system.shape(), system.data.into()).ok()?;
    Some(system.solvec_into(Array1::from_vec(right.data.into())).ok()?.to_vec().into())
}
