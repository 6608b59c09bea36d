//! Keeping an eye on a model's forecasts: widening or narrowing its intervals, and noticing drift.

use crate::{Fitted, Forecast, Request, Result};

/// Each side of the band that is watched should be passed this often.
const MISS_RATE: f64 = 0.1;
/// How far one miss moves the logarithm of that side's width, which stays within these limits.
const LEARNING_RATE: f64 = 0.05;
const WIDTHS: (f64, f64) = (0.25, 8.0);
/// So many values in a row that lie twice as far out as the band's edge are drift.
const DRIFT_RUN: i32 = 8;
/// Widened values stay within the model's own quantiles this far out, and so within its bounds.
const EXTREME: f64 = 1e-12;

#[derive(Clone, Debug)]
pub(super) struct Watch {
    /// The lower edge, the point and the upper edge of the steps to come, last first.
    pub(super) expected: Vec<[f64; 3]>,
    /// Factors for the width below the point forecast and above it.
    pub widths: [f64; 2],
    /// The far misses in a row; negative if below.
    pub(super) run: i32,
}

impl Default for Watch {
    fn default() -> Self {
        Self { expected: Vec::new(), widths: [1.0; 2], run: 0 }
    }
}

impl Watch {
    /// Forecasts `steps` ahead, if the last forecast has been used up.
    pub fn look_ahead(&mut self, fitted: &dyn Fitted, steps: usize) -> Result<()> {
        if self.expected.is_empty() {
            let forecast = fitted
                .forecast(&Request::new(steps).with_quantiles([MISS_RATE, 1.0 - MISS_RATE]))?;
            let lower = forecast.quantile(MISS_RATE)?;
            let upper = forecast.quantile(1.0 - MISS_RATE)?;
            self.expected = (0..steps)
                .rev()
                .map(|step| [lower[step], forecast.point()[step], upper[step]])
                .collect();
        }
        Ok(())
    }

    /// Takes in the next value, by adaptive conformal inference on the width.
    pub fn see(&mut self, value: f64) {
        let Some([lower, point, upper]) = self.expected.pop().filter(|_| !value.is_nan()) else {
            return;
        };
        let beyond = [(point - value, point - lower), (value - point, upper - point)];
        let mut far = 0;
        for (side, (distance, width)) in beyond.into_iter().enumerate() {
            let edge = self.widths[side] * width;
            let factor = &mut self.widths[side];
            far += (2 * side as i32 - 1) * i32::from(distance > 2.0 * edge.min(width));
            // A side that a bound has closed teaches nothing.
            if width > 0.0 {
                *factor = (*factor
                    * (LEARNING_RATE * (f64::from(distance > edge) - MISS_RATE)).exp())
                .clamp(WIDTHS.0, WIDTHS.1);
            }
        }
        self.run = if far == self.run.signum() { self.run.saturating_add(far) } else { far };
    }

    pub fn has_drifted(&self) -> bool {
        self.run.unsigned_abs() >= DRIFT_RUN.unsigned_abs()
    }

    /// Starts afresh with a new model, which has measured its own errors. Half of the lesson stays.
    pub fn restart(&mut self) {
        *self = Self { widths: self.widths.map(f64::sqrt), ..Self::default() };
    }

    pub fn forecast(&self, fitted: &dyn Fitted, request: &Request) -> Result<Forecast> {
        let forecast = fitted.forecast(request)?;
        if self.widths == [1.0; 2] || request.levels().is_empty() && request.paths() == 0 {
            return Ok(forecast);
        }
        let extremes =
            fitted.forecast(&request.point_only().with_quantiles([EXTREME, 1.0 - EXTREME]))?;
        let point = extremes.point();
        let least = extremes.quantile(EXTREME)?;
        let most = extremes.quantile(1.0 - EXTREME)?;
        forecast.map_by_step(|step, value| {
            let widened =
                point[step] + self.widths[usize::from(value > point[step])] * (value - point[step]);
            widened.max(least[step].min(value)).min(most[step].max(value))
        })
    }
}
