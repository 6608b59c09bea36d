//! Where a training run stands.

use serde::{Deserialize, Serialize};
use timeseries_core::{Error, Result};

use super::Optimiser;
use crate::Network;
use crate::kernel::Buffer;

/// A network with its optimiser's state: all that [`Trainer::resume`](super::Trainer::resume) needs
/// to go on exactly where training stopped. It can be saved with serde.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Checkpoint {
    pub(super) network: Network,
    pub(super) optimiser: Optimiser,
    /// The optimiser's running mean and square for each weight, laid out as the weights are.
    pub(super) moments: [Buffer<f32>; 2],
    pub(super) steps: i32,
}

impl Checkpoint {
    pub(super) fn start(network: Network, optimiser: Optimiser) -> Self {
        let moments = [(); 2].map(|()| Buffer::zeros(network.padded_weights.len()));
        Self { network, optimiser, moments, steps: 0 }
    }

    /// The network.
    pub fn network(&self) -> &Network {
        &self.network
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    network: Network,
    optimiser: Optimiser,
    moments: [Vec<f32>; 2],
    steps: i32,
}

impl From<Checkpoint> for Stored {
    fn from(Checkpoint { network, optimiser, moments, steps }: Checkpoint) -> Self {
        Self {
            moments: moments.map(|moments| network.unpadded(&moments)),
            network,
            optimiser,
            steps,
        }
    }
}

impl TryFrom<Stored> for Checkpoint {
    type Error = Error;

    fn try_from(
        Stored { network, optimiser, moments: [means, squares], steps }: Stored,
    ) -> Result<Self> {
        Ok(Self {
            moments: [network.padded(&means)?, network.padded(&squares)?],
            network,
            optimiser,
            steps: steps.max(0),
        })
    }
}
