//! A trained LSTM at the end of one series.

use std::sync::Arc;

use ndarray::{Array2, Array3, ArrayView3, s};
use serde::{Deserialize, Serialize};
use timeseries_core::model::{ErrorProfile, Future, Model, Noise, Reach};
use timeseries_core::{Error, Result, Series, Summary};

use super::framing::{Framing, spread_floor};
use super::samples::{Member, Samples};
use crate::{Examples, LearningCurve, Network};

/// The intervals come from about this many held-out forecasts at most.
const MOST_ORIGINS: usize = 256;

/// What [`Lstm`](super::Lstm) fits. Get it from a fitted model with `find`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LstmModel {
    network: Arc<Network>,
    curve: Arc<LearningCurve>,
    framing: Framing,
    /// How many series the network was trained on.
    fleet: usize,
    /// In units of `floor`, so that they carry over to a series of another size.
    errors: ErrorProfile,
    floor: f64,
    reach: Reach,
    /// The latest values, the last of which is present.
    window: Vec<f64>,
}

impl LstmModel {
    pub(super) fn new(
        network: Arc<Network>,
        curve: Arc<LearningCurve>,
        framing: Framing,
        member: &Member,
        fleet: usize,
    ) -> Result<Self> {
        let held_out = Samples::at_most(MOST_ORIGINS, std::slice::from_ref(member), framing)?;
        let errors = held_out_errors(&network, &held_out)?;
        let window = member.values[member.values.len() - framing.window..].to_vec();
        let (floor, reach) = (member.floor, Reach::of(member.values));
        Ok(Self { network, curve, framing, fleet, errors, floor, reach, window })
    }

    /// The trained network, which works on scaled windows.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The losses of each epoch.
    pub fn curve(&self) -> &LearningCurve {
        &self.curve
    }

    /// The forecast of the steps that follow `window`.
    fn forecast_after(&self, window: &[f64]) -> Result<Vec<f64>> {
        let shape = self.framing.input();
        let (mut input, mut baseline) = (vec![0.0; shape.len()], vec![0.0; self.framing.horizon]);
        let empty = || Error::Numerical("the window has no values".into());
        let scaling =
            self.framing.encode(window, self.floor, &mut input, &mut baseline).ok_or_else(empty)?;
        let input = ArrayView3::from_shape((1, shape.steps, shape.features), &input)
            .map_err(|_| empty())?;
        let changes = self.network.predict(input)?;
        let values =
            baseline.iter().zip(&changes).map(|(baseline, change)| scaling.undo(baseline + change));
        Ok(values.collect())
    }

    fn take_in(&mut self, values: &[f64]) {
        let latest = &values[values.len().saturating_sub(self.window.len())..];
        self.window.drain(..latest.len());
        self.window.extend(latest);
        self.reach.include(values);
    }
}

fn held_out_errors(network: &Network, held_out: &Samples) -> Result<ErrorProfile> {
    let (count, shape, outputs) = (held_out.count(), held_out.input(), held_out.outputs());
    let (mut input, mut target) = (vec![0.0; shape.len()], vec![0.0; outputs]);
    let mut inputs = Array3::zeros((count, shape.steps, shape.features));
    let (mut targets, mut units) = (Array2::zeros((count, outputs)), Array2::zeros((count, 1)));
    for (index, (to_input, to_target)) in
        inputs.outer_iter_mut().zip(targets.rows_mut()).enumerate()
    {
        units[(index, 0)] = held_out.cut(index, &mut input, &mut target).unwrap_or(f64::NAN);
        to_input
            .into_iter()
            .chain(to_target)
            .zip(input.iter().chain(&target))
            .for_each(|(to, from)| *to = *from);
    }
    let errors = (targets - network.predict(inputs.view())?).mapv(f64::from) * units;
    let is_measured = |&step: &usize| errors.column(step).iter().any(|error| !error.is_nan());
    let measured = (0..outputs).rfind(is_measured).map_or(0, |last| last + 1);
    ErrorProfile::new(errors.slice(s![.., ..measured]))
}

impl Model for LstmModel {
    const KIND: &'static str = "lstm";

    fn predict(&self, future: &Future) -> Result<Vec<f64>> {
        let (mut values, len) = (self.window.clone(), self.window.len());
        while values.len() < len + future.horizon() {
            // Feeding on its own forecasts, a network can compound growth without end.
            let next = self.forecast_after(&values[values.len() - len..])?;
            let (low, high) = self.reach.within(values.len() - len);
            values.extend(next.into_iter().map(|value| value.max(low).min(high)));
        }
        Ok(values[len..len + future.horizon()].to_vec())
    }

    fn quantiles(&self, point: &[f64], levels: &[f64]) -> Option<Vec<Vec<f64>>> {
        Some(self.errors.quantiles(point, self.floor, levels))
    }

    fn simulator(
        &self,
        _: &Future,
        point: &[f64],
        _: usize,
    ) -> impl FnMut(usize, &mut Noise, &mut [f64]) {
        self.errors.simulator(point, self.floor)
    }

    fn advance(&mut self, new: &Series) -> Result<()> {
        self.take_in(new.values());
        Ok(())
    }

    /// A series shorter than the window is taken to start with a gap.
    fn restart(&self, series: &Series) -> Result<Self> {
        let window = vec![f64::NAN; self.window.len()];
        let (floor, reach) = (spread_floor(series.values()), Reach::of(series.values()));
        let mut placed = Self { window, floor, reach, ..self.clone() };
        placed.take_in(series.values());
        Ok(placed)
    }

    fn summary(&self) -> Summary {
        let Framing { window, patch, period, horizon } = self.framing;
        let (hidden, curve) = (self.network.layers().iter().rev().skip(1).rev(), &self.curve);
        let units: Vec<String> =
            hidden.map(|layer| layer.output(self.network.input()).features.to_string()).collect();
        let baseline = match period {
            1 => "median".into(),
            _ => format!("median season of {period} steps"),
        };
        let notes = [
            Some(format!(
                "reads {window} values, {patch} at a time, and corrects their {baseline} for {horizon} steps"
            )),
            (curve.best_epoch == 0)
                .then(|| "no epoch helped on held-out data, so the correction is 0".into()),
            (self.fleet > 1).then(|| format!("one network was trained on {} series", self.fleet)),
        ];
        Summary::new(format!("LSTM({})", units.join(",")))
            .with_stop(curve.stop)
            .with_parameter("epochs", curve.training.len() as f64)
            .with_parameter("best epoch", curve.best_epoch as f64)
            .with_notes(notes.into_iter().flatten())
    }

    fn is_consistent(&self) -> bool {
        self.framing.is_consistent()
            && self.window.len() == self.framing.window
            && self.network.expect(self.framing.input(), self.framing.horizon).is_ok()
            && self.errors.is_consistent()
    }
}
