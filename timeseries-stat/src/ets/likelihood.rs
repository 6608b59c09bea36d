//! The likelihood of one form.

use std::iter::zip;

use super::fixed::Fixed;
use super::state::{Smoothing, State};
use super::{Errors, Form, Season, jacobian};
use crate::numeric::{LogProduct, Objective, Quadratic};

/// Indices in the vector of variables. β is kept as a share of α, and γ as a share of 1 − α,
/// which makes the allowed region a box. Seasonal values follow from `SEASONS` on.
pub(super) const ALPHA: usize = 0;
pub(super) const BETA: usize = 1;
pub(super) const GAMMA: usize = 2;
pub(super) const PHI: usize = 3;
pub(super) const LEVEL: usize = 4;
pub(super) const SLOPE: usize = 5;
pub(super) const SEASONS: usize = 6;

pub(super) struct Likelihood {
    pub values: Vec<f64>,
    pub form: Form,
    pub fixed: Fixed,
    /// Supplies the seasonal values that are not variables.
    pub guess: State,
    /// Added to the variance, so that exact fits tie and the simplest of them wins.
    pub least_variance: f64,
    /// Of the last call of `cost`.
    pub trace: Trace,
}

/// The way that the filter took at some variables.
#[derive(Default)]
pub(super) struct Trace {
    /// The mean squared error.
    pub variance: f64,
    /// Before each step: level + φ slope, φ slope, and the season.
    pub bases: Vec<f64>,
    pub damped: Vec<f64>,
    pub seasons: Vec<f64>,
}

impl Likelihood {
    pub fn smoothing(&self, x: &[f64]) -> Smoothing {
        let alpha = x[ALPHA];
        let beta = self.fixed.beta.unwrap_or(alpha * x[BETA]);
        let gamma = self.fixed.gamma.unwrap_or((1.0 - alpha) * x[GAMMA]);
        Smoothing { alpha, beta, gamma, phi: x[PHI] }
    }

    pub fn initial_state(&self, x: &[f64]) -> State {
        let mut state = State { level: x[LEVEL], slope: x[SLOPE], ..self.guess.clone() };
        state.seasons[..x.len() - SEASONS].copy_from_slice(&x[SEASONS..]);
        state
    }

    /// Runs the recursion of [`State`], and returns the cost.
    ///
    /// Each step waits for the one before, so it is written to wait for three operations only.
    #[inline(always)]
    fn filter(&mut self, x: &[f64], kind: Season, errors: Errors) -> f64 {
        let Smoothing { alpha, beta, gamma, phi } = self.smoothing(x);
        let State { level, slope, mut seasons, .. } = self.initial_state(x);
        let (to_base, to_damped) = (alpha + phi * beta, phi * beta);
        let (mut base, mut damped, mut phase) = (level + phi * slope, phi * slope, 0);
        let (mut count, mut squares, mut logs) = (0_u32, 0.0, LogProduct::default());
        let trace = &mut self.trace;
        let steps = zip(&mut trace.bases, zip(&mut trace.damped, &mut trace.seasons));
        for (&value, (base_then, (damped_then, season_then))) in zip(&self.values, steps) {
            let season = if kind == Season::None { 0.0 } else { seasons[phase] };
            (*base_then, *damped_then, *season_then) = (base, damped, season);
            let (forecast, error) = match kind {
                Season::None => (base, value - base),
                Season::Additive => (base + season, (value - season) - base),
                Season::Multiplicative => (base * season, value / season - base),
            };
            let old_base = base;
            damped *= phi;
            base += damped;
            if !value.is_nan() {
                let multiplies = kind == Season::Multiplicative;
                if (multiplies || errors == Errors::Multiplicative) && forecast <= 0.0
                    || multiplies && old_base <= 0.0
                {
                    return f64::INFINITY;
                }
                base += to_base * error;
                damped += to_damped * error;
                if kind != Season::None {
                    seasons[phase] +=
                        gamma * if multiplies { value / old_base - season } else { error };
                }
                count += 1;
                if errors == Errors::Additive {
                    squares += (value - forecast).powi(2);
                } else {
                    squares += (value / forecast - 1.0).powi(2);
                    logs.include(forecast);
                }
            }
            phase = if phase + 1 == seasons.len() { 0 } else { phase + 1 };
        }
        trace.variance = squares / f64::from(count) + self.least_variance;
        f64::from(count) * trace.variance.ln() + 2.0 * logs.total()
    }
}

impl Objective for Likelihood {
    /// n ln σ², plus 2 Σ ln forecast where errors are relative to the forecast.
    fn cost(&mut self, x: &[f64]) -> f64 {
        if !self.smoothing(x).is_forecastable(self.form) {
            return f64::INFINITY;
        }
        let Trace { bases, damped, seasons, .. } = &mut self.trace;
        [bases, damped, seasons].into_iter().for_each(|steps| steps.resize(self.values.len(), 0.0));
        // Each arm is compiled for its own form.
        match (self.form.season, self.form.errors) {
            (Season::None, Errors::Additive) => self.filter(x, Season::None, Errors::Additive),
            (Season::None, errors) => self.filter(x, Season::None, errors),
            (Season::Additive, errors) => self.filter(x, Season::Additive, errors),
            (Season::Multiplicative, errors) => self.filter(x, Season::Multiplicative, errors),
        }
    }

    fn approximate(&mut self, x: &[f64]) -> Quadratic {
        Quadratic::of_log_variance(jacobian::normal_equations(self, x), self.trace.variance)
    }
}
