//! One offline page about a series or a fleet, to attach to a ticket.
//!
//! ```
//! use timeseries_forecast::prelude::*;
//! use timeseries_forecast::report::{Entry, Report};
//!
//! let disk = (0..90).map(|day| 40.1 + 0.4 * f64::from(day)).collect::<Series>().named("db-1").with_unit("%");
//! let fitted = Auto::new().fit(&disk, &Context::new(60))?;
//!
//! let mut report = Report::new("Disks");
//! report.add(Entry::new(&disk, &*fitted, 60, Some(Threshold::above(90.0)))?);
//! assert!(report.page(&Auto::new()).to_html().contains("It reaches 90%: around step 36"));
//! # Ok::<(), Error>(())
//! ```

mod detail;
mod entry;

pub use entry::Entry;
use entry::Standing;
use jiff::Timestamp;
use maud::{Markup, html};
use rayon::prelude::*;

use crate::page::Page;
use crate::{Error, Forecaster};

/// So many of the riskiest series get charts, and so many rows show before the rest are folded away.
const MOST_DETAILED: usize = 20;
const ROWS_SHOWN: usize = 25;
const ROWS_PER_FOLD: usize = 500;

/// Gathers entries one at a time. It keeps a row for each, and the data of only the 20 riskiest.
///
/// With a threshold, the series that are past it come first, and then those that reach it soonest.
/// Without one, those whose likely peak stands highest against their history's do. Series that stopped
/// well before the others come last.
#[derive(Clone, Debug, Default)]
pub struct Report {
    title: String,
    notes: Vec<String>,
    /// Riskiest first.
    detailed: Vec<Entry>,
    others: Vec<Standing>,
    /// The latest time of any series.
    now: Option<Timestamp>,
    failures: Vec<(String, String)>,
}

impl Report {
    /// An empty report.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Adds a remark on the input as a whole.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Adds a series.
    pub fn add(&mut self, entry: Entry) {
        self.now = self.now.max(entry.standing.last_seen.time);
        self.detailed.push(entry);
        self.detailed.iter_mut().for_each(|entry| entry.standing.check_ended(self.now));
        self.detailed.sort_by(|a, b| a.standing.cmp_risk(&b.standing));
        self.others.extend(
            self.detailed
                .drain(self.detailed.len().min(MOST_DETAILED)..)
                .map(|entry| entry.standing),
        );
    }

    /// Adds a series that could not be forecast.
    pub fn add_failure(&mut self, name: &str, error: &Error) {
        self.failures.push((name.into(), error.to_string()));
    }

    /// The page. `forecaster` is backtested against seasonal naive on each series that has charts.
    pub fn page(&self, forecaster: &dyn Forecaster) -> Page {
        let mut page = Page::new(&self.title);
        if self.detailed.len() > 1 {
            page.add(self.ranking());
        }
        page.add(html! {
            @if !self.failures.is_empty() {
                details open[self.failures.len() <= ROWS_SHOWN] {
                    summary { "Not forecast: " (self.failures.len()) }
                    ul { @for (name, error) in &self.failures { li { b { (name) } ": " (error) } } }
                }
            }
        });
        let details: Vec<Markup> =
            self.detailed.par_iter().map(|entry| entry.detail(forecaster)).collect();
        for (place, (entry, detail)) in self.detailed.iter().zip(details).enumerate() {
            page.add(html! { h2 id={ "s" (place) } { (entry.standing.name) } (detail) });
        }
        if !self.notes.is_empty() {
            page.heading("How the input was read")
                .add(html! { ul { @for note in &self.notes { li { (note) } } } });
        }
        page
    }

    fn ranking(&self) -> Markup {
        let mut others = self.others.clone();
        others.iter_mut().for_each(|row| row.check_ended(self.now));
        let detailed = self.detailed.iter().map(|entry| &entry.standing);
        // Each row with the place of its charts, if it has any.
        let mut rows = Vec::from_iter(detailed.chain(&others).enumerate());
        rows.sort_by(|a, b| a.1.cmp_risk(b.1));
        let likely = rows.iter().filter(|(_, row)| row.is_at_risk()).count();
        let has_threshold = rows[0].1.crossing.is_some();
        let table = |first: usize, rows: &[(usize, &Standing)]| {
            html! {
                table.ranking {
                    tr { th { "series" } @for title in Standing::titles(has_threshold) { th { (title) } } }
                    @for (rank, &(place, row)) in (first..).zip(rows) {
                        tr {
                            td { (rank + 1) ". " @if place < self.detailed.len() { a href={ "#s" (place) } { (row.name) } } @else { (row.name) } }
                            @for cell in row.cells() { td { (cell) } }
                        }
                    }
                }
            }
        };
        let (shown, folded) = rows.split_at(rows.len().min(ROWS_SHOWN));
        html! {
            p.finding.risk[likely > 0] {
                @if has_threshold { (likely) " of " (rows.len()) " series are past the threshold, or will probably reach it within the horizon." }
                @else { (rows.len()) " series, ranked by how their coming peak compares with their past ones." }
            }
            figure { (table(0, shown)) }
            @for (first, part) in (ROWS_SHOWN..).step_by(ROWS_PER_FOLD).zip(folded.chunks(ROWS_PER_FOLD)) {
                details { summary { (first + 1) " to " (first + part.len()) } figure { (table(first, part)) } }
            }
        }
    }
}
