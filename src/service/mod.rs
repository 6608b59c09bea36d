//! Models that live on: in a fleet with its store, or inside a long-running service.

pub mod fleet;
pub(crate) mod online;
