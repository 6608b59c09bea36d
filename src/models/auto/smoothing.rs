//! The network answers each lead alone, so neighbouring leads disagree a little, for no reason in the data.
//! A bilateral filter averages that out. It keeps what is large beside the band: a cycle, a job or a trend.

use super::levels::{BAND, LEVELS, MEDIAN, Quantiles};

/// A difference is large from this share of a quantile's distance from the median plus half the band: for a
/// series whose errors are independent, and for one whose errors last, which cannot swing from step to step.
const TOLERANCES: [f64; 2] = [0.07, 0.6];

/// How many leads on each side take part.
pub fn radius(lead: usize) -> usize {
    (lead / 3).min(12)
}

/// The middle one of an odd number of `leads`, smoothed. Pairs around it cancel a trend. `correlation` is that
/// of its error with the error eight steps later.
#[inline(always)]
pub fn smoothed(leads: &[Quantiles<f64>], correlation: f32) -> Quantiles<f64> {
    let (before, own) = (&leads[..leads.len() / 2], &leads[leads.len() / 2]);
    let tolerance = TOLERANCES[0].max(TOLERANCES[1] * f64::from(correlation).powi(4));
    let (mut sums, mut weights) = ([0.0; LEVELS.len()], [0.5; LEVELS.len()]);
    for (earlier, later) in before.iter().zip(leads.iter().rev()) {
        let pair: Quantiles<f64> =
            std::array::from_fn(|level| 0.5 * (earlier[level] + later[level]));
        let half_band = 0.5 * (own[BAND[1]] - own[BAND[0]]).max(pair[BAND[1]] - pair[BAND[0]]);
        for level in 0..LEVELS.len() {
            let scale = (own[level] - own[MEDIAN]).abs() + half_band + f64::MIN_POSITIVE;
            let difference = pair[level] - own[level];
            let weight = (1.0 + (difference / (tolerance * scale)).powi(4)).recip();
            sums[level] += weight * difference;
            weights[level] += weight;
        }
    }
    std::array::from_fn(|level| own[level] + sums[level] / weights[level])
}
