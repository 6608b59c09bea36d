//! The normal equations of a tall matrix, built row by row without storing it.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use ndarray::Array2;

use super::linalg::rows_mut;

/// Derivatives travel in groups of this many, one vector register at its widest.
pub(crate) const LANES: usize = 8;
pub(crate) type Lanes = [f64; LANES];

/// Rows wait until there are this many, so that the sums stay in registers for a while.
const BLOCK_ROWS: usize = 64;

/// Of a least-squares problem with the Jacobian J and the residuals r.
pub(crate) struct NormalEquations {
    /// JᵀJ.
    pub matrix: Array2<f64>,
    /// Jᵀr.
    pub right_side: Vec<f64>,
}

/// Accumulates JᵀJ and Jᵀr. Each row of J is stored with its r as one more column.
pub(crate) struct Gram {
    columns: usize,
    /// Groups of lanes in a row.
    groups: usize,
    waiting: Vec<Lanes>,
    rows_waiting: usize,
    /// The lower triangle of square tiles, row by row.
    tiles: Vec<[Lanes; LANES]>,
}

impl Gram {
    pub fn new(columns: usize) -> Self {
        let groups = (columns + 1).div_ceil(LANES);
        let waiting = vec![[0.0; LANES]; BLOCK_ROWS * groups];
        let tiles = vec![[[0.0; LANES]; LANES]; groups * (groups + 1) / 2];
        Self { columns, groups, waiting, rows_waiting: 0, tiles }
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    /// The next row, to be overwritten in full and then [pushed](Self::push).
    #[inline(always)]
    pub fn row(&mut self) -> &mut [Lanes] {
        &mut self.waiting[self.rows_waiting * self.groups..][..self.groups]
    }

    #[inline(always)]
    pub fn push(&mut self, residual: f64) {
        let column = self.columns;
        self.row().as_flattened_mut()[column] = residual;
        self.rows_waiting += 1;
        if self.rows_waiting == BLOCK_ROWS {
            self.flush();
        }
    }

    pub fn push_row(&mut self, row: impl IntoIterator<Item = f64>, residual: f64) {
        let mut slots = self.row().as_flattened_mut().iter_mut();
        row.into_iter().for_each(|value| slots.next().into_iter().for_each(|slot| *slot = value));
        self.push(residual);
    }

    pub fn finish(mut self) -> NormalEquations {
        self.flush();
        let at = |a: usize, b: usize| {
            let row = a.max(b);
            let column = a.min(b);
            let down = row / LANES;
            self.tiles[down * (down + 1) / 2 + column / LANES][row % LANES][column % LANES]
        };
        let size = self.columns;
        let mut matrix = Array2::zeros((size, size));
        for (i, row) in rows_mut(&mut matrix).enumerate() {
            row.iter_mut().enumerate().for_each(|(j, element)| *element = at(i, j));
        }
        NormalEquations { matrix, right_side: (0..size).map(|column| at(size, column)).collect() }
    }

    fn flush(&mut self) {
        let rows = &self.waiting[..std::mem::take(&mut self.rows_waiting) * self.groups];
        dispatch!(Level::new(), simd => add_products(simd, rows, self.groups, &mut self.tiles));
    }
}

#[inline(always)]
fn add_products<S: Simd>(simd: S, rows: &[Lanes], groups: usize, tiles: &mut [[Lanes; LANES]]) {
    let indices = (0..groups).flat_map(|down| (0..=down).map(move |across| (down, across)));
    for (tile, (down, across)) in tiles.iter_mut().zip(indices) {
        let mut sums = [f64x8::splat(simd, 0.0); LANES];
        for row in rows.chunks_exact(groups) {
            let right = f64x8::load_array(simd, row[across]);
            for (sum, &left) in sums.iter_mut().zip(&row[down]) {
                *sum = right.mul_add(left, *sum);
            }
        }
        for (total, sum) in tile.iter_mut().zip(sums) {
            (f64x8::load_array(simd, *total) + sum).store_array(total);
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn agrees_with_a_plain_product() {
        for (rows, columns) in [(3, 1), (64, 7), (150, 8), (200, 21)] {
            let j = Array2::from_shape_fn((rows, columns), |(r, c)| ((r * 7 + c * c) as f64).sin());
            let r = ndarray::Array1::from_shape_fn(rows, |r| (r as f64).cos());
            let mut gram = Gram::new(columns);
            for (row, &residual) in j.outer_iter().zip(&r) {
                gram.push_row(row.iter().copied(), residual);
            }
            let NormalEquations { matrix, right_side } = gram.finish();
            assert!((matrix - j.t().dot(&j)).iter().all(|difference| difference.abs() < 1e-11));
            assert_relative_eq!(right_side[..], j.t().dot(&r).to_vec()[..], epsilon = 1e-11);
        }
    }
}
