//! Where each series' results go: the forecasts, the messages, the answers, the metrics, the report and the saved models.

use std::io::Write;
use std::path::{Path, PathBuf};

use timeseries_forecast::Holiday;
use timeseries_forecast::capacity::Answer;
use timeseries_forecast::fleet::{Store, StoreWriter};
use timeseries_forecast::io::{
    AlertWriter, ForecastWriter, OpenMetricsWriter, TableFormat, write_answers, write_metrics,
};
use timeseries_forecast::persist::OutputFile;
use timeseries_forecast::prelude::*;
use timeseries_forecast::report::Report;

use crate::closing::{Closing, MOST_LISTED};
use crate::outcome::SeriesOutcome;
use crate::{Options, Outcome, advice, in_file, shown};

/// After so many series, only repairs are shown series by series.
const MOST_SUMMARIES: usize = 10;

/// Where the forecasts go.
enum Sink<'a> {
    File(OutputFile),
    Stream(&'a mut (dyn Write + Send)),
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        match self {
            Self::File(file) => file.write(bytes),
            Self::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        match self {
            Self::File(file) => file.flush(),
            Self::Stream(stream) => stream.flush(),
        }
    }
}

pub struct Results<'a> {
    options: &'a Options,
    log: &'a mut (dyn Write + Send),
    /// Their header waits for the first forecast.
    out: Option<Sink<'a>>,
    forecasts: Option<ForecastWriter<Sink<'a>>>,
    alerts: Option<AlertWriter<OutputFile>>,
    alert_count: usize,
    store: Option<StoreWriter>,
    report: Report,
    backfill: Option<OpenMetricsWriter<OutputFile>>,
    answers: Vec<Answer>,
    closing: Closing<'a>,
}

impl<'a> Results<'a> {
    pub fn new(
        options: &'a Options,
        notes: &[String],
        holidays: &'a [Holiday],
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
        let alerts =
            start(&options.anomalies, |file, path| AlertWriter::new(file, TableFormat::of(path)?))?;
        let backfill = start(&options.openmetrics, |file, _| OpenMetricsWriter::new(file))?;
        let out = match options.output_file() {
            Some(path) => Sink::File(OutputFile::create(path).map_err(in_file(path))?),
            None => Sink::Stream(out),
        };
        Ok(Self {
            options,
            log,
            out: Some(out),
            forecasts: None,
            alerts,
            alert_count: 0,
            store,
            report,
            backfill,
            answers: Vec::new(),
            closing: Closing::new(holidays),
        })
    }

