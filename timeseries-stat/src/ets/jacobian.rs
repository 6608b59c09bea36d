//! The errors' derivatives by all variables, carried forward through the recursion.
//!
//! They only steer the search, whose costs are exact, so f32 will do.

use std::iter::zip;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::likelihood::{ALPHA, BETA, GAMMA, LEVEL, Likelihood, PHI, SEASONS, SLOPE};
use super::state::Smoothing;
use super::{Errors, Season};
use crate::numeric::{BLOCK_ROWS as BLOCK, F32x8, F32x16, Gram, NormalEquations, Vectors};

/// At `x`, which the likelihood has traced.
pub(super) fn normal_equations(likelihood: &Likelihood, x: &[f64]) -> NormalEquations {
    if likelihood.form.has_season() {
        dispatch!(Level::new(), simd => differentiate::<F32x16, _>(simd, likelihood, x, true))
    } else {
        dispatch!(Level::new(), simd => differentiate::<F32x8, _>(simd, likelihood, x, false))
    }
}

/// For each step of a block: what the chain rule needs of it. All but the slope are 0 at a missing value.
struct Partials {
    /// Of the residual, and of the errors that the level and the season see: by the base, and by the season.
    residual: [[f32; BLOCK]; 2],
    level_error: [[f32; BLOCK]; 2],
    season_error: [[f32; BLOCK]; 2],
    residuals: [f32; BLOCK],
    level_errors: [f32; BLOCK],
    season_errors: [f32; BLOCK],
    slopes: [f32; BLOCK],
}

impl Partials {
    #[inline(always)]
    fn write(
        &mut self,
        likelihood: &Likelihood,
        steps: Range<usize>,
        per_phi: f64,
        multiplies: bool,
        errors: Errors,
    ) {
        let Likelihood { values, trace, .. } = likelihood;
        let len = steps.len().min(BLOCK);
        let [values, bases, damped, seasons] =
            [values, &trace.bases, &trace.damped, &trace.seasons]
                .map(|all| &all[steps.start..][..len]);
        for step in 0..len {
            let (value, base, season) = (values[step], bases[step], seasons[step]);
            let known = |number: f64| if value.is_nan() { 0.0 } else { number as f32 };
            let forecast = if multiplies { base * season } else { base + season };
            // The cost's second term, 2 Σ ln forecast, folds into the residual.
            let (weight, residual) = match errors {
                Errors::Additive => (-1.0, value - forecast),
                Errors::Multiplicative => {
                    let per_forecast = forecast.recip();
                    let ratio = value * per_forecast;
                    (-ratio * per_forecast, ratio - 1.0 - trace.variance / ratio)
                }
            };
            let (by_base, by_season) = if multiplies { (season, base) } else { (1.0, 1.0) };
            let (to_level, to_season) = (by_base.recip(), by_season.recip());
            self.residual[0][step] = known(weight * by_base);
            self.residual[1][step] = known(weight * by_season);
            self.level_error[0][step] = known(-1.0);
            self.level_error[1][step] =
                known(if multiplies { -value * to_level * to_level } else { -1.0 });
            self.season_error[0][step] =
                known(if multiplies { -value * to_season * to_season } else { -1.0 });
            self.season_error[1][step] = known(-1.0);
            self.residuals[step] = known(residual);
            self.level_errors[step] = known((value - forecast) * to_level);
            self.season_errors[step] = known((value - forecast) * to_season);
            self.slopes[step] = (damped[step] * per_phi) as f32;
        }
    }
}

/// The state's derivatives by one vector's worth of variables.
struct Group<V> {
    level: V,
    slope: V,
    seasons: Vec<V>,
    /// Those of α, β, γ and φ.
    smoothing: [V; 4],
}

impl<V> Group<V> {
    #[inline(always)]
    fn new<S: Simd>(simd: S, first: usize, likelihood: &Likelihood, x: &[f64]) -> Self
    where
        V: SimdFloat<S, Element = f32>,
    {
        let unit = |index: usize, size: f64| {
            V::from_fn(simd, |lane| {
                if first + lane == index && index < x.len() { size as f32 } else { 0.0 }
            })
        };
        let [of_beta, of_gamma] =
            [likelihood.fixed.beta, likelihood.fixed.gamma].map(|fixed| f64::from(fixed.is_none()));
        let beta = unit(ALPHA, of_beta * x[BETA]) + unit(BETA, of_beta * x[ALPHA]);
        let gamma = unit(GAMMA, of_gamma * (1.0 - x[ALPHA])) - unit(ALPHA, of_gamma * x[GAMMA]);
        Self {
            level: unit(LEVEL, 1.0),
            slope: unit(SLOPE, 1.0),
            seasons: (0..likelihood.form.period).map(|phase| unit(SEASONS + phase, 1.0)).collect(),
            smoothing: [unit(ALPHA, 1.0), beta, gamma, unit(PHI, 1.0)],
        }
    }

