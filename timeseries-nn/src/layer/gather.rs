//! The layers that only move values: each step of the output is a run of the input.

use super::{Batch, Mode, Pass};
use crate::kernel::{Real, add};

#[derive(Debug)]
pub(super) struct GatherPass {
    starts: Vec<usize>,
    len: usize,
    batch: Batch,
}

impl GatherPass {
    /// Positions and the length count values of one example.
    pub fn new(starts: impl Iterator<Item = usize>, len: usize, batch: Batch) -> Self {
        Self {
            starts: starts.map(|start| start * batch.width).collect(),
            len: len * batch.width,
            batch,
        }
    }
}

impl<F: Real> Pass<F> for GatherPass {
    fn forward(&mut self, _: &[F], input: &[F], output: &mut [F], _: Mode) {
        for (output, &start) in output.chunks_exact_mut(self.len).zip(&self.starts) {
            output.copy_from_slice(&input[start..][..self.len]);
        }
    }

    fn backward(&mut self, _: &[F], d_output: &[F], _: &mut [F], d_input: Option<&mut [F]>) {
        let Some(d_input) = d_input else { return };
        d_input.fill(F::of(0.0));
        for (d_output, &start) in d_output.chunks_exact(self.len).zip(&self.starts) {
            add(self.batch.level, &mut d_input[start..][..self.len], d_output);
        }
    }
}
