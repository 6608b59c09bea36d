//! Maximum likelihood for one form.

use std::f64::consts::TAU;

use timeseries_core::limits::at_least;
use timeseries_core::{Context, Error, Result, Termination, stats};

use super::likelihood::{Likelihood, SEASONS};
use super::state::{Smoothing, State};
use super::{Errors, Form, Season, Trend, initial};
use crate::Criteria;
use crate::numeric::{Minimum, Objective, minimise, tolerance_for};
use crate::seasons::LONGEST_DIRECT;

/// A step that lowers −2 log-likelihood by less than this ends the search.
const TOLERANCE: f64 = 1e-3;

/// Estimated shares stay this far from 0 and 1.
const MARGIN: f64 = 1e-4;

/// Pairs of α and β / α. The likelihood often has separate optima with a slow level, a fast level
/// and a fast slope.
const STARTS: [(f64, f64); 3] = [(0.1, 0.01), (0.7, 0.01), (0.9, 0.7)];

/// The parameters that the user has set.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Fixed {
    pub alpha: Option<f64>,
    pub beta: Option<f64>,
    pub gamma: Option<f64>,
    pub phi: Option<f64>,
}

impl Fixed {
    pub fn all(Smoothing { alpha, beta, gamma, phi }: Smoothing) -> Self {
        Self { alpha: Some(alpha), beta: Some(beta), gamma: Some(gamma), phi: Some(phi) }
    }

    pub fn check(self) -> Result<()> {
        let named =
            [("alpha", self.alpha), ("beta", self.beta), ("gamma", self.gamma), ("phi", self.phi)];
        for (name, value) in named {
            if let Some(value) = value.filter(|value| !(0.0..=1.0).contains(value)) {
                return Err(Error::parameter(name, format!("{value} is not from 0 to 1")));
            }
        }
        let beta = self.beta.unwrap_or(0.0);
        let gamma = self.gamma.unwrap_or(0.0);
        let alpha = self.alpha.unwrap_or(beta);
        if beta > alpha || alpha + gamma > 1.0 {
            return Err(Error::parameter("smoothing", "beta ≤ alpha ≤ 1 − gamma must hold"));
        }
        Ok(())
    }

    /// With what the form lacks fixed too.
    fn within(self, form: Form) -> Self {
        Self {
            alpha: self.alpha,
            beta: if form.has_trend() { self.beta } else { Some(0.0) },
            gamma: if form.has_season() { self.gamma } else { Some(0.0) },
            phi: if form.trend == Trend::Damped { self.phi } else { Some(1.0) },
        }
    }

    /// The number of estimates that are left in `form`, the variance among them.
    pub fn estimates(self, form: Form) -> usize {
        let Self { alpha, beta, gamma, phi } = self.within(form);
        [alpha, beta, gamma, phi].iter().filter(|value| value.is_none()).count()
            + form.initial_values()
            + 1
    }

    /// The fewest values that `form` can be estimated from.
    pub fn values_needed(self, form: Form) -> usize {
        (self.estimates(form) + 2).max(2 * form.period)
    }

    fn bounds(self, form: Form, variables: usize) -> Vec<(f64, f64)> {
        let anything = (f64::NEG_INFINITY, f64::INFINITY);
        let nothing = (0.0, 0.0);
        let share =
            |fixed: Option<f64>| if fixed.is_some() { nothing } else { (MARGIN, 1.0 - MARGIN) };
        let highest_alpha = 1.0 - self.gamma.filter(|&gamma| gamma > 0.0).unwrap_or(MARGIN);
        let lowest_alpha =
            self.beta.filter(|&beta| beta > 0.0).unwrap_or(MARGIN.min(highest_alpha));
        let mut bounds = vec![
            self.alpha
                .map_or((lowest_alpha, highest_alpha.max(lowest_alpha)), |alpha| (alpha, alpha)),
            share(self.beta),
            share(self.gamma),
            self.phi.map_or((0.8, 0.98), |phi| (phi, phi)),
            anything,
            if form.has_trend() { anything } else { nothing },
        ];
        bounds.resize(variables, anything);
        bounds
    }
}

/// The estimates for one form.
#[derive(Clone, Debug)]
pub(super) struct Fit {
    pub form: Form,
    pub smoothing: Smoothing,
    pub sigma: f64,
    /// The state before the first value.
    pub initial: State,
    pub criteria: Criteria,
    pub termination: Termination,
}

