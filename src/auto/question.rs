//! What the network sees of one question: the answers that it can weigh, the scales, and the lead.

use timeseries_core::vector::lanes::mean_of;
use timeseries_core::vector::{fast, vectorised};

use super::analogues::{IN_PHASE, MEMBERS, MOVED_IN_PHASE, POOLS, Pool, ranked};
use super::features::{
    FLOOR, Features, LONGEST, MEAN_CHANGE, RECENT_CHANGE, SERIES_SCALES, squashed,
};
use crate::stat::candidates::COUNT;

/// The candidates' answers, and then each pool's median.
pub const ANSWERS: usize = COUNT + POOLS;
/// Sizes that a width can be made of: those without a side, the ends of ranges, and the pools' spreads.
pub const SCALES: usize = SIDELESS + RANGES + POOLS;
const SIDELESS: usize = SERIES_SCALES + 7;
const RANGES: usize = 5;
/// The latest values of the lead's phase, in three cycles.
const LATEST: usize = 13;
const SETTING: usize = 14;
/// The network's inputs: the answers, the scales with each side of a range and six spreads of a pool, and details.
pub const INPUTS: usize = ANSWERS + LATEST + SIDELESS + 2 * RANGES + 6 * POOLS + SETTING;

/// The scales are measured for each of: the lower tail and body, the upper body and tail, and the median's shift.
pub const BLENDS: usize = 5;

/// What the network is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    /// The value so many steps ahead.
    Value(usize),
    /// The highest value up to so many steps ahead.
    Peak(usize),
    /// The lowest, negated.
    Trough(usize),
}

impl Question {
    pub fn lead(self) -> usize {
        let (Self::Value(lead) | Self::Peak(lead) | Self::Trough(lead)) = self;
        lead
    }

    pub fn sign(self) -> f32 {
        if matches!(self, Self::Trough(_)) { -1.0 } else { 1.0 }
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Value(_))
    }
}

/// All about one question, measured from `centre` in the series' unit.
#[derive(Clone, Debug)]
pub struct QuestionInputs {
    pub centre: f64,
    pub answers: [f32; ANSWERS],
    pub log_scales: [[f32; SCALES]; BLENDS],
    /// They start with the squashed answers.
    pub inputs: [f32; INPUTS],
}

impl Features {
    pub fn ask(&self, question: Question) -> QuestionInputs {
        let (lead, sign) = (question.lead(), f64::from(question.sign()));
        let candidates = match question {
            Question::Value(_) => self.candidates.at(lead),
            _ => self.candidates.extremes(lead, sign),
        };
        let values = &self.candidates.values;
        let pools = self.analogues.pools(question, &self.candidates.periods);
        let spreads = vectorised(
            #[inline(always)]
            || Spreads::of(&pools),
        );
        // The middle one of three good answers, which no single wild one moves. The candidates have no
        // noise, so the pools know more about extremes.
        let mut centre = middle(self.best.map(|candidate| candidates[candidate]));
        if !question.is_value() {
            let [as_it_was, moved] = [IN_PHASE[0], MOVED_IN_PHASE].map(|pool| {
                sign * values[values.len() - 1] + self.unit() * f64::from(spreads.medians[pool])
            });
            centre = middle([centre, as_it_was, moved]);
        }
        let per_unit = self.unit().recip();
        let distance = |answer: f64| (((answer - centre) * per_unit) as f32).clamp(-1e6, 1e6);
        let [last, zero] = [values[values.len() - 1], 0.0].map(|value| distance(sign * value));
        let ranges = self.ranges.map(|ends| {
            let [first, second] = ends.map(|value| distance(sign * value));
            [first.min(second), first.max(second)]
        });
        vectorised(
            #[inline(always)]
            || {
                let mut answers = [0.0; ANSWERS];
                answers
                    .iter_mut()
                    .zip(&candidates)
                    .for_each(|(into, &from)| *into = distance(from));
                answers[COUNT..]
                    .iter_mut()
                    .zip(&spreads.medians)
                    .for_each(|(answer, median)| *answer = median + last);
                let sideless = logs(self.sideless(lead, &answers, &pools[IN_PHASE[0]], last, zero));
                let [low, high] =
                    [logs(ranges.map(|ends| ends[0])), logs(ranges.map(|ends| ends[1]))];
                let shifts = logs(std::array::from_fn::<_, POOLS, _>(|pool| answers[COUNT + pool]));
                let ([lower_tail, lower_body, _], [upper_tail, upper_body, _]) =
                    (&spreads.below, &spreads.above);
                let log_scales = [
                    joined(&[&sideless, &low, lower_tail]),
                    joined(&[&sideless, &low, lower_body]),
                    joined(&[&sideless, &high, upper_body]),
                    joined(&[&sideless, &high, upper_tail]),
                    joined(&[&sideless, &high, &shifts]),
                ];
                let (below, above) = (spreads.below.as_flattened(), spreads.above.as_flattened());
                let [cycle, short, detected] = IN_PHASE.map(|pool| &pools[pool]);
                let latest: [f32; LATEST] = joined(&[&cycle[..8], &short[..2], &detected[..3]]);
                let latest = latest.map(|value| value + last);
                let setting = self.setting(question, zero);
                let mut inputs =
                    joined(&[&answers, &latest, &sideless, &low, &high, below, above, &setting]);
                let (distances, scales) = inputs[..INPUTS - SETTING].split_at_mut(ANSWERS + LATEST);
                distances.iter_mut().for_each(|distance| *distance = squashed(*distance));
                scales.iter_mut().for_each(|scale| *scale *= 0.3);
                QuestionInputs { centre, answers, log_scales, inputs }
            },
        )
    }

