//! A stacked LSTM as a forecaster.

mod framing;
mod model;
mod samples;

use std::collections::BTreeMap;
use std::sync::Arc;

use framing::Framing;
pub use model::LstmModel;
use rayon::prelude::*;
use samples::{Member, Samples};
use timeseries_core::limits::nonzero;
use timeseries_core::model::History;
use timeseries_core::{Context, Error, Fitted, Forecaster, Result, Series};

use crate::{Layer, Network, Trainer, Training};

/// Stacked LSTM layers and a dense head, which forecast the whole horizon from a window of history.
///
/// Each window is scaled by its own centre and spread, so any unit, level or ramp looks familiar.
/// The network predicts what to add to the window's median season (without a season, to its
/// median), and starts by adding nothing. The last part of the history is held out: it stops the
/// training, and its errors give the intervals. Steps past the trained horizon are forecast from
/// earlier forecasts.
///
/// [`fit_many`](Forecaster::fit_many) trains one network on all series that get the same window
/// and season, which is faster and usually better than one each.
///
/// | Setting | Default | Range |
/// |---|---|---|
/// | [`hidden`](Self::hidden) | one layer of 32 | at least one layer |
/// | [`period`](Self::period) | the shortest of the [series' seasons](Series::seasons) | used if the window holds one |
/// | [`window`](Self::window) | up to 7 seasons, or about twice the horizon and at least 32; less on a short history | 12 fewer than the history's values, at most |
/// | [`patch`](Self::patch) | so that a window is about 8 steps of the LSTM; 1 if the window is set | up to the window |
/// | [`held_out`](Self::held_out) | 0.2 | above 0, up to 0.5 |
/// | [`training`](Self::training) | see [`Training`] | |
///
/// ```
/// use timeseries_core::{Context, Forecaster, Series};
/// use timeseries_nn::{Lstm, LstmModel, Training};
///
/// let load: Series = (0..300).map(|step| f64::from(step % 7)).collect();
/// let lstm = Lstm::new().hidden([8, 14]).window(5).training(Training::new().epochs(20));
/// let fitted = lstm.fit(&load, &Context::new(1))?;
///
/// let curve = fitted.find::<LstmModel>().expect("the series is not constant").curve();
/// assert!(curve.validation.last() < curve.validation.first());
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Lstm {
    hidden: Vec<usize>,
    period: Option<usize>,
    window: Option<usize>,
    patch: Option<usize>,
    held_out: f64,
    training: Training,
}

impl Default for Lstm {
    fn default() -> Self {
        let training = Training::new();
        Self { hidden: vec![32], period: None, window: None, patch: None, held_out: 0.2, training }
    }
}

impl Lstm {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the units of each LSTM layer, input side first.
    pub fn hidden(self, units: impl Into<Vec<usize>>) -> Self {
        Self { hidden: units.into(), ..self }
    }

    /// Sets the season's length in steps; 1 for no season.
    pub fn period(self, period: usize) -> Self {
        Self { period: Some(period), ..self }
    }

    /// Sets how many past values a forecast looks at.
    pub fn window(self, window: usize) -> Self {
        Self { window: Some(window), ..self }
    }

    /// Sets how many consecutive values enter at one step of the LSTM. A long window is quicker
    /// and easier to learn in few steps.
    pub fn patch(self, patch: usize) -> Self {
        Self { patch: Some(patch), ..self }
    }

    /// Sets the share of each history, after its first window, that is held out at its end.
    pub fn held_out(self, share: f64) -> Self {
        Self { held_out: share, ..self }
    }

    /// Sets how the network is trained.
    pub fn training(self, training: Training) -> Self {
        Self { training, ..self }
    }

    fn check(&self) -> Result<()> {
        nonzero("number of hidden layers", self.hidden.len())?;
        for (name, setting) in
            [("period", self.period), ("window", self.window), ("patch", self.patch)]
        {
            nonzero(name, setting.unwrap_or(1))?;
        }
        if !(self.held_out > 0.0 && self.held_out <= 0.5) {
            return Err(Error::parameter("held-out share", "it must be above 0, up to 0.5"));
        }
        self.training.check()
    }

    /// Trains one network, and stands it at the end of each history.
    fn fit_together(
        &self,
        framing: Framing,
        histories: &[&History],
        context: &Context,
    ) -> Result<Vec<Result<Box<dyn Fitted>>>> {
        let member =
            |history| Member::new(History::series(history).values(), framing, self.held_out);
        let members: Vec<Member> = histories.iter().copied().map(member).collect();
        let mut layers: Vec<Layer> = self.hidden.iter().map(|&units| Layer::Lstm(units)).collect();
        if let Some(last @ &mut Layer::Lstm(units)) = layers.last_mut() {
            *last = Layer::LstmLast(units);
        }
        layers.push(Layer::Dense(framing.horizon));

        let network = Network::new(framing.input(), layers, context.seed())?.with_silent_head();
        let mut trainer = Trainer::new(network, self.training)?;
        let (training, validation) =
            (Samples::training(&members, framing)?, Samples::held_out(&members, framing)?);
        let curve = Arc::new(trainer.fit(&training, Some(&validation), context)?);
        let network = Arc::new(trainer.into_network());

        let place = |(history, member): (&&History, &Member)| {
            context.check()?;
            let model =
                LstmModel::new(network.clone(), curve.clone(), framing, member, histories.len())?;
            Ok(history.place(model))
        };
        Ok(histories.par_iter().zip(&members).map(place).collect())
    }
}

impl Forecaster for Lstm {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        self.fit_many(std::slice::from_ref(series), context).swap_remove(0)
    }

    fn fit_many(&self, fleet: &[Series], context: &Context) -> Vec<Result<Box<dyn Fitted>>> {
        if let Err(error) = self.check().and(context.check()) {
            return vec![Err(error); fleet.len()];
        }
        let mut results = BTreeMap::new();
        let mut groups: BTreeMap<Framing, Vec<(usize, History)>> = BTreeMap::new();
        for (place, series) in fleet.iter().enumerate() {
            let enrol = |history: History| {
                let constant = history.as_constant();
                if constant.is_none() {
                    let framing = Framing::choose(self, history.series(), context.horizon())?;
                    groups.entry(framing).or_default().push((place, history));
                }
                Ok(constant)
            };
            results.extend(
                History::new(series).and_then(enrol).transpose().map(|result| (place, result)),
            );
        }
        for (framing, group) in groups {
            let (places, histories): (Vec<usize>, Vec<&History>) =
                group.iter().map(|(p, h)| (*p, h)).unzip();
            let fits = self.fit_together(framing, &histories, context);
            results.extend(
                places.into_iter().zip(fits.unwrap_or_else(|error| vec![Err(error); group.len()])),
            );
        }
        results.into_values().collect()
    }
}