    /// Goes through a block that starts at `phase`, and writes the residual's derivatives to each of `rows`.
    #[inline(always)]
    fn advance<'a, S: Simd>(
        &mut self,
        simd: S,
        at: &Partials,
        smoothing: Smoothing,
        mut phase: usize,
        has_season: bool,
        rows: impl Iterator<Item = &'a mut [f32]>,
    ) where
        V: SimdFloat<S, Element = f32>,
    {
        let [alpha, beta, gamma, phi] =
            [smoothing.alpha, smoothing.beta, smoothing.gamma, smoothing.phi]
                .map(|share| V::splat(simd, share as f32));
        let [d_alpha, d_beta, d_gamma, d_phi] = self.smoothing;
        let (mut level, mut slope) = (self.level, self.slope);
        for (step, row) in zip(0..BLOCK, rows) {
            if step % 8 == 0 {
                (level, slope) = (flushed(simd, level), flushed(simd, slope));
            }
            let damped = slope.mul_add(phi, d_phi * at.slopes[step]);
            let base = level + damped;
            let mut residual = base * at.residual[0][step];
            // What does not wait for the base comes first.
            level = d_alpha * at.level_errors[step];
            slope = d_beta * at.level_errors[step];
            if has_season {
                let season = self.seasons[phase];
                let level_error = season * at.level_error[1][step];
                let season_error =
                    base.mul_add(at.season_error[0][step], season * at.season_error[1][step]);
                self.seasons[phase] = flushed(
                    simd,
                    season_error.mul_add(gamma, d_gamma.mul_add(at.season_errors[step], season)),
                );
                residual = flushed(simd, season.mul_add(at.residual[1][step], residual));
                level = level_error.mul_add(alpha, level);
                slope = level_error.mul_add(beta, slope);
                phase = if phase + 1 == self.seasons.len() { 0 } else { phase + 1 };
            }
            level = base.mul_add(alpha.mul_add(at.level_error[0][step], 1.0), level);
            slope = base.mul_add(beta * at.level_error[0][step], slope + damped);
            residual.store_slice(row);
        }
        (self.level, self.slope) = (level, slope);
    }
}

/// Zeroes what is too small to matter. Left alone, a fading derivative ends up subnormal, and slow.
#[inline(always)]
fn flushed<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, values: V) -> V {
    values.abs().simd_lt(1e-15).select(V::splat(simd, 0.0), values)
}

#[inline(always)]
fn differentiate<V: Vectors<Element = f32>, S: Simd>(
    simd: S,
    likelihood: &Likelihood,
    x: &[f64],
    has_season: bool,
) -> NormalEquations {
    let mut gram = Gram::<V>::of_columns(x.len());
    let (form, smoothing, stride) = (likelihood.form, likelihood.smoothing(x), gram.stride());
    let per_phi = if smoothing.phi > 0.0 { smoothing.phi.recip() } else { 0.0 };
    let mut groups = Vec::new();
    for first in (0..stride).step_by(V::LANES) {
        groups.push(Group::<V::Vector<S>>::new(simd, first, likelihood, x));
    }
    let zeros = [0.0; BLOCK];
    let mut partials = Partials {
        residual: [zeros; 2],
        level_error: [zeros; 2],
        season_error: [zeros; 2],
        residuals: zeros,
        level_errors: zeros,
        season_errors: zeros,
        slopes: zeros,
    };
    for start in (0..likelihood.values.len()).step_by(BLOCK) {
        let steps = start..likelihood.values.len().min(start + BLOCK);
        let len = steps.len();
        // Each arm is compiled for its own forms.
        match (form.season, form.errors) {
            (Season::Multiplicative, errors) => {
                partials.write(likelihood, steps, per_phi, true, errors)
            }
            (_, Errors::Additive) => {
                partials.write(likelihood, steps, per_phi, false, Errors::Additive)
            }
            (_, errors) => partials.write(likelihood, steps, per_phi, false, errors),
        }
        gram.push_block(
            &partials.residuals[..len],
            #[inline(always)]
            |rows| {
                for (place, group) in groups.iter_mut().enumerate() {
                    let rows = rows
                        .chunks_exact_mut(stride)
                        .map(|row| &mut row[place * V::LANES..][..V::LANES]);
                    group.advance(
                        simd,
                        &partials,
                        smoothing,
                        start % form.period,
                        has_season,
                        rows,
                    );
                }
            },
        );
    }
    gram.finish()
}
