//! What a saved `Recipe` holds of each paper's settings. These names never change; see [`record!`].

use super::{AeBiLstm, AutoPa4Db, CrystalLp, NLstm};
use crate::Holiday;
use crate::nn::Architecture;
use crate::persist::record;
use crate::tune::{Budget, Settings};

record! {
    struct AeBiLstmRecord for AeBiLstm {
        days: usize,
        learning_rate: f64,
        epochs: usize,
        stride: usize,
        architecture: Architecture,
    }

    struct AutoPa4DbRecord for AutoPa4Db {
        budget: Budget,
        weight: f64,
        interval: f64,
        holidays: Vec<Holiday>,
        named: Vec<Settings>,
        with_arima: bool,
    }

    struct CrystalLpRecord for CrystalLp {
        hidden: usize,
        window: usize,
        l2: f64,
        epochs: usize,
        simple_cell: bool,
    }

    struct NLstmRecord for NLstm {
        window: usize,
        epochs: Option<usize>,
        architecture: Option<Architecture>,
    }
}
