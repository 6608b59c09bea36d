//! Forecasts the series in some files, or two embedded data-centre traces if none is given.
//!
//! ```text
//! cargo run --release --example forecast -- disk.csv --horizon 30d --threshold 90 --report disk.html
//! ```

mod demo;
mod options;
mod results;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use options::Options;
use results::{Answer, Results};
use timeseries_forecast::fleet::{Fleet, Store};
use timeseries_forecast::io::Reader;
use timeseries_forecast::prelude::*;
use timeseries_forecast::{Unit, registry};

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Members<'a> = Box<dyn Iterator<Item = (String, Result<Series, Error>)> + Send + 'a>;

fn main() -> ExitCode {
    let all_forecast = match Options::try_parse() {
        Ok(options) => run(&options, &mut io::stdout(), &mut io::stderr()),
        Err(usage) => usage.print().is_ok() && !usage.use_stderr(),
    };
    if all_forecast { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Returns whether every series was forecast.
fn run(options: &Options, out: &mut (dyn Write + Send), log: &mut (dyn Write + Send)) -> bool {
    let files = [&options.load, &options.output, &options.report, &options.save];
    let is_demo = options.files.is_empty()
        && files.iter().all(|own| own.is_none())
        && options.threshold().is_none();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.unwrap_or(0).into());
    let outcome = pool.build().map_err(Into::into).and_then(|pool| {
        options.check()?;
        pool.install(|| {
            if is_demo {
                demo::show(options, out).map(|()| true)
            } else {
                forecast(options, out, log)
            }
        })
    });
    outcome.unwrap_or_else(|error| {
        // If the log is closed too, the exit code is all that is left.
        let _ = writeln!(log, "error: {error}{}", error.downcast_ref().map_or("", advice));
        false
    })
}

/// The option that settles what the library found ambiguous.
fn advice(error: &Error) -> &'static str {
    match error {
        Error::InFile { cause, .. } => advice(cause),
        Error::Ambiguous { setting: "date order", .. } => " with --date-order dmy, mdy or ymd",
        Error::Ambiguous { .. } => " with --decimal-mark point or comma",
        _ => "",
    }
}

fn forecast(
    options: &Options,
    out: &mut (dyn Write + Send),
    log: &mut (dyn Write + Send),
) -> Outcome<bool> {
    check_outputs(options)?;
    let store = options
        .load
        .as_ref()
        .map(|path| Store::open(path, registry()).map_err(in_file(path)))
        .transpose()?;
    let (members, notes): (Members<'_>, Vec<String>) = match (&options.files[..], &store) {
        ([], None) => (
            Box::new(demo::traces()?.into_iter().map(|own| (own.name().into(), Ok(own)))),
            vec![demo::CREDIT.into()],
        ),
        ([], Some(store)) => (
            Box::new(store.names().map(|name| (name.into(), Ok(Series::default().named(name))))),
            Vec::new(),
        ),
        (files, _) => {
            let reader = store.iter().fold(options.reader(), Reader::resume);
            let stream = if files == [Path::new("-")] {
                reader.stream(io::stdin())?
            } else {
                reader.open(files)?
            };
            let notes = stream.notes().to_vec();
            (Box::new(stream), notes)
        }
    };

    let bar = ProgressBar::new_spinner()
        .with_style(ProgressStyle::with_template("{pos} series {msg} {elapsed}")?);
    let shown = bar.clone();
    let context = Context::new(1).with_seed(options.seed).with_progress(move |progress| {
        match progress.unit {
            Unit::Series => shown.inc(1),
            unit => shown.set_message(format!("{unit:?} {}/{}", progress.done, progress.total)),
        }
    });
    let (model, mut results) = (options.model()?, Results::new(options, &notes, out, log)?);
    let fleet = store
        .iter()
        .fold(Fleet::new(&model, context), Fleet::resume)
        .horizon(|series, next| options.horizon(series, next));
    let members =
        members.map(|(name, series)| (name, series.map(|own| options.declare_seasons(own))));
    fleet.run(
        members,
        |member| Answer::of(member, options),
        |name, answer| bar.suspend(|| results.take(&name, answer)),
    )?;
    bar.finish_and_clear();
    results.finish(&model, store.as_ref())
}

fn check_outputs(options: &Options) -> Outcome<()> {
    let real = |path: &PathBuf| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .ok()
            .filter(|own| own.is_file() || !own.exists())
    };
    let mut taken = Vec::from_iter(options.files.iter().filter_map(real));
    let output = options.output.clone().filter(|path| path.as_os_str() != "-");
    for (option, path) in
        [("--save", &options.save), ("--output", &output), ("--report", &options.report)]
    {
        let path = path.as_ref().and_then(real);
        if let Some(folder) = path.as_deref().and_then(Path::parent).filter(|own| !own.is_dir()) {
            return Err(format!("{option}: the folder {} does not exist", folder.display()).into());
        } else if path.as_ref().is_some_and(|own| taken.contains(own)) {
            return Err(format!(
                "{option} would overwrite the input, or another output: choose another file"
            )
            .into());
        }
        taken.extend(path.into_iter().chain(options.load.as_ref().and_then(real)));
    }
    Ok(())
}

fn in_file(path: &Path) -> impl Fn(Error) -> Error {
    move |cause| Error::InFile { path: path.into(), cause: Box::new(cause) }
}