    #[inline(always)]
    fn sideless(
        &self,
        lead: usize,
        answers: &[f32; ANSWERS],
        in_phase: &Pool,
        last: f32,
        zero: f32,
    ) -> [f32; SIDELESS] {
        let steps = lead as f32;
        let phase_change = in_phase[..8].windows(2).map(|pair| (pair[1] - pair[0]).abs());
        let of_question = [
            phase_change.sum::<f32>() / 7.0,
            last,
            zero.clamp(-1e4, 1e4),
            mean_of(answers, f32::abs),
            // As a random walk of the values spreads, and one of their level, and as a steady drift does.
            self.scales[MEAN_CHANGE] * steps.sqrt(),
            self.level_walk * steps.sqrt(),
            self.scales[RECENT_CHANGE] * steps,
        ];
        joined(&[&self.scales, &of_question])
    }

    /// Where 0 lies, and the lead against each period.
    fn setting(&self, question: Question, zero: f32) -> [f32; SETTING] {
        let (len, periods) = (self.candidates.values.len(), &self.candidates.periods);
        let (lead, main) = (question.lead(), periods.main);
        let steps = lead as f32;
        let against = |period: usize| fast::ln(steps / period as f32);
        [
            squashed(zero),
            fast::ln(steps.min(LONGEST as f32)) / 2.0 - 1.5,
            against(main).clamp(-7.0, 6.0) / 2.0,
            against(len).clamp(-9.0, 5.0) / 2.0 + 1.0,
            against(periods.recurrence).clamp(-2.0, 2.0),
            against(periods.long).clamp(-2.0, 2.0),
            (steps / main as f32).min(3.0) - 1.0,
            (steps / len as f32).min(2.0),
            2.0 / steps,
            f32::from(lead <= main),
            f32::from(lead <= 3),
            fast::exp(-steps / 8.0),
            question.sign(),
            fast::ln(1.0 + (steps / len as f32).min(150.0)),
        ]
    }
}

/// Each pool's median, and the log distances from it to the farthest member, the decile and the quartile.
struct Spreads {
    medians: [f32; POOLS],
    below: [[f32; POOLS]; 3],
    above: [[f32; POOLS]; 3],
}

impl Spreads {
    #[inline(always)]
    fn of(pools: &[Pool; POOLS]) -> Self {
        // Each quantile lies halfway between two ranks, counted from the end.
        const RANKS: [[usize; 2]; 3] = [[0, 0], [1, 2], [4, 4]];
        let ranks = ranked(pools);
        let between = |first: usize, second: usize, from: &[f32; POOLS]| {
            let mut values = [0.0; POOLS];
            for (pool, value) in values.iter_mut().enumerate() {
                *value = 0.5 * (ranks[first][pool] + ranks[second][pool]) - from[pool];
            }
            values
        };
        let medians = between(MEMBERS / 2 - 1, MEMBERS / 2, &[0.0; POOLS]);
        let (mut below, mut above) = ([[0.0; POOLS]; 3], [[0.0; POOLS]; 3]);
        for (place, [outer, inner]) in RANKS.into_iter().enumerate() {
            below[place] = logs(between(outer, inner, &medians));
            above[place] = logs(between(MEMBERS - 1 - outer, MEMBERS - 1 - inner, &medians));
        }
        Self { medians, below, above }
    }
}

fn middle([first, second, third]: [f64; 3]) -> f64 {
    first.min(second).max(first.max(second).min(third))
}

#[inline(always)]
fn logs<const N: usize>(mut sizes: [f32; N]) -> [f32; N] {
    sizes.iter_mut().for_each(|size| *size = fast::ln(size.abs() + FLOOR));
    sizes
}

#[inline(always)]
fn joined<const N: usize>(parts: &[&[f32]]) -> [f32; N] {
    let (mut all, mut filled) = ([0.0; N], 0);
    for part in parts {
        all[filled..filled + part.len()].copy_from_slice(part);
        filled += part.len();
    }
    debug_assert_eq!(filled, N);
    all
}
