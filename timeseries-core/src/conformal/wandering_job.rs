//! A short job that runs in most cycles, but not at one step, as cron with a random delay does.
//!
//! No step's median holds it, so the forecast does not. It belongs in the upper tail of its hours.

use crate::stats;

const MOST_CYCLES: usize = 14;
/// By chance, so many peaks seldom fall in one window.
const FEWEST_RUNS: usize = 4;
/// It starts within one of so many parts of the cycle: two hours of a day.
const PARTS: usize = 12;
/// A run stands out by this many times what one step in twenty does.
const OUTSTANDING: f64 = 2.0;

#[derive(Clone, Debug)]
pub(super) struct WanderingJob {
    pub(super) period: usize,
    /// How far the next step lies past the start of the window, and the window's length.
    pub(super) phase: usize,
    pub(super) width: usize,
    /// That a step of the window has the job.
    pub(super) chance: f64,
    /// What it added, ascending.
    pub(super) heights: Vec<f64>,
}

impl WanderingJob {
    /// The job that is the highest spike in two of three recent cycles of `values`, if there is one.
    pub fn find(values: &[f64], period: usize) -> Option<Self> {
        let (reach, cycles) = (period / PARTS, (values.len() / period).min(MOST_CYCLES));
        if reach < 2 || cycles < FEWEST_RUNS {
            return None;
        }
        let excess = above_surroundings(&values[values.len() - cycles * period..], reach);
        let [ordinary] = stats::quantiles(&excess, [0.95]);
        let highest = |cycle: &[f64]| {
            let spikes = cycle.iter().copied().enumerate();
            spikes.filter(|own| own.1 > OUTSTANDING * ordinary).max_by(|a, b| a.1.total_cmp(&b.1))
        };
        let peaks = Vec::from_iter(excess.chunks(period).filter_map(highest));
        let past = |start: usize, phase: usize| (phase + period - start) % period;
        let runs_from = |start: usize| peaks.iter().filter(move |own| past(start, own.0) <= reach);
        let first = peaks.iter().map(|own| own.0).max_by_key(|&own| runs_from(own).count())?;
        let tops = Vec::from_iter(runs_from(first).map(|own| own.1));
        if tops.len() < FEWEST_RUNS || 3 * tops.len() < 2 * cycles {
            return None;
        }

        // The next run may lie outside those seen, by about the gap between two of them.
        let spread = runs_from(first).map(|own| past(first, own.0)).max()?;
        let margin = spread.div_ceil(tops.len() - 1);
        let (start, width) = (past(margin, first), spread + 2 * margin + 1);
        let (least, mut heights) = (stats::median(&tops) / 2.0, Vec::new());
        for phase in start..start + width {
            let before = heights.len();
            heights.extend(excess[phase % period..].iter().step_by(period).filter(|&&h| h > least));
            // A step that has it every second time is in the forecast, and must not get it twice.
            if 2 * (heights.len() - before) >= cycles {
                return None;
            }
        }
        let chance = heights.len() as f64 / (width * cycles) as f64;
        Some(Self {
            period,
            phase: past(start, 0),
            width,
            chance,
            heights: stats::sorted(&heights),
        })
    }

    /// What it adds to a coming step, from 0, in a case as rare as this standard normal score.
    pub fn height(&self, step: usize, score: f64) -> Option<f64> {
        if score <= 0.0 || (self.phase + step % self.period) % self.period >= self.width {
            return None;
        }
        let level = 1.0 - stats::normal_cdf(-score) / self.chance;
        (level > 0.0).then(|| stats::quantile_of_sorted(&self.heights, level))
    }

    pub fn advance(&mut self, steps: usize) {
        self.phase = (self.phase + steps % self.period) % self.period;
    }

    pub fn is_consistent(&self) -> bool {
        self.phase < self.period
            && self.period <= crate::limits::MAX_POINTS
            && !self.heights.is_empty()
    }
}

/// Each value less the median of the three stretches of `reach` steps around it.
fn above_surroundings(values: &[f64], reach: usize) -> Vec<f64> {
    let lift = |(place, stretch): (usize, &[f64])| {
        let around = place.saturating_sub(1) * reach..((place + 2) * reach).min(values.len());
        let usual = stats::median(&values[around]);
        Vec::from_iter(stretch.iter().map(|value| value - usual))
    };
    values.chunks(reach).enumerate().flat_map(lift).collect()
}
