//! A study's history as text.

use std::fmt;

use timeseries_core::text::{aligned, rounded};

use crate::{Outcome, Record, Study};

impl Study {
    /// The parameters' names, each once, in the order they were first drawn.
    pub(crate) fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = Vec::new();
        for parameter in &self.parameters {
            if !names.contains(&&*parameter.name) {
                names.push(&parameter.name);
            }
        }
        names
    }
}

impl fmt::Display for Study {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.names();
        let best = self.best().ok().map(Record::number);
        let row = |record: &Record| {
            let (score, remark) = match &record.outcome {
                Outcome::Scored(score) if best == Some(record.number) => {
                    (rounded(*score), "best".into())
                }
                Outcome::Scored(score) => (rounded(*score), String::new()),
                Outcome::Pruned => {
                    (String::new(), format!("pruned at report {}", record.reports.len()))
                }
                Outcome::Failed(reason) => (String::new(), format!("failed: {reason}")),
                Outcome::Running => (String::new(), "running".into()),
            };
            let values = names
                .iter()
                .map(|name| record.settings.get(name).map_or(String::new(), ToString::to_string));
            let remark = if record.named { format!("(named) {remark}") } else { remark };
            Vec::from_iter(
                [record.number.to_string(), score].into_iter().chain(values).chain([remark]),
            )
        };
        let header = ["trial", "score"].iter().chain(&names).chain(&[""]).map(ToString::to_string);
        let rows =
            Vec::from_iter([header.collect()].into_iter().chain(self.records.iter().map(row)));
        // A remark may be a long error, so it follows its line and has no column.
        let (cells, remarks): (Vec<_>, Vec<_>) = rows
            .iter()
            .filter_map(|row: &Vec<String>| row.split_last())
            .map(|(remark, cells)| (cells, remark))
            .unzip();
        let text = aligned(&cells);
        let width = text.lines().map(|line| line.chars().count()).max().unwrap_or(0).min(1000);
        text.lines().zip(remarks).try_for_each(|(line, remark)| {
            writeln!(f, "{}", format!("{line:width$}  {remark}").trim_end())
        })
    }
}
