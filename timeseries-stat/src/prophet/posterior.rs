//! The mode of the posterior.
//!
//! The priors are: rate and offset normal(0, 5); changes of rate Laplace(0, τ); features
//! normal(0, their scale); σ half-normal(0, 0.5). Each round linearises the model and solves the
//! resulting [`Lasso`] exactly. With linear growth and additive terms, one round is the answer.

use std::iter::zip;

use nalgebra::{DVector, DVectorView};
use timeseries_core::{Context, Result, Termination, stats};

use super::design::Design;
use super::lasso::Lasso;
use super::trend::{BENDS, OFFSET, Place, RATE, Trend};
use super::{Frame, Growth, Mode};
use crate::numeric::Gram;

const MAX_ROUNDS: usize = 200;
/// A round that raises the log posterior by less than this is the last.
const TOLERANCE: f64 = 1e-5;
const TREND_PRIOR_SCALE: f64 = 5.0;
const NOISE_PRIOR_SCALE: f64 = 0.5;

pub(super) struct Posterior<'a> {
    trend: &'a Trend,
    places: Vec<Place>,
    /// Scaled, above the floor.
    values: Vec<f64>,
    /// Row by row, and 1 for each feature that multiplies.
    features: Vec<f64>,
    multiplies: DVector<f64>,
    /// Of the normal priors; 0 for the changes of rate.
    precisions: DVector<f64>,
    bend_scale: f64,
    least_variance: f64,
}

/// The trend's coefficients and then the features', with what follows from them.
#[derive(Clone)]
pub(super) struct Point {
    pub x: DVector<f64>,
    pub variance: f64,
    /// Without its constant terms.
    pub log_posterior: f64,
    pub stop: Termination,
    squares: f64,
}

impl<'a> Posterior<'a> {
    pub fn new(
        trend: &'a Trend,
        places: Vec<Place>,
        design: &Design,
        frame: &Frame,
        values: &[f64],
        bend_scale: f64,
    ) -> Result<Self> {
        let values: Vec<f64> = zip(values, &places)
            .map(|(value, place)| (value - place.floor) / trend.scale)
            .collect();
        let mut features = Vec::with_capacity(values.len() * design.width());
        design.each_row(frame, |_, row| features.extend(row))?;
        let mut precisions = vec![TREND_PRIOR_SCALE.powi(-2); BENDS];
        precisions.resize(trend.width(), 0.0);
        precisions.extend(design.each_feature(|term| term.prior_scale.powi(-2)));
        Ok(Self {
            trend,
            places,
            features,
            multiplies: design
                .each_feature(|term| f64::from(term.mode == Mode::Multiplicative))
                .into(),
            precisions: precisions.into(),
            bend_scale,
            // An exact fit would send σ to 0 and the posterior to infinity.
            least_variance: (1e-7 * stats::deviation(&values)).max(1e-15).powi(2),
            values,
        })
    }

    /// The best of the modes reached from `warm`, or else from the trend's own starts.
    pub fn mode(&self, warm: Option<&[f64]>, context: &Context) -> Result<Point> {
        let cold = |start: [f64; 2]| {
            DVector::from_fn(self.precisions.len(), |i, _| start.get(i).copied().unwrap_or(0.0))
        };
        let mut starts = match warm.filter(|warm| warm.len() == self.precisions.len()) {
            Some(warm) => vec![DVector::from_column_slice(warm)],
            None => self.trend.starts(&self.places, &self.values).into_iter().map(cold).collect(),
        };
        let mut best = self.climb(self.evaluate(starts.remove(0)), context)?;
        for start in starts {
            let other = self.climb(self.evaluate(start), context)?;
            best = if other.log_posterior > best.log_posterior { other } else { best };
        }
        Ok(best)
    }

    /// With σ at its best for `x`.
    pub fn evaluate(&self, x: DVector<f64>) -> Point {
        let mut squares = 0.0;
        self.each_row(&x, |_, _, residual, _| squares += residual * residual);
        let (variance, count) = (self.best_variance(squares), self.values.len() as f64);
        let of_priors = 0.5 * x.dot(&self.precisions.component_mul(&x))
            + x.rows_range(BENDS..self.trend.width()).lp_norm(1) / self.bend_scale
            + 0.5 * variance / NOISE_PRIOR_SCALE.powi(2);
        let log_posterior = -0.5 * (count * variance.ln() + squares / variance) - of_priors;
        Point { x, variance, log_posterior, stop: Termination::IterationLimit, squares }
    }

