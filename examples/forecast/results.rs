//! Where each series' results go: the CSV, the messages, the report and the saved models.

use std::fs::File;
use std::io::Write;

use timeseries_forecast::capacity::{Crossing, rank_by_risk};
use timeseries_forecast::fleet::{Member, Store, StoreWriter, Stored};
use timeseries_forecast::io::ForecastWriter;
use timeseries_forecast::page::quantity;
use timeseries_forecast::prelude::*;
use timeseries_forecast::report::{Entry, Report};
use timeseries_forecast::stats;

use crate::{Options, Outcome, in_file};

/// After so many series, only repairs are shown series by series. So many crossings are listed.
const MOST_SUMMARIES: usize = 10;
const MOST_CROSSINGS: usize = 20;

type Sink<'a> = Box<dyn Write + Send + 'a>;

/// All that is wanted of one series.
pub struct Answer {
    forecast: Forecast,
    summary: String,
    repairs: Vec<String>,
    /// With the words before its date.
    crossing: Option<(String, Crossing)>,
    entry: Option<Entry>,
    saved: Option<Stored>,
}

impl Answer {
    pub fn of(member: Member, options: &Options) -> Result<Self, Error> {
        let saved = options.save.as_ref().map(|_| member.to_stored()).transpose()?;
        let Member { series, fitted, horizon, resumed, .. } = member;
        // A saved model keeps the bounds that it was fitted with, and gets today's on top.
        let fitted = if resumed.is_some() { options.bounds(Naive).apply(fitted)? } else { fitted };
        let entry = options
            .report
            .as_ref()
            .map(|_| Entry::new(&series, &*fitted, horizon, options.threshold()))
            .transpose()?;
        let crossing = match (&entry, options.threshold()) {
            (None, Some(threshold)) => Some(Outlook::of(&*fitted, horizon)?.crossing(threshold)?),
            _ => entry.as_ref().and_then(Entry::crossing).cloned(),
        };
        let latest = stats::present(series.values()).next_back();
        let crossing = crossing.map(|own| {
            let is_past = latest.is_some_and(|latest| own.threshold().is_reached_by(latest));
            let verb = if is_past { "is already past, and next reaches," } else { "reaches" };
            (format!("{verb} {}", quantity(own.threshold().value(), series.unit())), own)
        });
        let mut repairs = Vec::from_iter(series.notes().map(String::from));
        let mut summary = fitted.summary();
        match resumed {
            Some(steps) => {
                summary = summary
                    .with_notes([format!(
                        "the saved model, with its own settings, took in new steps: {steps}"
                    )])
                    .with_notes(&repairs)
            }
            None if options.load.is_some() => {
                repairs.push("no saved model has this name, so it was fitted anew".into());
                summary = summary.with_notes(repairs.last());
            }
            None => {}
        }
        let summary = summary.to_string();
        Ok(Self {
            forecast: fitted.forecast(&options.request(horizon))?,
            summary,
            repairs,
            crossing,
            entry,
            saved,
        })
    }
}

pub struct Results<'a> {
    options: &'a Options,
    log: &'a mut (dyn Write + Send),
    /// The CSV is begun at the first forecast, so that without any an earlier file is left alone.
    out: Option<Sink<'a>>,
    csv: Option<ForecastWriter<Sink<'a>>>,
    store: Option<StoreWriter>,
    report: Report,
    riskiest: Vec<(String, Crossing)>,
    /// The series that were forecast, that failed, and that will probably reach the threshold.
    counts: [usize; 3],
}

impl<'a> Results<'a> {
    pub fn new(
        options: &'a Options,
        notes: &[String],
        out: &'a mut (dyn Write + Send),
        log: &'a mut (dyn Write + Send),
    ) -> Outcome<Self> {
        let names = Vec::from_iter(
            options.files.iter().take(3).filter_map(|path| path.file_name()?.to_str()),
        );
        let more = if options.files.len() > 3 { " and others" } else { "" };
        let mut report = Report::new(if names.is_empty() {
            "Forecast".into()
        } else {
            format!("Forecast of {}{more}", names.join(", "))
        });
        for note in notes {
            writeln!(log, "note: {note}")?;
            report.note(note);
        }
        let store = options
            .save
            .as_ref()
            .map(|path| StoreWriter::create(path).map_err(in_file(path)))
            .transpose()?;
        Ok(Self {
            options,
            log,
            out: Some(Box::new(out)),
            csv: None,
            store,
            report,
            riskiest: Vec::new(),
            counts: [0; 3],
        })
    }

    pub fn take(&mut self, name: &str, answer: Result<Answer, Error>) -> Result<(), Error> {
        // A name comes from a file, and must not steer the terminal.
        let shown = name.replace(char::is_control, " ");
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) => {
                self.counts[1] += 1;
                self.report.add_failure(name, &error);
                return Ok(writeln!(self.log, "error: {shown}: {error}")?);
            }
        };
        self.counts[0] += 1;
        if self.options.verbose || self.counts[0] <= MOST_SUMMARIES {
            writeln!(self.log, "{shown}: {}", answer.summary)?;
        } else {
            answer
                .repairs
                .iter()
                .try_for_each(|note| writeln!(self.log, "note: {shown}: {note}"))?;
        }
        if let Some(mut out) = self.out.take() {
            if let Some(path) = self.options.output.as_ref().filter(|path| path.as_os_str() != "-")
            {
                out = Box::new(File::create(path).map_err(Error::from).map_err(in_file(path))?);
            }
            self.csv = Some(ForecastWriter::new(out, self.options.request(1).levels())?);
        }
        self.csv.iter_mut().try_for_each(|csv| csv.write(name, &answer.forecast))?;
        self.store
            .iter_mut()
            .zip(answer.saved)
            .try_for_each(|(store, saved)| store.add(name, saved))?;
        answer.entry.into_iter().for_each(|entry| self.report.add(entry));
        if let Some((words, crossing)) = answer.crossing {
            self.counts[2] += usize::from(crossing.median().is_some());
            self.riskiest = rank_by_risk(
                self.riskiest.drain(..).chain([(format!("{shown} {words}"), crossing)]),
            );
            self.riskiest.truncate(if self.options.verbose { usize::MAX } else { MOST_CROSSINGS });
        }
        Ok(())
    }

    /// Returns whether every series was forecast.
    pub fn finish(self, model: &dyn Forecaster, loaded: Option<&Store>) -> Outcome<bool> {
        let [done, failed, at_risk] = self.counts;
        self.csv.map(ForecastWriter::finish).transpose()?;
        if let Some(mut store) = self.store.filter(|_| done > 0) {
            loaded.into_iter().try_for_each(|loaded| store.add_the_rest(loaded))?;
            store.finish()?;
        }
        if let Some(path) = self.options.report.as_ref().filter(|_| done > 0) {
            self.report.page(model).save(path).map_err(in_file(path))?;
        }
        for (words, crossing) in &self.riskiest {
            writeln!(self.log, "{words}: {crossing}")?;
        }
        if self.riskiest.len() > 1 {
            writeln!(self.log, "{at_risk} of {done} series will probably reach the threshold")?;
        }
        writeln!(self.log, "forecast {done} of {} series", done + failed)?;
        Ok(failed == 0)
    }
}
