//! The plain forecast that a network corrects: a weighted median of the rules that have suited the series.

use timeseries_core::stats;

use super::framing::Framing;
use super::profile::{Anchor, Profile, Season};

/// Rules are backtested at so many cutoffs, on at most so many steps of each.
const CUTOFFS: usize = 24;
const LEADS: usize = 96;
/// A cutoff counts this much less than the next.
const FADING: f64 = 0.95;
/// A rule's weight is its error to the minus this.
const SHARPNESS: f64 = 7.0;
const MOST_RULES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rule {
    pub season: Season,
    pub anchor: Anchor,
    pub weight: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Baseline {
    pub rules: Vec<Rule>,
}

/// For a series that is too short for a backtest.
impl Default for Baseline {
    fn default() -> Self {
        Self {
            rules: vec![Rule { season: Season::Median, anchor: Anchor::IfShifted, weight: 1.0 }],
        }
    }
}

impl Baseline {
    /// By the geometric mean of each rule's errors, which no one bad day decides.
    pub fn learn(values: &[f64], framing: &Framing) -> Self {
        let Framing { window, period, horizon, .. } = *framing;
        let span = values.len().saturating_sub(window + horizon.div_ceil(4));
        if span == 0 || !framing.normalisation.has_baseline() {
            return Self::default();
        }
        let all =
            Season::ALL.into_iter().flat_map(|season| Anchor::ALL.map(|anchor| (season, anchor)));
        let cutoffs = (0..CUTOFFS).map(|count| window + span * count / (CUTOFFS - 1));
        let folds = cutoffs.filter_map(|cutoff| {
            let profile = Profile::of(&values[cutoff - window..cutoff], period)?;
            let future = values[cutoff..]
                .iter()
                .take(horizon)
                .enumerate()
                .step_by(horizon.div_ceil(LEADS) | 1);
            let errors = Vec::from_iter(all.clone().map(|(season, anchor)| {
                let offset = profile.offset(season, anchor);
                stats::average(
                    future
                        .clone()
                        .map(|(lead, value)| (value - offset - profile.ahead(season, lead)).abs()),
                )
            }));
            errors.iter().all(|error| error.is_finite()).then_some(errors)
        });
        let folds = Vec::from_iter(folds);
        let negligible = 1e-3 * stats::mean(&folds.concat());
        if !negligible.is_normal() {
            return Self::default();
        }
        let shares = Vec::from_iter((0..folds.len() as i32).rev().map(|age| FADING.powi(age)));
        let mut rules = Vec::from_iter(all.enumerate().map(|(place, (season, anchor))| {
            let logs = folds
                .iter()
                .zip(&shares)
                .map(|(errors, share)| share * (errors[place] / negligible).ln_1p());
            let weight = (-SHARPNESS * logs.sum::<f64>() / shares.iter().sum::<f64>()).exp();
            Rule { season, anchor, weight }
        }));
        rules.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        rules.truncate(MOST_RULES);
        let least = 0.05 * rules[0].weight;
        rules.retain(|rule| rule.weight >= least);
        Self { rules }
    }

    /// The steps after the window, without end.
    pub fn after(&self, profile: &Profile<'_>) -> impl Iterator<Item = f64> {
        let placed = |&rule: &Rule| (0.0, profile.offset(rule.season, rule.anchor), rule);
        let mut all = [(0.0, 0.0, self.rules[0]); MOST_RULES];
        all.iter_mut().zip(&self.rules).for_each(|(place, rule)| *place = placed(rule));
        let half = self.rules.iter().map(|rule| rule.weight).sum::<f64>() / 2.0;
        (0..).map(move |lead| {
            let ranked = &mut all[..self.rules.len()];
            let seasons = Season::ALL.map(|season| profile.ahead(season, lead));
            ranked
                .iter_mut()
                .for_each(|(value, offset, rule)| *value = seasons[rule.season as usize] + *offset);
            // The order of the last step is nearly right, which makes this quick.
            ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let mut under = 0.0;
            let middle = ranked.iter().find(|(.., rule)| {
                under += rule.weight;
                under >= half
            });
            middle.map_or(f64::NAN, |&(value, ..)| value)
        })
    }

    pub fn is_consistent(&self) -> bool {
        (1..=MOST_RULES).contains(&self.rules.len())
            && self.rules.iter().all(|rule| rule.weight >= 0.0)
    }
}
