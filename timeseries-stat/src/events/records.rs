//! What saved files hold of known events. These names never change; see [`record!`].

use std::collections::BTreeMap;
use std::sync::Arc;

use timeseries_core::Holiday;
use timeseries_core::persist::record;

use super::EventsModel;
use super::effect::Estimate;
use super::holidays::{DayEffect, HolidayEffects};
use super::regressors::{Regressor, Regressors};

record! {
    /// Its child is the model of the usual values.
    struct EventsRecord for EventsModel, kind "events", version 1 {
        holidays: HolidayEffects,
        regressors: Regressors,
        floor: f64,
    }

    struct HolidayEffectsRecord for HolidayEffects {
        holidays: Arc<[Holiday]>,
        are_factors: bool,
        learnt: BTreeMap<String, BTreeMap<i32, DayEffect>>,
        unseen_variance: f64,
    }

    struct DayEffectRecord for DayEffect {
        whole: Estimate,
        by_part: Vec<f64>,
        occurrences: usize,
    }

    struct RegressorsRecord for Regressors {
        are_factors: bool,
        used: Vec<Regressor>,
        dropped: Vec<String>,
    }

    struct RegressorRecord for Regressor {
        name: String,
        range: [f64; 3],
        coefficient: Estimate,
    }

    struct EstimateRecord for Estimate {
        mean: f64,
        variance: f64,
    }
}
