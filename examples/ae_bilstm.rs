//! Reruns the experiments of the AE-stacked hybrid LSTM: see `docs/papers/ae-bilstm.md`.

#[path = "support/azure.rs"]
mod azure;
mod support;

use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use support::{Common, Outcome, Results, row};
use timeseries_forecast::backtest::Scores;
use timeseries_forecast::io::Reader;
use timeseries_forecast::model::Pretrained;
use timeseries_forecast::nn::{Activation, Layer, NeuralModel};
use timeseries_forecast::page::{Chart, Table};
use timeseries_forecast::papers::AeBiLstm;
use timeseries_forecast::prelude::*;
use timeseries_forecast::stats;

const METRICS: [Metric; 6] =
    [Metric::Mse, Metric::Rmse, Metric::Mae, Metric::Mape, Metric::Smape, Metric::R2];
const SEEDS: u64 = 3;

/// Forecasts each day of the last fifth of a link's traffic from the days before it.
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    common: Common,
    /// The column to forecast, then any others to read [default: all, and the first is forecast]
    #[arg(long, value_delimiter = ',', value_name = "NAME[,NAME]")]
    columns: Vec<String>,
    /// Steps in a day, for data without times
    #[arg(long, default_value_t = 288, value_parser = clap::value_parser!(u16).range(2..))]
    day: u16,
    /// Epochs [default: 30; 300 with --full]
    #[arg(long)]
    epochs: Option<usize>,
    /// Steps between training windows [default: so that there are about 400; 1 with --full]
    #[arg(long)]
    stride: Option<usize>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    support::run("An autoencoder with a BiLSTM: link traffic", &options.common, |results| {
        let series = load(&options, results)?;
        let full = options.common.full;
        let day = series.seasons()[0];
        let test = series.len() * 4 / 5;
        let epochs = options.epochs.unwrap_or(if full { 300 } else { 30 });
        // An odd stride starts windows at more times of day.
        let stride = options.stride.unwrap_or(if full { 1 } else { (test / 500) | 1 });
        let networks = networks(day, if full { 1 } else { 4 });
        let sizes = if full { "the paper's sizes" } else { "a quarter of the paper's sizes" };
        results.say(&format!("{} steps, {day} a day, {} channels; {sizes}, {epochs} epochs, a stride of {stride}, {SEEDS} seeds.", series.len(), 1 + series.channels().count()));

        let [(_, hybrid), ..] = &networks;
        let recipe = AeBiLstm::new().epochs(epochs).stride(stride).architecture(hybrid.clone());
        let known = series.slice(..test);
        let days = [2, 3, 4, 6, 8, 10]
            .into_iter()
            .filter(|days| 2 * days * day < test)
            .map(|days| days as f64);
        let days = sweep(
            "k, the days looked at",
            days,
            |days| recipe.clone().days(days as usize),
            &known,
            results,
        )?;
        let recipe = recipe.days(days as usize);
        let rate = sweep(
            "learning rate",
            [0.001, 0.002, 0.01, 0.02],
            |rate| recipe.clone().learning_rate(rate),
            &known,
            results,
        )?;
        let recipe = recipe.learning_rate(rate);
        results.say(&format!("Chosen on validation data: k = {days}, and a rate of {rate}."));
        let hybrids = compare(&recipe, networks, &series, test, results)?;
        update(&recipe, &hybrids, &series, test, results)
    })
}

fn load(options: &Options, results: &mut Results) -> Outcome<Series> {
    let Some(path) = &options.common.data else {
        results.say(&format!(
            "Data, by the hour: {}. Give --data for a link's traffic.",
            azure::CREDIT
        ));
        return Ok(azure::cpu(60)?);
    };
    let reader = options.columns.iter().fold(Reader::new(), Reader::column);
    let series =
        support::read(&reader.target(options.columns.first().map_or("", String::as_str)), path)?
            .remove(0);
    results.say(&format!("Data: {}.", support::name_of(path)));
    Ok(if series.seasons().is_empty() { series.with_seasons([options.day.into()]) } else { series })
}

