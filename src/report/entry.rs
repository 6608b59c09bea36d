//! What a report knows of one series.

use std::cmp::Ordering;

use crate::capacity::{Crossing, Outlook, Threshold};
use crate::page::quantity;
use crate::{Fitted, Forecast, Result, Series, Summary, stats};

/// One series of a [`Report`](super::Report). Making it is the slow part, which can run in parallel.
#[derive(Clone, Debug)]
pub struct Entry {
    pub(super) standing: Standing,
    pub(super) series: Series,
    pub(super) forecast: Forecast,
    pub(super) summary: Summary,
}

/// A row of the ranking.
#[derive(Clone, Debug)]
pub(super) struct Standing {
    pub name: String,
    unit: String,
    pub latest: f64,
    /// The horizon's median peak, and the one that is passed one time in twenty.
    pub peaks: [f64; 2],
    /// The history's peak, without its rarest hundredth.
    past_peak: f64,
    pub crossing: Option<Crossing>,
    error_ratio: Option<f64>,
}

impl Entry {
    /// Forecasts `horizon` steps with a model that stands at the end of `series`.
    pub fn new(
        series: &Series,
        fitted: &dyn Fitted,
        horizon: usize,
        threshold: Option<Threshold>,
    ) -> Result<Self> {
        let (outlook, summary) = (Outlook::of(fitted, horizon)?, fitted.summary());
        let standing = Standing {
            name: series.name().into(),
            unit: series.unit().into(),
            latest: stats::present(series.values()).next_back().unwrap_or(f64::NAN),
            peaks: [outlook.peak(0.5)?, outlook.peak(0.95)?],
            past_peak: stats::quantiles(series.values(), [0.99])[0],
            crossing: threshold.map(|own| outlook.crossing(own)).transpose()?,
            error_ratio: summary.parameter("error / seasonal naive"),
        };
        let forecast = fitted
            .forecast(&crate::Request::new(horizon).with_quantiles([0.025, 0.1, 0.9, 0.975]))?;
        Ok(Self { standing, series: series.clone(), forecast, summary })
    }

    /// When it reaches the threshold, if one was given.
    pub fn crossing(&self) -> Option<&Crossing> {
        self.standing.crossing.as_ref()
    }
}

impl Standing {
    pub fn cmp_risk(&self, other: &Self) -> Ordering {
        let growth = |own: &Self| {
            Some((own.peaks[0] - own.past_peak) / own.past_peak.abs())
                .filter(|own| !own.is_nan())
                .unwrap_or(-1.0)
        };
        let by_risk = match (&self.crossing, &other.crossing) {
            (Some(own), Some(theirs)) => own.cmp_risk(theirs),
            (None, None) => growth(other).total_cmp(&growth(self)),
            (own, _) => {
                if own.is_some() {
                    Ordering::Less
                } else {
                    Ordering::Greater
                }
            }
        };
        by_risk.then_with(|| self.name.cmp(&other.name))
    }

    /// Of the [`cells`](Self::cells).
    pub fn titles(has_threshold: bool) -> Vec<&'static str> {
        let first: &[&str] = if has_threshold { &["reaches it", "chance"] } else { &["past peak"] };
        [first, &["latest", "likely peak", "95% peak", "error / naive"]].concat()
    }

    pub fn cells(&self) -> Vec<String> {
        let amount =
            |value: f64| if value.is_nan() { String::new() } else { quantity(value, &self.unit) };
        let first = self.crossing.as_ref().map_or_else(
            || vec![amount(self.past_peak)],
            |own| {
                vec![
                    own.median().map_or("not in the horizon".into(), |at| own.describe(at)),
                    format!("{:.0}%", 100.0 * own.probability()),
                ]
            },
        );
        let ratio = self.error_ratio.map_or(String::new(), |own| format!("{own:.2}"));
        first
            .into_iter()
            .chain([self.latest, self.peaks[0], self.peaks[1]].map(amount))
            .chain([ratio])
            .collect()
    }
}
