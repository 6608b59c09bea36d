//! Descriptive statistics that skip missing values. Each is NaN when no value is present.
//!
//! ```
//! use timeseries_core::stats;
//!
//! let values = [1.0, f64::NAN, 2.0, 9.0];
//! assert_eq!(stats::mean(&values), 4.0);
//! assert_eq!(stats::quantiles(&values, [0.25, 0.5]), [1.5, 2.0]);
//! ```

use std::f64::consts::SQRT_2;
use std::ops::{Bound, Range, RangeBounds};

use statrs::function::erf::{erfc, erfc_inv};

/// Sums and extremes are taken in so many lanes, which do not wait for each other.
const LANES: usize = 8;

/// The values that are not NaN.
pub fn present(values: &[f64]) -> impl DoubleEndedIterator<Item = f64> + Clone {
    values.iter().copied().filter(|value| !value.is_nan())
}

/// The mean of whatever an iterator yields.
pub fn average(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values
        .into_iter()
        .filter(|value| !value.is_nan())
        .fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The arithmetic mean.
pub fn mean(values: &[f64]) -> f64 {
    // Summing distances from one of the values keeps the digits of data far from 0.
    let first = present(values).next().unwrap_or(f64::NAN);
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for chunk in chunks {
        sums.iter_mut().zip(chunk).for_each(|(sum, value)| *sum += value - first);
    }
    let sum: f64 = sums.into_iter().chain(rest.iter().map(|value| value - first)).sum();
    if sum.is_nan() {
        return first + average(values.iter().map(|value| value - first));
    }
    first + sum / values.len() as f64
}

/// The population standard deviation, with divisor n.
pub fn deviation(values: &[f64]) -> f64 {
    let mean = mean(values);
    average(values.iter().map(|value| (value - mean).powi(2))).sqrt()
}

/// Pearson's correlation, over the places where both have a value.
pub fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let pairs = first.iter().zip(second).filter(|(a, b)| !a.is_nan() && !b.is_nan());
    let (first, second): (Vec<f64>, Vec<f64>) = pairs.unzip();
    let centres = [mean(&first), mean(&second)];
    let units = [deviation(&first), deviation(&second)];
    let product =
        |(a, b): (&f64, &f64)| (a - centres[0]) / units[0] * ((b - centres[1]) / units[1]);
    average(first.iter().zip(&second).map(product)).clamp(-1.0, 1.0)
}

/// The smallest and the largest value.
#[doc(alias = "min_max")]
pub fn extent(values: &[f64]) -> (f64, f64) {
    // A comparison with NaN is false, so gaps drop out.
    let widen = |(low, high): (f64, f64), (lower, higher): (f64, f64)| {
        (if lower < low { lower } else { low }, if higher > high { higher } else { high })
    };
    let Some(first) = present(values).next() else { return (f64::NAN, f64::NAN) };
    let (chunks, rest) = values.as_chunks::<LANES>();
    let (mut lows, mut highs) = ([first; LANES], [first; LANES]);
    for chunk in chunks {
        for (lane, &value) in chunk.iter().enumerate() {
            (lows[lane], highs[lane]) = widen((lows[lane], highs[lane]), (value, value));
        }
    }
    let singles = rest.iter().map(|&value| (value, value));
    lows.into_iter().zip(highs).chain(singles).fold((first, first), widen)
}

/// Quantiles by linear interpolation between order statistics, as in NumPy and R.
pub fn quantiles<const N: usize>(values: &[f64], levels: [f64; N]) -> [f64; N] {
    let sorted = sorted(values);
    levels.map(|level| quantile_of_sorted(&sorted, level))
}

/// The median, in linear time.
pub fn median(values: &[f64]) -> f64 {
    select_quantile(&mut Vec::from_iter(present(values)), 0.5)
}

