//! What saved files hold of Theta. These names never change; see [`record!`].

use timeseries_core::Termination;
use timeseries_core::persist::record;

use super::model::State;
use super::{Theta, ThetaModel};

record! {
    struct ThetaRecord for Theta {
        optimised: bool,
        period: Option<usize>,
    }

    struct ThetaModelRecord for ThetaModel, kind "theta", version 1 {
        alpha: f64,
        share: f64,
        sigma: f64,
        optimised: bool,
        state: State,
        stop: Termination => termination,
        notes: Vec<String>,
    }

    struct StateRecord for State {
        next: f64,
        slope: f64,
        seasons: Vec<f64>,
        multiplies: bool,
        phase: usize,
    }
}
