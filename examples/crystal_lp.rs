//! Reruns the experiments of CrystalLP: see `docs/papers/crystal-lp.md`.

mod support;

use std::collections::BTreeMap;
use std::io::Read;
use std::process::ExitCode;

use clap::Parser;
use support::{Common, Outcome, Results, row};
use timeseries_forecast::backtest::Scores;
use timeseries_forecast::io::{Reader, traces};
use timeseries_forecast::model::{Noise, Pretrained};
use timeseries_forecast::page::{Chart, Table};
use timeseries_forecast::papers::CrystalLp;
use timeseries_forecast::prelude::*;
use timeseries_forecast::stat::diagnostics::{Baseline, Lags, acf, adf, pacf};
use timeseries_forecast::stats;
use timeseries_forecast::text::rounded;
use timeseries_forecast::tune::{Sampler, Study};

const METRICS: [Metric; 3] = [Metric::Rmse, Metric::Mae, Metric::Mape];
/// The paper's training, validation and test points.
const SPLIT: [f64; 3] = [2488.0, 312.0, 351.0];
const SEEDS: u64 = 3;
const WINDOW: usize = 10;

/// Forecasts a device's bytes per second, one step ahead.
///
/// Data named .spc or .spc.gz is an SPC trace; anything else is a table that is already a series.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    common: Common,
    /// The unit of an SPC trace
    #[arg(long, default_value_t = 0)]
    asu: u32,
    /// The column of a table [default: its first]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    support::run("CrystalLP: storage I/O", &options.common, |results| {
        let series = load(&options, results)?;
        let [training, validation, _] = series.split(SPLIT)?;
        let known = series.slice(..training.len() + validation.len());
        let mean = rounded(stats::mean(series.values()));
        let deviation = rounded(stats::deviation(series.values()));
        results
            .say(&format!("{} points, with mean {mean} and deviation {deviation}.", series.len()));
        let arima = identify(&training, results)?;
        let recipe = search(&known, training.len(), options.common.full, results)?;
        compare(&series, known.len(), recipe, arima, results)
    })
}

fn load(options: &Options, results: &mut Results) -> Outcome<Series> {
    let Some(path) = &options.common.data else {
        results.say(
            "Data: a synthetic SPC trace from a seeded generator. Give --data for a real one.",
        );
        let trace = generate();
        return survey(|| Ok(trace.as_bytes()), 0, results);
    };
    results.say(&format!("Data: {}.", support::name_of(path)));
    if support::name_of(path).to_lowercase().trim_end_matches(".gz").ends_with(".spc") {
        return survey(|| std::fs::File::open(path), options.asu, results);
    }
    let mut reader = Reader::new();
    if let Some(column) = &options.column {
        reader = reader.column(column);
    }
    Ok(support::read(&reader, path)?.remove(0))
}

/// Requests of a few sizes, at a rate that wanders.
fn generate() -> String {
    let mut rng = Noise::new(0);
    let mut trace = String::new();
    let mut now = 0.0_f64;
    let mut busy = 0.0_f64;
    while now < 3151.5 {
        let later = now - (1.0 - rng.uniform()).ln() / (100.0 * busy.exp());
        if later.floor() > now.floor() {
            busy = 0.85 * busy + 0.1 * rng.normal();
        }
        now = later;
        trace += &format!("0,0,{},R,{now:.6}\n", 8192 * (1 + (4.0 * rng.uniform().powi(2)) as u32));
    }
    trace
}

/// Draws a trace's requests, and sums them per second.
fn survey<R: Read>(
    open: impl Fn() -> std::io::Result<R>,
    asu: u32,
    results: &mut Results,
) -> Outcome<Series> {
    let series = traces::spc_bytes_per_second(open()?, asu)?;
    let start = Chart::x_of(series.timeline(), 0);
    let width = series.len() as f64 / 1000.0;
    let mut sizes = BTreeMap::new();
    let mut arrivals = [0.0; 1000];
    traces::read_spc(open()?, |request| {
        if let Some(count) = arrivals
            .get_mut(((request.seconds - start) / width) as usize)
            .filter(|_| request.asu == asu)
        {
            *count += 1.0;
            *sizes.entry(request.bytes.div_ceil(1024)).or_insert(0.0) += 1.0;
        }
        Ok(())
    })?;
    let mut sizes = Vec::from_iter(sizes);
    sizes.sort_by(|(_, a), (_, b)| f64::total_cmp(b, a));
    sizes.truncate(12);
    sizes.sort_by_key(|&(size, _)| size);
    results.page.chart(
        &Chart::new("Requests of the commonest sizes")
            .labelled_bars(sizes.into_iter().map(|(size, count)| (format!("{size} KiB"), count))),
    );
    let arrivals = arrivals.into_iter().enumerate().map(|(bin, count)| (bin as f64 * width, count));
    results.page.chart(
        &Chart::new("Requests in each of 1,000 equal intervals")
            .x_label("seconds")
            .line("", arrivals),
    );
    Ok(series.on(Timeline::numbers(0, 1)))
}

