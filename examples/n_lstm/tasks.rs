//! The tasks to forecast.

use std::fs::File;

use timeseries_forecast::io::{Reader, traces::Tasks};
use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;
use timeseries_forecast::{Role, stats};

use crate::support::{self, Outcome, Results};
use crate::{Format, Options};

const TASKS: usize = 100;
const DAY: usize = 288;

/// The first step of the test part.
pub fn split(task: &Series) -> usize {
    task.len() * 4 / 5
}

/// In a random order.
pub fn load(options: &Options, results: &mut Results) -> Outcome<Vec<Series>> {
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
    tasks = support::shuffled(tasks);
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
