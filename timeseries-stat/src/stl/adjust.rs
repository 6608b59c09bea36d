//! Seasonal adjustment as a step of a pipeline.

use serde::{Deserialize, Serialize};
use timeseries_core::persist::{Registry, Saved};
use timeseries_core::preprocess::{FittedTransform, Transform};
use timeseries_core::{Forecast, Result, Series, Summary};

use super::Stl;

const KIND: &str = "seasonal-adjustment";

/// As a step of a pipeline, it takes the seasons out and adds their last cycle to the forecast.
impl Transform for Stl {
    fn fit(&self, training: &Series) -> Result<Box<dyn FittedTransform>> {
        self.check()?;
        let periods = self.periods_of(training);
        let declared = if self.periods.is_none() { training.seasons() } else { Vec::new() };
        let too_long = declared.into_iter().filter(|period| !periods.contains(period)).collect();
        Ok(Box::new(Adjustment {
            stl: self.clone().periods(periods),
            cycles: Vec::new(),
            too_long,
        }))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Adjustment {
    stl: Stl,
    /// Each season's last cycle, and the place in it of the next step.
    cycles: Vec<(Vec<f64>, usize)>,
    too_long: Vec<usize>,
}

impl Adjustment {
    fn seasons_at(&self, step: usize) -> f64 {
        self.cycles.iter().map(|(cycle, phase)| cycle[(phase + step) % cycle.len()]).sum()
    }
}

impl FittedTransform for Adjustment {
    fn apply(&mut self, series: &Series) -> Result<Series> {
        if self.stl.periods_of(series).is_empty() {
            return Ok(series.clone().with_seasons([]));
        }
        let parts = self.stl.decompose(series)?;
        let last_cycle =
            |(period, values): (usize, &[f64])| (values[values.len() - period..].to_vec(), 0);
        self.cycles = parts.seasons().map(last_cycle).collect();
        series.clone().with_seasons([]).with_values(parts.adjusted())
    }

    fn advance(&mut self, new: &Series) -> Result<Series> {
        let adjusted =
            new.values().iter().enumerate().map(|(step, value)| value - self.seasons_at(step));
        let adjusted = new.clone().with_values(adjusted.collect());
        self.cycles
            .iter_mut()
            .for_each(|(cycle, phase)| *phase = (*phase + new.len()) % cycle.len());
        adjusted
    }

    fn undo(&self, forecast: Forecast) -> Result<Forecast> {
        let seasons: Vec<f64> = (0..forecast.horizon()).map(|step| self.seasons_at(step)).collect();
        forecast.map_by_step(|step, value| value + seasons[step])
    }

    fn describe(&self, mut summary: Summary) -> Summary {
        let periods: Vec<String> =
            self.cycles.iter().map(|(cycle, _)| cycle.len().to_string()).collect();
        if !periods.is_empty() {
            summary.model = format!("MSTL[{}] + {}", periods.join(","), summary.model);
            let kind =
                if self.stl.rounds().1 > 0 { "robust decomposition" } else { "decomposition" };
            summary
                .notes
                .push(format!("seasons of {} steps are modelled by {kind}", periods.join(" and ")));
        }
        summary
            .with_notes(self.too_long.iter().map(|&period| crate::seasons::too_short_for(period)))
    }

    fn to_saved(&self) -> Result<Saved> {
        Saved::new(KIND, self)
    }
}

pub(crate) fn register(registry: Registry) -> Registry {
    registry.with_transform(KIND, |saved, _| {
        let adjustment: Adjustment = saved.state()?;
        let in_range = adjustment.cycles.iter().all(|(cycle, phase)| *phase < cycle.len());
        if in_range { Ok(Box::new(adjustment)) } else { Err(saved.inconsistent()) }
    })
}
