//! Stacks side by side, with their outputs joined step by step.

use timeseries_core::Result;

use super::{Batch, Layer, Mode, Pass, Shape, Stack};
use crate::kernel::{Buffer, Real, add};

#[derive(Debug)]
pub(super) struct ParallelPass<F> {
    branches: Vec<Stack<F>>,
    steps: usize,
    batch: Batch,
    /// One branch's derivative by the input.
    d_part: Buffer<F>,
}

impl<F: Real> ParallelPass<F> {
    pub fn new(branches: &[Vec<Layer>], input: Shape, steps: usize, batch: Batch) -> Result<Self> {
        let branches = branches
            .iter()
            .map(|layers| Stack::new(input, layers, batch))
            .collect::<Result<_>>()?;
        Ok(Self { branches, steps, batch, d_part: Buffer::zeros(input.len() * batch.width) })
    }
}

impl<F: Real> Pass<F> for ParallelPass<F> {
    fn forward(&mut self, mut weights: &[F], input: &[F], output: &mut [F], mode: Mode) {
        let joined = output.len() / self.steps;
        let mut start = 0;
        for (place, branch) in self.branches.iter_mut().enumerate() {
            let branch_weights = weights.split_off(..branch.len()).unwrap_or_default();
            let part = branch.forward(branch_weights, input, mode.at(place));
            let len = part.len() / self.steps;
            for (output, part) in output.chunks_exact_mut(joined).zip(part.chunks_exact(len)) {
                output[start..][..len].copy_from_slice(part);
            }
            start += len;
        }
    }

    fn backward(
        &mut self,
        mut weights: &[F],
        d_output: &[F],
        mut d_weights: &mut [F],
        mut d_input: Option<&mut [F]>,
    ) {
        let joined = d_output.len() / self.steps;
        let mut start = 0;
        if let Some(d_input) = &mut d_input {
            d_input.fill(F::of(0.0));
        }
        for branch in &mut self.branches {
            let len = branch.output().len() / self.steps;
            for (d_output, part) in
                d_output.chunks_exact(joined).zip(branch.output().chunks_exact_mut(len))
            {
                part.copy_from_slice(&d_output[start..][..len]);
            }
            start += len;
            let branch_weights = weights.split_off(..branch.len()).unwrap_or_default();
            let d_branch_weights = d_weights.split_off_mut(..branch.len()).unwrap_or_default();
            branch.backward(
                branch_weights,
                d_branch_weights,
                d_input.is_some().then_some(&mut self.d_part),
            );
            if let Some(d_input) = &mut d_input {
                add(self.batch.level, d_input, &self.d_part);
            }
        }
    }
}
