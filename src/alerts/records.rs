//! What saved files hold of alerts. These names never change; see [`record!`].

use std::collections::VecDeque;

use super::baseline::Baseline;
use super::extremes::{ExtremeTracker, Record, Side};
use super::incident::Incident;
use super::monitor::Monitor;
use super::{Alerts, Assessment, Direction, Phase};
use crate::persist::record;

record! {
    struct AlertsRecord for Alerts {
        only: Option<Direction>,
        min_deviation: f64,
        persistence: usize,
        recovery: usize,
        accept_after: Option<usize>,
    }

    struct AssessmentRecord for Assessment {
        expected: f64,
        score: f64,
        direction: Direction,
        phase: Phase,
    }

    struct MonitorRecord for Monitor {
        rules: Alerts,
        baseline: Baseline,
        recent: VecDeque<[f64; 3]>,
        gauges: Vec<ExtremeTracker>,
        incident: Option<Incident>,
    }

    struct BaselineRecord for Baseline {
        period: usize,
        past: VecDeque<f64>,
        levels: [f64; 2],
        errors: [f64; 2],
    }

    struct GaugeRecord for ExtremeTracker {
        window: usize,
        centre: f64,
        count: usize,
        sides: [Side; 2],
    }

    struct SideRecord for Side {
        records: Vec<Record>,
        farthest: Option<f64>,
    }

    struct RecordRecord for Record {
        value: f64,
        count: usize,
    }

    struct IncidentRecord for Incident {
        direction: Direction,
        is_open: bool,
        window: usize,
        unusual: usize,
        dark: usize,
        calm: usize,
        values: Vec<f64>,
        measures: Vec<[f64; 10]>,
    }
}
