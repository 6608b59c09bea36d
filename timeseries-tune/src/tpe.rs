//! The Tree-structured Parzen Estimator (Bergstra, Bardenet, Bengio and Kégl 2011).
//!
//! The best trials give one kernel density, l, and the others another, g. Of some candidates drawn
//! from l, the one with the highest l / g has the highest expected improvement. Each kernel is a
//! product over all the parameters of a group, so combinations that work together stay together.

use std::f64::consts::TAU;

use timeseries_core::model::Noise;

use crate::domain::Domain;
use crate::history::Draw;
use crate::{Outcome, Record, Study};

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
    let mut trials =
        Vec::from_iter(study.records.iter().filter(|record| record.number_of(parameter).is_some()));
    let finished = trials
        .iter()
        .filter(|record| matches!(record.outcome, Outcome::Scored(_) | Outcome::Pruned))
        .count();
    if study.records.len() < RANDOM_TRIALS || trials.len() < RANDOM_PER_GROUP || finished == 0 {
        return Vec::new();
    }
    let group = group_of(study, &trials);
    // Running trials sort last, which keeps a batch from crowding into one place.
    let good =
        ((GOOD_SHARE * trials.len() as f64).ceil() as usize).clamp(2, MAX_GOOD).min(finished);
    let by_merit = |a: &&Record, b: &&Record| a.cmp_merit(b).then(a.number.cmp(&b.number));
    trials.select_nth_unstable_by(good - 1, by_merit);
    trials[..good].sort_by(by_merit);
    let count = trials.len();
    if count - good > MAX_OTHERS {
        trials[good..]
            .select_nth_unstable_by_key(MAX_OTHERS, |record| std::cmp::Reverse(record.number));
        trials.truncate(good + MAX_OTHERS);
    }

    // By rank, so that the scale of the scores does not matter. They average 1.
    let mut weights = Vec::from_iter((0..good).map(|rank| ((good - rank) as f64).powi(2)));
    let mean = weights.iter().sum::<f64>() / good as f64;
    weights.iter_mut().for_each(|weight| *weight /= mean);
    let axis = |&parameter: &usize| {
        let domain = &study.parameters[parameter].domain;
        let places =
            trials.iter().map(|record| domain.place_of(record.number_of(parameter).unwrap_or(0.0)));
        Axis::new(domain, places.collect(), &weights, count, group.len())
    };
    let axes = Vec::from_iter(group.iter().map(axis));

    let mut logs = vec![0.0; trials.len()];
    let candidates = (0..CANDIDATES).map(|_| {
        // Each density also has one flat kernel, so no place is ever ruled out.
        let mut pick = rng.uniform() * (good + 1) as f64;
        let source = weights.iter().position(|weight| {
            pick -= weight;
            pick < 0.0
        });
        let numbers = Vec::from_iter(axes.iter().map(|axis| axis.draw(source, rng)));
        logs.fill(0.0);
        axes.iter()
            .zip(&numbers)
            .for_each(|(axis, &number)| axis.add_log_kernels(number, &mut logs));
        let density = |log: &f64| if *log > -15.0 { log.min(600.0).exp() } else { 0.0 };
        let l: f64 = logs.iter().zip(&weights).map(|(log, weight)| weight * density(log)).sum();
        let g: f64 = logs[good..].iter().map(density).sum();
        ((l + 1.0) / (g + 1.0), numbers)
    });
    let (_, best) = candidates.max_by(|(a, _), (b, _)| a.total_cmp(b)).unwrap_or_default();
    group.into_iter().zip(best).map(|(parameter, number)| Draw { parameter, number }).collect()
}

/// The parameters that occur in exactly these trials.
fn group_of(study: &Study, trials: &[&Record]) -> Vec<usize> {
    let counts = |records: &mut dyn Iterator<Item = &Record>| {
        let mut counts = vec![0; study.parameters.len()];
        records.flat_map(|record| &record.draws).for_each(|draw| counts[draw.parameter] += 1);
        counts
    };
    let here = counts(&mut trials.iter().copied());
    let anywhere = counts(&mut study.records.iter());
    (0..here.len())
        .filter(|&parameter| here[parameter] == trials.len() && anywhere[parameter] == trials.len())
        .collect()
}

/// One parameter's part of each trial's kernel, over places from 0 to 1.
struct Axis<'a> {
    domain: &'a Domain,
    places: Vec<f64>,
    /// A normal kernel's deviation, or the share of a choice's kernel that is spread over all options.
    width: f64,
    /// How many of the places are good ones.
    good: usize,
}

impl<'a> Axis<'a> {
    /// The first places are the good ones, with these weights.
    fn new(
        domain: &'a Domain,
        places: Vec<f64>,
        weights: &[f64],
        trials: usize,
        dimensions: usize,
    ) -> Self {
        let good = weights.len() as f64;
        let values = domain.count().map_or(f64::INFINITY, |count| count as f64);
        if let Domain::Choices(_) = domain {
            return Self { domain, places, width: values / (values + good), good: weights.len() };
        }
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            places.iter().zip(weights).map(|(&at, w)| w * term(at)).sum::<f64>() / good
        };
        let centre = mean_of(&|place| place);
        let scott = mean_of(&|place| (place - centre).powi(2)).sqrt()
            * good.powf(-1.0 / (dimensions + 4) as f64);
        let width = (WIDTH * scott).max(MIN_WIDTH / trials as f64).max(0.5 / values).min(0.5);
        Self { domain, places, width, good: weights.len() }
    }

    /// A value from the kernel of a good trial, or from the flat one.
    fn draw(&self, source: Option<usize>, rng: &mut Noise) -> f64 {
        self.domain.at(match (self.domain, source) {
            (Domain::Numbers(_), Some(trial)) => {
                reflect(self.places[trial] + self.width * rng.normal())
            }
            (Domain::Choices(_), Some(trial)) if rng.uniform() >= self.width => self.places[trial],
            _ => rng.uniform(),
        })
    }

    /// Adds the logarithm of each trial's kernel at `number`, as a multiple of the flat one.
    fn add_log_kernels(&self, number: f64, logs: &mut [f64]) {
        let place = self.domain.place_of(number);
        let pairs = logs.iter_mut().zip(&self.places);
        if let Domain::Choices(labels) = self.domain {
            // The many other trials are spread less than the few good ones, so an option that has
            // hardly been tried stays promising.
            let options = labels.len() as f64;
            let others = options / (options + (self.places.len() - self.good) as f64);
            let [good, others] = [self.width, others]
                .map(|width| [width.ln(), (width + (1.0 - width) * options).ln()]);
            for (trial, (log, &centre)) in pairs.enumerate() {
                *log += if trial < self.good { good } else { others }[usize::from(centre == place)];
            }
        } else {
            let peak = -(self.width * TAU.sqrt()).ln();
            let fall = 0.5 / self.width.powi(2);
            pairs.for_each(|(log, centre)| {
                *log += peak - fall * (centre - place) * (centre - place)
            });
        }
    }
}

/// Folds a place back into 0 to 1.
pub(crate) fn reflect(place: f64) -> f64 {
    1.0 - (1.0 - place.abs() % 2.0).abs()
}
