//! One step of an LSTM after its matrix product, fused.
//!
//! `gates` holds four equal blocks: input i, forget f, candidate g and output o. Every other slice
//! is as long as one block.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{Real, Span};

/// Activates the gates in place. Then cell = f × old cell + i × g, and hidden = o × tanh(cell).
pub(crate) fn forward<F: Real>(
    level: Level,
    gates: &mut [F],
    old_cell: &[F],
    cell: &mut [F],
    hidden: &mut [F],
) {
    let [input, forget, candidate, output] = blocks(gates, cell.len());
    // Short loops let the processor overlap more of the long chains inside tanh.
    dispatch!(level, simd => {
        Span::each::<F>(simd, cell.len(), #[inline(always)] |span| {
            let i = F::sigmoid(simd, span.load(input));
            let f = F::sigmoid(simd, span.load(forget));
            let g = F::tanh(simd, span.load(candidate));
            span.store(input, i);
            span.store(forget, f);
            span.store(candidate, g);
            span.store(cell, F::flush(simd, f.mul_add(span.load(old_cell), i * g)));
        });
        Span::each::<F>(simd, cell.len(), #[inline(always)] |span| {
            let o = F::sigmoid(simd, span.load(output));
            span.store(output, o);
            span.store(hidden, o * F::tanh(simd, span.load(cell)));
        });
    });
}

/// Replaces the activated gates by the loss's derivatives by their inputs, and moves `d_cell`
/// back to the old cell.
pub(crate) fn backward<F: Real>(
    level: Level,
    gates: &mut [F],
    (old_cell, cell): (&[F], &[F]),
    d_hidden: &[F],
    d_cell: &mut [F],
) {
    let [input, forget, candidate, output] = blocks(gates, cell.len());
    dispatch!(level, simd => Span::each::<F>(simd, cell.len(), #[inline(always)] |span| {
        let (i, f, g, o) = (span.load(input), span.load(forget), span.load(candidate), span.load(output));
        let (one, squashed) = (F::splat(simd, 1.0), F::tanh(simd, span.load(cell)));
        let d_squashed = F::flush(simd, span.load(d_hidden)) * o;
        let d_c = F::flush(simd, d_squashed.mul_add(one - squashed * squashed, span.load(d_cell)));
        // sigmoid′ = s (1 − s), and tanh′ = 1 − t².
        span.store(input, d_c * i * g * (one - i));
        span.store(forget, d_c * f * span.load(old_cell) * (one - f));
        span.store(candidate, d_c * i * (one - g * g));
        span.store(output, d_squashed * squashed * (one - o));
        span.store(d_cell, d_c * f);
    }));
}

fn blocks<F>(mut gates: &mut [F], len: usize) -> [&mut [F]; 4] {
    std::array::from_fn(|_| {
        let block;
        (block, gates) = std::mem::take(&mut gates).split_at_mut(len);
        block
    })
}
