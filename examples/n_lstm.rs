//! Reruns the experiments of DPFE-n-LSTM: see `docs/papers/n-lstm.md`.

mod support;

use std::fs::File;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use rayon::prelude::*;
use support::{Common, Outcome, Results, row};
use timeseries_forecast::io::{Reader, traces::Tasks};
use timeseries_forecast::model::{Noise, Pretrained};
use timeseries_forecast::page::{Chart, Table};
use timeseries_forecast::papers::NLstm;
use timeseries_forecast::prelude::*;
use timeseries_forecast::preprocess::{Correlations, Fill, SelectFeatures, Transform};
use timeseries_forecast::{Role, stats};

const METRICS: [Metric; 4] = [Metric::Mse, Metric::Rmse, Metric::Nrmse, Metric::Mae];
const TASKS: usize = 100;
const SEEDS: u64 = 3;
const DAY: usize = 288;

/// Trains on half of 100 tasks, and scores one step ahead on the last fifth of all.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    common: Common,
    /// The layout of the data
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// The column of a table to forecast [default: its first]
    #[arg(long, value_name = "NAME")]
    target: Option<String>,
    /// Read only the target and these columns of a table
    #[arg(long, value_delimiter = ',', value_name = "NAME[,NAME]")]
    features: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// CSV, with an id column or a file per task
    Table,
    /// container_usage of Alibaba's 2017 trace
    Alibaba,
    /// task_usage of Google's 2011 trace
    Google,
}

/// Every `stride`-th task from `first` on.
#[derive(Clone, Copy)]
struct TaskGroup {
    name: &'static str,
    first: usize,
    stride: usize,
}

fn main() -> ExitCode {
    let options = Options::parse();
    support::run("n-LSTM: the CPU load of cloud tasks", &options.common, |results| {
        let tasks = load(&options, results)?;
        let seen = Vec::from_iter(tasks.iter().step_by(2).map(|task| task.slice(..split(task))));
        let are_weak = show_features(&seen, results)?;
        let window = sweep_windows(&seen[0], results)?;
        compare(&tasks, &seen, window, are_weak, options.common.full, results)
    })
}

fn split(task: &Series) -> usize {
    task.len() * 4 / 5
}

fn load(options: &Options, results: &mut Results) -> Outcome<Vec<Series>> {
    let Some(path) = &options.common.data else {
        results
            .say("Data: 100 synthetic tasks from a seeded generator. Give --data for real ones.");
        return Ok((0..TASKS as u64).map(generate).collect::<Result<_, _>>()?);
    };
    let parts = |mut tasks: Tasks| -> Outcome<Vec<Series>> {
        for file in support::files(path)? {
            tasks = File::open(&file)
                .map_err(Error::from)
                .and_then(|opened| tasks.read(opened))
                .map_err(|error| format!("{}: {error}", file.display()))?;
        }
        support::usable(tasks.finish())
    };
    let mut tasks = match options.format {
        // Many tasks are too short-lived to use.
        Format::Alibaba => parts(Tasks::alibaba_2017().at_most(10 * TASKS))?,
        Format::Google => parts(Tasks::google_2011().at_most(10 * TASKS))?,
        Format::Table => {
            let reader = options.features.iter().fold(Reader::new(), Reader::column);
            support::read(&reader.target(options.target.as_deref().unwrap_or_default()), path)?
        }
    };
    if let [one] = &tasks[..] {
        tasks = (0..one.len() / DAY).map(|day| one.slice(day * DAY..(day + 1) * DAY)).collect();
        results.say("There is one series, so each of its days counts as a task.");
    }
    let varies = |part: Series| stats::deviation(part.values()) > 0.0;
    tasks.retain(|task| {
        task.len() >= 60 && varies(task.slice(..split(task))) && varies(task.slice(split(task)..))
    });
    tasks.truncate(TASKS);
    if tasks.len() < 2 {
        return Err("this needs at least two tasks that vary, of 60 steps or more".into());
    }
    results.say(&format!("Data: {} tasks from {}.", tasks.len(), support::name_of(path)));
    Ok(tasks)
}

