//! Where each series' results go: the CSV, the messages, the answers, the report and the saved models.

use std::io::Write;
use std::path::Path;

use timeseries_forecast::alerts::Assessment;
use timeseries_forecast::capacity::{Crossing, LastSeen, Status, rank_by_risk};
use timeseries_forecast::fleet::{Member, Store, StoreWriter, Stored};
use timeseries_forecast::io::{AlertWriter, ForecastWriter, write_answers};
use timeseries_forecast::persist::OutputFile;
use timeseries_forecast::prelude::*;
use timeseries_forecast::report::{Entry, Report};

use crate::{Options, Outcome, advice, in_file};

/// After so many series, only repairs are shown series by series. So many are listed at the end.
const MOST_SUMMARIES: usize = 10;
const MOST_LISTED: usize = 20;

/// All that is wanted of one series.
pub struct Answer {
    forecast: Forecast,
    summary: String,
    repairs: Vec<String>,
    last_seen: LastSeen,
    crossing: Option<Crossing>,
    assessed: Option<(Series, Vec<Assessment>)>,
    entry: Option<Entry>,
    saved: Option<Stored>,
}

impl Answer {
    pub fn of(mut member: Member, options: &Options) -> Result<Self, Error> {
        let saved = options.save.as_ref().map(|_| member.to_stored()).transpose()?;
        let is_resumed = member.resumed.is_some();
        if is_resumed {
            // A saved model keeps the bounds that it was fitted with, and gets today's on top.
            member.fitted = options.model()?.on(member.recent())?.apply(member.fitted)?;
        }
        let is_new = options.load.is_some() && !is_resumed;
        let anew = is_new.then_some("no saved model has this name, so it was fitted anew");
        let Member { series, fitted, horizon, .. } = &member;
        let entry = options
            .report
            .as_ref()
            .map(|_| Entry::new(series, &**fitted, *horizon, options.threshold()))
            .transpose()?;
        let assessed = options.alerts().map(|rules| (series.clone(), rules.replay(series)));
        let entry = match &assessed {
            Some((_, assessments)) => entry.map(|entry| entry.with_alerts(assessments)),
            None => entry,
        };
        let crossing = match (&entry, options.threshold()) {
            (Some(entry), _) if !is_resumed => entry.crossing().cloned(),
            (_, Some(threshold)) => Some(member.outlook()?.crossing(threshold)?),
            (_, None) => None,
        };
        Ok(Self {
            forecast: fitted.forecast(options.request(*horizon))?,
            summary: member.summary().with_notes(anew).to_string(),
            repairs: series
                .notes()
                .chain(anew)
                .chain(member.refit_note())
                .map(String::from)
                .collect(),
            last_seen: LastSeen::of(member.recent()),
            crossing,
            assessed,
            entry,
            saved,
        })
    }
}

/// Where the CSV goes.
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
    /// The CSV's header waits for the first forecast.
    out: Option<Sink<'a>>,
    csv: Option<ForecastWriter<Sink<'a>>>,
    alerts: Option<AlertWriter<OutputFile>>,
    alert_count: usize,
    store: Option<StoreWriter>,
    report: Report,
    crossings: Vec<(String, Crossing)>,
    standings: Vec<Standing>,
    failed: usize,
}