/// ARIMA's order, chosen once: d by ADF, then p and q by AICc within the lags that stand out.
fn identify(training: &Series, results: &mut Results) -> Outcome<Arima> {
    let test = adf(training.values(), Baseline::Level, Lags::Automatic)?;
    let differences = usize::from(test.p_value > 0.05);
    let changes = Vec::from_iter(training.values().windows(2).map(|pair| pair[1] - pair[0]));
    let values = if differences == 0 { training.values() } else { &changes };
    let lags = (values.len() / 4).min(40);
    let band = 1.96 / (values.len() as f64).sqrt();
    let mut max_orders = Vec::new();
    for (name, correlogram) in [("PACF", pacf(values, lags)?), ("ACF", acf(values, lags)?)] {
        let bars = correlogram
            .values()
            .iter()
            .enumerate()
            .skip(1)
            .map(|(lag, &value)| (lag as f64, value));
        max_orders.push(bars.clone().take(4).take_while(|(_, value)| value.abs() > band).count());
        results.page.chart(
            &Chart::new(name)
                .x_label("lag")
                .bars("", bars)
                .levels("95% band of noise", [-band, band]),
        );
    }
    let orders = (0..=max_orders[0])
        .flat_map(|p| (0..=max_orders[1]).map(move |q| Arima::new(p, differences, q)));
    let fits = orders
        .filter_map(|arima| Some((arima.fit(training, &Context::new(1)).ok()?.summary(), arima)));
    let aicc =
        |summary: &timeseries_forecast::Summary| summary.parameter("AICc").unwrap_or(f64::INFINITY);
    let (summary, arima) = fits
        .min_by(|(a, _), (b, _)| aicc(a).total_cmp(&aicc(b)))
        .ok_or("no ARIMA could be fitted")?;
    results.say(&format!(
        "ADF statistic {:.2}, p = {:.3}. The baseline is {}.",
        test.statistic, test.p_value, summary.model
    ));
    Ok(arima)
}

fn rolling(series: &Series, from: usize) -> Backtest {
    Backtest::new().cutoffs(from..series.len()).refit(Refit::Never).quantiles([])
}

/// The hidden size with the lowest RMSE on the validation part, coarse and then fine.
fn search(
    known: &Series,
    validation: usize,
    full: bool,
    results: &mut Results,
) -> Outcome<CrystalLp> {
    let recipe = CrystalLp::new().window(WINDOW);
    let (sizes, step) = if full { (210..=290, 5) } else { (8..=72, 4) };
    let mut study = Study::new().sampler(Sampler::CoarseToFine(5));
    let mut dots = Vec::new();
    let best = study.minimise(12, |trial| {
        let hidden = trial.stepped_size("hidden", sizes.clone(), step);
        let run = |seed| {
            let fitted = recipe
                .hidden(hidden)
                .fit(known, &results.context(&format!("{hidden} units"), 1, seed))?;
            rolling(known, validation)
                .run(&Pretrained(fitted), known, &Context::new(1))?
                .overall(Metric::Rmse)
        };
        let runs = (0..SEEDS).map(run).collect::<Result<Vec<_>, _>>()?;
        dots.extend(runs.iter().map(|&error| (hidden as f64, error)));
        Ok(stats::mean(&runs))
    })?;
    let hidden = best.settings().size("hidden").ok_or("no size was drawn")?;
    let mut means =
        Vec::from_iter(study.records().iter().filter_map(|record| {
            Some((record.settings().size("hidden")? as f64, record.score()?))
        }));
    let order = Vec::from_iter(means.iter().map(|(size, _)| size.to_string())).join(", ");
    means.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    results.page.chart(
        &Chart::new("Validation RMSE by hidden size")
            .x_label("units")
            .line("mean", means)
            .dots("each seed", dots),
    );
    results.say(&format!("Sizes tried: {order}. The best on validation data is {hidden}."));
    Ok(recipe.hidden(hidden))
}

fn compare(
    series: &Series,
    test: usize,
    recipe: CrystalLp,
    arima: Arima,
    results: &mut Results,
) -> Outcome<()> {
    let season =
        series.seasons().into_iter().chain([60, 10]).find(|&season| season < test).unwrap_or(1);
    let networks: [(&str, &dyn Forecaster); 2] =
        [("CrystalLP", &recipe), ("simple RNN", &recipe.simple_cell())];
    let baselines: [(&str, &dyn Forecaster); 4] = [
        ("ARIMA", &arima),
        ("SVR", &Svr::new().window(WINDOW).relative()),
        ("naive", &Naive),
        (&format!("seasonal naive ({season} steps)"), &SeasonalNaive::new().period(season)),
    ];
    let shown = series.slice(test..test + 150);
    let mut chart = Chart::new("The first test points").observed("observed", &shown);
    let mut table = Table::new(
        format!("One step ahead on {} test points", series.len() - test),
        ["model", "RMSE", "MAE", "MAPE"],
    );
    for (place, (name, model)) in networks.into_iter().chain(baselines).enumerate() {
        let seeds = if place < networks.len() { SEEDS } else { 1 };
        let mut backtest = rolling(series, test);
        if name == "ARIMA" {
            backtest = backtest.refit(Refit::Always).warm_start(true);
        }
        let runs =
            (0..seeds).map(|seed| backtest.run(model, series, &results.context(name, 1, seed)));
        let runs = runs.collect::<Result<Vec<Scores>, _>>()?;
        let errors = |scores: &Scores| {
            METRICS.map(|metric| scores.overall(metric).unwrap_or(f64::NAN)).to_vec()
        };
        table = table.row(row(name, &Vec::from_iter(runs.iter().map(errors))));
        if ["CrystalLP", "ARIMA", "SVR"].contains(&name) {
            let points =
                runs[0].folds().iter().take(shown.len()).map(|fold| fold.forecast.point()[0]);
            chart = chart.values(name, shown.timeline(), &Vec::from_iter(points));
        }
    }
    results.table(&table);
    results.page.chart(&chart);
    Ok(())
}