/// CPU that follows a queue, whose length shows one step earlier.
fn generate(seed: u64) -> Result<Series, Error> {
    let mut rng = Noise::new(seed);
    let mut demand = 0.0;
    let level = 20.0 + 40.0 * rng.uniform();
    let queue = Vec::from_iter((0..=DAY).map(|_| {
        demand = 0.8 * demand + 4.0 * rng.normal();
        level + demand
    }));
    let mut around = |values: &[f64], spread: f64| {
        Vec::from_iter(values.iter().map(|value| value + spread * rng.normal()))
    };
    let series = Series::from(around(&queue[..DAY], 2.0));
    let series = series.with_channel("queue", Role::Past, around(&queue[1..], 3.0))?;
    let series = series.with_channel("queue, resampled", Role::Past, around(&queue[1..], 3.5))?;
    let series = series.with_channel("cache misses", Role::Past, around(&queue[..DAY], 15.0))?;
    series.with_channel("disk", Role::Past, around(&[level / 10.0; DAY], 10.0))
}

/// Returns whether every feature is weak.
fn show_features(seen: &[Series], results: &mut Results) -> Outcome<bool> {
    let correlations = Correlations::of(
        &seen.iter().map(|task| Fill::Forward.run(task)).collect::<Result<Vec<_>, _>>()?,
    )?;
    let labels = Vec::from_iter(
        ["target"].into_iter().chain(correlations.channels().iter().map(String::as_str)),
    );
    results.page.heat_map("Correlations on the training rows", &labels, correlations.matrix());
    let kept = SelectFeatures::new().choose(&correlations)?;
    let are_weak = correlations
        .matrix()
        .row(0)
        .iter()
        .skip(1)
        .all(|correlation| correlation.is_nan() || correlation.abs() <= 0.5);
    let reason = if are_weak { "Every feature is weak, so all are kept" } else { "Features kept" };
    results.say(&format!("{reason}: {}.", kept.join(", ")));
    Ok(are_weak)
}

/// Picks the window with a plain LSTM, on the last fifth of one task's training part.
fn sweep_windows(task: &Series, results: &mut Results) -> Outcome<usize> {
    let mut table = Table::new("Window sweep on validation data", ["window", "RMSE"]);
    let mut best_error = f64::INFINITY;
    let mut best_window = 5;
    for (name, model) in
        [("naive", &Naive as &dyn Forecaster), ("seasonal naive", &seasonal_naive(task))]
    {
        table = table.row(row(name, &[vec![errors(model, task, 1.0, &Context::new(1))?[1]]]));
    }
    for window in [2, 3, 5, 8, 12].into_iter().filter(|window| window + 20 < split(task)) {
        let model =
            NLstm::new().architecture(Architecture::Lstm(vec![8, 14])).window(window).epochs(150);
        let run = |seed| {
            Ok(vec![errors(&model, task, 1.0, &results.context("window sweep", 1, seed))?[1]])
        };
        let runs = (0..SEEDS).map(run).collect::<Outcome<Vec<_>>>()?;
        let error = stats::mean(&runs.concat());
        if error < best_error {
            best_error = error;
            best_window = window;
        }
        table = table.row(row(&window.to_string(), &runs));
    }
    results.table(&table);
    Ok(best_window)
}

/// By the day, or by the hour where the training part holds no day.
fn seasonal_naive(task: &Series) -> SeasonalNaive {
    SeasonalNaive::new().period(if split(task) > DAY { DAY } else { 12 })
}

/// The four metrics on a task's last fifth, in units of `range`.
fn errors(
    model: &dyn Forecaster,
    task: &Series,
    range: f64,
    context: &Context,
) -> Outcome<Vec<f64>> {
    let backtest =
        Backtest::new().cutoffs(split(task)..task.len()).refit(Refit::Never).quantiles([]);
    let scores = backtest.run(model, task, context)?;
    let units = [range * range, range, 1.0, range];
    Ok(METRICS
        .iter()
        .zip(units)
        .map(|(&metric, unit)| scores.overall(metric).map_or(f64::NAN, |error| error / unit))
        .collect())
}

