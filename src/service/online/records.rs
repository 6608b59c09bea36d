//! What saved files hold of an [`Online`](super::Online). These names never change; see [`record!`].

use jiff::Timestamp;

use super::State;
use super::watch::Watch;
use crate::Series;
use crate::persist::record;

record! {
    struct OnlineRecord for State, kind "online", version 1 {
        blank: Series,
        values: Vec<f64>,
        open: usize,
        doubted: Option<(Timestamp, f64)>,
        cycle: usize => period,
        keep: usize,
        refit_every: usize,
        since_fit: usize,
        refits: u64,
        failure: Option<String>,
        watch: Watch,
    }

    struct WatchRecord for Watch {
        expected: Vec<[f64; 3]>,
        widths: [f64; 2],
        run: i32,
    }
}
