//! Local regression with tricube weights, over the values that are present.

use std::ops::Range;

use timeseries_core::stats;

#[derive(Clone, Copy)]
pub(super) struct Loess {
    /// How many neighbours each fit uses.
    pub window: usize,
    /// Whether to fit a line, or only a level.
    pub sloped: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    position: f64,
    value: f64,
    weight: f64,
}

/// Replaces `points` by the values that are present, at positions 0, 1, 2 and so on.
pub(super) fn gather(
    points: &mut Vec<Point>,
    values_and_weights: impl Iterator<Item = (f64, f64)>,
) {
    let all = values_and_weights.enumerate();
    points.clear();
    points.extend(
        all.map(|(position, (value, weight))| Point { position: position as f64, value, weight })
            .filter(|point| !point.value.is_nan()),
    );
}

impl Loess {
    /// Fills `smooth` with the fit at positions 0, 1, 2 and so on; NaN if there are no points.
    /// A smooth curve needs a fit only every tenth of a window, and is interpolated between.
    pub fn smooth(self, points: &[Point], smooth: &mut [f64]) {
        let last = smooth.len() - 1;
        let mut start = 0;
        smooth.fill(f64::NAN);
        for position in (0..last).step_by(self.window.div_ceil(10)).chain([last]) {
            let near = self.neighbours(points, position as f64, start);
            start = near.start;
            smooth[position] = self.fit(points, near, position as f64);
        }
        interpolate(smooth);
    }

    /// The fit at one position, which may lie outside the points.
    pub fn at(self, points: &[Point], position: f64) -> f64 {
        self.fit(points, self.neighbours(points, position, 0), position)
    }

    /// The nearest points, which begin no earlier than `start`.
    fn neighbours(self, points: &[Point], position: f64, mut start: usize) -> Range<usize> {
        let count = self.window.min(points.len());
        let is_nearer =
            |next: &Point, first: &Point| next.position - position < position - first.position;
        while points.get(start + count).is_some_and(|next| is_nearer(next, &points[start])) {
            start += 1;
        }
        start..start + count
    }

    fn fit(self, points: &[Point], near: Range<usize>, position: f64) -> f64 {
        let near @ ([first, .., last] | [first @ last]) = &points[near] else { return f64::NAN };
        let bandwidth = (position - first.position).max(last.position - position)
            + ((self.window - near.len()) / 2) as f64;
        let mut total = 0.0;
        let mut x = 0.0;
        let mut y = 0.0;
        let mut xx = 0.0;
        let mut xy = 0.0;
        let per_step = bandwidth.recip();
        for point in near {
            let offset = point.position - position;
            let weight = point.weight * (1.0 - (offset.abs() * per_step).powi(3)).max(0.0).powi(3);
            total += weight;
            x += weight * offset;
            y += weight * point.value;
            xx += weight * offset * offset;
            xy += weight * offset * point.value;
        }
        if total < 1e-12 {
            // One huge spike can make all its neighbours outliers. Keeping each one's own value
            // would then keep the spike for good.
            return stats::median(&Vec::from_iter(near.iter().map(|point| point.value)));
        }
        let x = x / total;
        let y = y / total;
        let variance = xx / total - x * x;
        let slope = if self.sloped && variance > 1e-6 * bandwidth * bandwidth {
            (xy / total - x * y) / variance
        } else {
            0.0
        };
        y - slope * x
    }
}

/// Fills each run of NaN with a straight line, and those at the ends with the nearest value.
pub(crate) fn interpolate(values: &mut [f64]) {
    let mut known: Option<usize> = None;
    for position in 0..values.len() {
        let to = values[position];
        if !to.is_nan() {
            let (start, from) = known.map_or((0, to), |known| (known, values[known]));
            let slope = (to - from) / (position - start) as f64;
            (0..position - start)
                .for_each(|steps| values[start + steps] = from + slope * steps as f64);
            known = Some(position);
        }
    }
    if let Some(known) = known {
        let last = values[known];
        values[known..].fill(last);
    }
}