fn compare(
    tasks: &[Series],
    seen: &[Series],
    window: usize,
    are_weak: bool,
    full: bool,
    results: &mut Results,
) -> Outcome<()> {
    let (low, high) = stats::extent(&Vec::from_iter(seen.iter().map(Series::values)).concat());
    let (epochs, hidden) = if are_weak {
        ([150, 100, 150, 100], vec![6, 13])
    } else {
        ([130, 160, 150, 120], vec![8, 14])
    };
    let epochs = epochs.map(|count| if full { count } else { count / 2 });
    let recipe = NLstm::new().window(window);
    let networks = [
        ("n-LSTM", recipe.clone()),
        ("BP", recipe.clone().architecture(Architecture::Dense(vec![6, 12]))),
        ("LSTM", recipe.clone().architecture(Architecture::Lstm(vec![8, 14]))),
        (
            "CNN-LSTM",
            recipe.window(window.max(3)).architecture(Architecture::CnnLstm {
                filters: 32,
                kernel: 2,
                pool: 2,
                hidden,
            }),
        ),
    ];
    let on_all =
        |model: &(dyn Fn(&Series) -> Box<dyn Forecaster> + Sync)| -> Outcome<Vec<Vec<f64>>> {
            tasks
                .par_iter()
                .map(|task| errors(&model(task), task, high - low, &Context::new(1)))
                .collect()
        };
    // For each model: seeds × tasks × metrics.
    let mut scores = Vec::new();
    for ((name, network), epochs) in networks.into_iter().zip(epochs) {
        let run = |seed| {
            let fitted = network
                .clone()
                .epochs(epochs)
                .fit_many(seen, &results.context(name, 1, seed))
                .swap_remove(0)?;
            Ok((fitted.summary().model, on_all(&|_| Box::new(Pretrained(fitted.clone())))?))
        };
        let (titles, runs): (Vec<_>, Vec<_>) = (0..SEEDS).map(run).collect::<Outcome<_>>()?;
        results.say(&format!("{}: {epochs} epochs, {SEEDS} seeds.", titles[0]));
        scores.push((name, runs));
    }
    scores.push(("naive", vec![on_all(&|_| Box::new(Naive))?]));
    scores.push(("seasonal naive", vec![on_all(&|task| Box::new(seasonal_naive(task)))?]));

    let largest = |values: &[f64]| {
        let (_, max) = stats::extent(values);
        max
    };
    let groups = [
        TaskGroup { name: "all", first: 0, stride: 1 },
        TaskGroup { name: "seen", first: 0, stride: 2 },
        TaskGroup { name: "unseen", first: 1, stride: 2 },
    ];
    for (statistic, reduce) in
        [("Mean", &stats::mean as &dyn Fn(&[f64]) -> f64), ("Maximum", &largest)]
    {
        for TaskGroup { name: group, first, stride } in
            groups.into_iter().skip(usize::from(statistic == "Maximum"))
        {
            let title = format!(
                "{statistic} over {group} tasks, in scaled units, with a window of {window}"
            );
            let of_run = |run: &Vec<Vec<f64>>| {
                Vec::from_iter((0..4).map(|metric| {
                    reduce(&Vec::from_iter(
                        run[first..].iter().step_by(stride).map(|task| task[metric]),
                    ))
                }))
            };
            let table = Table::new(
                title,
                ["model".to_string()].into_iter().chain(METRICS.map(|metric| metric.to_string())),
            );
            results.table(&scores.iter().fold(table, |table, (name, runs)| {
                table.row(row(name, &Vec::from_iter(runs.iter().map(of_run))))
            }));
        }
    }
    for (place, metric) in METRICS.iter().enumerate() {
        let chart = Chart::new(format!("{metric}: the share of tasks at or below"))
            .x_label(format!("log10 {metric}"))
            .unit("%");
        results.page.chart(&scores.iter().fold(chart, |chart, (name, runs)| {
            let mut values = Vec::from_iter(
                runs.iter().flatten().map(|task| task[place]).filter(|error| *error > 0.0),
            );
            values.sort_by(f64::total_cmp);
            chart.line(
                name,
                values.iter().enumerate().map(|(rank, error)| {
                    (error.log10(), 100.0 * (rank + 1) as f64 / values.len() as f64)
                }),
            )
        }));
    }
    Ok(())
}
