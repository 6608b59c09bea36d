//! Alerts on steps that may still change.

use std::ops::Range;

use super::history::{History, OPEN_STEPS};
use crate::alerts::{Alerts, Assessment, Monitor, Phase};
use crate::{Aggregate, stats};

/// The monitor stands before the open steps. After each point, a copy of it goes over those.
#[derive(Clone, Debug)]
pub(super) struct Watch {
    pub monitor: Monitor,
    /// The step of the last alert that was shown.
    pub announced: Option<i64>,
    /// What the last point brought.
    pub assessment: Option<Assessment>,
}

impl Watch {
    /// Learns from the settled steps of `kept`. What has happened so far raises no alert.
    pub fn new(rules: Alerts, history: &History, kept: usize) -> Self {
        let settled = kept..history.settled();
        let series = history.series(settled.clone(), history.values[settled].to_vec());
        let announced = Some(history.step(history.values.len()) - 1);
        Self { monitor: rules.monitor_after(&series).0, announced, assessment: None }
    }

    /// Takes in the steps that have just `settled`, and looks at the open ones.
    pub fn follow(&mut self, history: &History, settled: Range<usize>, is_new_step: bool) {
        let len = history.values.len();
        // After a jump, one step alone may be stray.
        let latest = &history.values[len.saturating_sub(OPEN_STEPS + 2)..];
        let is_in_doubt = history.jump.is_some() && stats::present(latest).count() < 2;
        // A step whose samples are being combined is not over.
        let end = len.saturating_sub(usize::from(history.combine != Aggregate::Last));

        let mut steps = self.monitor.check_all(&history.values, settled.clone());
        if !is_in_doubt {
            steps.extend(self.monitor.clone().check_all(&history.values, settled.end..end));
        }
        let is_news = |(position, step): &&(usize, Assessment)| {
            step.is_alert() && Some(history.step(*position)) > self.announced
        };
        self.assessment = match (steps.iter().find(is_news), steps.last()) {
            (Some(&(position, alert)), _) => {
                self.announced = Some(history.step(position));
                Some(alert)
            }
            (None, Some(&(_, mut latest))) if is_new_step && !is_in_doubt => {
                if latest.is_alert() {
                    latest.phase = Phase::Open;
                }
                Some(latest)
            }
            _ => None,
        };
    }
}
