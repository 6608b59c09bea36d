//! Fitting and forecasting with an 80% interval, series after series.

use std::time::Instant;

use anofox_forecast::core::TimeSeries;
use anofox_forecast::models::Forecaster as Anofox;
use anofox_forecast::models::arima::AutoARIMA;
use anofox_forecast::models::exponential::AutoETS;
use anofox_forecast::models::tbats::AutoTBATS;
use augurs::ets::AutoETS as AugursEts;
use augurs::mstl::MSTLModel;
use augurs::{Fit, Predict};
use chrono::{DateTime, TimeDelta};
use serde::Deserialize;
use serde_json::{Value, json};
use timeseries_forecast::{Forecaster, Request, Series, by_name};

use crate::Outcome;

#[derive(Deserialize)]
pub struct Job {
    library: String,
    model: String,
    seasons: Vec<usize>,
    horizon: usize,
    series: Vec<Vec<f64>>,
}

impl Job {
    /// A series that fails gets no forecast.
    pub fn run(&self) -> Outcome<Value> {
        let forecast = match self.library.as_str() {
            "ours" => Self::ours,
            "anofox-forecast" => Self::anofox,
            "augurs" => Self::augurs,
            other => return Err(format!("unknown library {other}").into()),
        };
        let start = Instant::now();
        let forecasts: Vec<_> =
            self.series.iter().map(|values| forecast(self, values).ok()).collect();
        let ms = 1000.0 * start.elapsed().as_secs_f64() / self.series.len() as f64;
        Ok(json!({ "ms": ms, "forecasts": forecasts }))
    }

    fn ours(&self, values: &[f64]) -> Outcome<Vec<f64>> {
        let series = Series::from(values).with_seasons(self.seasons.clone());
        let request = Request::new(self.horizon).with_quantiles([0.1, 0.9]);
        Ok(by_name(&self.model)?.forecast(series, request)?.point().to_vec())
    }

    fn augurs(&self, values: &[f64]) -> Outcome<Vec<f64>> {
        let model =
            MSTLModel::new(self.seasons.clone(), AugursEts::non_seasonal().into_trend_model());
        Ok(model.fit(values)?.predict(self.horizon, 0.8)?.point)
    }

    fn anofox(&self, values: &[f64]) -> Outcome<Vec<f64>> {
        let mut model: Box<dyn Anofox> = match self.model.as_str() {
            "ets" => Box::new(AutoETS::with_period(self.seasons[0])),
            "arima" => Box::new(AutoARIMA::seasonal(self.seasons[0])),
            "tbats" => Box::new(AutoTBATS::new(self.seasons.clone())),
            other => return Err(format!("unknown model {other}").into()),
        };
        let times =
            (0..values.len() as i64).map(|hour| DateTime::UNIX_EPOCH + TimeDelta::hours(hour));
        model.fit(&TimeSeries::univariate(times.collect(), values.to_vec())?)?;
        Ok(model.predict_with_intervals(self.horizon, 0.8)?.primary().to_vec())
    }
}
