//! Products for fewer examples than fill a vector. The vectors then hold neighbouring outputs, so the weights
//! are copied into panels, in the order that they are read.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::product::{Fused, MulAdd};
use super::transpose::shuffle;
use super::{PIECE, Product, Real, Strides, WIDEST, padded};

/// The outputs in a panel, for a [`PIECE`] and for a single example. A tile then has 24 sums, or 4.
const WIDTHS: [usize; 2] = [3 * WIDEST, 4 * WIDEST];

/// A matrix of `depth` × `outputs`, cut into panels of columns that each lie row by row.
#[derive(Clone, Copy)]
pub(crate) struct Panels {
    pub depth: usize,
    pub outputs: usize,
    /// How far apart the panels lie, in rows. It is at least `depth`.
    pub room: usize,
    /// [`PIECE`], or 1.
    pub examples: usize,
}

/// One of the [`Panels`].
pub(crate) struct Panel {
    pub start: usize,
    pub first_output: usize,
    /// With its padding.
    pub width: usize,
}

impl Panels {
    pub const WIDEST: usize = WIDTHS[1];

    pub fn len(self) -> usize {
        self.room * padded(self.outputs)
    }

    #[inline(always)]
    pub fn each(self) -> impl DoubleEndedIterator<Item = Panel> {
        let full = WIDTHS[usize::from(self.examples == 1)];
        (0..self.outputs.div_ceil(full)).map(move |panel| Panel {
            start: panel * full * self.room,
            first_output: panel * full,
            width: full.min(padded(self.outputs) - panel * full),
        })
    }

    /// y = Mᵀ x for a piece, where x is depth × examples and y is outputs × examples.
    pub fn times_piece<F: Real>(self, level: Level, matrix: &[F], x: &[F], y: &mut [F]) {
        dispatch!(level, simd => self.times_piece_by(simd, Fused::<F, _>::NEW, matrix, x, y));
    }

    #[inline(always)]
    pub(super) fn times_piece_by<F: Real, S: Simd>(
        self,
        simd: S,
        by: impl MulAdd<F::Vector<S>>,
        matrix: &[F],
        x: &[F],
        y: &mut [F],
    ) {
        let lanes = F::Vector::<S>::LEN;
        let y = &mut y[..self.outputs * PIECE];
        for Panel { start, first_output, width } in self.each() {
            let (panel, y) = (&matrix[start..], &mut y[first_output * PIECE..]);
            if lanes == WIDEST && width == 3 * WIDEST {
                self.tile::<F, S, 3>(simd, by, 3 * WIDEST, panel, x, y);
            } else if lanes == WIDEST && width == 2 * WIDEST {
                self.tile::<F, S, 2>(simd, by, 2 * WIDEST, panel, x, y);
            } else {
                for (column, y) in (0..width).step_by(lanes).zip(y.chunks_mut(PIECE * lanes)) {
                    self.tile::<F, S, 1>(simd, by, width, &panel[column..], x, y);
                }
            }
        }
    }

    /// The first outputs of a panel of this width, for all examples of a piece.
    #[inline(always)]
    fn tile<F: Real, S: Simd, const VECTORS: usize>(
        self,
        simd: S,
        by: impl MulAdd<F::Vector<S>>,
        width: usize,
        panel: &[F],
        x: &[F],
        y: &mut [F],
    ) {
        let strides = Strides { row: 1, segment: 0, depth: PIECE };
        let product = Product {
            rows: PIECE,
            columns: width,
            segments: 1,
            depth: self.depth,
            strides,
            accumulate: false,
        };
        let sums = product.sums::<F, S, PIECE, VECTORS>(simd, by, x, panel);
        let mut strips = y.chunks_mut(PIECE * F::Vector::<S>::LEN);
        for strip in 0..VECTORS {
            let mut vectors = [F::splat(simd, 0.0); PIECE];
            for (vector, sums) in vectors.iter_mut().zip(&sums) {
                *vector = sums[strip];
            }
            for _ in 0..PIECE.ilog2() {
                let old = vectors;
                shuffle::<F, S>(&old, &mut vectors);
            }
            store::<F, S, PIECE>(&vectors, strips.next().unwrap_or_default());
        }
    }

    /// The same for one example. Weights that do not fit the fastest cache are best read back and forth, so
    /// `backwards` should take turns.
    pub fn times_one<F: Real>(
        self,
        level: Level,
        matrix: &[F],
        x: &[F],
        y: &mut [F],
        backwards: bool,
    ) {
        dispatch!(level, simd => self.times_one_in(simd, matrix, x, y, backwards));
    }

    #[inline(always)]
    fn times_one_in<F: Real, S: Simd>(
        self,
        simd: S,
        matrix: &[F],
        x: &[F],
        y: &mut [F],
        backwards: bool,
    ) {
        let lanes = F::Vector::<S>::LEN;
        let by = Fused::<F, S>::NEW;
        let mut sums = Aligned([F::of(0.0); WIDTHS[1]]);
        let mut panels = self.each();
        while let Some(Panel { start, first_output, width }) =
            if backwards { panels.next_back() } else { panels.next() }
        {
            let strides = Strides { row: 0, segment: 0, depth: 1 };
            let product = Product {
                rows: 1,
                columns: width,
                segments: 1,
                depth: self.depth,
                strides,
                accumulate: false,
            };
            let mut column = 0;
            while column < width {
                let (panel, sums) = (&matrix[start + column..], &mut sums.0[column..]);
                let vectors = 1
                    << ((width - column) / lanes).min(if lanes == WIDEST { 4 } else { 8 }).ilog2();
                match vectors {
                    8 => product.tile::<F, S, 1, 8>(simd, by, x, panel, sums),
                    4 => product.tile::<F, S, 1, 4>(simd, by, x, panel, sums),
                    2 => product.tile::<F, S, 1, 2>(simd, by, x, panel, sums),
                    _ => product.tile::<F, S, 1, 1>(simd, by, x, panel, sums),
                };
                column += vectors * lanes;
            }
            let len = width.min(self.outputs - first_output);
            y[first_output..][..len].copy_from_slice(&sums.0[..len]);
        }
    }
}

#[repr(align(64))]
struct Aligned<T>(T);

/// As much of `vectors` as `to` has room for.
#[inline(always)]
fn store<F: Real, S: Simd, const N: usize>(vectors: &[F::Vector<S>; N], to: &mut [F]) {
    let lanes = F::Vector::<S>::LEN;
    for (place, vector) in vectors.iter().enumerate() {
        match to.get_mut(place * lanes..(place + 1) * lanes) {
            Some(whole) => vector.store_slice(whole),
            None => {
                let rest = to.get_mut(place * lanes..).unwrap_or_default();
                let spilled = *vector;
                rest.copy_from_slice(&spilled.as_slice()[..rest.len()]);
            }
        }
    }
}

/// The product that sums `left` × `right` over some steps of `examples` each. `left` is steps × rows × examples,
/// and `right` is steps × examples × columns. With fewer examples than a piece, each step of `left` is padded.
#[inline(always)]
pub(crate) fn outer_products(
    rows: usize,
    columns: usize,
    steps: usize,
    examples: usize,
    accumulate: bool,
) -> Product {
    let strides = Strides {
        row: examples,
        segment: if examples < PIECE { padded(rows * examples) } else { rows * examples },
        depth: 1,
    };
    Product { rows, columns, segments: steps, depth: examples, strides, accumulate }
}
