//! The likelihood of one form, and its derivatives carried forward through the recursion.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

use super::estimate::Fixed;
use super::state::{Smoothing, State};
use super::{Errors, Form, Season};
use crate::numeric::{Gram, LANES, Lanes, LogProduct, Objective, Quadratic, flush_faded};

/// Indices in the vector of variables. β is kept as a share of α, and γ as a share of 1 − α,
/// which makes the allowed region a box. Seasonal values follow from `SEASONS` on.
pub(super) const ALPHA: usize = 0;
pub(super) const BETA: usize = 1;
pub(super) const GAMMA: usize = 2;
pub(super) const PHI: usize = 3;
pub(super) const LEVEL: usize = 4;
pub(super) const SLOPE: usize = 5;
pub(super) const SEASONS: usize = 6;

pub(super) struct Likelihood<'a> {
    pub values: &'a [f64],
    pub form: Form,
    pub fixed: Fixed,
    /// Supplies the seasonal values that are not variables.
    pub guess: State,
    /// Added to the variance, so that exact fits tie and the simplest of them wins.
    pub least_variance: f64,
    /// The mean squared error at the last call of `cost`.
    pub variance: f64,
}

/// How a quantity of one step changes with the base and with the season.
#[derive(Clone, Copy)]
struct Partials {
    by_base: f64,
    by_season: f64,
}

impl Likelihood<'_> {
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

    /// Each state's derivatives by all variables move along with the state itself.
    #[inline(always)]
    fn differentiate<S: Simd>(&self, simd: S, x: &[f64], gram: &mut Gram) {
        let smoothing = self.smoothing(x);
        let mut state = self.initial_state(x);
        let groups = gram.groups();
        let Smoothing { alpha, beta, gamma, phi } = smoothing;
        let load = |lanes: Lanes| f64x8::load_array(simd, lanes);
        let unit = |index: usize| -> Lanes { std::array::from_fn(|lane| f64::from(lane == index)) };
        let [d_alpha, by_beta, by_gamma, d_phi] =
            [ALPHA, BETA, GAMMA, PHI].map(|index| load(unit(index)));
        let estimated = |fixed: Option<f64>| f64::from(fixed.is_none());
        let d_beta = (d_alpha * x[BETA] + by_beta * alpha) * estimated(self.fixed.beta);
        let d_gamma = (by_gamma * (1.0 - alpha) - d_alpha * x[GAMMA]) * estimated(self.fixed.gamma);

        let mut d_levels = vec![[0.0; LANES]; groups];
        let mut d_slopes = d_levels.clone();
        let mut d_seasons = vec![[0.0; LANES]; groups * self.form.period];
        d_levels[0] = unit(LEVEL);
        d_slopes[0] = unit(SLOPE);
        for index in SEASONS..x.len() {
            d_seasons[(index - SEASONS) * groups + index / LANES] = unit(index % LANES);
        }

        for (step, &value) in self.values.iter().enumerate() {
            if step % 32 == 31 {
                [&mut d_levels, &mut d_slopes, &mut d_seasons]
                    .into_iter()
                    .for_each(|d| flush_faded(d.as_flattened_mut()));
            }
            let slope = state.slope;
            let phase = state.phase;
            let prediction = state.predict(self.form.season, phi);
            let (level_error, season_error) =
                state.update(self.form.season, smoothing, prediction, value);
            let base = prediction.base;
            let season = prediction.season;
            let forecast = prediction.value;

            let partials = |by_base, by_season| Partials { by_base, by_season };
            let [of_forecast, of_level_error, of_season_error] = match self.form.season {
                _ if value.is_nan() => [partials(0.0, 0.0); 3],
                Season::Multiplicative => [
                    partials(season, base),
                    partials(-1.0, -value / (season * season)),
                    partials(-value / (base * base), -1.0),
                ],
                _ => [partials(1.0, 1.0), partials(-1.0, -1.0), partials(-1.0, -1.0)],
            };
            // The cost's second term, 2 Σ ln forecast, folds into the residual.
            let (weight, residual) = match self.form.errors {
                Errors::Additive => (-1.0, value - forecast),
                Errors::Multiplicative => {
                    let ratio = value / forecast;
                    (-ratio / forecast, ratio - 1.0 - self.variance / ratio)
                }
            };

            let d_states =
                d_levels.iter_mut().zip(&mut d_slopes).zip(&mut d_seasons[phase * groups..]);
            for (group, (row, ((d_level, d_slope), d_season))) in
                gram.row().iter_mut().zip(d_states).enumerate()
            {
                // The smoothing parameters, which also act directly, are all in the first group.
                let direct = f64::from(group == 0);
                let d_damped = load(*d_slope).mul_add(phi, d_phi * (direct * slope));
                let d_base = load(*d_level) + d_damped;
                let d_old = load(*d_season);
                let d_level_error =
                    d_base.mul_add(of_level_error.by_base, d_old * of_level_error.by_season);
                let d_season_error =
                    d_base.mul_add(of_season_error.by_base, d_old * of_season_error.by_season);
                (d_base.mul_add(of_forecast.by_base, d_old * of_forecast.by_season) * weight)
                    .store_array(row);
                d_level_error
                    .mul_add(alpha, d_alpha.mul_add(direct * level_error, d_base))
                    .store_array(d_level);
                d_level_error
                    .mul_add(beta, d_beta.mul_add(direct * level_error, d_damped))
                    .store_array(d_slope);
                d_season_error
                    .mul_add(gamma, d_gamma.mul_add(direct * season_error, d_old))
                    .store_array(d_season);
            }
            if !value.is_nan() {
                gram.push(residual);
            }
        }
    }
}

impl Objective for Likelihood<'_> {
    /// n ln σ², plus 2 Σ ln forecast where errors are relative to the forecast.
    fn cost(&mut self, x: &[f64]) -> f64 {
        let smoothing = self.smoothing(x);
        let mut state = self.initial_state(x);
        let mut count = 0.0;
        let mut squares = 0.0;
        let mut logs = LogProduct::default();
        for &value in self.values {
            let prediction = state.step(self.form.season, smoothing, value);
            if value.is_nan() {
                continue;
            }
            if self.form.needs_positive_data() && prediction.value <= 0.0
                || self.form.season == Season::Multiplicative && prediction.base <= 0.0
            {
                return f64::INFINITY;
            }
            count += 1.0;
            if self.form.errors == Errors::Additive {
                squares += (value - prediction.value).powi(2);
                continue;
            }
            squares += (value / prediction.value - 1.0).powi(2);
            logs.include(prediction.value);
        }
        self.variance = squares / count + self.least_variance;
        if !smoothing.is_forecastable(self.form) {
            return f64::INFINITY;
        }
        count * self.variance.ln() + 2.0 * logs.total()
    }

    fn approximate(&mut self, x: &[f64]) -> Quadratic {
        let mut gram = Gram::new(x.len());
        dispatch!(Level::new(), simd => self.differentiate(simd, x, &mut gram));
        Quadratic::of_log_variance(gram.finish(), self.variance)
    }
}
