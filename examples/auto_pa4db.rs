//! Reruns the experiments of AutoPA4DB: see `docs/papers/auto-pa4db.md`.

#[path = "support/azure.rs"]
mod azure;
mod support;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use support::{Common, Outcome, Results, row};
use timeseries_forecast::backtest::Scores;
use timeseries_forecast::io::{Reader, read_holidays};
use timeseries_forecast::page::{Chart, Table};
use timeseries_forecast::papers::AutoPa4Db;
use timeseries_forecast::prelude::*;
use timeseries_forecast::preprocess::{Outliers, Transform};
use timeseries_forecast::stat::prophet::ProphetModel;
use timeseries_forecast::stats;
use timeseries_forecast::tune::Study;

const BAND: [f64; 2] = [0.025, 0.975];
const MAX_DAYS_SEARCHED: usize = 150;

/// Searches on the start of each series, and scores the winner and the baselines on the rest.
///
/// Data by the hour or the day is forecast up to 30 days ahead, and finer data one hour.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    common: Common,
    /// The column to forecast [default: the first]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// A CSV file with the columns holiday and ds
    #[arg(long, value_name = "FILE")]
    holidays: Option<PathBuf>,
}

/// One series' scores: models × (WMC, MAPE, coverage, width), and models × horizons of WMC.
struct Scored {
    names: Vec<&'static str>,
    scores: Vec<Vec<f64>>,
    by_horizon: Vec<Vec<f64>>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    support::run("AutoPA4DB: trends of database metrics", &options.common, |results| {
        let mut recipe = AutoPa4Db::new().budget(if options.common.full { 50 } else { 24 });
        if let Some(path) = &options.holidays {
            recipe = recipe.holidays(read_holidays(std::fs::File::open(path)?)?);
        }
        let Some(path) = &options.common.data else {
            results.say(&format!(
                "Data: {}. First by the hour, then its last week by 5 minutes.",
                azure::CREDIT
            ));
            let minutes = azure::cpu(5)?;
            return [azure::cpu(60)?, minutes.slice(minutes.len() - 2016..)]
                .into_iter()
                .try_for_each(|series| run(&recipe, &[series], results));
        };
        let fleet = support::read(
            &Reader::new().target(options.column.as_deref().unwrap_or_default()),
            path,
        )?;
        results.say(&format!("Data: {} series from {}.", fleet.len(), support::name_of(path)));
        run(
            &recipe,
            &Vec::from_iter(fleet.into_iter().map(|series| series.with_only_channels(|_| false))),
            results,
        )
    })
}

