//! What saved files hold of Prophet. These names never change; see [`record!`].

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use timeseries_core::jiff::{Timestamp, tz::TimeZone};
use timeseries_core::persist::{enum_record, record};
use timeseries_core::{Holiday, Termination};

use super::design::{Design, Kind, Term};
use super::trend::Trend;
use super::{BuiltIn, Growth, Mode, Prophet, ProphetModel, Regressor, Seasonality};

record! {
    struct ProphetRecord for Prophet {
        growth: Growth,
        cap: Option<f64>,
        floor: Option<f64>,
        changepoints: Option<Vec<Timestamp>>,
        n_changepoints: usize,
        changepoint_range: f64,
        changepoint_prior_scale: f64,
        built_in: [BuiltIn; 3],
        seasonalities: Vec<Seasonality>,
        seasonality_mode: Mode,
        seasonality_prior_scale: f64,
        holidays: Vec<Holiday>,
        holidays_mode: Option<Mode>,
        holidays_prior_scale: f64,
        regressors: Vec<Regressor>,
        uncertainty_samples: usize,
    }

    struct SeasonalityRecord for Seasonality {
        name: String,
        period: f64,
        fourier_order: usize,
        prior_scale: Option<f64>,
        mode: Option<Mode>,
        condition: Option<String>,
    }

    struct RegressorRecord for Regressor {
        name: String,
        prior_scale: Option<f64>,
        mode: Option<Mode>,
        standardize: Option<bool>,
    }

    struct ProphetModelRecord for ProphetModel, kind "prophet", version 1 {
        settings: Prophet,
        trend: Trend,
        design: Design,
        coefficients: Vec<f64>,
        sigma: f64,
        log_posterior: f64,
        columns: Vec<String>,
        stop: Termination => termination,
    }

    struct TrendRecord for Trend {
        growth: Growth,
        start: Timestamp,
        span: f64,
        scale: f64,
        changepoints: Vec<f64>,
    }

    struct DesignRecord for Design {
        terms: Vec<Term>,
        #[serde(with = "timeseries_core::jiff::fmt::serde::tz::required")]
        zone: TimeZone,
        notes: Vec<String>,
        // Only the summary reads these, so a file may lack them.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        periods: Vec<usize>,
    }

    struct TermRecord for Term {
        name: String,
        mode: Mode,
        prior_scale: f64,
        kind: Kind,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Kind", deny_unknown_fields)]
enum KindRecord {
    Season { period: f64, order: usize, condition: Option<String> },
    Holiday(Vec<BTreeSet<i64>>),
    Regressor { centre: f64, scale: f64 },
}

enum_record!(KindRecord for Kind);
