//! Quantile forecasts of series whose seasons are left for the model to find.

use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};
use timeseries_forecast::by_name;
use timeseries_forecast::jiff::Timestamp;
use timeseries_forecast::prelude::*;

use crate::Outcome;

#[derive(Deserialize)]
pub struct Job {
    model: String,
    /// In seconds; months if there is none.
    step: Option<u32>,
    horizon: usize,
    levels: Vec<f64>,
    series: Vec<Vec<f64>>,
}

impl Job {
    pub fn run(self) -> Outcome<Value> {
        let model = by_name(&self.model)?;
        let request = Request::new(self.horizon).with_quantiles(self.levels);
        let timeline =
            Timeline::new(Timestamp::UNIX_EPOCH, self.step.map_or(Step::Months(1), Step::seconds));
        let count = self.series.len() as f64;
        let start = Instant::now();
        let forecast = |values| -> Outcome<Vec<Vec<f64>>> {
            let forecast =
                model.forecast(Series::from(values).on(timeline.clone()), request.clone())?;
            // The point forecast stands for the median, also where that would be simulated.
            Ok(forecast
                .quantiles()
                .map(|(level, values)| {
                    if level == 0.5 { forecast.point() } else { values }.to_vec()
                })
                .collect())
        };
        let quantiles = self.series.into_iter().map(forecast).collect::<Outcome<Vec<_>>>()?;
        Ok(json!({ "ms": 1000.0 * start.elapsed().as_secs_f64() / count, "quantiles": quantiles }))
    }
}
