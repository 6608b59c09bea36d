//! What saved files hold of a neural forecaster and its settings. These names never change; see [`record!`].

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use timeseries_core::model::{ErrorProfile, PlausibleRange};
use timeseries_core::persist::{enum_record, record};

use super::framing::{Framing, Layout};
use super::trained::{Column, Trained};
use super::{Neural, NeuralModel, Normalisation};
use crate::{Architecture, Checkpoint, LearningCurve, Training};

record! {
    struct NeuralRecord for Neural {
        architecture: Architecture,
        inputs: Option<Vec<String>>,
        targets: Vec<String>,
        period: Option<usize>,
        window: Option<usize>,
        patch: Option<usize>,
        normalisation: Normalisation,
        stride: Option<usize>,
        held_out: f64,
        training: Training,
        update_batches: usize,
    }

    struct NeuralModelRecord for NeuralModel, kind "neural", version 2 {
        #[serde(with = "timeseries_core::persist::shared")]
        trained: Arc<Trained>,
        errors: ErrorProfile,
        columns: Vec<Column>,
        other_errors: BTreeMap<String, ErrorProfile>,
    }

    struct TrainedRecord for Trained {
        name: String,
        checkpoint: Checkpoint,
        framing: Framing,
        levels: Vec<f64>,
        curve: LearningCurve,
        fleet: usize => series_count,
        updates: usize,
    }

    struct ColumnRecord for Column {
        window: Vec<f64>,
        floor: f64,
        reach: PlausibleRange => plausible_range,
    }

    struct FramingRecord for Framing {
        window: usize,
        layout: Layout,
        normalisation: Normalisation,
        period: usize,
        horizon: usize,
        channels: Vec<String>,
        targets: usize,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Layout")]
enum LayoutRecord {
    Patches(usize),
    ByPhase,
}

enum_record!(LayoutRecord for Layout);
