//! What saved files hold of ARIMA. These names never change; see [`record!`].

use serde::{Deserialize, Serialize};
use timeseries_core::Termination;
use timeseries_core::persist::{enum_record, record};

use super::arma::Arma;
use super::data::{Column, Source};
use super::kalman::{Filter, System};
use super::{Arima, ArimaModel, Coefficient, Order};
use crate::Criteria;

record! {
    struct ArimaRecord for Arima {
        plain: Option<[usize; 3]>,
        seasonal: Option<[usize; 3]>,
        period: Option<usize>,
        constant: Option<bool>,
    }

    struct ArimaModelRecord for ArimaModel, kind "arima", version 1 {
        order: Order,
        variables: Vec<f64>,
        coefficients: Vec<Coefficient>,
        columns: Vec<Column>,
        centre: f64,
        scale: f64,
        filter: Filter,
        position: usize,
        sigma: f64,
        criteria: Criteria,
        stop: Termination => termination,
        notes: Vec<String>,
    } unsaved { in_sample }

    struct OrderRecord for Order {
        plain: [usize; 3],
        seasonal: [usize; 3],
        period: usize,
        constant: bool,
    }

    struct CoefficientRecord for Coefficient {
        name: String,
        value: f64,
        standard_error: f64,
    }

    struct ColumnRecord for Column {
        source: Source,
        centre: f64,
        scale: f64,
    }

    struct FilterRecord for Filter {
        system: System,
        state: Vec<f64>,
        covariance: Option<Vec<f64>>,
    }

    struct SystemRecord for System {
        arma: Arma,
        integration: Vec<(usize, f64)>,
    }

    struct ArmaRecord for Arma {
        phi: Vec<f64>,
        theta: Vec<f64>,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Source", deny_unknown_fields)]
enum SourceRecord {
    Mean,
    Drift,
    Channel(String),
}

enum_record!(SourceRecord for Source);
