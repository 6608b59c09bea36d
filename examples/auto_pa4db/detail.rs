//! One series' charts and times.

use std::time::Instant;

use timeseries_forecast::papers::AutoPa4Db;
use timeseries_forecast::prelude::*;
use timeseries_forecast::preprocess::{Outliers, Transform};
use timeseries_forecast::report::page::{Chart, Table};
use timeseries_forecast::stat::prophet::ProphetModel;

use crate::instance::{Instance, MODELS, PROPHET, Trial, UNTUNED};
use crate::support::{Outcome, Results};

type Stage<'a> = &'a dyn Fn() -> Result<(), Error>;

pub fn show(
    instance: &Instance,
    trial: &Trial,
    recipe: &AutoPa4Db,
    results: &mut Results,
) -> Outcome<()> {
    let (Instance { series, searched, .. }, horizon) = (instance, instance.horizon());
    results
        .page
        .chart(&Chart::new(format!("Figures 5 to 7: {}", series.name())).observed("", series));
    let shown = series.slice(searched.len().saturating_sub(horizon)..searched.len() + horizon);
    for model in [PROPHET, UNTUNED] {
        let chart =
            Chart::new(format!("Figures 2 and 3: the first later fold, by {}", MODELS[model]));
        results.page.chart(
            &chart.observed("observed", &shown).forecasts("forecast", [&trial.forecasts[model]]),
        );
    }
    results.page.chart(&outliers_and_changepoints(searched)?);

    let (folds, context) = (recipe.backtest(searched, horizon), Context::new(horizon));
    let stages: [(&str, Stage<'_>); 3] = [
        ("one Prophet fit", &|| trial.untuned.fit(searched, &context).map(drop)),
        ("Prophet's folds", &|| folds.run(&trial.untuned, searched, &context).map(drop)),
        ("ARIMA's folds", &|| folds.run(&trial.arima, searched, &context).map(drop)),
    ];
    let mut table =
        Table::new(format!("Table 6: the time on {} points", searched.len()), ["stage", "seconds"]);
    for (stage, work) in stages {
        let start = Instant::now();
        work()?;
        table = table.row([stage.into(), format!("{:.3}", start.elapsed().as_secs_f64())]);
    }
    results
        .table(&table.row(["both searches, on one core".into(), format!("{:.3}", trial.seconds)]));
    Ok(())
}

fn outliers_and_changepoints(series: &Series) -> Outcome<Chart> {
    let cleaned = Outliers::box_plot().run(series)?;
    let removed = (0..series.len()).filter(|&step| cleaned.values()[step].is_nan());
    let dots = removed.map(|step| (Chart::x_of(series.timeline(), step), series.values()[step]));
    let chart = Chart::new("Figures 4 and 13: outliers, and the trend's five largest changepoints")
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
