//! The whole search or training of a paper's recipe.

use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};
use timeseries_forecast::Role;
use timeseries_forecast::papers::{AutoPa4Db, NLstm};
use timeseries_forecast::prelude::*;

use crate::Outcome;

#[derive(Deserialize)]
pub enum Job {
    AutoPa4Db {
        values: Vec<f64>,
        horizon: usize,
        trials: usize,
    },
    /// Tasks × (the target, then two features) × steps.
    NLstm {
        tasks: Vec<[Vec<f64>; 3]>,
        units: Vec<usize>,
        epochs: usize,
    },
}

impl Job {
    pub fn run(self) -> Outcome<Value> {
        let start = Instant::now();
        let fitted = match self {
            Self::AutoPa4Db { values, horizon, trials } => {
                let series = Series::from(values)
                    .on(Timeline::new("2026-01-05T00:00:00Z".parse()?, Step::hours(1)));
                AutoPa4Db::new()
                    .prophet_only()
                    .budget(trials)
                    .fit(&series, &Context::new(horizon))?
            }
            Self::NLstm { tasks, units, epochs } => {
                let task = |[cpu, a, b]: [Vec<f64>; 3]| {
                    Series::from(cpu).with_channel("a", Role::Past, a)?.with_channel(
                        "b",
                        Role::Past,
                        b,
                    )
                };
                let fleet = tasks.into_iter().map(task).collect::<Result<Vec<_>, _>>()?;
                NLstm::new()
                    .architecture(Architecture::n_lstm(units))
                    .epochs(epochs)
                    .fit_many(&fleet, &Context::new(1))
                    .remove(0)?
            }
        };
        Ok(
            json!({ "ms": 1000.0 * start.elapsed().as_secs_f64(), "summary": fitted.summary().to_string() }),
        )
    }
}
