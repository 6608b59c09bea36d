//! A trained network at the end of one series.

use std::iter::zip;
use std::sync::Arc;

use ndarray::Array3;
use timeseries_core::model::{ErrorProfile, Future, Model, Noise, PlausibleRange};
use timeseries_core::persist::Record;
use timeseries_core::{Request, Result, Series, Summary, stats};

use super::Neural;
use super::encoding::{Normalisation, encode};
use super::fit::{levels, untrained};
use super::framing::Framing;
use super::samples::Member;
use super::uncertainty::{held_out_errors, quantile};
use crate::{Checkpoint, LearningCurve, Network};

/// What [`Neural`] fits. Get it from a fitted model with `find`.
#[derive(Clone, Debug)]
pub struct NeuralModel {
    pub(super) trained: Arc<Trained>,
    pub(super) errors: ErrorProfile,
    /// The series' own values, and then each channel that the network reads.
    pub(super) columns: Vec<Column>,
}

/// What all series of a fleet share.
#[derive(Clone, Debug)]
pub(super) struct Trained {
    pub name: String,
    pub checkpoint: Checkpoint,
    pub framing: Framing,
    /// Those of a quantile head; none for a plain one.
    pub levels: Vec<f64>,
    pub curve: LearningCurve,
    /// How many series it was trained on, and how often it has been updated since.
    pub series_count: usize,
    pub updates: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    pub(super) window: Vec<f64>,
    pub(super) floor: f64,
    pub(super) plausible_range: PlausibleRange,
}

/// For each target and step, the head's outputs in the data's units.
type Outlook = Vec<Vec<Vec<f64>>>;

impl Trained {
    /// The outputs for the target value at `place`, ascending: quantiles may have crossed.
    pub fn outputs_at(&self, outputs: &[f32], place: usize) -> Vec<f64> {
        let count = self.levels.len().max(1);
        let mut values: Vec<f64> =
            outputs[place * count..][..count].iter().map(|&value| value.into()).collect();
        values.sort_by(f64::total_cmp);
        values
    }

    fn median(&self, outputs: &[f64]) -> f64 {
        quantile(&self.levels, outputs, 0.0)
    }

    /// At least `horizon` steps after each of `fleet`, with all their windows in one batch.
    fn forecast(&self, mut fleet: Vec<Vec<Column>>, horizon: usize) -> Result<Vec<Outlook>> {
        let (framing, shape, placement) =
            (&self.framing, self.framing.input(), self.framing.placement());
        let mut outlooks = vec![vec![Vec::new(); framing.targets]; fleet.len()];
        for done in (0..horizon).step_by(framing.horizon) {
            let mut inputs = Array3::zeros((fleet.len(), shape.steps, shape.features));
            let prepare = |(input, columns): (ndarray::ArrayViewMut2<'_, f32>, &Vec<Column>)| {
                let (input, mut baselines) =
                    (input.into_slice().unwrap_or_default(), vec![0.0; framing.output().len()]);
                let scale = |(channel, column): (usize, &Column)| {
                    encode(
                        (framing, &placement),
                        channel,
                        (&column.window, column.floor),
                        input,
                        &mut baselines,
                    )
                };
                (Vec::from_iter(columns.iter().enumerate().map(scale)), baselines)
            };
            let prepared: Vec<_> = zip(inputs.outer_iter_mut(), &fleet).map(prepare).collect();
            let outputs = self.checkpoint.network().predict(inputs.view())?;

            for (member, (scalings, baselines)) in prepared.into_iter().enumerate() {
                let outputs = outputs.row(member).to_vec();
                for (channel, (column, scaling)) in zip(&mut fleet[member], scalings).enumerate() {
                    let mut next = vec![f64::NAN; framing.horizon];
                    for (step, next) in
                        next.iter_mut().enumerate().filter(|_| channel < framing.targets)
                    {
                        // Feeding on its own forecasts, a network can compound growth without end.
                        let (place, (low, high)) = (
                            step * framing.targets + channel,
                            column.plausible_range.within(done + step),
                        );
                        let undo = |change: f64| {
                            scaling.map_or(f64::NAN, |s| {
                                s.undo(baselines[place] + change as f32).max(low).min(high)
                            })
                        };
                        let values: Vec<f64> =
                            self.outputs_at(&outputs, place).into_iter().map(undo).collect();
                        *next = self.median(&values);
                        outlooks[member][channel].push(values);
                    }
                    column.slide(&next);
                }
            }
        }
        Ok(outlooks)
    }
}

