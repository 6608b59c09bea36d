//! What saved files hold of training. These names never change; see [`record!`].

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use timeseries_core::Termination;
use timeseries_core::persist::{Record, record};

use super::{Checkpoint, LearningCurve, Loss, Optimiser, Training};
use crate::Network;

record! {
    struct TrainingRecord for Training {
        loss: Loss,
        optimiser: Optimiser,
        epochs: usize,
        patience: usize,
        batch_size: usize,
        batches_per_epoch: usize,
        learning_rate: f64,
        l2: f64,
        clip: f64,
        #[serde(default, skip_serializing_if = "is_off")]
        f32_only: bool => is_f32_only,
    } unsaved { given }

    struct LearningCurveRecord for LearningCurve {
        training: Vec<f64>,
        validation: Vec<f64>,
        best_epoch: usize,
        stop: Termination => termination,
    }
}

/// The moments are in the order of the network's weights, without padding.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct CheckpointRecord<N> {
    network: N,
    optimiser: Optimiser,
    moments: [Vec<f32>; 2],
    steps: i32,
}

impl Record for Checkpoint {
    const KIND: &'static str = "checkpoint";
    const VERSION: u32 = 1;
}

impl Serialize for Checkpoint {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self { network, optimiser, moments, steps } = self;
        let moments = moments.each_ref().map(|moments| network.unpadded(moments));
        CheckpointRecord { network, optimiser: *optimiser, moments, steps: *steps }.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Checkpoint {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let CheckpointRecord::<Network> { network, optimiser, moments, steps } =
            Deserialize::deserialize(from)?;
        let [means, squares] =
            moments.map(|moments| network.padded(&moments).map_err(D::Error::custom));
        Ok(Self { moments: [means?, squares?], network, optimiser, steps: steps.max(0) })
    }
}

fn is_off(flag: &bool) -> bool {
    !flag
}