/// The median of at most `MOST` values, none of them NaN, without allocating. Up to eight need no branch.
#[doc(hidden)]
#[inline]
pub fn median_of_few<const MOST: usize>(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut all = [f64::INFINITY; MOST];
    let count = all.iter_mut().zip(values).map(|(place, value)| *place = value).count();
    // Written out, as the compiler leaves a loop over so many pairs in memory.
    macro_rules! order {
        ($($first:literal $second:literal),*) => {$(
            if let Ok([a, b]) = all.get_disjoint_mut([$first, $second]) {
                (*a, *b) = (if *a < *b { *a } else { *b }, if *a > *b { *a } else { *b });
            }
        )*};
    }
    if count <= 8 {
        // Batcher's sorting network.
        order!(0 1, 2 3, 4 5, 6 7, 0 2, 1 3, 4 6, 5 7, 1 2, 5 6);
        order!(0 4, 1 5, 2 6, 3 7, 2 4, 3 5, 1 2, 3 4, 5 6);
    } else {
        all[..count].sort_unstable_by(f64::total_cmp);
    }
    Some(all[count.checked_sub(1)? / 2].midpoint(all[count / 2]))
}

/// One quantile in linear time, which reorders the values.
#[doc(hidden)]
pub fn select_quantile(values: &mut [f64], level: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let position = level.clamp(0.0, 1.0) * last as f64;
    let (below, &mut high, _) =
        values.select_nth_unstable_by(position.ceil() as usize, f64::total_cmp);
    if position.fract() == 0.0 {
        return high;
    }
    let low =
        below.iter().fold(f64::NEG_INFINITY, |low, &value| if value > low { value } else { low });
    low + (high - low) * position.fract()
}

/// The values that are present, ascending.
#[doc(hidden)]
pub fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<f64> = present(values).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

pub(crate) fn quantile_of_sorted(sorted: &[f64], level: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let position = level.clamp(0.0, 1.0) * last as f64;
    let below = position as usize;
    let (low, high) = (sorted[below], sorted[last.min(below + 1)]);
    low + (high - low) * (position - below as f64)
}

/// The mean size of the change over `lag` steps: the error of repeating what was then.
pub fn mean_change(values: &[f64], lag: usize) -> f64 {
    average(values.iter().zip(values.iter().skip(lag)).map(|(a, b)| (b - a).abs()))
}

/// The Box-Cox transform of the value whose logarithm is `log`. It keeps its digits when λ is nearly 0.
pub fn box_cox_of_log(log: f64, lambda: f64) -> f64 {
    if lambda.abs() < 1e-100 { log } else { (lambda * log).exp_m1() / lambda }
}

/// The value whose Box-Cox transform is `transformed`; 0 for one under the transform's range.
pub fn inverse_box_cox(transformed: f64, lambda: f64) -> f64 {
    if lambda.abs() < 1e-100 {
        transformed
    } else {
        (lambda * transformed).max(-1.0).ln_1p() / lambda
    }
    .exp()
}

/// The standard normal distribution's quantile at `level`.
pub fn normal_quantile(level: f64) -> f64 {
    -SQRT_2 * erfc_inv(2.0 * level)
}

/// The probability that a standard normal variable is below `z`.
pub fn normal_cdf(z: f64) -> f64 {
    0.5 * erfc(-z / SQRT_2)
}

/// The part of `range` that lies in 0 to `len`.
#[doc(hidden)]
pub fn within(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1).min(len),
        Bound::Excluded(&end) => end.min(len),
        Bound::Unbounded => len,
    };
    let start = match range.start_bound() {
        Bound::Included(&start) => start.min(end),
        Bound::Excluded(&start) => start.saturating_add(1).min(end),
        Bound::Unbounded => 0,
    };
    start..end
}

#[cfg(test)]
mod tests {
    /// A network that sorts all zeros and ones sorts anything.
    #[test]
    fn the_median_of_few_is_the_median() {
        for (len, bits) in (1..=9).flat_map(|len| (0..1_u32 << len).map(move |bits| (len, bits))) {
            let values = Vec::from_iter((0..len).map(|place| f64::from(bits >> place & 1)));
            assert_eq!(
                super::median_of_few::<9>(values.iter().copied()),
                Some(super::median(&values))
            );
            assert_eq!(
                super::median_of_few::<3>(values.iter().copied()),
                Some(super::median(&values[..len.min(3)]))
            );
        }
    }
}