/// What the closing lines need of each series that was forecast.
struct Standing {
    name: String,
    last_seen: LastSeen,
    is_at_risk: bool,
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
        let alerts = options
            .anomalies
            .as_ref()
            .map(|path| OutputFile::create(path).and_then(AlertWriter::new).map_err(in_file(path)))
            .transpose()?;
        let out = match options.output_file() {
            Some(path) => Sink::File(OutputFile::create(path).map_err(in_file(path))?),
            None => Sink::Stream(out),
        };
        Ok(Self {
            options,
            log,
            out: Some(out),
            csv: None,
            alerts,
            alert_count: 0,
            store,
            report,
            crossings: Vec::new(),
            standings: Vec::new(),
            failed: 0,
        })
    }

    pub fn take(&mut self, name: String, answer: Result<Answer, Error>) -> Result<(), Error> {
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) => {
                self.failed += 1;
                self.report.add_failure(&name, &error);
                return Ok(writeln!(
                    self.log,
                    "error: {}: {error}{}",
                    shown(&name),
                    advice(&error)
                )?);
            }
        };
        if self.options.verbose || self.standings.len() < MOST_SUMMARIES {
            writeln!(self.log, "{}: {}", shown(&name), answer.summary)?;
        } else {
            for repair in &answer.repairs {
                writeln!(self.log, "note: {}: {repair}", shown(&name))?;
            }
        }
        if let Some(out) = self.out.take() {
            self.csv = Some(ForecastWriter::new(out, self.options.request(1).levels())?);
        }
        if let Some(csv) = &mut self.csv {
            csv.write(&name, &answer.forecast).map_err(in_file(output_name(self.options)))?;
        }
        if let (Some(store), Some(saved)) = (&mut self.store, answer.saved) {
            store.add(&name, saved)?;
        }
        if let (Some(csv), Some((series, assessments))) = (&mut self.alerts, answer.assessed) {
            csv.write(&name, &series, &assessments)?;
            self.alert_count += assessments.iter().filter(|step| step.is_alert()).count();
        }
        if let Some(entry) = answer.entry {
            self.report.add(entry);
        }
        let is_at_risk = answer.crossing.as_ref().is_some_and(Crossing::is_likely);
        self.crossings.extend(answer.crossing.map(|crossing| (name.clone(), crossing)));
        if !self.options.verbose
            && self.options.answers.is_none()
            && self.crossings.len() > 10 * MOST_LISTED
        {
            self.crossings = rank_by_risk(self.crossings.drain(..));
            self.crossings.truncate(MOST_LISTED);
        }
        self.standings.push(Standing { name, last_seen: answer.last_seen, is_at_risk });
        Ok(())
    }

    /// Returns whether every series was forecast. If none was, earlier files stay as they are.
    pub fn finish(
        mut self,
        model: &dyn Forecaster,
        loaded: Option<&Store>,
        counters: usize,
    ) -> Outcome<bool> {
        self.crossings = rank_by_risk(self.crossings);
        if let Some(csv) = self.csv.take() {
            let located = in_file(output_name(self.options));
            if let Sink::File(file) = csv.finish().map_err(&located)? {
                file.commit().map_err(located)?;
            }
            self.write_files(model, loaded)?;
        }
        self.conclude(counters)?;
        Ok(self.failed == 0)
    }

    /// The models come last: a run that fails before them can be repeated.
    fn write_files(&mut self, model: &dyn Forecaster, loaded: Option<&Store>) -> Result<(), Error> {
        if let Some(path) = &self.options.answers {
            let mut csv = Vec::new();
            write_answers(&mut csv, &self.crossings)?;
            OutputFile::write(path, &csv).map_err(in_file(path))?;
        }
        if let (Some(csv), Some(path)) = (self.alerts.take(), &self.options.anomalies) {
            csv.finish().and_then(OutputFile::commit).map_err(in_file(path))?;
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

    fn conclude(&mut self, counters: usize) -> std::io::Result<()> {
        let listed = if self.options.verbose { usize::MAX } else { MOST_LISTED };
        let now = LastSeen::latest_time(self.standings.iter().map(|standing| &standing.last_seen));
        let has_ended =
            |standing: &&Standing| now.is_some_and(|now| standing.last_seen.has_ended(now));
        let (ended, live): (Vec<_>, Vec<_>) = self.standings.iter().partition(has_ended);
        for Standing { name, last_seen, .. } in ended.iter().take(listed) {
            let time = last_seen.time.unwrap_or_default();
            writeln!(
                self.log,
                "note: {} ended at {time}, well before the rest of the input",
                shown(name)
            )?;
        }
        let ranked =
            self.crossings.iter().filter(|(_, crossing)| crossing.status() != Status::Ended);
        for (name, crossing) in ranked.take(listed) {
            writeln!(self.log, "{} {}", shown(name), crossing.finding())?;
        }
        if self.crossings.len() > 1 {
            let at_risk = live.iter().filter(|standing| standing.is_at_risk).count();
            writeln!(
                self.log,
                "{at_risk} of {} live series are past the threshold or will probably reach it",
                live.len()
            )?;
        }
        let done = self.standings.len();
        write!(self.log, "forecast {done} of {} series", done + self.failed)?;
        for (what, count) in [("counters turned into rates", counters), ("ended", ended.len())] {
            if count > 0 {
                write!(self.log, "; {what}: {count}")?;
            }
        }
        if self.options.anomalies.is_some() {
            write!(self.log, "; alerts: {}", self.alert_count)?;
        }
        writeln!(self.log)
    }
}

fn output_name(options: &Options) -> &Path {
    options.output_file().unwrap_or("standard output".as_ref())
}

/// A name comes from a file, and must not steer the terminal.
fn shown(name: &str) -> String {
    name.replace(char::is_control, " ")
}
