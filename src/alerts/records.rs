//! What saved files hold of alerts. These names never change; see [`record!`].

use std::collections::VecDeque;
use std::sync::Arc;

use super::assessment::{Assessment, Direction, Kind, Phase};
use super::clock::{Clock, Moment};
use super::days::{Change, Day, Days};
use super::incident::Incident;
use super::limit::{Limit, Limits, Peak};
use super::monitor::Monitor;
use super::one_step::OneStep;
use super::rules::Alerts;
use super::schedule::{Episode, Schedule};
use super::signals::{Seen, Signals};
use super::stalls::{Runs, Stall, Stalls};
use crate::persist::record;

record! {
    struct AlertsRecord for Alerts {
        monthly_rate: f64,
        only: Option<Direction>,
        min_deviation: f64,
        persistence: usize,
        recovery: usize,
        accept_after: Option<usize>,
        is_absent_zero: bool,
    }

    struct AssessmentRecord for Assessment {
        expected: f64,
        lower: f64,
        upper: f64,
        score: f64,
        direction: Direction,
        phase: Phase,
        kind: Option<Kind>,
        age: usize,
    }

    struct MonitorRecord for Monitor {
        rules: Alerts,
        clock: Clock,
        days: Days,
        signals: Signals,
        limits: Arc<Limits>,
        stalls: Stalls,
        schedule: Arc<Schedule>,
        incident: Option<Incident>,
        accepted: Option<(i64, Change)>,
        has_been_negative: bool,
    } unsaved { profile }

    struct ClockRecord for Clock {
        period: usize,
    }

    struct MomentRecord for Moment {
        step: i64,
        day: i64,
        phase: usize,
    }

    struct DaysRecord for Days {
        all: VecDeque<Arc<Day>>,
        slot: usize,
        count: usize,
    }

    struct DayRecord for Day {
        number: i64,
        values: Vec<f64>,
        is_odd: Vec<bool>,
        extremes: Vec<[f64; 2]>,
        change: Change,
    }

    struct ChangeRecord for Change {
        factor: f64,
        offset: f64,
    }

    struct SignalsRecord for Signals {
        one_step: OneStep,
        errors: [f64; 2],
        hours: [(f64, usize); 24],
        mean: f64,
        count: usize,
        judged: usize,
        recent: VecDeque<Seen>,
    }

    struct OneStepRecord for OneStep {
        weights: [f64; 16],
        differences: [f64; 16],
        last: f64,
        energy: f64,
    }

    struct SeenRecord for Seen {
        residual: f64,
        scale: f64,
        level: f64,
        forecast: f64,
    }

    struct LimitsRecord for Limits {
        sides: [[Limit; 10]; 2],
        learnt: usize,
    }

    struct LimitRecord for Limit {
        ordinary: Vec<Peak>,
        incidents: Vec<Peak>,
        open: f64,
        value: f64,
    }

    struct PeakRecord for Peak {
        value: f64,
        step: i64,
    }

    struct StallsRecord for Stalls {
        silence: Runs,
        repeats: Runs,
        last: Option<f64>,
        current: Option<Stall>,
    }

    struct RunsRecord for Runs {
        length: usize,
        is_early: bool,
        ordinary: usize,
        incidents: [usize; 7],
    }

    struct StallRecord for Stall {
        kind: Kind,
        score: f64,
        steps: usize,
    }

    struct ScheduleRecord for Schedule {
        episodes: Vec<Episode>,
    }

    struct EpisodeRecord for Episode {
        start: Moment,
        steps: usize,
        date: Option<(i32, [i8; 3])>,
        direction: Direction,
        size: f64,
    }

    struct IncidentRecord for Incident {
        episode: Episode,
        is_open: bool,
        usual_size: Option<f64>,
        onset: f64,
        unusual: usize,
        calm: usize,
        dark: usize,
        peaks: [f64; 10],
        pairs: Vec<[f64; 2]>,
    }
}