    pub fn take(
        &mut self,
        name: String,
        outcome: Result<SeriesOutcome, Error>,
    ) -> Result<(), Error> {
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(error) => {
                self.closing.failed += 1;
                self.report.add_failure(&name, &error);
                return Ok(writeln!(
                    self.log,
                    "error: {}: {error}{}",
                    shown(&name),
                    advice(&error)
                )?);
            }
        };
        if self.options.verbose || self.closing.done() < MOST_SUMMARIES {
            writeln!(self.log, "{}: {}", shown(&name), outcome.summary)?;
        } else {
            for repair in &outcome.repairs {
                writeln!(self.log, "note: {}: {repair}", shown(&name))?;
            }
        }
        self.closing.see(name.clone(), &outcome);
        if let Some(out) = self.out.take() {
            let format = TableFormat::of(output_name(self.options))?;
            self.forecasts =
                Some(ForecastWriter::in_format(out, format, self.options.request(1).levels())?);
        }
        if let Some(forecasts) = &mut self.forecasts {
            forecasts
                .write(&name, &outcome.forecast)
                .map_err(in_file(output_name(self.options)))?;
        }
        if let Some(backfill) = &mut self.backfill {
            backfill.write(
                &self.options.questions.labelled(outcome.recent.clone())?,
                &outcome.forecast,
            )?;
        }
        if let (Some(store), Some(saved)) = (&mut self.store, outcome.saved) {
            store.add(&name, saved)?;
        }
        if let (Some(alerts), Some(assessments)) = (&mut self.alerts, outcome.assessments) {
            alerts.write(&name, &outcome.recent, &assessments)?;
            self.alert_count += assessments.iter().filter(|step| step.is_alert()).count();
        }
        if let Some(entry) = outcome.entry {
            self.report.add(entry);
        }
        self.answers.extend(outcome.answer);
        if !self.options.verbose
            && !self.options.lists_all_answers()
            && self.answers.len() > 10 * MOST_LISTED
        {
            Answer::rank(&mut self.answers);
            self.answers.truncate(MOST_LISTED);
        }
        Ok(())
    }

    /// Returns whether every series was forecast. If none was, earlier files stay as they are.
    pub fn finish(
        mut self,
        model: &dyn Forecaster,
        loaded: Option<&Store>,
        counters: usize,
    ) -> Outcome<bool> {
        Answer::rank(&mut self.answers);
        if let Some(forecasts) = self.forecasts.take() {
            if loaded.is_none() {
                self.closing.check_events(self.log)?;
            }
            let located = in_file(output_name(self.options));
            if let Sink::File(file) = forecasts.finish().map_err(&located)? {
                file.commit().map_err(located)?;
            }
            self.write_files(model, loaded)?;
        }
        let listed = if self.options.verbose { usize::MAX } else { MOST_LISTED };
        let counts = [
            ("counters turned into rates", Some(counters).filter(|&count| count > 0)),
            ("alerts", self.options.anomalies.as_ref().map(|_| self.alert_count)),
        ];
        self.closing.write(self.log, &self.answers, listed, &counts)?;
        Ok(self.closing.failed == 0)
    }

    /// The models come last: a run that fails before them can be repeated.
    fn write_files(&mut self, model: &dyn Forecaster, loaded: Option<&Store>) -> Result<(), Error> {
        write_whole(&self.options.answers, |file, path| {
            write_answers(file, TableFormat::of(path)?, &self.answers)
        })?;
        write_whole(&self.options.metrics, |file, _| {
            let mut answers = self.answers.clone();
            for answer in &mut answers {
                answer.subject = self.options.questions.labelled(answer.subject.clone())?;
            }
            write_metrics(file, &answers, self.closing.failed)
        })?;
        if let (Some(backfill), Some(path)) = (self.backfill.take(), &self.options.openmetrics) {
            backfill.finish().and_then(OutputFile::commit).map_err(in_file(path))?;
        }
        if let (Some(alerts), Some(path)) = (self.alerts.take(), &self.options.anomalies) {
            alerts.finish().and_then(OutputFile::commit).map_err(in_file(path))?;
        }
        if let Some(path) = &self.options.report {
            self.report.page(model).save(path).map_err(in_file(path))?;
        }
        if let (Some(mut store), Some(path)) = (self.store.take(), &self.options.save) {
            let added = loaded.map_or(Ok(()), |loaded| store.add_the_rest(loaded));
            added.and_then(|()| store.finish()).map_err(in_file(path))?;
        }
        Ok(())
    }
}

/// The writer of an output that was asked for.
fn start<W>(
    path: &Option<PathBuf>,
    new: fn(OutputFile, &Path) -> Result<W, Error>,
) -> Result<Option<W>, Error> {
    path.as_ref()
        .map(|path| {
            OutputFile::create(path).and_then(|file| new(file, path)).map_err(in_file(path))
        })
        .transpose()
}

fn write_whole(
    path: &Option<PathBuf>,
    write: impl FnOnce(&mut OutputFile, &Path) -> Result<(), Error>,
) -> Result<(), Error> {
    let Some(path) = path else { return Ok(()) };
    let written =
        OutputFile::create(path).and_then(|mut file| write(&mut file, path).map(|()| file));
    written.and_then(OutputFile::commit).map_err(in_file(path))
}

fn output_name(options: &Options) -> &Path {
    options.output_file().unwrap_or("standard output".as_ref())
}
