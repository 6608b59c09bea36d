//! What saved files hold of ETS. These names never change; see [`record!`].

use timeseries_core::Termination;
use timeseries_core::persist::record;

use super::fixed::Fixed;
use super::state::State;
use super::{Errors, Ets, EtsModel, Form, Season, Smoothing, Trend};
use crate::Criteria;

record! {
    struct EtsRecord for Ets {
        errors: Option<Errors>,
        trend: Option<Trend>,
        season: Option<Season>,
        period: Option<usize>,
        fixed: Fixed,
    }

    struct FixedRecord for Fixed {
        alpha: Option<f64>,
        beta: Option<f64>,
        gamma: Option<f64>,
        phi: Option<f64>,
    }

    struct EtsModelRecord for EtsModel, kind "ets", version 1 {
        form: Form,
        smoothing: Smoothing,
        sigma: f64,
        state: State,
        criteria: Criteria,
        stop: Termination => termination,
        notes: Vec<String>,
    } unsaved { in_sample }

    struct FormRecord for Form {
        errors: Errors,
        trend: Trend,
        season: Season,
        period: usize,
    }

    struct SmoothingRecord for Smoothing {
        alpha: f64,
        beta: f64,
        gamma: f64,
        phi: f64,
    }

    struct StateRecord for State {
        level: f64,
        slope: f64,
        seasons: Vec<f64>,
        phase: usize,
    }
}
