//! Forecasts the series in a CSV file, or two embedded data-centre traces if none is given.
//!
//! ```text
//! cargo run --release --example forecast -- cpu.csv --model ets --horizon 48 --min 0 --max 100
//! ```

mod demo;
mod options;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use options::Options;
use timeseries_forecast::forecast_many;
use timeseries_forecast::io::{Dataset, ForecastWriter, read as read_csv};
use timeseries_forecast::prelude::*;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Of a larger fleet, only the repairs are shown series by series.
const MOST_SUMMARIES: usize = 10;

fn main() -> ExitCode {
    let all_forecast = match Options::try_parse() {
        Ok(options) => run(&options, &mut io::stdout(), &mut io::stderr()),
        Err(usage) => usage.print().is_ok() && !usage.use_stderr(),
    };
    if all_forecast { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Returns whether every series was forecast.
fn run(options: &Options, out: &mut (dyn Write + Send), log: &mut (dyn Write + Send)) -> bool {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.unwrap_or(0).into());
    let outcome = pool.build().map_err(Into::into).and_then(|pool| {
        pool.install(|| match (&options.file, &options.output) {
            (None, None) => demo::show(options, out).map(|()| true),
            (None, Some(_)) => forecast(options, demo::traces()?, out, log),
            (Some(path), _) => forecast(options, read(path, options)?, out, log),
        })
    });
    outcome.unwrap_or_else(|error| {
        // If the log is closed too, the exit code is all that is left.
        let _ = writeln!(log, "error: {error}");
        false
    })
}

fn read(path: &Path, options: &Options) -> Outcome<Dataset> {
    let target = options.output.as_ref().and_then(|output| output.canonicalize().ok());
    if target.is_some() && target == path.canonicalize().ok() {
        return Err("the output would overwrite the input: choose another --output".into());
    }
    let dataset = match path.to_str() {
        Some("-") => read_csv(io::stdin()),
        _ => File::open(path).map_err(Error::from).and_then(read_csv),
    };
    Ok(dataset.map_err(|error| format!("{}: {error}", path.display()))?)
}

fn forecast(
    options: &Options,
    dataset: Dataset,
    out: &mut dyn Write,
    log: &mut dyn Write,
) -> Outcome<bool> {
    let Dataset { series, mut failed, notes, .. } = dataset;
    let fleet: Vec<Series> =
        series.into_iter().map(|series| options.declare_seasons(series)).collect();
    let (model, request) = (options.model()?, options.request(&fleet)?);
    notes.iter().try_for_each(|note| writeln!(log, "note: {note}"))?;

    let bar = progress_bar()?;
    let fits = model.fit_many(&fleet, &options.context(&request, &bar));
    bar.finish_and_clear();

    let mut models = Vec::new();
    for (series, fit) in fleet.iter().zip(fits) {
        match fit {
            Ok(fitted) => models.push((series, fitted)),
            Err(error) => failed.push((series.name().into(), error)),
        }
    }
    let batch: Vec<_> = models.iter().map(|(_, fitted)| (&**fitted, &request)).collect();
    let mut forecasts = Vec::new();
    for ((series, fitted), forecast) in models.iter().zip(forecast_many(&batch)) {
        let name = series.name().escape_debug();
        if options.verbose || fleet.len() <= MOST_SUMMARIES {
            writeln!(log, "{name}: {}", fitted.summary())?;
        } else {
            series.notes().try_for_each(|note| writeln!(log, "note: {name}: {note}"))?;
        }
        match forecast {
            Ok(forecast) => forecasts.push((series.name(), forecast)),
            Err(error) => failed.push((series.name().into(), error)),
        }
    }
    failed
        .iter()
        .try_for_each(|(name, error)| writeln!(log, "error: {}: {error}", name.escape_debug()))?;

    // With nothing to write, an earlier output file is left alone.
    if !forecasts.is_empty() {
        match options.output.as_ref().filter(|path| path.as_os_str() != "-") {
            Some(path) => (File::create(path).map_err(Error::from))
                .and_then(|file| write(file, &request, &forecasts))
                .map_err(|error| format!("{}: {error}", path.display()))?,
            None => write(out, &request, &forecasts)?,
        }
    }
    let (done, total) = (forecasts.len(), forecasts.len() + failed.len());
    writeln!(log, "forecast {done} of {total} series, {} steps ahead", request.horizon())?;
    Ok(failed.is_empty())
}

fn write(to: impl Write, request: &Request, forecasts: &[(&str, Forecast)]) -> Result<(), Error> {
    let mut writer = ForecastWriter::new(to, request.levels())?;
    forecasts.iter().try_for_each(|(name, forecast)| writer.write(name, forecast))?;
    writer.finish().map(drop)
}

/// It draws on standard error, and only if that is a terminal.
fn progress_bar() -> Outcome<ProgressBar> {
    let style = ProgressStyle::with_template("{msg} {pos}/{len} {wide_bar} {elapsed}")?;
    Ok(ProgressBar::no_length().with_style(style))
}
