//! A limit on the tails of a series that has hardly moved. Its own history gives the network no scale for a
//! surprise, and the network's guess can be many times the level.

use super::features::Features;
use super::mixture::{MEDIAN, Quantiles, SCORES};

/// By distance from the median: the share of its level that a still series may move, over a lead as long as its
/// history. It is (0.035 / tail)^1.5, which fits the training fleets' stretches with a range under 5% of their level.
const SURPRISES: [f64; MEDIAN + 1] = [0.0, 0.032, 0.073, 0.21, 0.59, 6.5, 207.0];
/// Any series may also move so many times its past range per normal score, so the limit binds no other.
const RANGES: f64 = 2.0;

pub fn within_reach(quantiles: Quantiles<f64>, lead: usize, features: &Features) -> Quantiles<f64> {
    let (median, [_, _, [lowest, highest], ..]) = (quantiles[MEDIAN], features.ranges);
    let histories = lead as f64 / features.candidates.values.len() as f64;
    std::array::from_fn(|level| {
        let reach = median.abs() * histories * SURPRISES[level.abs_diff(MEDIAN)]
            + (highest - lowest) * (1.0 + histories) * RANGES * f64::from(SCORES[level].abs());
        let quantile = quantiles[level];
        // A NaN is kept, to be an error.
        if (quantile - median).abs() > reach {
            median + reach.copysign(quantile - median)
        } else {
            quantile
        }
    })
}
