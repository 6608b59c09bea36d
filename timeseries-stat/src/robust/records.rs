//! What saved files hold of the robust model. These names never change; see [`record!`].

use serde::{Deserialize, Serialize};
use timeseries_core::Step;
use timeseries_core::conformal::Blend;
use timeseries_core::model::{ErrorProfile, PlausibleRange};
use timeseries_core::persist::{enum_record, record};

use super::RobustModel;
use super::breaks::Leveller;
use super::calendar::Calendar;
use super::rules::{Anchor, Rule};
use super::shapes::{Basis, Method};

record! {
    struct RobustModelRecord for RobustModel, kind "robust", version 1 {
        rules: Vec<Rule>,
        blend: Blend,
        window: Vec<f64>,
        keep: usize,
        calendar: Calendar,
        errors: ErrorProfile,
        scale: (f64, f64),
        reach: PlausibleRange,
        step: Option<Step>,
        leveller: Leveller,
    }

    struct RuleRecord for Rule {
        basis: Basis,
        anchor: Anchor,
        trend: Option<(usize, usize)>,
    }

    struct CalendarRecord for Calendar {
        day: usize,
        is_seasonal: bool,
        has_week: bool,
        since_rest: Option<usize>,
    }

    struct LevellerRecord for Leveller {
        count: usize,
        least: f64,
        age: usize,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Anchor", deny_unknown_fields)]
enum AnchorRecord {
    None,
    Fading { steps: usize, life: usize },
    Lasting { steps: usize },
    Scaling { steps: usize },
    SinceShift,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Basis", deny_unknown_fields)]
enum BasisRecord {
    Level { steps: usize },
    Phases { period: usize, cycles: usize, method: Method },
    DayTypes { days: usize },
    DayAndWeek { weeks: usize },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Method", deny_unknown_fields)]
enum MethodRecord {
    AsTheyAre,
    Smoothed,
    Shifted,
    Scaled,
    Growing,
}

enum_record!(AnchorRecord for Anchor, BasisRecord for Basis, MethodRecord for Method);
