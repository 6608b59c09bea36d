//! What the network says of one series: quantiles of each step, and of its peaks and troughs.

use ndarray::Array2;
use timeseries_core::paths::Sink;
use timeseries_core::vector::vectorised;

use super::features::Features;
use super::mixture::{LAGS, LEVELS, MEDIAN, Mixture, Quantiles, SCORES, UNLIKENESS};
use super::network::{EXTREMES, PRETRAINED, TrunkPass, VALUES};
use super::paths::Paths;
use super::question::{ANSWERS, Question};
use super::reach::within_reach;
use crate::model::{Method, Noise, fingerprint};
use crate::stat::candidates::COUNT;
use crate::{Forecast, Request, Result, Series, Summary, Timeline, stats};

/// Questions that go through a head together.
const BATCH: usize = 96;
/// Steps that are answered at a time, which bounds the memory of a long horizon.
const CHUNK: usize = 1024;
/// The summary's weights are the mean of so many steps'.
const EXPLAINED_STEPS: usize = 17;

/// A series as the network has read it.
#[derive(Clone, Debug)]
pub struct Distribution {
    features: Features,
    contexts: Array2<f32>,
    /// 0 for a series that has never been negative.
    floor: f64,
}

/// The answer to one [`Question`].
#[derive(Clone, Copy, Debug)]
pub struct Answer {
    pub quantiles: Quantiles<f64>,
    /// Of this step's error with those at each of the [`LAGS`], and with that at half the lead.
    pub correlations: [f32; LAGS.len() + 1],
}

impl Distribution {
    fn new(features: Features) -> Self {
        let contexts = TrunkPass::new(&PRETRAINED, &[&features.inputs]).stack.outputs;
        let [_, _, [lowest, _], ..] = features.ranges;
        Self { features, contexts, floor: if lowest >= 0.0 { 0.0 } else { f64::NEG_INFINITY } }
    }

    /// The questions must all be about values, or all about extremes.
    pub fn answers(&self, questions: &[Question]) -> Vec<Answer> {
        let mut answers = Vec::with_capacity(questions.len());
        questions
            .chunks(BATCH)
            .for_each(|batch| self.answer(batch, |answer, _| answers.push(answer)));
        answers
    }

    /// Calls `take` with each answer, and the weights of the candidates and the pools in it.
    fn answer(&self, questions: &[Question], mut take: impl FnMut(Answer, &[f32; ANSWERS])) {
        let head =
            if matches!(questions.first(), Some(Question::Value(_))) { VALUES } else { EXTREMES };
        let inputs = Vec::from_iter(questions.iter().map(|&question| self.features.ask(question)));
        let pass = head.pass(
            &PRETRAINED,
            &self.contexts,
            &Vec::from_iter(inputs.iter().map(|inputs| (0, inputs))),
        );
        for (row, (inputs, &question)) in inputs.iter().zip(questions).enumerate() {
            let outputs = pass.outputs_of(row);
            let mut mixture = vectorised(
                #[inline(always)]
                || Mixture::new(outputs, &self.features.inputs, inputs),
            );
            let mut centre = inputs.centre;
            // No blend can be exact to the last digit, so a candidate that has never erred stands alone.
            if let (Some(exact), Question::Value(lead)) =
                (self.features.candidates.errors.exact, question)
            {
                centre = self.features.candidates.at(lead)[exact];
                mixture.quantiles =
                    mixture.quantiles.map(|quantile| quantile - mixture.quantiles[MEDIAN]);
                mixture.weights = std::array::from_fn(|candidate| f32::from(candidate == exact));
            }
            let correlations =
                std::array::from_fn(|lag| 1.0 - outputs[UNLIKENESS + lag].clamp(-10.0, 0.0).exp());
            let quantiles = mixture
                .quantiles
                .map(|distance| centre + self.features.unit() * f64::from(distance));
            let quantiles = within_reach(quantiles, question.lead(), &self.features);
            let answer = Answer { quantiles, correlations };
            take(answer, &mixture.weights);
        }
    }
}

impl Method for Distribution {
    const KIND: &'static str = "auto";
    const VERSION: u32 = 1;

    fn learn(window: &Series, _: usize) -> Result<Self> {
        Ok(Self::new(Features::of(window)))
    }

    fn follow(&self, window: &Series, horizon: usize) -> Result<Self> {
        Ok(Self::new(Features::with(self.features.candidates.following(window, horizon), window)))
    }

    fn forecast(
        &self,
        skipped: usize,
        timeline: Timeline,
        request: &Request,
        sink: &mut Sink<'_>,
    ) -> Result<Forecast> {
        let horizon = request.horizon();
        let places = Vec::from_iter(
            request.levels().iter().map(|&level| Place::of(stats::normal_quantile(level))),
        );
        let mut point = Vec::with_capacity(horizon);
        let mut quantiles = vec![Vec::new(); places.len()];
        let seed = request.seed() ^ fingerprint(&self.features.candidates.values);
        let mut paths = (request.paths() > 0)
            .then(|| Paths::new(request.paths(), self.floor, Noise::new(seed)));
        for first in (0..horizon).step_by(CHUNK) {
            let leads = skipped + first + 1..=skipped + horizon.min(first + CHUNK);
            let steps = self.answers(&Vec::from_iter(leads.map(Question::Value)));
            point.extend(steps.iter().map(|step| floored(step.quantiles[MEDIAN], self.floor)));
            for (values, place) in quantiles.iter_mut().zip(&places) {
                values.extend(
                    steps.iter().map(|step| floored(place.value(&step.quantiles), self.floor)),
                );
            }
            paths.iter_mut().for_each(|paths| {
                paths.extend(&steps, skipped, |questions| self.answers(questions), sink)
            });
        }
        let mut forecast = Forecast::new(timeline, point)?;
        for (&level, values) in request.levels().iter().zip(quantiles) {
            forecast = forecast.with_quantile(level, values)?;
        }
        Ok(forecast)
    }

    fn summary(&self, horizon: usize) -> Summary {
        let horizon = horizon.min(crate::limits::MAX_HORIZON);
        let leads =
            (0..EXPLAINED_STEPS).map(|part| Question::Value(1 + part * horizon / EXPLAINED_STEPS));
        let mut means = [0.0; ANSWERS];
        self.answer(&Vec::from_iter(leads), |_, weights| {
            means
                .iter_mut()
                .zip(weights)
                .for_each(|(mean, &weight)| *mean += f64::from(weight) / EXPLAINED_STEPS as f64);
        });
        let weights = std::array::from_fn(|candidate| means[candidate]);
        let pools = ("what followed at similar times", means[COUNT..].iter().sum());
        let mut summary = self.features.candidates.explain("auto", &weights, Some(pools), horizon);
        summary.bounds = self.floor..=f64::INFINITY;
        summary
    }
}

/// Unlike `max`, it keeps a NaN, which is then an error.
#[inline(always)]
pub fn floored(value: f64, floor: f64) -> f64 {
    if value < floor { floor } else { value }
}

/// Where a normal score lies among the levels. Between and beyond them, values are a straight line in it.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    below: usize,
    along: f64,
}

impl Place {
    pub fn of(score: f64) -> Self {
        let below = SCORES[1..LEVELS.len() - 1].partition_point(|&knot| f64::from(knot) <= score);
        let along =
            (score - f64::from(SCORES[below])) / f64::from(SCORES[below + 1] - SCORES[below]);
        Self { below, along }
    }

    pub fn value(self, quantiles: &Quantiles<f64>) -> f64 {
        quantiles[self.below] + self.along * (quantiles[self.below + 1] - quantiles[self.below])
    }
}
