//! What one rule forecasts from one origin.

use super::medians::median;
use super::rules::{Anchor, Rule};
use super::shapes::Shape;

/// So many distances tell a median. Of more, every third, fifth and so on is taken.
const MOST_DISTANCES: usize = 32;
/// A slope within so many standard errors of 0 is 0.
const DOUBT: f64 = 1.5;

/// The median change per step over `lag` steps, among the latest `span`. It is shrunk by as much as
/// it could be noise, which a long horizon would otherwise carry far.
pub(super) fn slope(past: &[f64], (span, lag): (usize, usize)) -> f64 {
    let lag = lag.clamp(1, (past.len() / 2).max(1));
    let steps = past.len().saturating_sub(span).max(lag)..past.len();
    let stride = (steps.len() / 400) | 1;
    let mut changes =
        Vec::from_iter(steps.step_by(stride).map(|step| past[step] - past[step - lag]));
    let change = median(&mut changes);
    changes.iter_mut().for_each(|own| *own = (*own - change).abs());
    // A median's standard error is 1.86 median deviations over the root of the count.
    let doubt = DOUBT * 1.86 * median(&mut changes) / (changes.len() as f64).sqrt();
    if change.abs() > doubt { (change - doubt * (doubt / change)) / lag as f64 } else { 0.0 }
}

/// One rule's forecast from one origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Course<'a> {
    shape: &'a Shape,
    /// Where in the shape the first step lies.
    start: usize,
    /// What the trend adds per cycle of the shape.
    gain: f64,
    offset: f64,
    fade: f64,
    factor: f64,
}

impl<'a> Course<'a> {
    /// `shape` was made `age` steps before the end of `past`.
    pub fn new(
        rule: Rule,
        (shape, age): (&'a Shape, usize),
        slope: f64,
        past: &[f64],
        day: usize,
    ) -> Self {
        let mut course = Self {
            shape,
            start: age,
            gain: slope * shape.values.len() as f64,
            offset: 0.0,
            fade: 1.0,
            factor: 1.0,
        };
        let steps = match rule.anchor {
            Anchor::None => return course,
            Anchor::Fading { steps, .. }
            | Anchor::Lasting { steps }
            | Anchor::Scaling { steps } => steps,
            Anchor::SinceShift => 3 * day,
        };
        let can_scale = matches!(rule.anchor, Anchor::Scaling { .. })
            && shape.values.iter().all(|&value| value > 0.0);
        let (steps, period) = (steps.clamp(1, past.len()), shape.values.len());
        // An odd stride meets every phase.
        let (stride, mut distances) = (steps.div_ceil(MOST_DISTANCES) | 1, [0.0; MOST_DISTANCES]);
        let (mut phase, mut cycles) = if age == 0 {
            (period - 1, 0.0)
        } else {
            ((age - 1) % period, ((age - 1) / period + 1) as f64)
        };
        let (distances, whole, rest) =
            (&mut distances[..steps.div_ceil(stride)], (stride / period) as f64, stride % period);
        for (distance, value) in distances.iter_mut().zip(past.iter().rev().step_by(stride)) {
            let usual = course.plain(phase, cycles);
            *distance = if can_scale { (value / usual).min(3.0) } else { value - usual };
            (phase, cycles) = if phase >= rest {
                (phase - rest, cycles - whole)
            } else {
                (phase + period - rest, cycles - whole - 1.0)
            };
        }
        let count = if rule.anchor == Anchor::SinceShift {
            since_shift(distances)
        } else {
            distances.len()
        };
        *if can_scale { &mut course.factor } else { &mut course.offset } =
            median(&mut distances[..count]);
        if let Anchor::Fading { life, .. } = rule.anchor {
            course.fade = (-1.0 / life as f64).exp();
        }
        course
    }

    fn plain(&self, phase: usize, cycles: f64) -> f64 {
        self.shape.values[phase]
            + cycles * (self.gain + self.shape.gains.get(phase).unwrap_or(&0.0))
    }

    /// Writes the steps from `first` on.
    pub fn write(&self, first: usize, values: &mut [f64]) {
        let period = self.shape.values.len();
        let (mut phase, mut cycles) =
            ((self.start + first) % period, ((self.start + first) / period + 1) as f64);
        if let [level] = self.shape.values[..] {
            values.iter_mut().zip(0..).for_each(|(value, step)| {
                *value = self.factor * (level + (cycles + f64::from(step)) * self.gain)
            });
        } else {
            let mut rest = &mut *values;
            while !rest.is_empty() {
                let (now, later) = rest.split_at_mut(rest.len().min(period - phase));
                now.iter_mut()
                    .zip(&self.shape.values[phase..])
                    .for_each(|(value, usual)| *value = self.factor * (usual + cycles * self.gain));
                now.iter_mut()
                    .zip(self.shape.gains.iter().skip(phase))
                    .for_each(|(value, gain)| *value += self.factor * cycles * gain);
                (rest, phase, cycles) = (later, 0, cycles + 1.0);
            }
        }
        if self.fade == 1.0 {
            return values.iter_mut().for_each(|value| *value += self.offset);
        }
        // It stops before it fades into subnormal numbers, which are slow.
        let mut left = self.fade.powi(first as i32);
        for value in values.iter_mut().take((-40.0 / (self.fade - 1.0)) as usize) {
            left *= self.fade;
            *value += left * self.offset;
        }
    }
}

/// How many of `distances`, newest first, come after their likeliest shift, by a sign test; all if
/// none stands out.
fn since_shift(distances: &[f64]) -> usize {
    let (len, mut copy) = (distances.len(), [0.0; MOST_DISTANCES]);
    copy[..len].copy_from_slice(distances);
    let centre = median(&mut copy[..len]);
    // Distances that differ only by rounding have no sign.
    let slack = 1e-9 * distances.iter().map(|own| (own - centre).abs()).sum::<f64>();
    let sign = |own: &f64| f64::from(*own > centre + slack) - f64::from(*own < centre - slack);
    let (mean, mut sum, mut best) =
        (distances.iter().map(sign).sum::<f64>() / len as f64, 0.0, (2.2 * 2.2, len));
    for (count, own) in (1..=len * 3 / 4).zip(distances) {
        sum += sign(own) - mean;
        let evidence = sum * sum * len as f64 / (count * (len - count)) as f64;
        best = if evidence > best.0 { (evidence, count) } else { best };
    }
    best.1
}