fn run(recipe: &AutoPa4Db, fleet: &[Series], results: &mut Results) -> Outcome<()> {
    let step = fleet[0]
        .timeline()
        .step()
        .filter(|step| fleet.iter().all(|series| series.timeline().step() == Some(*step)));
    let day = (86_400.0 / step.ok_or("the series need times, and one step")?.seconds_f64())
        .round()
        .max(1.0) as usize;
    let days = fleet.iter().map(Series::len).min().unwrap_or(0) / day;
    // A horizon must leave room for folds to search on, and for others to test on.
    let mut horizons = Vec::from_iter(
        [7, 14, 21, 30].into_iter().filter(|ahead| 3 * ahead < days).map(|ahead| ahead * day),
    );
    if day > 24 || horizons.is_empty() {
        horizons = vec![if day > 24 { day / 24 } else { day }];
    }
    let horizon = horizons[horizons.len() - 1];
    results.page.heading(&format!("{horizon} steps of {} ahead", step.unwrap_or(Step::hours(1))));

    let mut all = Vec::new();
    for (place, series) in fleet.iter().enumerate() {
        match examine(recipe, series, day, &horizons, place == 0, results) {
            Ok(scores) => all.push(scores),
            Err(error) => results.say(&format!("{} is left out: {error}", series.name())),
        }
    }
    let names = &all.first().ok_or("no series could be scored")?.names;
    // The median, as MAPE has no upper end and one idle series would decide a mean.
    let median =
        |pick: &dyn Fn(&Scored) -> f64| stats::median(&Vec::from_iter(all.iter().map(pick)));
    let title = format!("On test folds, {horizon} steps ahead: the median of {} series", all.len());
    let mut table =
        Table::new(title, ["model", "WMC", "MAPE", "coverage", "band / mean", "WMC / untuned"]);
    let mut by_horizon = Chart::new("WMC by horizon").x_label("days");
    for (model, name) in names.iter().enumerate() {
        let cells = (0..4).map(|metric| median(&|scored| scored.scores[model][metric]));
        table = table.row(row(
            name,
            &[cells
                .chain([median(&|scored| scored.scores[model][0] / scored.scores[0][0])])
                .collect()],
        ));
        let points = horizons.iter().enumerate().map(|(at, steps)| {
            ((steps / day) as f64, median(&|scored| scored.by_horizon[model][at]))
        });
        if ["untuned", "AutoPA4DB", "ARIMA", "TBATS", "seasonal naive"].contains(name) {
            by_horizon = by_horizon.line(name, points);
        }
    }
    results.table(&table);
    let gain = |model: usize| {
        100.0 * (1.0 - median(&|scored| scored.scores[model][0] / scored.scores[0][0]))
    };
    let both = gain(2);
    let prepared = gain(1);
    results.say(&format!("Gain over untuned Prophet: {both:.1}%, of which {prepared:.1} from preparation and {:.1} from the model.", both - prepared));
    results.page.chart(
        &Chart::new("WMC by model").labelled_bars(
            names
                .iter()
                .enumerate()
                .map(|(model, name)| (*name, median(&|scored| scored.scores[model][0]))),
        ),
    );
    if horizons.len() > 1 {
        let table = Table::new("WMC of AutoPA4DB by horizon", ["days", "WMC"]);
        let cells = |(at, steps): (usize, &usize)| {
            row(&(steps / day).to_string(), &[vec![median(&|scored| scored.by_horizon[2][at])]])
        };
        results.table(&horizons.iter().enumerate().map(cells).fold(table, Table::row));
        results.page.chart(&by_horizon);
    }
    Ok(())
}

