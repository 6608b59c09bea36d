//! The mode of the posterior.
//!
//! The priors are: rate and offset normal(0, 5); changes of rate Laplace(0, τ); features
//! normal(0, their scale); σ half-normal(0, 0.5). Each round linearises the model and solves the
//! resulting [`Lasso`] exactly. With linear growth and additive terms, one round is the answer.

use std::iter::zip;

use timeseries_core::{Context, Result, Termination, stats};

use super::design::Design;
use super::lasso::Lasso;
use super::trend::{DELTAS, OFFSET, RATE, Trend, TrendInput};
use super::{Frame, Growth, Mode};
use crate::numeric::Gram;
use crate::numeric::linalg::{add_scaled, dot};

const MAX_ROUNDS: usize = 200;
/// A round that raises the log posterior by less than this is the last.
const TOLERANCE: f64 = 1e-5;
/// If the linear model still predicts this much gain then, the search has stalled.
const STALLED_GAIN: f64 = 1e-2;
const TREND_PRIOR_SCALE: f64 = 5.0;
const NOISE_PRIOR_SCALE: f64 = 0.5;

pub(super) struct Posterior<'a> {
    trend: &'a Trend,
    inputs: Vec<TrendInput>,
    /// Scaled, above the floor.
    values: Vec<f64>,
    /// Row by row, and 1 for each feature that multiplies.
    features: Vec<f64>,
    multiplies: Vec<f64>,
    /// Of the normal priors; 0 for the changes of rate.
    precisions: Vec<f64>,
    changepoint_prior_scale: f64,
    least_variance: f64,
}

/// The trend's coefficients and then the features', with what follows from them.
#[derive(Clone)]
pub(super) struct Point {
    pub x: Vec<f64>,
    pub variance: f64,
    /// Without its constant terms.
    pub log_posterior: f64,
    pub termination: Termination,
    squares: f64,
}

/// The mode of the model made linear at a point.
struct Proposal {
    x: Vec<f64>,
    /// Of the log posterior; NaN if the linear model could not be solved.
    predicted_gain: f64,
}

/// One row of the history, as some coefficients fit it.
struct FittedRow<'a> {
    time: f64,
    features: &'a [f64],
    residual: f64,
    trend: f64,
    /// The fit's derivative by the trend's line.
    by_line: f64,
}

impl<'a> Posterior<'a> {
    pub fn new(
        trend: &'a Trend,
        inputs: Vec<TrendInput>,
        design: &Design,
        frame: &Frame,
        values: &[f64],
        changepoint_prior_scale: f64,
    ) -> Result<Self> {
        let values: Vec<f64> = zip(values, &inputs)
            .map(|(value, input)| (value - input.floor) / trend.scale)
            .collect();
        let mut features = Vec::with_capacity(values.len() * design.width());
        design.each_row(frame, |_, row| features.extend(row))?;
        let mut precisions = vec![TREND_PRIOR_SCALE.powi(-2); DELTAS];
        precisions.resize(trend.width(), 0.0);
        precisions.extend(design.each_feature(|term| term.prior_scale.powi(-2)));
        Ok(Self {
            trend,
            inputs,
            features,
            multiplies: design.each_feature(|term| f64::from(term.mode == Mode::Multiplicative)),
            precisions,
            changepoint_prior_scale,
            // An exact fit would send σ to 0 and the posterior to infinity.
            least_variance: (1e-7 * stats::deviation(&values)).max(1e-15).powi(2),
            values,
        })
    }

    /// The best of the modes reached from `warm`, or else from the trend's own starts.
    pub fn mode(&self, warm: Option<&[f64]>, context: &Context) -> Result<Point> {
        let cold = |start: [f64; 2]| {
            let mut x = start.to_vec();
            x.resize(self.precisions.len(), 0.0);
            x
        };
        let mut starts = match warm.filter(|warm| warm.len() == self.precisions.len()) {
            Some(warm) => vec![warm.to_vec()],
            None => self.trend.starts(&self.inputs, &self.values).into_iter().map(cold).collect(),
        };
        let mut best = self.maximise(self.evaluate(starts.remove(0)), context)?;
        for start in starts {
            let other = self.maximise(self.evaluate(start), context)?;
            best = if other.log_posterior > best.log_posterior { other } else { best };
        }
        Ok(best)
    }

    /// With σ at its best for `x`.
    pub fn evaluate(&self, x: Vec<f64>) -> Point {
        let mut squares = 0.0;
        self.each_row(&x, |row| squares += row.residual * row.residual);
        let variance = self.best_variance(squares);
        let log_posterior = self.log_posterior(&x, squares, variance);
        Point { x, variance, log_posterior, termination: Termination::IterationLimit, squares }
    }