    /// The positive root of v² / scale² + n v − squares.
    fn best_variance(&self, squares: f64) -> f64 {
        let count = self.values.len() as f64;
        let root = (count * count + 4.0 * squares / NOISE_PRIOR_SCALE.powi(2)).sqrt();
        (2.0 * squares / (count + root)).max(self.least_variance)
    }

    fn climb(&self, mut point: Point, context: &Context) -> Result<Point> {
        for _ in 0..MAX_ROUNDS {
            context.check()?;
            let step = self.propose(&point) - &point.x;
            let halvings = std::iter::successors(Some(1.0), |share| Some(share / 2.0)).take(20);
            let mut tries =
                halvings.map(|share| self.evaluate(self.moved(&point.x, &step * share)));
            let next = tries.find(|next| next.log_posterior > point.log_posterior - TOLERANCE);
            let gain = next.as_ref().map_or(0.0, |next| next.log_posterior - point.log_posterior);
            point = next.filter(|_| gain > 0.0).unwrap_or(point);
            if gain < TOLERANCE || context.is_overdue() {
                point.stop = if context.is_overdue() {
                    Termination::Deadline
                } else {
                    Termination::Converged
                };
                break;
            }
        }
        Ok(point)
    }

    /// The mode of the model made linear at `point`, by solving for the coefficients and σ in turn.
    fn propose(&self, point: &Point) -> DVector<f64> {
        let (width, mut gram) = (self.trend.width(), Gram::new(point.x.len()));
        self.each_row(&point.x, |place, features, residual, (trend, by_line)| {
            let (of_trend, of_features) = gram.row().as_flattened_mut().split_at_mut(width);
            self.trend.derivatives(point.x.as_slice(), place.time, by_line, of_trend);
            for ((to, feature), multiplies) in
                zip(zip(of_features, features), self.multiplies.as_slice())
            {
                *to = feature * (1.0 + multiplies * (trend - 1.0));
            }
            gram.push(residual);
        });
        let (square, right) = gram.finish();
        let (origin, precisions) = (&point.x, &self.precisions);
        let lasso = Lasso {
            square,
            right,
            origin,
            precisions,
            sparse: BENDS..width,
            scale: self.bend_scale,
        };

        let (mut x, mut variance) = (point.x.clone(), point.variance);
        for _ in 0..50 {
            lasso.solve(&mut x, variance);
            // Past six digits, the difference is rounding; the next round starts from exact residuals.
            let next =
                self.best_variance((point.squares - lasso.reduction(&x)).max(1e-6 * point.squares));
            if (std::mem::replace(&mut variance, next) / next - 1.0).abs() < 1e-6 {
                break;
            }
        }
        x
    }

    /// A logistic line is k t − k m. Moving the product k m as the linear model expects keeps the
    /// step out of the side of a curved valley.
    fn moved(&self, x: &DVector<f64>, step: DVector<f64>) -> DVector<f64> {
        let mut moved = x + &step;
        if self.trend.growth == Growth::Logistic {
            moved[OFFSET] = x[OFFSET] + step[OFFSET] * x[RATE] / moved[RATE];
        }
        moved
    }

    /// Gives `take` each row's place, features and residual, then its trend and the fit's
    /// derivative by the trend's line.
    fn each_row(&self, x: &DVector<f64>, mut take: impl FnMut(Place, &[f64], f64, (f64, f64))) {
        let (line, width) = (self.trend.line(x.as_slice()), self.multiplies.len());
        let coefficients = x.rows_range(self.trend.width()..);
        let multiplying = coefficients.component_mul(&self.multiplies);
        let adding = coefficients - &multiplying;
        for (row, (&place, value)) in zip(&self.places, &self.values).enumerate() {
            let features = &self.features[row * width..][..width];
            let [factor, added] =
                [&multiplying, &adding].map(|weights| weights.dot(&DVectorView::from(features)));
            let (trend, by_line) = self.trend.grow(line(place.time), place);
            take(
                place,
                features,
                value - trend * (1.0 + factor) - added,
                (trend, by_line * (1.0 + factor)),
            );
        }
    }
}
