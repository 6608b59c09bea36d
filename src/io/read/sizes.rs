//! What a series takes from the one that holds its capacity.

use super::{in_file, quoted};
use crate::units::Unit;
use crate::{Result, Series, Timeline, stats};

/// A capacity that changes by this share in one step was resized.
const LEAST_RESIZE: f64 = 0.01;
/// Free space follows a resize to within this share of it.
const MOST_MISMATCH: f64 = 0.25;

/// `holder` without its gaps, or its one value if that never changes.
pub(super) fn compact(holder: &Series) -> Result<Series> {
    let holder = holder.slice(holder.present_range());
    let (least, most) = stats::extent(holder.values());
    if least == most {
        return holder.regridded(Timeline::default(), |_| vec![most]);
    }
    let held = holder.values().iter().scan(f64::NAN, |last, &value| {
        *last = if value.is_nan() { *last } else { value };
        Some(*last)
    });
    holder.clone().with_values(held.collect())
}

/// `series` with the capacity that it had at its last value. Where only one of the two has a unit, it holds
/// for both.
pub(super) fn with_capacity_of(holder: &Series, mut series: Series) -> Result<Series> {
    let fault = |what: &str| in_file(&format!("its capacity {} {what}", quoted(holder.name())));
    if series.unit().is_empty() {
        series = series.with_unit(holder.unit());
    }
    let scale = match [holder.unit(), series.unit()] {
        [from, to] if from.is_empty() || from == to => 1.0,
        [from, to] => (from.parse::<Unit>()?.convert(1.0, to.parse()?))
            .ok_or_else(|| fault(&format!("is in {from}, and it is in {to}")))?,
    };
    let sizes = match holder.values() {
        [] => Vec::new(),
        [only] => vec![scale * only],
        all => {
            let [theirs, ours] = [holder, &series].map(|series| series.timeline().skip(0));
            let size_at = |step| {
                let place = theirs.place_of(&ours, step)?.max(0) as usize;
                Ok(scale * all[place.min(all.len() - 1)])
            };
            (0..series.present_range().end.max(1)).map(size_at).collect::<Result<_>>()?
        }
    };
    let capacity = sizes.last().copied().filter(|&last| last > 0.0);
    let capacity = capacity.ok_or_else(|| fault("does not end in a value over 0"))?;
    Ok(without_resizes(series, &sizes)?.with_capacity(capacity))
}

/// A series that jumps with its capacity is free space. The jump says nothing of the load, so the values before
/// it become what they would have been at the new size.
fn without_resizes(series: Series, sizes: &[f64]) -> Result<Series> {
    let mut values = series.values().to_vec();
    let (mut later, mut gained, mut resizes) = (None::<(f64, f64)>, 0.0, 0);
    for (value, &size) in values.iter_mut().zip(sizes).rev().filter(|(value, _)| !value.is_nan()) {
        if let Some((next_value, next_size)) = later.replace((*value, size)) {
            let (jump, added) = (next_value - *value, next_size - size);
            if added.abs() > LEAST_RESIZE * size && (jump / added - 1.0).abs() < MOST_MISMATCH {
                (gained, resizes) = (gained + added, resizes + 1);
            }
        }
        *value = (*value + gained).max(value.min(0.0));
    }
    if resizes == 0 {
        return Ok(series);
    }
    let note = format!("resizes that it followed, and that its history now allows for: {resizes}");
    Ok(series.with_values(values)?.with_note(note))
}
