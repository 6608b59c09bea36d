//! Layers run one after another.

use std::ops::Range;

use timeseries_core::Result;

use super::batch_norm::BatchNormPass;
use super::convolution::ConvolutionPass;
use super::gather::GatherPass;
use super::gru::GruPass;
use super::linear::{Plain, Products};
use super::packed::Packed;
use super::parallel::ParallelPass;
use super::pieces::PiecesPass;
use super::pointwise::{Function, PointwisePass};
use super::pool::PoolPass;
use super::recurrent::RecurrentPass;
use super::{Batch, Layer, Linear, Mode, Pass, Plan, Shape};
use crate::kernel::{Buffer, Real};

/// From about an LSTM of 64 units on, packing the weights and waking threads cost next to nothing.
const WEIGHTS_WORTH_PIECES: usize = 16_384;

/// All the memory that one shard needs to go through some layers and back.
#[derive(Debug)]
pub(crate) struct Stack<F> {
    /// Never empty.
    stages: Vec<Stage<F>>,
}

#[derive(Debug)]
struct Stage<F> {
    pass: Box<dyn Pass<F>>,
    weights: Range<usize>,
    /// The layer's output, and on the way back the loss's derivative by it.
    output: Buffer<F>,
}

impl<F: Real> Stack<F> {
    pub fn new(mut input: Shape, mut layers: &[Layer], batch: Batch) -> Result<Self> {
        let mut stages = Vec::new();
        let mut end = 0;
        while let [layer, rest @ ..] = layers {
            // A recurrent layer can leave out by itself the steps that `Last` would drop.
            let is_recurrent = matches!(layer, Layer::Lstm(_) | Layer::Gru(_) | Layer::Rnn(_));
            let taken = 1 + usize::from(is_recurrent && matches!(rest, [Layer::Last(_), ..]));
            let plan = Plan::new(input, &layers[..taken])?;
            let pass = build(layer, input, &plan, batch)?;
            let output = Buffer::zeros(plan.output.len() * batch.width);
            stages.push(Stage { pass, weights: end..end + plan.len(), output });
            input = plan.output;
            layers = &layers[taken..];
            end += plan.len();
        }
        Ok(Self { stages })
    }

    /// The length of its weights.
    pub(super) fn len(&self) -> usize {
        self.stages.last().map_or(0, |stage| stage.weights.end)
    }

    /// Overwrite it with the loss's derivative before going `backward`.
    pub fn output(&mut self) -> &mut [F] {
        self.stages.last_mut().map_or(&mut [], |stage| &mut stage.output)
    }

    /// Returns the [`output`](Self::output).
    pub fn forward(&mut self, weights: &[F], input: &[F], mode: Mode) -> &mut [F] {
        let mut input = input;
        for (place, stage) in self.stages.iter_mut().enumerate() {
            stage.pass.forward(
                &weights[stage.weights.clone()],
                input,
                &mut stage.output,
                mode.at(place),
            );
            input = &stage.output;
        }
        self.output()
    }

    /// Overwrites the loss's derivatives by the weights and, if it is wanted, by the input.
    pub fn backward(&mut self, weights: &[F], gradient: &mut [F], mut d_input: Option<&mut [F]>) {
        let mut stages = &mut self.stages[..];
        while let [earlier @ .., stage] = stages {
            // Nothing needs the derivative by a layer's input if no weights come before it.
            let wanted = d_input.is_some() || stage.weights.start > 0;
            let before = earlier.last_mut().map(|before| &mut *before.output).filter(|_| wanted);
            let range = stage.weights.clone();
            stage.pass.backward(
                &weights[range.clone()],
                &stage.output,
                &mut gradient[range],
                before.or(d_input.as_deref_mut()),
            );
            stages = earlier;
        }
    }
}

fn build<F: Real>(
    layer: &Layer,
    input: Shape,
    plan: &Plan,
    batch: Batch,
) -> Result<Box<dyn Pass<F>>> {
    let matrix = |place: usize| {
        let (matrix, _) = plan.matrices[place];
        matrix
    };
    let output = plan.output;
    let gather = |source: &dyn Fn(usize) -> usize, first_feature: usize| {
        let starts = (0..output.steps).map(|step| source(step) * input.features + first_feature);
        Box::new(GatherPass::new(starts, output.features, batch))
    };
    Ok(match *layer {
        Layer::Lstm(_) | Layer::Rnn(_) | Layer::Gru(_) => {
            let matrices = Vec::from_iter(plan.matrices.iter().map(|&(matrix, _)| matrix));
            if plan.len() < WEIGHTS_WORTH_PIECES || cfg!(feature = "blas") {
                recurrent::<F, Plain<F>>(&matrices, input, output, batch)
            } else {
                let piece = |batch| recurrent::<F, Packed<F>>(&matrices, input, output, batch);
                Box::new(PiecesPass::new(&matrices, input, output, batch, piece))
            }
        }
        Layer::Dense(_) => {
            Box::new(ConvolutionPass::new(matrix(0), input.features, output.steps, batch))
        }
        Layer::Conv1d { stride, .. } => Box::new(ConvolutionPass::new(
            matrix(0),
            stride.min(input.steps) * input.features,
            output.steps,
            batch,
        )),
        Layer::MaxPool { size, stride } => {
            Box::new(PoolPass::new(size, stride.min(input.steps), output, batch))
        }
        Layer::BatchNorm => Box::new(BatchNormPass::new(input, batch)),
        Layer::Dropout(share) => {
            Box::new(PointwisePass::new(Function::Dropout(share), input, batch))
        }
        Layer::Activation(kind) => {
            Box::new(PointwisePass::new(Function::Activation(kind), input, batch))
        }
        Layer::Parallel(ref branches) => {
            Box::new(ParallelPass::new(branches, input, output.steps, batch)?)
        }
        Layer::Last(count) => gather(&|step| input.steps - count + step, 0),
        Layer::Select(ref range) => gather(&|step| step, range.start),
        Layer::Reverse => gather(&|step| input.steps - 1 - step, 0),
        Layer::Flatten | Layer::Unflatten(_) => {
            Box::new(GatherPass::new(0..1, output.len(), batch))
        }
        Layer::Repeat(_) => gather(&|_| input.steps - 1, 0),
    })
}

fn recurrent<F: Real, P: Products<F>>(
    matrices: &[Linear],
    input: Shape,
    output: Shape,
    batch: Batch,
) -> Box<dyn Pass<F>> {
    match *matrices {
        [of_input, of_hidden] => {
            Box::new(GruPass::<F, P>::new([of_input, of_hidden], input.steps, output.steps, batch))
        }
        _ => Box::new(RecurrentPass::<F, P>::new(matrices[0], input, output, batch)),
    }
}
