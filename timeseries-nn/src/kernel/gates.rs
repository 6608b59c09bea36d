//! One step of each recurrent cell after its matrix products, fused.
//!
//! The gates lie in equal blocks, and every other slice is as long as one block. On the way back,
//! what the way forward left in the blocks is replaced by the loss's derivatives by the products.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{Real, Span};

/// The blocks are input i, forget f, candidate g and output o, which are activated in place. Then
/// cell = f × old cell + i × g, and hidden = o × tanh(cell).
pub(crate) fn lstm_forward<F: Real>(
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

/// Also moves `d_cell` back to the old cell.
pub(crate) fn lstm_backward<F: Real>(
    level: Level,
    gates: &mut [F],
    old_cell: &[F],
    cell: &[F],
    d_hidden: &[F],
    d_cell: &mut [F],
) {
    let [input, forget, candidate, output] = blocks(gates, cell.len());
    dispatch!(level, simd => Span::each::<F>(simd, cell.len(), #[inline(always)] |span| {
        let i = span.load(input);
        let f = span.load(forget);
        let g = span.load(candidate);
        let o = span.load(output);
        let one = F::splat(simd, 1.0);
        let squashed = F::tanh(simd, span.load(cell));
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

/// The blocks of both products are reset r, update z and candidate n, and
/// hidden = n + z (old − n), where n = tanh(input's share + r × hidden state's share).
/// The input's blocks are left holding r, z and n.
pub(crate) fn gru_forward<F: Real>(
    level: Level,
    from_input: &mut [F],
    from_hidden: &mut [F],
    old: &[F],
    hidden: &mut [F],
) {
    let [reset, update, candidate] = blocks(from_input, hidden.len());
    let shares = blocks::<F, 3>(from_hidden, hidden.len());
    dispatch!(level, simd => Span::each::<F>(simd, hidden.len(), #[inline(always)] |span| {
        let r = F::sigmoid(simd, span.load(reset) + span.load(shares[0]));
        let z = F::sigmoid(simd, span.load(update) + span.load(shares[1]));
        let n = F::tanh(simd, r.mul_add(span.load(shares[2]), span.load(candidate)));
        span.store(reset, r);
        span.store(update, z);
        span.store(candidate, n);
        span.store(hidden, z.mul_add(span.load(old) - n, n));
    }));
}

/// Also leaves in `d_hidden` the part that reaches the old state directly.
pub(crate) fn gru_backward<F: Real>(
    level: Level,
    from_input: &mut [F],
    from_hidden: &mut [F],
    old: &[F],
    d_hidden: &mut [F],
) {
    let [reset, update, candidate] = blocks(from_input, d_hidden.len());
    let shares = blocks::<F, 3>(from_hidden, d_hidden.len());
    dispatch!(level, simd => Span::each::<F>(simd, d_hidden.len(), #[inline(always)] |span| {
        let r = span.load(reset);
        let z = span.load(update);
        let n = span.load(candidate);
        let one = F::splat(simd, 1.0);
        let d_h = F::flush(simd, span.load(d_hidden));
        let d_n = d_h * (one - z) * (one - n * n);
        let d_r = d_n * span.load(shares[2]) * r * (one - r);
        let d_z = d_h * (span.load(old) - n) * z * (one - z);
        span.store(reset, d_r);
        span.store(update, d_z);
        span.store(candidate, d_n);
        span.store(shares[0], d_r);
        span.store(shares[1], d_z);
        span.store(shares[2], d_n * r);
        span.store(d_hidden, d_h * z);
    }));
}

/// The one block is left holding hidden = tanh(product).
pub(crate) fn rnn_forward<F: Real>(level: Level, sums: &mut [F], hidden: &mut [F]) {
    dispatch!(level, simd => Span::each::<F>(simd, hidden.len(), #[inline(always)] |span| {
        let h = F::tanh(simd, span.load(sums));
        span.store(sums, h);
        span.store(hidden, h);
    }));
}

pub(crate) fn rnn_backward<F: Real>(level: Level, sums: &mut [F], d_hidden: &[F]) {
    dispatch!(level, simd => Span::each::<F>(simd, d_hidden.len(), #[inline(always)] |span| {
        let h = span.load(sums);
        span.store(sums, F::flush(simd, span.load(d_hidden)) * (F::splat(simd, 1.0) - h * h));
    }));
}

fn blocks<F, const N: usize>(mut gates: &mut [F], len: usize) -> [&mut [F]; N] {
    std::array::from_fn(|_| {
        let (block, rest) = std::mem::take(&mut gates).split_at_mut(len);
        gates = rest;
        block
    })
}
