//! Backpropagation of the [`loss`](super::loss) through the heads and the trunk.

use ndarray::{Array2, s};
use timeseries_core::vector::vectorised;

use super::examples::{Asked, Example};
use super::loss::{Judged, Losses};
use crate::auto::dense::{Pass, through_activation};
use crate::auto::mixture::{Mixture, UNLIKENESS};
use crate::auto::network::{DIGESTER, EXTREMES, Head, TRUNK, TrunkPass, VALUES};

/// Without this pull toward 0, the logits of exact series would grow without end.
const OUTPUT_DECAY: f32 = 2e-6;

/// Writes the gradient of the loss on `examples`.
pub fn of(weights: &[f32], examples: &[Example], gradient: &mut [f32]) -> Losses {
    gradient.fill(0.0);
    let trunk =
        TrunkPass::new(weights, &Vec::from_iter(examples.iter().map(|example| &example.series)));
    let mut contexts = Array2::zeros(trunk.stack.outputs.dim());
    let mut losses = Losses::default();
    for head in [VALUES, EXTREMES] {
        let questions = examples.iter().enumerate().flat_map(|(row, example)| {
            asked_of(head, example).iter().map(move |asked| (row, &asked.inputs))
        });
        let questions = Vec::from_iter(questions);
        let pass = head.pass(weights, &trunk.stack.outputs, &questions);
        let outputs = of_outputs(head, &pass, examples, &mut losses);
        let first_sums = head.stack.backward(weights, &pass, &outputs, gradient);
        for (sums, (series, _)) in first_sums.rows().into_iter().zip(&questions) {
            let mut context =
                contexts.slice_mut(s![*series, head.context..head.context + sums.len()]);
            context += &sums;
        }
    }
    let first_sums = TRUNK.backward(weights, &trunk.stack, &contexts, gradient);
    let inputs = TRUNK.first.backward(weights, &first_sums);
    let digest = inputs.slice(s![.., ..DIGESTER.outputs]).as_standard_layout().into_owned();
    let digest_sums = through_activation(digest, &trunk.digest_sums);
    DIGESTER.accumulate(gradient, trunk.errors.view(), &digest_sums);
    losses
}

fn asked_of(head: Head, example: &Example) -> &[Asked] {
    if head.context == VALUES.context { &example.values } else { &example.extremes }
}

/// The gradient of a head's outputs.
fn of_outputs(head: Head, pass: &Pass, examples: &[Example], losses: &mut Losses) -> Array2<f32> {
    let mut outputs = Array2::zeros(pass.outputs.dim());
    let mut first_row = 0;
    for example in examples {
        let (asked, series) = (asked_of(head, example), &example.series);
        let mixture = |(place, asked): (usize, &Asked)| {
            let outputs = pass.outputs_of(first_row + place);
            vectorised(
                #[inline(always)]
                || Mixture::new(outputs, series, &asked.inputs),
            )
        };
        let mixtures = Vec::from_iter(asked.iter().enumerate().map(mixture));
        let judged = Judged::new(&mixtures, asked, head.context == VALUES.context);
        for (place, (mixture, asked)) in mixtures.iter().zip(asked).enumerate() {
            let (by_level, by_median) = judged.gradient(place);
            let (row, into) = (
                pass.outputs_of(first_row + place),
                outputs.row_mut(first_row + place).into_slice().unwrap_or_default(),
            );
            vectorised(
                #[inline(always)]
                || mixture.backward(&by_level, by_median, row, series, &asked.inputs, into),
            );
        }
        let first_partner = example.values.len() - example.has_partner.len();
        for (lag, _) in example
            .has_partner
            .iter()
            .enumerate()
            .filter(|&(_, &has)| has && head.context == VALUES.context)
        {
            let cell = (first_row + example.anchor, UNLIKENESS + lag);
            outputs[cell] = judged
                .dependence_gradient([example.anchor, first_partner + lag], pass.outputs[cell]);
        }
        judged.add_to(losses);
        first_row += asked.len();
    }
    outputs.scaled_add(OUTPUT_DECAY, &pass.outputs);
    outputs
}
