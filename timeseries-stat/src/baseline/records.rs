//! What saved files hold of the baselines. These names never change; see [`record!`].

use std::collections::VecDeque;

use timeseries_core::persist::record;

use super::SeasonalNaive;
use super::mean::MeanModel;
use super::walk::{Latest, Slope, Walk};

record! {
    struct SeasonalNaiveRecord for SeasonalNaive {
        period: Option<usize>,
    }

    struct MeanModelRecord for MeanModel, kind "mean", version 1 {
        mean: f64,
        count: f64,
        sigma: f64,
        freedom: f64 => degrees_of_freedom,
    }

    struct WalkRecord for Walk, kind "walk", version 1 {
        latest: VecDeque<Latest>,
        sigma: f64,
        drift: Option<Slope>,
        note: Option<String>,
    }

    struct LatestRecord for Latest {
        value: f64,
        age: f64,
    }

    struct SlopeRecord for Slope {
        estimate: f64,
        standard_error: f64,
    }
}
