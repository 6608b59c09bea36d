//! Stands in for `bf16.rs` on processors that have no such kernel.

use fearless_simd::Level;

use super::Panels;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Bf16 {}

impl Bf16 {
    pub fn detect(_: Level) -> Option<Self> {
        None
    }

    pub fn pair_rows(self, _: &[f32], _: usize, _: &mut [f32]) {}

    pub fn times_piece(self, _: Panels, _: &[f32], _: &[f32], _: &mut [f32]) {}

    pub fn outer_products(self, _: [usize; 3], _: bool, _: &[f32], _: &[f32], _: &mut [f32]) {}
}
