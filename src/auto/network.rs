//! The network. A trunk reads a series once; two heads then answer questions about it, one about single
//! steps and one about peaks and troughs.

use std::sync::LazyLock;

use half::f16;
use ndarray::{Array2, Axis, concatenate, s};

use super::dense::{Dense, activated};
use super::features::{SUMMARY, SeriesInputs, squashed};
use super::mixture::OUTPUTS;
use super::question::{DETAILS, QuestionInputs, SCALES};
use super::vectorised;
use crate::stat::candidates::{COUNT, GROUPS};

const DIGEST: usize = 48;
const TRUNK: usize = 192;
pub const HIDDEN: usize = 128;
const QUESTION: usize = COUNT + SCALES + DETAILS;

pub const DIGESTER: Dense = Dense { start: 0, inputs: GROUPS * COUNT, outputs: DIGEST };
pub const READER: Dense = DIGESTER.then(DIGEST + SUMMARY, TRUNK);
pub const DEEPENER: Dense = READER.then(TRUNK, TRUNK);
/// Gives each head its context.
pub const BRANCHER: Dense = DEEPENER.then(TRUNK, 2 * HIDDEN);
pub const VALUES: Head = Head::after(BRANCHER, 0);
pub const EXTREMES: Head = Head::after(VALUES.output, 1);
#[cfg(any(test, feature = "pretrain"))]
pub const LAYERS: [Dense; 10] = [
    DIGESTER,
    READER,
    VALUES.input,
    VALUES.middle,
    VALUES.output,
    DEEPENER,
    BRANCHER,
    EXTREMES.input,
    EXTREMES.middle,
    EXTREMES.output,
];
pub const WEIGHTS: usize = EXTREMES.output.end();

/// They are stored as little-endian half floats. `docs/models/auto.md` says what they were trained on.
pub static PRETRAINED: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let bytes: &[u8; 2 * WEIGHTS] = include_bytes!("weights.bin");
    bytes.as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair).to_f32_const()).collect()
});

/// The trunk's pass over some series, a row for each. `…_sums` are before the activation.
#[cfg_attr(not(any(test, feature = "pretrain")), expect(dead_code, reason = "training reads them"))]
pub struct TrunkPass {
    pub errors: Array2<f32>,
    pub digest_sums: Array2<f32>,
    pub read: Array2<f32>,
    pub first_sums: Array2<f32>,
    pub first: Array2<f32>,
    pub second_sums: Array2<f32>,
    pub second: Array2<f32>,
    pub contexts: Array2<f32>,
}

impl TrunkPass {
    pub fn new(weights: &[f32], series: &[&SeriesInputs]) -> Self {
        let errors = rows(series.len(), GROUPS * COUNT, |row, into| {
            into.iter_mut()
                .zip(series[row].errors.as_flattened())
                .for_each(|(input, error)| *input = 0.5 * error);
        });
        let summaries =
            rows(series.len(), SUMMARY, |row, into| into.copy_from_slice(&series[row].summary));
        let digest_sums = DIGESTER.forward(weights, errors.view());
        let read = concatenate![Axis(1), activated(&digest_sums), summaries]
            .as_standard_layout()
            .into_owned();
        let first_sums = READER.forward(weights, read.view());
        let first = activated(&first_sums);
        let second_sums = DEEPENER.forward(weights, first.view());
        let second = activated(&second_sums) + &first;
        let contexts = BRANCHER.forward(weights, second.view());
        Self { errors, digest_sums, read, first_sums, first, second_sums, second, contexts }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Head {
    pub input: Dense,
    pub middle: Dense,
    pub output: Dense,
    /// Its part of the trunk's contexts.
    pub place: usize,
}

/// A head's pass over some questions, a row for each.
#[cfg_attr(not(any(test, feature = "pretrain")), expect(dead_code, reason = "training reads them"))]
pub struct HeadPass {
    pub inputs: Array2<f32>,
    pub first_sums: Array2<f32>,
    pub first: Array2<f32>,
    pub second_sums: Array2<f32>,
    pub second: Array2<f32>,
    pub outputs: Array2<f32>,
}

impl HeadPass {
    /// One question's outputs, and its inputs, which start with the squashed answers.
    pub fn row(&self, row: usize) -> (&[f32], &[f32]) {
        [&self.outputs, &self.inputs].map(|all| all.row(row).to_slice().unwrap_or_default()).into()
    }
}

impl Head {
    const fn after(previous: Dense, place: usize) -> Self {
        let input = previous.then(QUESTION, HIDDEN);
        let middle = input.then(HIDDEN, HIDDEN);
        Self { input, middle, output: middle.then(HIDDEN, OUTPUTS), place }
    }

    /// Each question comes with the row of `contexts` that its series has.
    pub fn pass(
        self,
        weights: &[f32],
        contexts: &Array2<f32>,
        questions: &[(usize, &QuestionInputs)],
    ) -> HeadPass {
        let inputs = rows(questions.len(), QUESTION, |row, into| {
            let question = questions[row].1;
            vectorised(
                #[inline(always)]
                || {
                    into.iter_mut()
                        .zip(&question.answers)
                        .for_each(|(input, &answer)| *input = squashed(answer));
                    into[COUNT..]
                        .iter_mut()
                        .zip(&question.log_scales)
                        .for_each(|(input, scale)| *input = 0.3 * scale);
                    into[COUNT + SCALES..].copy_from_slice(&question.details);
                },
            );
        });
        let mut first_sums = self.input.forward(weights, inputs.view());
        for (mut sums, (series, _)) in first_sums.rows_mut().into_iter().zip(questions) {
            sums += &contexts.slice(s![*series, self.place * HIDDEN..(self.place + 1) * HIDDEN]);
        }
        let first = activated(&first_sums);
        let second_sums = self.middle.forward(weights, first.view());
        let second = activated(&second_sums) + &first;
        let outputs = self.output.forward(weights, second.view());
        HeadPass { inputs, first_sums, first, second_sums, second, outputs }
    }
}

fn rows(count: usize, width: usize, mut fill: impl FnMut(usize, &mut [f32])) -> Array2<f32> {
    let mut all = Array2::zeros((count, width));
    all.as_slice_mut()
        .unwrap_or_default()
        .chunks_exact_mut(width)
        .enumerate()
        .for_each(|(row, into)| fill(row, into));
    all
}