/// The hybrid and its baselines, with sizes divided by `shrink`.
fn networks(day: usize, shrink: usize) -> [(&'static str, Architecture); 4] {
    let small = 96 / shrink;
    let large = 120 / shrink;
    let wavelet = Layer::Activation(Activation::Morlet);
    [
        (
            "hybrid",
            Architecture::AeLstm {
                encoder: vec![8, 4],
                bidirectional: [small, large],
                hidden: large,
                dropout: 0.2,
            },
        ),
        ("LSTM", Architecture::ByPhase(vec![Layer::Lstm(large)])),
        (
            "wavelet network",
            Architecture::ByPhase(vec![
                Layer::Dense(small),
                wavelet.clone(),
                Layer::Dense(small),
                wavelet,
            ]),
        ),
        (
            "seq2seq",
            Architecture::ByPhase(vec![
                Layer::Gru(small),
                Layer::Last(1),
                Layer::Repeat(day),
                Layer::Gru(16),
            ]),
        ),
    ]
}

/// Each whole day from step `from` on, without a new fit.
fn days_from(from: usize, model: &dyn Forecaster, series: &Series) -> Result<Scores, Error> {
    let day = series.seasons()[0];
    let cutoffs = (from..=series.len().saturating_sub(day)).step_by(day);
    Backtest::new().cutoffs(cutoffs).refit(Refit::Never).quantiles([]).run(
        model,
        series,
        &Context::new(day),
    )
}

fn baselines() -> [(&'static str, Box<dyn Forecaster>); 2] {
    [("naive", Box::new(Naive)), ("seasonal naive", Box::new(SeasonalNaive::new()))]
}

/// The value with the lowest RMSE on the last fifth of `known`, which training holds out.
fn sweep(
    name: &str,
    values: impl IntoIterator<Item = f64>,
    recipe: impl Fn(f64) -> AeBiLstm,
    known: &Series,
    results: &mut Results,
) -> Outcome<f64> {
    let error = |model: &dyn Forecaster| {
        days_from(known.len() - known.len() / 6, model, known)?.overall(Metric::Rmse)
    };
    let mut table = Table::new(format!("Validation error by {name}"), [name, "RMSE"]);
    let mut means = vec![];
    let mut dots = vec![];
    for value in values {
        let context = |seed| results.context(&format!("{name}: {value}"), known.seasons()[0], seed);
        let runs = (0..SEEDS)
            .map(|seed| Ok(vec![error(&Pretrained(recipe(value).fit(known, &context(seed))?))?]));
        let runs = runs.collect::<Outcome<Vec<_>>>()?;
        table = table.row(row(&value.to_string(), &runs));
        means.push((value, stats::mean(&runs.concat())));
        dots.extend(runs.iter().map(|run| (value, run[0])));
    }
    for (name, model) in baselines() {
        table = table.row(row(name, &[vec![error(&model)?]]));
    }
    results.table(&table);
    let &(best, _) =
        means.iter().min_by(|(_, a), (_, b)| a.total_cmp(b)).ok_or("the series is too short")?;
    results.page.chart(
        &Chart::new(format!("Validation RMSE by {name}"))
            .x_label(name)
            .line("mean", means)
            .dots("each seed", dots),
    );
    Ok(best)
}

/// Returns the hybrid of each seed.
fn compare(
    recipe: &AeBiLstm,
    networks: [(&str, Architecture); 4],
    series: &Series,
    test: usize,
    results: &mut Results,
) -> Outcome<Vec<Box<dyn Fitted>>> {
    let day = series.seasons()[0];
    let mut hybrids = Vec::new();
    let measure =
        |scores: &Scores| METRICS.map(|metric| scores.overall(metric).unwrap_or(f64::NAN)).to_vec();
    let mut table = Table::new(
        "A day ahead on the last fifth",
        ["model".to_string()].into_iter().chain(METRICS.map(|metric| metric.to_string())),
    );
    let mut curves = ["Training", "Validation"].map(|part| {
        Chart::new(format!("{part} loss of the first seed, as log10")).x_label("epoch")
    });
    let mut days =
        Chart::new("The first test days").observed("observed", &series.slice(test..test + 5 * day));
    for (name, architecture) in networks {
        let model = recipe.clone().architecture(architecture);
        let fits = (0..SEEDS)
            .map(|seed| model.fit(&series.slice(..test), &results.context(name, day, seed)));
        let fits = fits.collect::<Result<Vec<_>, _>>()?;
        let runs = fits
            .iter()
            .map(|fitted| days_from(test, &Pretrained(fitted.clone()), series))
            .collect::<Result<Vec<_>, _>>()?;
        table = table.row(row(name, &Vec::from_iter(runs.iter().map(measure))));
        days = days.forecasts(name, runs[0].folds().iter().take(5).map(|fold| &fold.forecast));
        let curve = fits[0].find::<NeuralModel>().ok_or("the series is constant")?.curve();
        for (chart, losses) in curves.iter_mut().zip([&curve.training, &curve.validation]) {
            *chart = std::mem::take(chart)
                .line(name, (1..).map(f64::from).zip(losses.iter().map(|loss| loss.log10())));
        }
        if hybrids.is_empty() {
            hybrids = fits;
        }
    }
    for (name, model) in baselines() {
        table = table.row(row(name, &[measure(&days_from(test, &model, series)?)]));
    }
    results.table(&table);
    results.page.chart(&curves[0]).chart(&curves[1]).chart(&days);
    Ok(hybrids)
}

/// Takes in the first half of the test part three ways, and scores on the second.
fn update(
    recipe: &AeBiLstm,
    hybrids: &[Box<dyn Fitted>],
    series: &Series,
    test: usize,
    results: &mut Results,
) -> Outcome<()> {
    let middle = test.midpoint(series.len());
    let day = series.seasons()[0];
    let known = series.slice(..middle);
    let mut table =
        Table::new("After half of the test part has arrived", ["hybrid", "RMSE", "seconds"]);
    for way in ["as it was", "updated", "trained anew"] {
        let run = |(seed, old): (u64, Box<dyn Fitted>)| {
            let context = results.context(way, day, seed);
            let start = Instant::now();
            let fitted = match way {
                "as it was" => old,
                "updated" => recipe.refit(&*old, &known, &context)?,
                _ => recipe.fit(&known, &context)?,
            };
            let seconds = (1000.0 * start.elapsed().as_secs_f64()).round() / 1000.0;
            Ok(vec![
                days_from(middle, &Pretrained(fitted), series)?.overall(Metric::Rmse)?,
                seconds,
            ])
        };
        table = table
            .row(row(way, &(0..).zip(hybrids.to_vec()).map(run).collect::<Outcome<Vec<_>>>()?));
    }
    for (name, model) in baselines() {
        table = table
            .row(row(name, &[vec![days_from(middle, &model, series)?.overall(Metric::Rmse)?]]));
    }
    results.table(&table);
    Ok(())
}
