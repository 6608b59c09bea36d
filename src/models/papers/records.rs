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
        #[serde(default = "hybrids_held_out", skip_serializing_if = "is_hybrids_held_out")]
        held_out: f64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        update_epochs: Option<usize>,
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
        #[serde(default = "n_lstms_held_out", skip_serializing_if = "is_n_lstms_held_out")]
        held_out: f64,
        #[serde(default, skip_serializing_if = "is_off")]
        window_per_branch: bool,
    }
}

fn hybrids_held_out() -> f64 {
    super::ae_bilstm::HELD_OUT
}

fn n_lstms_held_out() -> f64 {
    super::n_lstm::HELD_OUT
}

fn is_hybrids_held_out(share: &f64) -> bool {
    *share == hybrids_held_out()
}

fn is_n_lstms_held_out(share: &f64) -> bool {
    *share == n_lstms_held_out()
}

fn is_off(flag: &bool) -> bool {
    !flag
}
