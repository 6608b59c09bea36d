//! The inner loops, on whatever vector instructions the processor has.
//!
//! Activations are laid out as steps × features × examples, so a vector holds one feature of
//! neighbouring examples. Any layer size then fills the vectors, and weights are read where they
//! lie, one scalar at a time, with no packing. Fewer examples than fill a vector go through [`Panels`].

#[cfg_attr(not(target_arch = "x86_64"), path = "no_bf16.rs")]
mod bf16;
#[cfg(feature = "blas")]
mod blas;
mod buffer;
pub(crate) mod gates;
mod optimiser;
mod panels;
mod product;
mod real;
mod transpose;

pub(crate) use bf16::Bf16;
pub(crate) use buffer::Buffer;
pub(crate) use optimiser::{Update, add, norm};
pub(crate) use panels::{Panels, outer_products};
pub use product::matrix_product;
pub(crate) use product::{Product, Strides, matrix_vector};
pub(crate) use real::{Real, Span};
pub(crate) use transpose::{transpose, transpose_narrow};

/// Examples that travel through a network together. It is the same on every machine and for any
/// number of threads, which fixes the order of every sum.
pub(crate) const SHARD: usize = 32;

/// Examples of a shard that go through a large recurrent layer together, on a thread of their own.
pub(crate) const PIECE: usize = 8;

/// Lanes in the widest vector. Rows of weights are padded to a multiple of it.
pub(crate) const WIDEST: usize = 16;

pub(crate) fn padded(len: usize) -> usize {
    len.next_multiple_of(WIDEST)
}

/// Every set of instructions that this processor can run, down to plain scalar code.
#[cfg(test)]
pub(crate) fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;
    let mut levels = vec![Level::new(), Level::baseline(), Level::fallback()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(Level::Avx2));
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}