    fn log_posterior(&self, x: &[f64], squares: f64, variance: f64) -> f64 {
        let of_priors = 0.5 * dot(x, &products(&self.precisions, x))
            + x[DELTAS..self.trend.width()].iter().map(|x| x.abs()).sum::<f64>()
                / self.changepoint_prior_scale
            + 0.5 * variance / NOISE_PRIOR_SCALE.powi(2);
        -0.5 * (self.values.len() as f64 * variance.ln() + squares / variance) - of_priors
    }

    /// The positive root of v² / scale² + n v − squares.
    fn best_variance(&self, squares: f64) -> f64 {
        let count = self.values.len() as f64;
        let root = (count * count + 4.0 * squares / NOISE_PRIOR_SCALE.powi(2)).sqrt();
        (2.0 * squares / (count + root)).max(self.least_variance)
    }

    fn maximise(&self, mut point: Point, context: &Context) -> Result<Point> {
        for _ in 0..MAX_ROUNDS {
            context.check()?;
            let Proposal { x: mut step, predicted_gain } = self.propose(&point);
            add_scaled(&mut step, -1.0, &point.x);
            let halvings = std::iter::successors(Some(1.0), |share| Some(share / 2.0)).take(20);
            let mut tries = halvings.map(|share| self.evaluate(self.moved(&point.x, share, &step)));
            let next = tries.find(|next| next.log_posterior > point.log_posterior - TOLERANCE);
            let gain = next.as_ref().map_or(0.0, |next| next.log_posterior - point.log_posterior);
            point = next.filter(|_| gain > 0.0).unwrap_or(point);
            point.termination = if context.is_overdue() {
                Termination::Deadline
            } else if gain >= TOLERANCE {
                continue;
            } else if predicted_gain < STALLED_GAIN {
                Termination::Converged
            } else {
                Termination::Stalled
            };
            break;
        }
        Ok(point)
    }

    /// Solves for the coefficients and σ in turn.
    fn propose(&self, point: &Point) -> Proposal {
        let width = self.trend.width();
        let mut gram = Gram::new(point.x.len());
        self.each_row(&point.x, |row| {
            let (of_trend, of_features) = gram.row().split_at_mut(width);
            self.trend.derivatives(&point.x, row.time, row.by_line, of_trend);
            for ((to, feature), multiplies) in zip(zip(of_features, row.features), &self.multiplies)
            {
                *to = feature * (1.0 + multiplies * (row.trend - 1.0));
            }
            gram.push(row.residual);
        });
        let lasso = Lasso {
            equations: gram.finish(),
            origin: &point.x,
            precisions: &self.precisions,
            sparse: DELTAS..width,
            scale: self.changepoint_prior_scale,
        };

        let mut x = point.x.clone();
        let mut variance = point.variance;
        let mut squares = point.squares;
        let mut is_solved = false;
        for _ in 0..50 {
            is_solved = lasso.solve(&mut x, variance);
            // Past six digits, the difference is rounding; the next round starts from exact residuals.
            squares = (point.squares - lasso.reduction(&x)).max(1e-6 * point.squares);
            let next = self.best_variance(squares);
            if (std::mem::replace(&mut variance, next) / next - 1.0).abs() < 1e-6 {
                break;
            }
        }
        let gain = self.log_posterior(&x, squares, variance) - point.log_posterior;
        Proposal { x, predicted_gain: if is_solved { gain } else { f64::NAN } }
    }

    /// A logistic line is k t − k m. Moving the product k m as the linear model expects keeps the
    /// step out of the side of a curved valley.
    fn moved(&self, x: &[f64], share: f64, step: &[f64]) -> Vec<f64> {
        let mut moved = x.to_vec();
        add_scaled(&mut moved, share, step);
        if self.trend.growth == Growth::Logistic {
            moved[OFFSET] = x[OFFSET] + share * step[OFFSET] * x[RATE] / moved[RATE];
        }
        moved
    }

    fn each_row(&self, x: &[f64], mut take: impl FnMut(FittedRow<'_>)) {
        let line = self.trend.line(x);
        let width = self.multiplies.len();
        let mut adding = x[self.trend.width()..].to_vec();
        let multiplying = products(&adding, &self.multiplies);
        add_scaled(&mut adding, -1.0, &multiplying);
        let is_additive = !self.multiplies.contains(&1.0);
        for (row, (&input, value)) in zip(&self.inputs, &self.values).enumerate() {
            let features = &self.features[row * width..][..width];
            let factor = if is_additive { 1.0 } else { 1.0 + dot(&multiplying, features) };
            let (trend, by_line) = self.trend.grow(line(input.time), input);
            let residual = value - trend * factor - dot(&adding, features);
            take(FittedRow {
                time: input.time,
                features,
                residual,
                trend,
                by_line: by_line * factor,
            });
        }
    }
}

fn products(a: &[f64], b: &[f64]) -> Vec<f64> {
    zip(a, b).map(|(a, b)| a * b).collect()
}
