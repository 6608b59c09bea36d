//! Training a forecaster's network: from the start, or onwards.

use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use timeseries_core::limits::at_least;
use timeseries_core::model::History;
use timeseries_core::{Context, Fitted, Result, Series, stats};

use super::framing::Framing;
use super::samples::{Member, Samples};
use super::trained::Trained;
use super::{Neural, NeuralModel, Normalisation};
use crate::autoencoder::{self, Reproduced};
use crate::{Architecture, Examples, Loss, Network, Shape, Trainer};

/// The validation loss is measured on about this many windows at most.
const MAX_VALIDATION_WINDOWS: usize = 2048;
/// An update has no validation to undo a bad step, so it takes shorter ones.
const UPDATE_RATE: f64 = 0.25;

/// Trains one network, and places it at the end of each history.
pub(super) fn together(
    neural: &Neural,
    framing: &Framing,
    histories: &[History],
    context: &Context,
) -> Result<Vec<Result<Box<dyn Fitted>>>> {
    let members =
        histories.iter().map(|history| Member::new(history.series(), framing, neural.held_out));
    let members = members.collect::<Result<Vec<_>>>()?;
    // Windows that start within one pooled input of each other hardly differ.
    let training =
        Samples::training(&members, framing, neural.stride.unwrap_or(framing.pool() | 1))?;
    let validation = Samples::held_out(
        &members,
        framing,
        MAX_VALIDATION_WINDOWS.div_ceil(neural.stride.unwrap_or(framing.pool())),
    )?;

    let mut network = untrained(neural, framing, context.seed())?;
    if let Architecture::AeLstm { encoder, .. } = &neural.architecture {
        let front = Network::new(
            framing.input(),
            autoencoder::layers(framing.input().features, encoder),
            context.seed(),
        )?;
        let mut trainer = Trainer::new(front, neural.training.clone().loss(Loss::Mse))?;
        trainer.fit(&Reproduced(&training), Some(&Reproduced(&validation)), context)?;
        network = network.with_front_of(trainer.network());
    }
    let mut trainer = Trainer::new(network, neural.training.clone())?;
    let curve = trainer.fit(&training, Some(&validation), context)?;
    let trained = Arc::new(Trained {
        name: neural.architecture.to_string(),
        checkpoint: trainer.into_checkpoint(),
        framing: framing.clone(),
        levels: levels(neural).to_vec(),
        curve,
        series_count: histories.len(),
        updates: 0,
    });
    let place = |(history, member): (&History, &Member)| {
        context.check()?;
        Ok(history.place(NeuralModel::new(trained.clone(), member)?))
    };
    Ok(histories.par_iter().zip(&members).map(place).collect())
}

/// Goes on training `previous` on `series`. Old windows are mixed in with the newest, so that the
/// network does not forget them.
pub(super) fn update(
    neural: &Neural,
    previous: &NeuralModel,
    series: &Series,
    context: &Context,
) -> Result<NeuralModel> {
    let mut trained = Trained::clone(&previous.trained);
    let settings = &neural.training;
    let framing = &previous.trained.framing;
    at_least(series.len(), framing.window + 1)?;
    let members = [Member::new(series, framing, 0.0)?];
    let samples = Samples::training(&members, framing, 1)?;
    let newest =
        samples.count().saturating_sub(2 * framing.horizon.max(framing.period))..samples.count();

    let mut trainer = Trainer::resume(
        trained.checkpoint,
        settings.clone().learning_rate(UPDATE_RATE * settings.learning_rate),
    )?;
    let mut rng =
        Xoshiro256PlusPlus::seed_from_u64(context.seed().wrapping_add(trained.updates as u64));
    for _ in (0..neural.update_batches).take_while(|_| !context.is_overdue()) {
        context.check()?;
        let draw = |place: usize| {
            rng.random_range(if place.is_multiple_of(2) {
                newest.clone()
            } else {
                0..samples.count()
            })
        };
        trainer.step(&samples, &Vec::from_iter((0..settings.batch_size).map(draw)))?;
    }
    trained.checkpoint = trainer.into_checkpoint();
    trained.updates = trained.updates.saturating_add(1);
    previous.placed_on(Arc::new(trained), series)
}

pub(super) fn levels(neural: &Neural) -> &[f64] {
    if let Loss::Quantiles(levels) = &neural.training.loss { levels } else { &[] }
}

/// The network before training. Where there is a baseline it adds nothing to it, and its quantiles
/// start as those of a normal distribution of half a window's spread.
pub(super) fn untrained(neural: &Neural, framing: &Framing, seed: u64) -> Result<Network> {
    let output = Shape {
        features: framing.targets * neural.training.loss.outputs_per_target(),
        ..framing.output()
    };
    let layers = neural.architecture.layers(framing.input(), 1 + framing.channels.len(), output)?;
    if framing.normalisation != Normalisation::Window {
        return Network::new(framing.input(), layers, seed);
    }
    let biases: Vec<f32> =
        levels(neural).iter().map(|&level| 0.5 * stats::normal_quantile(level) as f32).collect();
    Ok(Network::new(framing.input(), layers, seed)?.with_constant_head(if biases.is_empty() {
        &[0.0]
    } else {
        &biases
    }))
}