fn examine(
    recipe: &AutoPa4Db,
    series: &Series,
    day: usize,
    horizons: &[usize],
    in_detail: bool,
    results: &mut Results,
) -> Outcome<Scored> {
    let horizon = horizons[horizons.len() - 1];
    let known = series.slice(..(series.len() * 2 / 3).min(MAX_DAYS_SEARCHED * day));
    let context = results.context(series.name(), horizon, 0);
    let start = Instant::now();
    let fitted = recipe.fit(&known, &context)?;
    let search_time = start.elapsed();
    let study = fitted.find::<Study>().ok_or("it is constant")?;
    let best_of = |named: bool| {
        let scored = study
            .records()
            .iter()
            .filter(|record| record.is_named() == named && record.score().is_some());
        scored
            .min_by(|a, b| a.score().unwrap_or(0.0).total_cmp(&b.score().unwrap_or(0.0)))
            .ok_or("every trial of a mode failed")
    };
    let winner = study.best()?.replay(recipe.space());
    let prophet = study.records()[0].replay(recipe.space());
    let arima = study.records()[2].replay(recipe.space());
    let models: [(&str, &dyn Forecaster); 10] = [
        ("untuned", &prophet),
        ("prepared", &winner.clone().with_untuned_prophet()),
        ("AutoPA4DB", &winner),
        ("Auto mode", &best_of(true)?.replay(recipe.space())),
        ("Hyper mode", &best_of(false)?.replay(recipe.space())),
        ("ARIMA", &arima),
        ("ETS", &Ets::auto()),
        ("TBATS", &Tbats::auto()),
        ("seasonal naive", &SeasonalNaive::new()),
        ("naive", &Naive),
    ];
    let last = series.len().saturating_sub(horizon);
    let stride = if day > 24 {
        last.saturating_sub(known.len()) / 12 + 1
    } else {
        (7 * day).min(horizon.div_ceil(4)).max(1)
    };
    let test =
        Backtest::new().cutoffs((known.len()..=last).step_by(stride).take(13)).quantiles(BAND);
    let runs = models
        .iter()
        .map(|(_, model)| test.run(*model, series, &context))
        .collect::<Result<Vec<_>, _>>()?;

    if in_detail {
        let folds = recipe.backtest(&known, horizon);
        let name = series.name();
        let time = |work: &dyn Fn() -> Result<(), Error>| -> Outcome<String> {
            let start = Instant::now();
            work()?;
            Ok(format!("{:.3}", start.elapsed().as_secs_f64()))
        };
        let count = folds.run(&Naive, &known, &context)?.folds().len();
        let stages =
            Table::new(format!("Time on {} points of {name}", known.len()), ["stage", "seconds"])
                .row(["one Prophet fit".into(), time(&|| prophet.fit(&known, &context).map(drop))?])
                .row([
                    format!("Prophet's {count} folds"),
                    time(&|| folds.run(&prophet, &known, &context).map(drop))?,
                ])
                .row([
                    format!("ARIMA's {count} folds"),
                    time(&|| folds.run(&arima, &known, &context).map(drop))?,
                ])
                .row([
                    format!("the search of {} trials", study.records().len()),
                    format!("{:.3}", search_time.as_secs_f64()),
                ]);
        results.say(&format!("{name}: {}.", fitted.summary().notes[0]));
        results.table(&stages);
        let shown = series.slice(known.len().saturating_sub(horizon)..known.len() + horizon);
        for model in [2, 0] {
            let (model_name, _) = models[model];
            let chart = Chart::new(format!("{name}: the first test fold, {model_name}"))
                .observed("observed", &shown);
            results.page.chart(&chart.forecasts("forecast", [&runs[model].folds()[0].forecast]));
        }
        results.page.chart(&outliers_and_changepoints(&known)?);
    }
    let mean = stats::mean(&series.values()[known.len()..]).abs();
    let measure = |scores: &Scores| -> Result<Vec<f64>, Error> {
        // At a weight of 1, WMC is MAPE with its stand-in for zeros.
        let [wmc, mape, coverage, width] =
            [recipe.metric(), Metric::Wmc(1.0), Metric::Coverage, Metric::IntervalWidth]
                .map(|metric| scores.overall(metric));
        Ok(vec![wmc?, mape?, coverage?, width? / mean])
    };
    let up_to = |scores: &Scores| {
        horizons.iter().map(|&steps| scores.within(steps, recipe.metric())).collect()
    };
    Ok(Scored {
        names: models.map(|(name, _)| name).to_vec(),
        scores: runs.iter().map(measure).collect::<Result<_, _>>()?,
        by_horizon: runs.iter().map(up_to).collect::<Result<_, _>>()?,
    })
}

fn outliers_and_changepoints(series: &Series) -> Outcome<Chart> {
    let cleaned = Outliers::box_plot().run(series)?;
    let removed = (0..series.len()).filter(|&step| cleaned.values()[step].is_nan());
    let dots = removed.map(|step| (Chart::x_of(series.timeline(), step), series.values()[step]));
    let chart = Chart::new("Outliers, and the trend's five largest changepoints")
        .observed("observed", series);
    let mut chart = chart.dots("outliers by box plot", dots.filter(|(_, value)| !value.is_nan()));
    let variants = [("changepoints with outliers", series), ("without", &cleaned)];
    for ((name, data), direction) in variants.into_iter().zip([-1.0, 1.0]) {
        let fitted = Prophet::new().fit(data, &Context::new(1))?;
        let mut changepoints =
            fitted.find::<ProphetModel>().map(ProphetModel::changepoints).unwrap_or_default();
        changepoints.sort_by(|a, b| b.change_per_day.abs().total_cmp(&a.change_per_day.abs()));
        // Slightly apart, so that two at one time both show.
        let offset = direction
            * (Chart::x_of(series.timeline(), series.len()) - Chart::x_of(series.timeline(), 0))
            / 800.0;
        let largest =
            changepoints.iter().take(5).filter(|changepoint| changepoint.change_per_day != 0.0);
        chart = chart
            .moments(name, largest.map(|changepoint| changepoint.time.as_second() as f64 + offset));
    }
    Ok(chart)
}
