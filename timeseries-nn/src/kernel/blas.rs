//! Matrix products by the system's BLAS, through ndarray.

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};

use super::{Product, Real};

impl Product {
    /// `None` if a slice is too short for the shape.
    pub(super) fn run_in_blas<F: Real>(self, a: &[F], b: &[F], c: &mut [F]) -> Option<()> {
        let Self { rows, columns, depth, strides, .. } = self;
        let mut c =
            ArrayViewMut2::from_shape((rows, columns), c.get_mut(..rows * columns)?).ok()?;
        for (segment, b) in b.chunks(depth * columns).take(self.segments).enumerate() {
            let a = ArrayView2::from_shape(
                (rows, depth).strides((strides.row, strides.depth)),
                &a[segment * strides.segment..],
            );
            let kept = F::of(f64::from(self.accumulate || segment > 0));
            general_mat_mul(
                F::of(1.0),
                &a.ok()?,
                &ArrayView2::from_shape((depth, columns), b).ok()?,
                kept,
                &mut c,
            );
        }
        Some(())
    }
}