impl Column {
    /// A series shorter than the window is taken to start with a gap.
    fn of(values: &[f64], framing: &Framing) -> Self {
        let mut column = Self {
            window: vec![f64::NAN; framing.window],
            floor: framing.normalisation.spread_floor(values),
            plausible_range: PlausibleRange::of(values),
        };
        column.slide(values);
        column
    }

    fn slide(&mut self, values: &[f64]) {
        let latest = &values[values.len().saturating_sub(self.window.len())..];
        self.window.drain(..latest.len());
        self.window.extend(latest);
    }
}

impl NeuralModel {
    pub(super) fn new(trained: Arc<Trained>, member: &Member) -> Result<Self> {
        let columns =
            member.columns.iter().map(|(values, _)| Column::of(values, &trained.framing)).collect();
        Ok(Self { errors: held_out_errors(&trained, member)?, trained, columns })
    }

    /// The trained network, which works on scaled windows.
    pub fn network(&self) -> &Network {
        self.trained.checkpoint.network()
    }

    /// The losses of each epoch of the first training.
    pub fn curve(&self) -> &LearningCurve {
        &self.trained.curve
    }

    /// The point forecast of each channel in [`Neural::targets`], from the step after the series'
    /// last value. It is NaN for a channel without any value in the window.
    pub fn forecast_targets(&self, horizon: usize) -> Result<Vec<(&str, Vec<f64>)>> {
        Request::new(horizon).check()?;
        let outlook = self.outlook(horizon)?;
        Ok(zip(&self.trained.framing.channels, &outlook[1..])
            .map(|(name, steps)| (&**name, self.points(steps, horizon)))
            .collect())
    }

    pub(super) fn trained(&self) -> &Trained {
        &self.trained
    }

    /// Whether `neural` would have built this network for this framing.
    pub(super) fn is_made_by(&self, neural: &Neural) -> bool {
        let framing = &self.trained.framing;
        neural.window.is_none_or(|window| window == framing.window)
            && neural.normalisation == framing.normalisation
            && levels(neural) == self.trained.levels
            && untrained(neural, framing, 0)
                .is_ok_and(|network| network.layers() == self.network().layers())
    }

    /// With these errors and another network, at the end of `series`.
    pub(super) fn placed_on(&self, trained: Arc<Trained>, series: &Series) -> Result<Self> {
        let columns = trained
            .framing
            .columns(series)?
            .into_iter()
            .map(|values| Column::of(values, &trained.framing));
        Ok(Self { columns: columns.collect(), errors: self.errors.clone(), trained })
    }

    fn outlook(&self, horizon: usize) -> Result<Outlook> {
        Ok(self.trained.forecast(vec![self.columns.clone()], horizon)?.swap_remove(0))
    }

    fn points(&self, steps: &[Vec<f64>], horizon: usize) -> Vec<f64> {
        steps[..horizon].iter().map(|outputs| self.trained.median(outputs)).collect()
    }

    /// A function from a step and a normal score to the value there. A quantile head gives the
    /// spread of the steps that it was trained for, and later ones widen as a random walk's do.
    fn distribution(&self, point: &[f64]) -> impl Fn(usize, f64) -> f64 {
        let (trained, floor) = (&*self.trained, self.columns[0].floor);
        let head = (trained.levels.len() > 1)
            .then(|| self.outlook(1).ok())
            .flatten()
            .map(|mut outlook| outlook.swap_remove(0));
        move |step, score| match &head {
            None => self.errors.around(step, point[step], floor)(score),
            Some(steps) => {
                let (outputs, growth) =
                    (&steps[step.min(steps.len() - 1)], (step + 1) as f64 / steps.len() as f64);
                point[step]
                    + (quantile(&trained.levels, outputs, score) - trained.median(outputs))
                        * growth.max(1.0).sqrt()
            }
        }
    }
}

