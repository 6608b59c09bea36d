//! Backpropagation of the [`loss`](super::loss) through the heads and the trunk.

use ndarray::{Array2, s};

use super::examples::{Asked, Example};
use super::loss::{Judged, Losses};
use crate::auto::dense::through_activation;
use crate::auto::mixture::{Mixture, UNLIKENESS};
use crate::auto::network::{
    BRANCHER, DEEPENER, DIGESTER, EXTREMES, HIDDEN, Head, HeadPass, READER, TrunkPass, VALUES,
};
use crate::auto::vectorised;

/// Without this pull toward 0, the logits of exact series would grow without end.
const OUTPUT_DECAY: f32 = 2e-6;

/// Writes the gradient of the loss on `examples`.
pub fn of(weights: &[f32], examples: &[&Example], gradient: &mut [f32]) -> Losses {
    gradient.fill(0.0);
    let trunk =
        TrunkPass::new(weights, &Vec::from_iter(examples.iter().map(|example| &example.series)));
    let mut contexts = Array2::zeros(trunk.contexts.dim());
    let mut losses = Losses::default();
    for head in [VALUES, EXTREMES] {
        let questions = examples.iter().enumerate().flat_map(|(row, example)| {
            asked_of(head, example).iter().map(move |asked| (row, &asked.inputs))
        });
        let questions = Vec::from_iter(questions);
        let pass = head.pass(weights, &trunk.contexts, &questions);
        let outputs = of_outputs(head, &pass, examples, &mut losses);
        let first_sums = through_head(head, weights, &pass, &outputs, gradient);
        for (sums, (series, _)) in first_sums.rows().into_iter().zip(&questions) {
            let mut context =
                contexts.slice_mut(s![*series, head.place * HIDDEN..(head.place + 1) * HIDDEN]);
            context += &sums;
        }
    }
    through_trunk(weights, &trunk, &contexts, gradient);
    losses
}

fn asked_of(head: Head, example: &Example) -> &[Asked] {
    if head.place == VALUES.place { &example.values } else { &example.extremes }
}

/// The gradient of a head's outputs.
fn of_outputs(
    head: Head,
    pass: &HeadPass,
    examples: &[&Example],
    losses: &mut Losses,
) -> Array2<f32> {
    let mut outputs = Array2::zeros(pass.outputs.dim());
    let mut first_row = 0;
    for example in examples {
        let (asked, series) = (asked_of(head, example), &example.series);
        let mixture = |(place, asked): (usize, &Asked)| {
            let (outputs, distances) = pass.row(first_row + place);
            vectorised(
                #[inline(always)]
                || Mixture::new(outputs, distances, series, &asked.inputs),
            )
        };
        let mixtures = Vec::from_iter(asked.iter().enumerate().map(mixture));
        let judged = Judged::new(&mixtures, asked, head.place == VALUES.place);
        for (place, (mixture, asked)) in mixtures.iter().zip(asked).enumerate() {
            let (by_level, by_median) = judged.gradient(place);
            let (row, into) = (
                pass.row(first_row + place),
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
            .filter(|&(_, &has)| has && head.place == VALUES.place)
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

/// Returns the gradient of the first layer's sums, which is also that of the context.
fn through_head(
    head: Head,
    weights: &[f32],
    pass: &HeadPass,
    outputs: &Array2<f32>,
    gradient: &mut [f32],
) -> Array2<f32> {
    head.output.accumulate(gradient, pass.second.view(), outputs);
    let second = head.output.backward(weights, outputs);
    let second_sums = through_activation(second.clone(), &pass.second_sums);
    head.middle.accumulate(gradient, pass.first.view(), &second_sums);
    let first_sums =
        through_activation(head.middle.backward(weights, &second_sums) + second, &pass.first_sums);
    head.input.accumulate(gradient, pass.inputs.view(), &first_sums);
    first_sums
}

fn through_trunk(weights: &[f32], trunk: &TrunkPass, contexts: &Array2<f32>, gradient: &mut [f32]) {
    BRANCHER.accumulate(gradient, trunk.second.view(), contexts);
    let second = BRANCHER.backward(weights, contexts);
    let second_sums = through_activation(second.clone(), &trunk.second_sums);
    DEEPENER.accumulate(gradient, trunk.first.view(), &second_sums);
    let first_sums =
        through_activation(DEEPENER.backward(weights, &second_sums) + second, &trunk.first_sums);
    READER.accumulate(gradient, trunk.read.view(), &first_sums);
    let read = READER.backward(weights, &first_sums);
    let digest = read.slice(s![.., ..DIGESTER.outputs]).as_standard_layout().into_owned();
    DIGESTER.accumulate(
        gradient,
        trunk.errors.view(),
        &through_activation(digest, &trunk.digest_sums),
    );
}
