//! Prophet, fitted and asked for an 80% interval.

use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};
use timeseries_forecast::jiff::Timestamp;
use timeseries_forecast::stat::prophet::{Frame, Growth, Mode, Prophet};
use timeseries_forecast::{Context, stats};

use crate::Outcome;

#[derive(Deserialize)]
pub struct Job {
    growth: Growth,
    mode: Mode,
    series: Vec<Samples>,
}

/// Times are Unix seconds.
#[derive(Deserialize)]
struct Samples {
    times: Vec<i64>,
    values: Vec<f64>,
    future: Vec<i64>,
    cap: f64,
}

impl Job {
    pub fn run(&self) -> Outcome<Value> {
        let fits = self.series.iter().map(|samples| self.fit(samples));
        Ok(json!({ "fits": fits.collect::<Outcome<Vec<_>>>()? }))
    }

    fn fit(&self, samples: &Samples) -> Outcome<Value> {
        let frame =
            |times: &[i64]| Frame::new(times.iter().map(|&time| Timestamp::constant(time, 0)));
        let start = Instant::now();
        let prophet =
            Prophet::new().growth(self.growth).seasonality_mode(self.mode).cap(samples.cap);
        let model = prophet.fit_at(&frame(&samples.times), &samples.values, &Context::new(1))?;
        let future = frame(&samples.future);
        let point = model.components(&future)?.total;
        let band = model.quantiles_at(&future, &[0.1, 0.9], 0)?;
        Ok(json!({
            "ms": 1000.0 * start.elapsed().as_secs_f64(),
            "log_posterior": model.log_posterior(),
            "point": point,
            "width": stats::mean(&band[1]) - stats::mean(&band[0]),
        }))
    }
}
