//! The last lines of the messages: what has ended, what is at risk, and how many series were forecast.

use std::collections::BTreeSet;
use std::io::{self, Write};

use timeseries_forecast::Holiday;
use timeseries_forecast::capacity::{Answer, LastSeen};

use crate::outcome::SeriesOutcome;
use crate::shown;

/// So many series are listed, unless all are wanted.
pub const MOST_LISTED: usize = 20;

#[derive(Default)]
pub struct Closing<'a> {
    standings: Vec<Standing>,
    pub failed: usize,
    holidays: &'a [Holiday],
    /// The events that lie in some series' history or horizon.
    met: BTreeSet<&'a str>,
}

struct Standing {
    name: String,
    last_seen: LastSeen,
    is_at_risk: bool,
}

impl<'a> Closing<'a> {
    pub fn new(holidays: &'a [Holiday]) -> Self {
        Self { holidays, ..Self::default() }
    }

    /// The number of series that were forecast.
    pub fn done(&self) -> usize {
        self.standings.len()
    }

    pub fn see(
        &mut self,
        name: String,
        SeriesOutcome { recent, forecast, answer, .. }: &SeriesOutcome,
    ) {
        let len = recent.len() + forecast.horizon();
        for holiday in self.holidays {
            let steps = || holiday.period().steps_on(recent.timeline()).unwrap_or_default();
            if !self.met.contains(&*holiday.name) && steps().start < steps().end.min(len) {
                self.met.insert(&holiday.name);
            }
        }
        let is_at_risk = answer.as_ref().is_some_and(Answer::is_at_risk);
        self.standings.push(Standing { name, last_seen: LastSeen::of(recent), is_at_risk });
    }

    /// A calendar may well list more than the data spans, but one that misses it altogether is a mistake.
    pub fn check_events(&self, log: &mut dyn Write) -> crate::Outcome<()> {
        let mut named = BTreeSet::new();
        let outside = self
            .holidays
            .iter()
            .filter(|holiday| !self.met.contains(&*holiday.name) && named.insert(&holiday.name));
        let outside = Vec::from_iter(
            outside.map(|holiday| format!("`{}` on {}", shown(&holiday.name), holiday.date)),
        );
        let message = format!("events outside the data and the horizon: {}", outside.join(", "));
        match (&outside[..], self.met.len()) {
            ([], _) => Ok(()),
            (_, 0) => Err(message.into()),
            _ => Ok(writeln!(log, "note: {message}")?),
        }
    }

    /// `counts` are added to the last line.
    pub fn write(
        &self,
        log: &mut dyn Write,
        ranked: &[Answer],
        listed: usize,
        counts: &[(&str, Option<usize>)],
    ) -> io::Result<()> {
        let now = LastSeen::latest_time(self.standings.iter().map(|standing| &standing.last_seen));
        let has_ended =
            |standing: &&Standing| now.is_some_and(|now| standing.last_seen.has_ended(now));
        let (ended, live): (Vec<_>, Vec<_>) = self.standings.iter().partition(has_ended);
        for Standing { name, last_seen, .. } in ended.iter().take(listed) {
            let time = last_seen.time.unwrap_or_default();
            writeln!(
                log,
                "note: {} ended at {time}, well before the rest of the input",
                shown(name)
            )?;
        }
        for answer in ranked.iter().filter(|answer| !answer.has_ended).take(listed) {
            let name = shown(answer.subject.name());
            answer.findings().try_for_each(|finding| writeln!(log, "{name} {finding}"))?;
        }
        if ranked.len() > 1 && ranked[0].crossing.is_some() {
            let at_risk = live.iter().filter(|standing| standing.is_at_risk).count();
            writeln!(
                log,
                "{at_risk} of {} live series are past the threshold or will probably reach it",
                live.len()
            )?;
        }
        write!(log, "forecast {} of {} series", self.done(), self.done() + self.failed)?;
        for (what, count) in
            [("ended", Some(ended.len()).filter(|&count| count > 0))].iter().chain(counts)
        {
            count.map_or(Ok(()), |count| write!(log, "; {what}: {count}"))?;
        }
        writeln!(log)
    }
}
