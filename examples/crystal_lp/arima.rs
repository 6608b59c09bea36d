//! The order of the ARIMA baseline.

use timeseries_forecast::prelude::*;
use timeseries_forecast::report::page::Chart;
use timeseries_forecast::stat::diagnostics::{Baseline, Lags, acf, adf, pacf};

use crate::support::{Outcome, Results};

/// ARIMA's order, chosen once: d by ADF, then p and q by AICc within the lags that stand out.
pub fn identify(training: &Series, results: &mut Results) -> Outcome<Arima> {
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
            &Chart::new(format!("Figure 2: the {name}, with d = {differences}"))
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