pub(super) fn estimate(values: &[f64], form: Form, fixed: Fixed, context: &Context) -> Result<Fit> {
    let observations = stats::present(values).count();
    at_least(observations, fixed.values_needed(form))?;
    if let Some(position) =
        values.iter().position(|&value| form.needs_positive_data() && value <= 0.0)
    {
        let reason = "a multiplicative form needs positive values";
        return Err(Error::InvalidValue { position, value: values[position], reason });
    }

    // The search runs on data of size 1, so that it takes the same path in any unit.
    let mean = stats::mean(values);
    let (low, high) = stats::extent(values);
    let centre = if form.needs_positive_data() { 0.0 } else { mean };
    let scale = if form.needs_positive_data() { mean } else { high - low };
    let scaled: Vec<f64> = values.iter().map(|value| (value - centre) / scale).collect();
    let mut likelihood = Likelihood {
        values: &scaled,
        form,
        fixed: fixed.within(form),
        guess: initial::guess(&scaled, form),
        least_variance: (1e-9 * (high - low) / scale).powi(2),
        variance: f64::NAN,
    };
    let Minimum { x, cost, termination } = search(&mut likelihood, context)?;

    let n = observations as f64;
    let log_likelihood =
        -0.5 * (likelihood.cost(&x).min(cost) + n * (1.0 + TAU.ln())) - n * scale.ln();
    let criteria = Criteria { log_likelihood, parameters: fixed.estimates(form), observations };
    let variance = (likelihood.variance - likelihood.least_variance).max(0.0) * n
        / (n + 1.0 - criteria.parameters as f64);
    let sigma = variance.sqrt() * if form.errors == Errors::Additive { scale } else { 1.0 };
    let initial = unscale(likelihood.initial_state(&x), form.season, centre, scale);
    Ok(Fit { form, smoothing: likelihood.smoothing(&x), sigma, initial, criteria, termination })
}

fn search(likelihood: &mut Likelihood, context: &Context) -> Result<Minimum> {
    let form = likelihood.form;
    let guess = likelihood.guess.clone();
    // One seasonal value stays as it is, since the level could absorb a shift of them all.
    // A long season stays as guessed, since each step costs the square of the variables.
    let seasons = if form.period <= LONGEST_DIRECT { form.period - 1 } else { 0 };
    let bounds = likelihood.fixed.bounds(form, SEASONS + seasons);
    let start = |alpha: f64, beta_share: f64, slope: f64| -> Vec<f64> {
        let start = [alpha, beta_share, 0.05, 0.95, guess.level, slope];
        let start = start.iter().chain(&guess.seasons).zip(&bounds);
        start.map(|(value, &(low, high))| value.clamp(low, high)).collect()
    };

    let mut best: Option<Minimum> = None;
    let mut tried = Vec::new();
    let tolerance = tolerance_for(TOLERANCE, likelihood.values.len());
    for (alpha, beta_share) in STARTS {
        // A start that differs from an earlier one only in what is fixed adds nothing.
        let Fixed { alpha: set_alpha, beta: set_beta, .. } = likelihood.fixed;
        let key = (set_alpha.is_none() && alpha > 0.5, set_beta.is_none() && beta_share > 0.5);
        if tried.contains(&key) {
            continue;
        }
        tried.push(key);
        let mut x = start(alpha, beta_share, guess.slope);
        if !likelihood.cost(&x).is_finite() {
            // A trend can carry a forecast below 0, or make the form unstable.
            x = start(alpha, 0.0, 0.0);
        }
        let minimum = minimise(likelihood, x, &bounds, tolerance, context)?;
        if minimum.cost < best.as_ref().map_or(f64::INFINITY, |best| best.cost - TOLERANCE) {
            best = Some(minimum);
        }
    }
    best.ok_or_else(|| Error::Numerical(format!("{form} has no stable fit to this series")))
}

/// Back in the data's units, with seasonal values that average 0, or 1 if they multiply.
fn unscale(mut state: State, season: Season, centre: f64, scale: f64) -> State {
    let mean = stats::mean(&state.seasons);
    if season == Season::Multiplicative {
        state.seasons.iter_mut().for_each(|value| *value /= mean);
        state.level = state.level * mean * scale;
        state.slope = state.slope * mean * scale;
    } else {
        state.seasons.iter_mut().for_each(|value| *value = (*value - mean) * scale);
        state.level = (state.level + mean) * scale + centre;
        state.slope *= scale;
    }
    state
}
