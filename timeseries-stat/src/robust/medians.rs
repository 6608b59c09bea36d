//! Medians of a few values at a time, which is where a fit spends its time.

use std::iter::zip;

/// Up to so many values are sorted on the stack, without a branch.
const FEW: usize = 32;

/// NaN if there are none. It may reorder the values.
pub(super) fn median(values: &mut [f64]) -> f64 {
    let len = values.len();
    match *values {
        [] => f64::NAN,
        [only] => only,
        [a, b] => a.midpoint(b),
        [a, b, c] => a.max(b).min(c).max(a.min(b)),
        _ if len <= FEW => {
            sort(values);
            values[(len - 1) / 2].midpoint(values[len / 2])
        }
        _ => {
            let (below, &mut middle, _) =
                values.select_nth_unstable_by_key(len / 2, |own| flip(own.to_bits() as i64));
            if len % 2 == 1 {
                middle
            } else {
                below.iter().fold(f64::MIN, |most, &own| most.max(own)).midpoint(middle)
            }
        }
    }
}

/// Between a float's bits and an integer that sorts as the float does, either way.
fn flip(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

fn sort(values: &mut [f64]) {
    let mut keys = [0; FEW];
    let Some(keys) = keys.get_mut(..values.len()) else {
        return values.sort_unstable_by(f64::total_cmp);
    };
    zip(&mut *keys, &*values).for_each(|(key, value)| *key = flip(value.to_bits() as i64));
    keys.sort_unstable();
    zip(values, keys).for_each(|(value, key)| *value = f64::from_bits(flip(*key) as u64));
}

/// The mean without the lowest and the highest `trim` of the values, which are not empty.
pub(super) fn middle_mean(values: &mut [f64], trim: f64) -> f64 {
    sort(values);
    let (len, centre) = (values.len() as f64, values[values.len() / 2]);
    let weight =
        |rank: usize| ((rank + 1) as f64).min((1.0 - trim) * len) - (rank as f64).max(trim * len);
    let sum: f64 = values
        .iter()
        .enumerate()
        .map(|(rank, value)| weight(rank).max(0.0) * (value - centre))
        .sum();
    centre + sum / ((1.0 - 2.0 * trim) * len)
}

/// The median of each phase of whole cycles, together with `reach` phases to either side.
///
/// The cycles are sorted as rows by Batcher's merge exchange, all phases side by side in vectors.
pub(super) fn phase_medians(values: &[f64], period: usize, reach: usize) -> Vec<f64> {
    let reach = reach.min(period / 4);
    let mut rows = Vec::with_capacity(values.len() * (2 * reach + 1));
    for cycle in values.chunks_exact(period) {
        for shift in (period - reach..=period + reach).map(|shift| shift % period) {
            rows.extend_from_slice(&cycle[shift..]);
            rows.extend_from_slice(&cycle[..shift]);
        }
    }
    let count = rows.len() / period;
    if count > 4 * FEW {
        return (0..period)
            .map(|phase| median(&mut Vec::from_iter(rows[phase..].iter().step_by(period).copied())))
            .collect();
    }
    let top = count.next_power_of_two() / 2;
    for bit in (0..).map(|round| top >> round).take_while(|&bit| bit > 0) {
        let (mut merge, mut wanted, mut distance) = (top, 0, bit);
        while distance > 0 {
            for row in (0..count.saturating_sub(distance)).filter(|row| row & bit == wanted) {
                let (lows, highs) = rows[row * period..].split_at_mut(distance * period);
                for (low, high) in zip(&mut lows[..period], &mut highs[..period]) {
                    (*low, *high) = (
                        if *high < *low { *high } else { *low },
                        if *high < *low { *low } else { *high },
                    );
                }
            }
            (distance, merge, wanted) = (merge - bit, merge / 2, bit);
        }
    }
    zip(&rows[(count - 1) / 2 * period..][..period], &rows[count / 2 * period..])
        .map(|(low, high)| low.midpoint(*high))
        .collect()
}

#[cfg(test)]
mod tests {
    use timeseries_core::model::Noise;
    use timeseries_core::stats;

    use super::*;

    #[test]
    fn they_agree_with_the_plain_median_at_every_count() {
        let mut noise = Noise::new(0);
        for count in 1..=140 {
            let values = Vec::from_iter((0..5 * count).map(|_| (4.0 * noise.normal()).round()));
            for (phase, ours) in phase_medians(&values, 5, 0).into_iter().enumerate() {
                let mut own = Vec::from_iter(values[phase..].iter().step_by(5).copied());
                assert_eq!([ours, median(&mut own)], [stats::median(&own); 2], "{count}");
            }
        }
        assert_eq!(phase_medians(&[1.0, 9.0, 2.0, 3.0], 4, 1), [3.0, 2.0, 3.0, 2.0]);
    }
}
