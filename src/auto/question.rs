//! What the network sees of one question: the candidates' answers, the scales, and the lead.

use super::features::{
    FLOOR, Features, LONGEST, MEAN_CHANGE, RECENT_CHANGE, SERIES_SCALES, squashed,
};
use crate::stat::candidates::{COUNT, Each, fast};
use crate::stats;

/// Sizes that a width can be made of.
pub const SCALES: usize = 48;
/// Inputs about one question, beside its candidates' answers and its scales.
pub const DETAILS: usize = 32;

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

/// The inputs about one question, measured from `centre` in the series' unit.
#[derive(Clone, Debug)]
pub struct QuestionInputs {
    pub centre: f64,
    pub answers: Each<f32>,
    pub log_scales: [f32; SCALES],
    pub details: [f32; DETAILS],
}

impl Features {
    pub fn ask(&self, question: Question) -> QuestionInputs {
        let (values, periods) = (&self.candidates.values, &self.candidates.periods);
        let (lead, sign, answers) = match question {
            Question::Value(lead) => (lead, 1.0, self.candidates.at(lead)),
            Question::Peak(lead) => (lead, 1.0, self.candidates.extremes(lead, 1.0)),
            Question::Trough(lead) => (lead, -1.0, self.candidates.extremes(lead, -1.0)),
        };
        let (len, main, per_unit) = (values.len(), periods.main, self.unit().recip());
        // The middle one of the best candidates, which no single wild one moves.
        let [near, middle, far] = self.best.map(|candidate| answers[candidate]);
        let centre = near.min(middle).max(near.max(middle).min(far));
        let from_centre = |value: f64| ((sign * value - centre) * per_unit) as f32;
        let answers =
            answers.map(|answer| (((answer - centre) * per_unit) as f32).clamp(-1e6, 1e6));

        let [cycle, short, detected] = [main, periods.short, periods.recurrence]
            .map(|period| Phase::of(values, lead, period, from_centre));
        let (same_phase, deciles) = (cycle.values, self.deciles.map(from_centre));
        let phase_change =
            same_phase.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum::<f32>() / 7.0;
        let [phase_low, phase_high] =
            [f32::min, f32::max].map(|pick| same_phase.into_iter().reduce(pick).unwrap_or(0.0));
        let (last, zero) = (from_centre(values[len - 1]), from_centre(0.0));
        let [day, week, all] = self.ranges.map(|(low, high)| [from_centre(low), from_centre(high)]);
        let disagreement = answers.iter().map(|answer| answer.abs()).sum::<f32>() / COUNT as f32;
        let steps = lead as f32;

        let mut scales = [0.0; SCALES];
        scales[..SERIES_SCALES].copy_from_slice(&self.scales);
        scales[SERIES_SCALES..].copy_from_slice(&[
            phase_change,
            phase_low,
            phase_high,
            last,
            zero.clamp(-1e4, 1e4),
            day[0],
            day[1],
            week[0],
            week[1],
            all[1],
            disagreement,
            // As a random walk spreads, and as a steady drift does.
            self.scales[MEAN_CHANGE] * steps.sqrt(),
            self.scales[RECENT_CHANGE] * steps,
            cycle.second[0],
            cycle.second[1],
            cycle.beside,
            short.second[0],
            short.second[1],
            short.beside,
            short.distance,
            detected.second[0],
            detected.second[1],
            detected.beside,
            detected.distance,
            deciles[0],
            deciles[1],
            deciles[2],
            deciles[3],
        ]);
        let log_lead = fast::ln(steps.min(LONGEST as f32));
        let against = |period: usize| fast::ln(steps / period as f32);
        let mut details = [0.0; DETAILS];
        details[..8].copy_from_slice(&same_phase.map(squashed));
        details[8..12].copy_from_slice(
            &[short.values[0], short.values[1], short.second[0], short.second[1]].map(squashed),
        );
        details[12..16].copy_from_slice(
            &[detected.values[0], detected.values[1], detected.second[0], detected.second[1]]
                .map(squashed),
        );
        details[16..].copy_from_slice(&[
            squashed(zero),
            squashed(phase_low),
            squashed(phase_high),
            log_lead / 2.0 - 1.5,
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
            sign as f32,
            fast::ln(1.0 + (steps / len as f32).min(150.0)),
        ]);
        QuestionInputs {
            centre,
            answers,
            log_scales: scales.map(|scale| fast::ln(scale.abs() + FLOOR)),
            details,
        }
    }
}

/// What the last cycles held at the phase of some step ahead.
struct Phase {
    /// Latest first.
    values: [f32; 8],
    /// The second lowest and the second highest.
    second: [f32; 2],
    /// Their mean distance from the centre.
    distance: f32,
    /// The farthest that a neighbouring phase was in the last three, as a job may come early or late.
    beside: f32,
}

impl Phase {
    fn of(history: &[f64], lead: usize, period: usize, from_centre: impl Fn(f64) -> f32) -> Self {
        let first = history.len() + (lead - 1) % period;
        let position =
            |back: usize| first.checked_sub((back + 1) * period).unwrap_or(first % period);
        let value = |position: usize| from_centre(history[position.min(history.len() - 1)]);
        let values = std::array::from_fn(|back| value(position(back)));
        let mut sorted: [f32; 8] = values;
        sorted.sort_unstable_by(f32::total_cmp);
        let radius = (period / 36).clamp(1, 16);
        let near = |back: usize| {
            let middle = position(back).min(history.len() - 1);
            stats::extent(
                &history[middle.saturating_sub(radius)..history.len().min(middle + radius + 1)],
            )
        };
        let neighbours = [0, 1, 2].map(near).into_iter().flat_map(<[f64; 2]>::from);
        Self {
            values,
            second: [sorted[1], sorted[6]],
            distance: values.iter().map(|value| value.abs()).sum::<f32>() / 8.0,
            beside: neighbours.map(|extreme| from_centre(extreme).abs()).fold(0.0, f32::max),
        }
    }
}
