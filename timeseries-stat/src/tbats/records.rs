//! What saved files hold of TBATS. These names never change; see [`record!`].

use timeseries_core::Termination;
use timeseries_core::persist::record;

use super::box_cox::Scale;
use super::structure::Structure;
use super::system::{State, System, Wave};
use super::{Tbats, TbatsModel};
use crate::Criteria;
use crate::ets::Trend;

record! {
    struct TbatsRecord for Tbats {
        periods: Option<Vec<f64>>,
        harmonics: Option<Vec<usize>>,
        box_cox: Option<bool>,
        trend: Option<Trend>,
        arma: Option<[usize; 2]>,
    }

    struct TbatsModelRecord for TbatsModel, kind "tbats", version 1 {
        structure: Structure,
        variables: Vec<f64>,
        system: System,
        scale: Scale,
        state: State,
        sigma: f64,
        criteria: Criteria,
        stop: Termination => termination,
        notes: Vec<String>,
    } unsaved { in_sample }

    struct StructureRecord for Structure {
        box_cox: bool,
        trend: Trend,
        periods: Vec<f64>,
        harmonics: Vec<usize>,
        evolving: bool,
        arma: [usize; 2],
    }

    struct SystemRecord for System {
        alpha: f64,
        beta: f64,
        phi: f64,
        waves: Vec<Wave>,
        ar: Vec<f64>,
        ma: Vec<f64>,
    }

    struct WaveRecord for Wave {
        cos: f64,
        sin: f64,
        gains: [f64; 2],
    }

    struct ScaleRecord for Scale {
        lambda: Option<f64>,
        centre: f64,
        unit: f64,
    }

    struct StateRecord for State {
        components: Vec<f64>,
        deviations: Vec<f64>,
        innovations: Vec<f64>,
    }
}
