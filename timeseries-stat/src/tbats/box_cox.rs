//! The scale that TBATS works on.

use timeseries_core::{Error, Result, stats};

/// Brings data to about size 1, through a Box-Cox transform if there is a λ.
///
/// The transform is taken around the geometric mean, where its slope is the same for every λ. The
/// Jacobian then drops out of the likelihood, which leaves a plain sum of squares.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    pub lambda: Option<f64>,
    pub centre: f64,
    pub unit: f64,
}

impl Scale {
    pub fn of(values: &[f64], lambda: Option<f64>) -> Result<Self> {
        let mut scale =
            Self { lambda, centre: stats::mean(values), unit: stats::deviation(values) };
        scale.check(values)?;
        if lambda.is_some() {
            scale.centre *=
                stats::average(values.iter().map(|value| (value / scale.centre).ln())).exp();
        }
        Ok(scale)
    }

    pub fn check(self, values: &[f64]) -> Result<()> {
        let Some(position) = values.iter().position(|&value| self.lambda.is_some() && value <= 0.0)
        else {
            return Ok(());
        };
        let reason = "the Box-Cox transform needs positive values";
        Err(Error::InvalidValue { position, value: values[position], reason })
    }

    pub fn apply(self, value: f64) -> f64 {
        let Some(lambda) = self.lambda else { return (value - self.centre) / self.unit };
        let log = (value / self.centre).ln();
        self.centre / self.unit * stats::box_cox_of_log(log, lambda)
    }

    /// What lies below the transform's range becomes 0.
    pub fn undo(self, scaled: f64) -> f64 {
        let Some(lambda) = self.lambda else { return self.centre + self.unit * scaled };
        self.centre * stats::inverse_box_cox(scaled * self.unit / self.centre, lambda)
    }
}
