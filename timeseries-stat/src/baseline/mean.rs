//! Independent values around one mean. A new value follows Student's t, since both the mean and
//! the variance are estimates.

use statrs::distribution::{ChiSquared, ContinuousCDF, StudentsT};
use timeseries_core::model::{Future, Model, Noise};
use timeseries_core::persist::Record;
use timeseries_core::{Result, Series, Summary, stats};

#[derive(Clone, Debug)]
pub(super) struct MeanModel {
    pub(super) mean: f64,
    pub(super) count: f64,
    /// The sample standard deviation, and its degrees of freedom.
    pub(super) sigma: f64,
    pub(super) degrees_of_freedom: f64,
}

impl MeanModel {
    pub fn of(values: &[f64]) -> Self {
        let count = stats::present(values).count() as f64;
        let sigma = stats::deviation(values) * (count / (count - 1.0)).sqrt();
        Self { mean: stats::mean(values), count, sigma, degrees_of_freedom: count - 1.0 }
    }
}

impl Model for MeanModel {
    const KIND: &'static str = <Self as Record>::KIND;
    const VERSION: u32 = <Self as Record>::VERSION;

    fn predict(&self, future: &Future) -> Result<Vec<f64>> {
        Ok(vec![self.mean; future.horizon()])
    }

    fn quantiles(&self, point: &[f64], levels: &[f64]) -> Option<Vec<Vec<f64>>> {
        let t = StudentsT::new(0.0, 1.0, self.degrees_of_freedom).ok()?;
        let scale = self.sigma * (1.0 + 1.0 / self.count).sqrt();
        let at = |&level: &f64| vec![self.mean + scale * t.inverse_cdf(level); point.len()];
        Some(levels.iter().map(at).collect())
    }

    fn simulator(
        &self,
        _: &Future,
        _: &[f64],
        paths: usize,
    ) -> impl FnMut(usize, &mut Noise, &mut [f64]) {
        // Each path draws its own true mean and deviation.
        let mut truths = Vec::new();
        move |_, rng, values| {
            truths.resize_with(paths, || {
                let chi_squared = ChiSquared::new(self.degrees_of_freedom)
                    .map(|law| law.inverse_cdf(rng.uniform()));
                let sigma =
                    self.sigma * (self.degrees_of_freedom / chi_squared.unwrap_or(f64::NAN)).sqrt();
                (self.mean + sigma / self.count.sqrt() * rng.normal(), sigma)
            });
            for (value, (mean, sigma)) in values.iter_mut().zip(&truths) {
                *value = mean + sigma * rng.normal();
            }
        }
    }

    fn advance(&mut self, new: &Series) -> Result<()> {
        for value in stats::present(new.values()) {
            self.count += 1.0;
            self.mean += (value - self.mean) / self.count;
        }
        Ok(())
    }

    fn restart(&self, series: &Series) -> Result<Self> {
        Ok(Self {
            sigma: self.sigma,
            degrees_of_freedom: self.degrees_of_freedom,
            ..Self::of(series.values())
        })
    }

    fn summary(&self) -> Summary {
        Summary::new("mean").with_parameter("mean", self.mean).with_parameter("sigma", self.sigma)
    }

    fn is_consistent(&self) -> bool {
        (1.0..=self.count).contains(&self.degrees_of_freedom) && self.count < 1e18
    }
}
