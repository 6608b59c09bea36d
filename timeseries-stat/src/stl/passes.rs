//! The loops of STL, and of MSTL around them.

use std::iter::zip;

use timeseries_core::stats;

use super::loess::{Loess, Points};
use super::phases::Phases;
use super::{Decomposition, Stl};

/// Takes each season in turn out of what the others leave, twice over if there are several.
pub(super) fn decompose(stl: &Stl, periods: &[usize], values: &[f64]) -> Decomposition {
    // Working from one of the values keeps constant data exact, and data far from 0 accurate.
    let offset = stats::present(values).next().unwrap_or(0.0);
    let mut adjusted: Vec<f64> = values.iter().map(|value| value - offset).collect();
    let mut seasons: Vec<(usize, Vec<f64>)> =
        periods.iter().map(|&p| (p, vec![0.0; values.len()])).collect();
    let mut work = Work {
        trend: vec![0.0; values.len()],
        weights: vec![1.0; values.len()],
        points: Points::default(),
    };
    for _ in 0..periods.len().min(2) {
        for (index, (period, season)) in seasons.iter_mut().enumerate() {
            zip(&mut adjusted, &*season).for_each(|(value, season)| *value += season);
            work.split(
                stl,
                *period,
                stl.seasonal_window.unwrap_or(11 + 4 * index),
                &adjusted,
                season,
            );
            zip(&mut adjusted, &*season).for_each(|(value, season)| *value -= season);
        }
    }
    if periods.is_empty() {
        work.smooth_trend(
            stl.trend_window.unwrap_or((values.len() / 10).max(5) | 1),
            adjusted.iter().copied(),
        );
    }
    let remainder = zip(&adjusted, &work.trend).map(|(value, trend)| value - trend).collect();
    Decomposition {
        trend: work.trend.iter().map(|trend| trend + offset).collect(),
        seasons,
        remainder,
        weights: work.weights,
    }
}

struct Work {
    trend: Vec<f64>,
    weights: Vec<f64>,
    points: Points,
}

impl Work {
    /// STL for one period: overwrites `season` and the trend.
    fn split(
        &mut self,
        stl: &Stl,
        period: usize,
        window: usize,
        values: &[f64],
        season: &mut [f64],
    ) {
        let usual_window = (1.5 * period as f64 / (1.0 - 1.5 / window as f64)).ceil() as usize | 1;
        let (inner, outer) = stl.rounds();
        let phases = Phases::of(values, period);
        self.trend.fill(0.0);
        self.weights.fill(1.0);
        for round in 0..=outer {
            if round > 0 {
                self.reweigh(values, season);
            }
            for _ in 0..inner {
                let detrended =
                    Vec::from_iter(zip(values, &self.trend).map(|(value, trend)| value - trend));
                let cycles = phases.smooth(Loess { window }, &detrended, &self.weights);
                self.low_pass(period, &cycles, season);
                zip(&mut *season, &cycles[period..]).for_each(|(low, cycle)| *low = cycle - *low);
                let adjusted = zip(values, &*season).map(|(value, season)| value - season);
                self.smooth_trend(stl.trend_window.unwrap_or(usual_window), adjusted);
            }
        }
    }

    /// The slow part of the smoothed phases, which belongs to the trend.
    fn low_pass(&mut self, period: usize, cycles: &[f64], low: &mut [f64]) {
        let averaged = moving_average(&moving_average(&moving_average(cycles, period), period), 3);
        self.points.gather(averaged.into_iter().map(|value| (value, 1.0)));
        Loess { window: (period + 1) | 1 }.smooth(&self.points, low);
    }

    fn smooth_trend(&mut self, window: usize, adjusted: impl ExactSizeIterator<Item = f64>) {
        self.points.gather(zip(adjusted, self.weights.iter().copied()));
        Loess { window }.smooth(&self.points, &mut self.trend);
    }

    /// Bisquare weights that reach 0 at six times the median absolute remainder.
    fn reweigh(&mut self, values: &[f64], season: &[f64]) {
        for (step, weight) in self.weights.iter_mut().enumerate() {
            *weight = (values[step] - self.trend[step] - season[step]).abs();
        }
        let limit = (6.0 * stats::median(&self.weights)).max(f64::MIN_POSITIVE);
        self.weights
            .iter_mut()
            .for_each(|weight| *weight = (1.0 - (*weight / limit).powi(2)).max(0.0).powi(2));
    }
}

fn moving_average(values: &[f64], window: usize) -> Vec<f64> {
    let mut sum: f64 = values[..window].iter().sum();
    let share = (window as f64).recip();
    let first = sum * share;
    let later = zip(&values[window..], values).map(|(entering, leaving)| {
        sum += entering - leaving;
        sum * share
    });
    [first].into_iter().chain(later).collect()
}
