//! What a run found of its fleet as a whole.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::outcome::Outcome;
use crate::capacity::{Answer, LastSeen};
use crate::{Error, Holiday, Result};

/// The counts of one [run](super::Job::run).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Totals {
    /// The number of series that were forecast.
    pub forecast: usize,
    /// The number that failed.
    pub failed: usize,
    /// The name and last time of each that stopped well before the rest.
    pub ended: Vec<(String, Timestamp)>,
    /// The number of the others that are past their threshold, or will probably reach it.
    pub at_risk: usize,
    /// The number of incidents that opened in this run's steps.
    pub alerts: usize,
    /// The number of saved values that newer ones replaced.
    pub revised: usize,
    /// The number of values that came late, for steps that had none.
    pub late: usize,
    /// Remarks on the run as a whole.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub(super) struct Tally<'a> {
    totals: Totals,
    /// Each series' name, and whether it is at risk.
    standings: Vec<(String, LastSeen, bool)>,
    holidays: &'a [Holiday],
    /// The events that lie in some series' history or horizon.
    met: BTreeSet<&'a str>,
}

impl<'a> Tally<'a> {
    pub fn new(holidays: &'a [Holiday]) -> Self {
        Self { holidays, ..Self::default() }
    }

    pub fn see(&mut self, name: &str, outcome: Option<&Outcome>) {
        let Some(outcome) = outcome else { return self.totals.failed += 1 };
        let history = outcome.history();
        let len = history.len() + outcome.forecast.horizon();
        for holiday in self.holidays {
            let steps = || holiday.period().steps_on(history.timeline()).unwrap_or_default();
            if !self.met.contains(&*holiday.name) && steps().start < steps().end.min(len) {
                self.met.insert(&holiday.name);
            }
        }
        if let Some((_, changes)) = &outcome.member.prepared.saved {
            self.totals.revised += changes.revised;
            self.totals.late += changes.late;
        }
        let assessments = outcome.assessed().map_or(&[][..], |(_, assessments)| assessments);
        self.totals.alerts += assessments.iter().filter(|step| step.is_alert()).count();
        let is_at_risk = outcome.answer.as_ref().is_some_and(Answer::is_at_risk);
        self.standings.push((name.into(), LastSeen::of(history), is_at_risk));
    }

    /// A calendar may list more than the data spans, but one that misses it altogether is a mistake. That is only
    /// checked on `is_first_run`, as a nightly run may have outlived its calendar.
    pub fn into_totals(self, is_first_run: bool) -> Result<Totals> {
        let Self { mut totals, standings, holidays, met } = self;
        totals.forecast = standings.len();
        let now = LastSeen::latest_time(standings.iter().map(|(_, last_seen, _)| last_seen));
        for (name, last_seen, is_at_risk) in standings {
            match last_seen.time.filter(|_| now.is_some_and(|now| last_seen.has_ended(now))) {
                Some(time) => totals.ended.push((name, time)),
                None => totals.at_risk += usize::from(is_at_risk),
            }
        }

        let mut named = BTreeSet::new();
        let outside = holidays
            .iter()
            .filter(|holiday| !met.contains(&*holiday.name) && named.insert(&holiday.name));
        let outside = Vec::from_iter(outside.map(|holiday| {
            format!("`{}` on {}", holiday.name.replace(char::is_control, " "), holiday.date)
        }));
        if is_first_run && totals.forecast > 0 && !outside.is_empty() {
            let reason = format!("events outside the data and the horizon: {}", outside.join(", "));
            if met.is_empty() {
                return Err(Error::Input { line: None, reason });
            }
            totals.notes.push(reason);
        }
        Ok(totals)
    }
}
