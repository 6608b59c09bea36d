//! What the examples of the papers share: their common options, and showing results.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use timeseries_forecast::io::{Dataset, Reader};
use timeseries_forecast::page::{Page, Table};
use timeseries_forecast::prelude::*;
use timeseries_forecast::stats;
use timeseries_forecast::text::rounded;

pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Debug, clap::Args)]
pub struct Common {
    /// A file of real data, or a folder of them
    #[arg(long, value_name = "PATH")]
    pub data: Option<PathBuf>,

    /// Use the paper's sizes and epochs
    #[arg(long)]
    pub full: bool,

    /// Where to write the page [default: the example's name, with .html]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// The results so far. Text and tables also go to the terminal.
pub struct Results {
    pub page: Page,
    pub bar: ProgressBar,
}

impl Results {
    pub fn say(&mut self, text: &str) {
        self.bar.suspend(|| println!("{text}\n"));
        self.page.text(text);
    }

    pub fn table(&mut self, table: &Table) {
        self.bar.suspend(|| println!("{table}"));
        self.page.table(table);
    }

    /// A context whose epochs or trials move the progress bar.
    pub fn context(&self, task: &str, horizon: usize, seed: u64) -> Context {
        let bar = self.bar.clone().with_message(task.to_string());
        Context::new(horizon).with_seed(seed).with_progress(move |progress| {
            if let timeseries_forecast::ProgressUnit::Epoch
            | timeseries_forecast::ProgressUnit::Trial = progress.unit
            {
                bar.set_length(progress.total as u64);
                bar.set_position(progress.done as u64);
            }
        })
    }
}

/// Runs an example, and writes its page.
pub fn run(
    title: &str,
    common: &Common,
    experiments: impl FnOnce(&mut Results) -> Outcome<()>,
) -> ExitCode {
    let path =
        common.output.clone().unwrap_or(Path::new(env!("CARGO_CRATE_NAME")).with_extension("html"));
    let mut results = Results { page: Page::new(title), bar: ProgressBar::no_length() };
    let outcome = (|| -> Outcome<()> {
        if path.exists() && path.extension().is_none_or(|extension| extension != "html") {
            return Err(format!(
                "{} exists and is not a page: choose another --output",
                path.display()
            )
            .into());
        }
        results
            .bar
            .set_style(ProgressStyle::with_template("{msg} {pos}/{len} {wide_bar} {elapsed}")?);
        experiments(&mut results)?;
        Ok(results.page.save(&path)?)
    })();
    results.bar.finish_and_clear();
    match outcome {
        Ok(()) => println!("The charts are in {}", path.display()),
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

/// The file, or the files in the folder.
pub fn files(path: &Path) -> Outcome<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
    files.retain(|file| file.is_file());
    files.sort();
    Ok(files)
}

/// The series in a table or a folder of tables.
pub fn read(reader: &Reader, path: &Path) -> Outcome<Vec<Series>> {
    usable(reader.open(files(path)?)?.into())
}

/// The series that could be read. The others are named.
pub fn usable(dataset: Dataset) -> Outcome<Vec<Series>> {
    for (name, error) in &dataset.failed {
        eprintln!("left out: {name}: {error}");
    }
    if dataset.series.is_empty() {
        Err("no series could be read".into())
    } else {
        Ok(dataset.series)
    }
}

/// The name of the data, without its folders.
pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).display().to_string()
}

/// A row: its name, then each column's mean over runs, with their standard deviation if there are several.
pub fn row(name: &str, runs: &[Vec<f64>]) -> Vec<String> {
    let cell = |column: usize| {
        let values = Vec::from_iter(runs.iter().map(|run| run[column]));
        let mean = stats::mean(&values);
        let count = values.len() as f64;
        let spread = stats::deviation(&values) * (count / (count - 1.0)).sqrt();
        match values.len() {
            _ if mean.is_nan() => "undefined".into(),
            1 => rounded(mean),
            _ => format!(
                "{} ± {}",
                rounded(mean),
                rounded(format!("{spread:.1e}").parse().unwrap_or(spread))
            ),
        }
    };
    [name.to_string()].into_iter().chain((0..runs.first().map_or(0, Vec::len)).map(cell)).collect()
}
