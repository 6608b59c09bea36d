//! Transposition in registers.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{Real, WIDEST};

/// Writes `from`, which has `columns` columns, to `to` with rows and columns swapped. Both
/// dimensions are multiples of [`WIDEST`].
pub(crate) fn transpose<F: Real>(level: Level, from: &[F], columns: usize, to: &mut [F]) {
    dispatch!(level, simd => in_squares(simd, from, columns, to));
}

#[inline(always)]
fn in_squares<F: Real, S: Simd>(simd: S, from: &[F], columns: usize, to: &mut [F]) {
    let lanes = F::Vector::<S>::LEN;
    let rows = from.len() / columns;
    for top in (0..rows).step_by(lanes) {
        for left in (0..columns).step_by(lanes) {
            let mut square = [F::splat(simd, 0.0); WIDEST];
            for (row, vector) in square[..lanes].iter_mut().enumerate() {
                *vector =
                    F::Vector::from_slice(simd, &from[(top + row) * columns + left..][..lanes]);
            }
            // A perfect shuffle rotates the bits of (row, column) by one, so log₂ lanes of them
            // swap the two.
            for _ in 0..lanes.ilog2() {
                let old = square;
                for row in 0..lanes / 2 {
                    let (low, high) = old[row].interleave(old[row + lanes / 2]);
                    square[2 * row] = low;
                    square[2 * row + 1] = high;
                }
            }
            for (column, vector) in square[..lanes].iter().enumerate() {
                vector.store_slice(&mut to[(left + column) * rows + top..][..lanes]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn swaps_rows_and_columns() {
        let from: Vec<f32> = (0..48 * 32).map(|at| at as f32).collect();
        let expected: Vec<f32> = (0..48 * 32).map(|at| from[at % 48 * 32 + at / 48]).collect();
        for level in crate::kernel::levels() {
            let mut to = vec![0.0; from.len()];
            super::transpose(level, &from, 32, &mut to);
            assert_eq!(to, expected, "on {level:?}");
        }
    }
}