impl Model for NeuralModel {
    const KIND: &'static str = <Self as Record>::KIND;
    const VERSION: u32 = <Self as Record>::VERSION;

    fn predict(&self, future: &Future) -> Result<Vec<f64>> {
        Ok(self.points(&self.outlook(future.horizon())?[0], future.horizon()))
    }

    /// Neighbours that share a network go through it together.
    fn predict_many(batch: &[(&Self, &Future)]) -> Vec<Result<Vec<f64>>> {
        let predict_run = |run: &[(&Self, &Future)]| {
            let longest = run.iter().map(|(_, future)| future.horizon()).max().unwrap_or(0);
            match run[0]
                .0
                .trained
                .forecast(run.iter().map(|(model, _)| model.columns.clone()).collect(), longest)
            {
                Ok(outlooks) => zip(run, outlooks)
                    .map(|((model, future), outlook)| {
                        Ok(model.points(&outlook[0], future.horizon()))
                    })
                    .collect(),
                Err(error) => vec![Err(error); run.len()],
            }
        };
        batch
            .chunk_by(|a, b| Arc::ptr_eq(&a.0.trained, &b.0.trained))
            .flat_map(predict_run)
            .collect()
    }

    fn quantiles(&self, point: &[f64], levels: &[f64]) -> Option<Vec<Vec<f64>>> {
        let value = self.distribution(point);
        let at = |score: f64| (0..point.len()).map(|step| value(step, score)).collect();
        Some(levels.iter().map(|&level| at(stats::normal_quantile(level))).collect())
    }

    fn simulator(
        &self,
        _: &Future,
        point: &[f64],
        _: usize,
    ) -> impl FnMut(usize, &mut Noise, &mut [f64]) {
        let (value, mut draw_scores) = (self.distribution(point), self.errors.scores());
        move |step, noise, values| {
            draw_scores(noise, values);
            values.iter_mut().for_each(|score| *score = value(step, *score));
        }
    }

    fn advance(&mut self, new: &Series) -> Result<()> {
        for (column, values) in zip(&mut self.columns, self.trained.framing.columns(new)?) {
            column.slide(values);
            column.plausible_range.include(values);
        }
        Ok(())
    }

    fn restart(&self, series: &Series) -> Result<Self> {
        self.placed_on(self.trained.clone(), series)
    }

    fn summary(&self) -> Summary {
        let Trained { name, framing, curve, series_count, updates, .. } = &*self.trained;
        let Framing { window, period, horizon, channels, .. } = framing;
        let task = match (framing.normalisation, period) {
            (Normalisation::Window, 1) => "corrects their median (it holds no season) for".into(),
            (Normalisation::Window, _) => {
                format!("corrects their median season of {period} steps for")
            }
            (Normalisation::FirstValue, _) => "forecasts as multiples of the first one".into(),
            (Normalisation::Off, _) => "forecasts".to_string(),
        };
        let notes = [
            Some(format!("reads {window} values, and {task} {horizon} steps at once")),
            (!channels.is_empty()).then(|| format!("also reads {}", channels.join(", "))),
            (curve.best_epoch + updates == 0)
                .then(|| "no epoch helped on held-out data, so the network is untrained".into()),
            (*series_count > 1)
                .then(|| format!("one network was trained on {series_count} series")),
            (*updates > 0).then(|| format!("updates since the first training: {updates}")),
        ];
        Summary::new(name)
            .with_termination(curve.termination)
            .with_parameter("epochs", curve.training.len() as f64)
            .with_parameter("best epoch", curve.best_epoch as f64)
            .with_notes(notes.into_iter().flatten())
    }

    fn is_consistent(&self) -> bool {
        let Trained { framing, levels, .. } = &*self.trained;
        self.columns.len() == 1 + framing.channels.len()
            && self.columns.iter().all(|column| column.window.len() == framing.window)
            && framing.is_consistent()
            && self
                .network()
                .expect(framing.input(), framing.output().len().saturating_mul(levels.len().max(1)))
                .is_ok()
            && Request::new(1).with_quantiles(levels.clone()).check().is_ok()
            && self.errors.is_consistent()
    }
}
