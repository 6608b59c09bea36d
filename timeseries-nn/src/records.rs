//! What saved files hold of networks and autoencoders. These names never change; see [`record!`].

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use timeseries_core::persist::{Record, record};

use crate::autoencoder::ColumnScale;
use crate::{Branch, FittedAutoencoder, Layer, LearningCurve, Network, Shape};

record! {
    struct ShapeRecord for Shape {
        steps: usize,
        features: usize,
    }

    struct BranchRecord for Branch {
        units: usize,
        window: usize,
    }

    struct FittedAutoencoderRecord for FittedAutoencoder, kind "autoencoder", version 1 {
        network: Network,
        encoder: Network,
        scaling: Vec<ColumnScale>,
        curve: LearningCurve,
    }
}

/// The weights are without the padding that the kernels need.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct NetworkRecord {
    input: Shape,
    layers: Vec<Layer>,
    weights: Vec<f32>,
}

impl Record for Network {
    const KIND: &'static str = "network";
    const VERSION: u32 = 1;
}

impl Serialize for Network {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        NetworkRecord {
            input: self.input(),
            layers: self.layers().to_vec(),
            weights: self.weights(),
        }
        .serialize(to)
    }
}

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let NetworkRecord { input, layers, weights } = Deserialize::deserialize(from)?;
        Self::blank(input, layers)
            .and_then(|blank| blank.with_weights(&weights))
            .map_err(D::Error::custom)
    }
}

impl Serialize for ColumnScale {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        [self.mean, self.deviation].serialize(to)
    }
}

impl<'de> Deserialize<'de> for ColumnScale {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let [mean, deviation] = Deserialize::deserialize(from)?;
        Ok(Self { mean, deviation })
    }
}
