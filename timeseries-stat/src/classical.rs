//! The classical decomposition: one fixed season around a moving average.

use timeseries_core::stats;

/// Takes a season out of a value: by division if it multiplies.
pub(crate) fn remove(value: f64, season: f64, multiplies: bool) -> f64 {
    if multiplies { value / season } else { value - season }
}

/// The mean of each phase, once the moving average over a season has been removed. They average 1
/// if they multiply, and otherwise 0.
pub(crate) fn seasonal_indices(values: &[f64], period: usize, multiplies: bool) -> Vec<f64> {
    let trend = centred_average(values, period);
    let index = |phase: usize| {
        let steps = (phase..values.len()).step_by(period);
        let index = stats::average(steps.map(|step| remove(values[step], trend[step], multiplies)));
        if index.is_nan() { f64::from(multiplies) } else { index }
    };
    let indices: Vec<f64> = (0..period).map(index).collect();
    let mean = stats::mean(&indices);
    indices.into_iter().map(|index| remove(index, mean, multiplies)).collect()
}

/// An even period has half weights on its two ends. The average is NaN within half a season of the
/// series' ends, and where under nine tenths of the season is present.
fn centred_average(values: &[f64], period: usize) -> Vec<f64> {
    let (origin, mut totals) = (stats::mean(values), vec![(0.0, 0)]);
    totals.extend(values.iter().scan((0.0, 0), |(sum, count), &value| {
        if !value.is_nan() {
            (*sum, *count) = (*sum + (value - origin), *count + 1);
        }
        Some((*sum, *count))
    }));
    // Where gaps are everywhere, as in office hours, the usual share is all that can be asked.
    let needed = 9 * period * totals[values.len()].1 / (10 * values.len());
    let window = |start: Option<usize>| {
        let (before, after) = (totals[start?], totals.get(start? + period)?);
        let count = after.1 - before.1;
        (count > needed).then(|| origin + (after.0 - before.0) / count as f64)
    };
    let centred = |step: usize| {
        Some(
            (window(step.checked_sub(period / 2))? + window(step.checked_sub((period - 1) / 2))?)
                / 2.0,
        )
    };
    (0..values.len()).map(|step| centred(step).unwrap_or(f64::NAN)).collect()
}
