//! A series and its regressors, scaled for estimation.

use std::iter::zip;

use timeseries_core::{Result, Role, Series, stats};

use super::Order;
use crate::numeric::Regression;
use crate::numeric::polynomial::terms;

/// A column of the regression, as (raw − centre) / scale.
#[derive(Clone, Debug)]
pub(super) struct Column {
    pub source: Source,
    pub centre: f64,
    pub scale: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Source {
    Mean,
    /// The step's position in the series.
    Drift,
    Channel(String),
}

impl Column {
    /// The scaled values for `len` steps from `start`, given a way to look up a channel.
    pub fn values<'a>(
        &self,
        start: usize,
        len: usize,
        channel: impl FnOnce(&str) -> Result<&'a [f64]>,
    ) -> Result<Vec<f64>> {
        let raw = match &self.source {
            Source::Mean => vec![1.0; len],
            Source::Drift => (0..len).map(|step| start as f64 + step as f64).collect(),
            Source::Channel(name) => channel(name)?.to_vec(),
        };
        Ok(raw.into_iter().map(|value| (value - self.centre) / self.scale).collect())
    }
}

/// Everything that depends on the differencing and the constant, but not on the ARMA orders.
pub(super) struct Data {
    /// The target is (value − centre) / scale, and its differences are of size 1.
    pub centre: f64,
    pub scale: f64,
    pub columns: Vec<Column>,
    /// Regressors that are constant or repeat others.
    pub dropped: Vec<String>,
    /// The target and then each column. A step with a missing regressor has a missing target.
    pub levels: Vec<Vec<f64>>,
    pub differenced: Vec<Vec<f64>>,
    /// The columns' coefficients by least squares on the differences.
    pub first_guess: Vec<f64>,
}

impl Data {
    pub fn new(series: &Series, order: Order) -> Result<Self> {
        let differencing = order.differencing();
        // A shift is harmless only if a mean or a difference takes it out again.
        let may_centre = order.constant || order.differences() > 0;
        let measure = |raw: &[f64]| {
            let centre = if may_centre { stats::mean(raw) } else { 0.0 };
            let centred: Vec<f64> = raw.iter().map(|value| value - centre).collect();
            let root_mean_square =
                |values: &[f64]| stats::average(values.iter().map(|value| value * value)).sqrt();
            let of_changes = root_mean_square(&difference(&centred, &differencing));
            let of_levels = root_mean_square(&centred);
            // Differences that are only rounding must not be blown up to look like data.
            (
                centre,
                if of_changes > 1e-9 * of_levels {
                    of_changes
                } else {
                    of_levels.max(f64::MIN_POSITIVE)
                },
            )
        };
        let (centre, scale) = measure(series.values());
        let mut levels =
            vec![Vec::from_iter(series.values().iter().map(|value| (value - centre) / scale))];

        let constant = order.constant.then(|| match order.differences() {
            0 => Column { source: Source::Mean, centre: 0.0, scale: 1.0 },
            _ => Column { source: Source::Drift, centre: 0.0, scale: order.lost() as f64 },
        });
        let regressors =
            series.channels().filter(|(_, role, _)| *role == Role::Ahead).map(|(name, _, raw)| {
                let (centre, scale) = measure(raw);
                Column { source: Source::Channel(name.into()), centre, scale }
            });
        let mut columns: Vec<Column> = constant.into_iter().chain(regressors).collect();
        for column in &columns {
            levels.push(column.values(0, series.len(), |name| series.channel(name))?);
        }
        let mut differenced: Vec<Vec<f64>> =
            levels.iter().map(|values| difference(values, &differencing)).collect();

        let complete = (0..differenced[0].len())
            .filter(|&t| differenced.iter().all(|values| !values[t].is_nan()));
        let row =
            |t: usize| (differenced[1..].iter().map(move |column| column[t]), differenced[0][t]);
        let regression = Regression::of_rows(columns.len(), complete.map(row));
        let mut first_guess = regression.coefficients();
        let mut dropped = Vec::new();
        for index in (0..columns.len()).rev() {
            let is_flat = stats::present(&differenced[index + 1]).all(|change| change.abs() < 1e-9);
            if let Source::Channel(name) = &columns[index].source
                && (is_flat || !regression.uses(index))
            {
                dropped.insert(0, name.clone());
                columns.remove(index);
                first_guess.remove(index);
                levels.remove(index + 1);
                differenced.remove(index + 1);
            }
        }
        Ok(Self { centre, scale, columns, dropped, levels, differenced, first_guess })
    }

    pub fn has_gaps(&self) -> bool {
        self.levels.iter().flatten().any(|value| value.is_nan())
    }
}

/// The first of `table`, less the others times their coefficients.
pub(super) fn less_regression(table: &[Vec<f64>], coefficients: &[f64]) -> Vec<f64> {
    let mut rest = table[0].clone();
    for (column, coefficient) in zip(&table[1..], coefficients) {
        zip(&mut rest, column).for_each(|(value, x)| *value -= coefficient * x);
    }
    rest
}

pub(super) fn difference(values: &[f64], differencing: &[f64]) -> Vec<f64> {
    let terms = terms(differencing);
    let at = |t: usize| values[t] + terms.iter().map(|&(lag, c)| c * values[t - lag]).sum::<f64>();
    (differencing.len()..values.len()).map(at).collect()
}
