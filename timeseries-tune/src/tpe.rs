//! The Tree-structured Parzen Estimator (Bergstra, Bardenet, Bengio and Kégl 2011).
//!
//! The best trials give one kernel density, l, and the others another, g. Of some candidates drawn
//! from l, the one with the highest l / g has the highest expected improvement. Each kernel is a
//! product over all the parameters of a group, so combinations that work together stay together.

use std::iter::zip;

use timeseries_core::model::Noise;

use crate::Study;
use crate::domain::Domain;
use crate::history::Draw;
use crate::index::{Column, Index};
use crate::parzen::{Density, Kernels};

/// Random trials before the first estimate: in all, and of a parameter that only some trials have.
const RANDOM_TRIALS: usize = 10;
const RANDOM_PER_GROUP: usize = 4;
const CANDIDATES: usize = 24;
const GOOD_SHARE: f64 = 0.15;
const MAX_GOOD: usize = 25;
/// Only the latest of the other trials make up g, which bounds the cost of a trial.
const MAX_OTHERS: usize = 1000;
/// A kernel's width as a share of Scott's rule, and at least this over the number of trials.
const WIDTH: f64 = 0.7;
const MIN_WIDTH: f64 = 2.0;

/// Values for `parameter` and for all that always occur with it; none while trials are random.
pub(crate) fn propose(study: &Study, parameter: usize, rng: &mut Noise) -> Vec<Draw> {
    let Index { columns, ranking } = &study.index;
    let Some(Column { trials, .. }) = columns.get(parameter) else { return Vec::new() };
    let count = trials.len();
    // Running and failed trials count among the others, which keeps a batch from crowding into one place.
    let most_good = ((GOOD_SHARE * count as f64).ceil() as usize).clamp(2, MAX_GOOD);
    let good = Vec::from_iter(
        ranking.iter().filter_map(|trial| trials.binary_search(trial).ok()).take(most_good),
    );
    if study.records.len() < RANDOM_TRIALS || count < RANDOM_PER_GROUP || good.is_empty() {
        return Vec::new();
    }
    // The parameters that occur in exactly these trials.
    let group =
        Vec::from_iter((0..columns.len()).filter(|&other| columns[other].trials == *trials));
    let first_other = count.saturating_sub(MAX_OTHERS + good.len());

    // By rank, so that the scale of the scores does not matter. They average 1.
    let mut weights =
        Vec::from_iter((0..good.len()).map(|rank| ((good.len() - rank) as f64).powi(2)));
    let mean = weights.iter().sum::<f64>() / good.len() as f64;
    weights.iter_mut().for_each(|weight| *weight /= mean);
    let axis = |&parameter: &usize| {
        let places = &columns[parameter].places;
        let best = Vec::from_iter(good.iter().map(|&trial| places[trial]));
        Axis::new(
            &study.parameters[parameter].domain,
            &best,
            &places[first_other..],
            &weights,
            count,
            group.len(),
        )
    };
    let axes = Vec::from_iter(group.iter().map(axis));
    let mut of_good = Density::new(&Vec::from_iter(weights.iter().map(|&weight| weight as f32)));
    let mut is_other = vec![1.0; count - first_other];
    good.iter()
        .filter_map(|trial| trial.checked_sub(first_other))
        .for_each(|trial| is_other[trial] = 0.0);
    let mut of_others = Density::new(&is_other);

    let (mut best, mut best_ratio) = (Vec::new(), f64::NEG_INFINITY);
    let (mut drawn, mut places) = (Vec::new(), Vec::new());
    for _ in 0..CANDIDATES {
        // Each density also has one flat kernel, so no place is ever ruled out.
        let mut pick = rng.uniform() * (good.len() + 1) as f64;
        let source = weights.iter().position(|weight| {
            pick -= weight;
            pick < 0.0
        });
        drawn.clear();
        drawn.extend(axes.iter().map(|axis| axis.draw(source, rng)));
        places.clear();
        places.extend(drawn.iter().map(|&place| place as f32));
        let l = of_good.at(axes.iter().map(|axis| &axis.good), &places) + 1.0;
        // g is at least its flat kernel, so some candidates are beaten without it.
        if l >= best_ratio {
            let ratio = l / (of_others.at(axes.iter().map(|axis| &axis.others), &places) + 1.0);
            if ratio >= best_ratio {
                best_ratio = ratio;
                best.clone_from(&drawn);
            }
        }
    }
    let numbers = zip(&axes, best).map(|(axis, place)| axis.domain.at(place));
    zip(group, numbers).map(|(parameter, number)| Draw { parameter, number }).collect()
}

/// One parameter's part of each trial's kernel, over places from 0 to 1.
struct Axis<'a> {
    domain: &'a Domain,
    /// A normal kernel's deviation, or the share of a choice's kernel that is spread over all options.
    width: f64,
    good: Kernels,
    others: Kernels,
}

impl<'a> Axis<'a> {
    /// `good` are the places of the good trials, which have these weights.
    fn new(
        domain: &'a Domain,
        good: &[f32],
        others: &[f32],
        weights: &[f64],
        trials: usize,
        dimensions: usize,
    ) -> Self {
        let count = good.len() as f64;
        let values = domain.count().map_or(f64::INFINITY, |count| count as f64);
        if let Domain::Choices(_) = domain {
            // The many other trials are spread less than the few good ones, so an option that has
            // hardly been tried stays promising.
            let [width, of_others] =
                [count, others.len() as f64 - count].map(|trials| values / (values + trials));
            let (good, others) = (
                Kernels::of_choice(good, width, values),
                Kernels::of_choice(others, of_others, values),
            );
            return Self { domain, width, good, others };
        }
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            zip(good, weights).map(|(&at, w)| w * term(at.into())).sum::<f64>() / count
        };
        let centre = mean_of(&|place| place);
        let scott = mean_of(&|place| (place - centre).powi(2)).sqrt()
            * count.powf(-1.0 / (dimensions + 4) as f64);
        let width = (WIDTH * scott).max(MIN_WIDTH / trials as f64).max(0.5 / values).min(0.5);
        Self {
            domain,
            width,
            good: Kernels::normal(good, width),
            others: Kernels::normal(others, width),
        }
    }

    /// The place of a value from the kernel of a good trial, or from the flat one.
    fn draw(&self, source: Option<usize>, rng: &mut Noise) -> f64 {
        let place = match (self.domain, source.map(|trial| self.good.centre(trial))) {
            (Domain::Numbers(_), Some(centre)) => reflect(centre + self.width * rng.normal()),
            (Domain::Choices(_), Some(centre)) if rng.uniform() >= self.width => centre,
            _ => rng.uniform(),
        };
        if self.domain.count().is_some() {
            self.domain.place_of(self.domain.at(place))
        } else {
            place
        }
    }
}

/// Folds a place back into 0 to 1.
pub(crate) fn reflect(place: f64) -> f64 {
    if (0.0..=1.0).contains(&place) { place } else { 1.0 - (1.0 - place.abs() % 2.0).abs() }
}
