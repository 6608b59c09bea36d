//! What saved files hold of the information criteria. These names never change; see [`record!`].

use timeseries_core::persist::record;

use super::Criteria;

record! {
    struct CriteriaRecord for Criteria {
        log_likelihood: f64,
        parameters: usize,
        observations: usize,
    }
}
