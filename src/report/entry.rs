//! What a report knows of one series.

use std::cmp::Ordering;

use jiff::Timestamp;

use crate::alerts::Assessment;
use crate::capacity::{Crossing, LastSeen, Outlook, Status, Threshold};
use crate::page::quantity;
use crate::{Fitted, Forecast, Result, Series, Summary, stats};

/// One series of a [`Report`](super::Report). Making it is the slow part, which can run in parallel.
#[derive(Clone, Debug)]
pub struct Entry {
    pub(super) standing: Standing,
    pub(super) series: Series,
    pub(super) forecast: Forecast,
    pub(super) summary: Summary,
    /// The positions at which incidents opened, if they were looked for.
    pub(super) alerts: Option<Vec<usize>>,
}

/// A row of the ranking.
#[derive(Clone, Debug)]
pub(super) struct Standing {
    pub name: String,
    unit: String,
    pub last_seen: LastSeen,
    pub has_ended: bool,
    /// The horizon's median peak, and the one that is passed one time in twenty.
    pub peaks: [f64; 2],
    /// The history's peak, without its rarest hundredth.
    past_peak: f64,
    pub crossing: Option<Crossing>,
}

impl Entry {
    /// Forecasts `horizon` steps with a model that stands at the end of `series`.
    ///
    /// # Errors
    /// Those of the forecast, and of [`Outlook::crossing`].
    pub fn new(
        series: &Series,
        fitted: &dyn Fitted,
        horizon: usize,
        threshold: Option<Threshold>,
    ) -> Result<Self> {
        let outlook = Outlook::of(fitted, horizon)?.after(series);
        let summary = fitted.summary();
        let standing = Standing {
            name: series.name().into(),
            unit: series.unit().into(),
            last_seen: LastSeen::of(series),
            has_ended: false,
            peaks: [outlook.peak(0.5)?, outlook.peak(0.95)?],
            past_peak: stats::quantiles(series.values(), [0.99])[0],
            crossing: threshold.map(|threshold| outlook.crossing(threshold)).transpose()?,
        };
        let forecast = fitted
            .forecast(&crate::Request::new(horizon).with_quantiles([0.025, 0.1, 0.9, 0.975]))?;
        Ok(Self { standing, series: series.clone(), forecast, summary, alerts: None })
    }

    /// Marks the alerts among the `assessments` of its series' steps.
    #[must_use]
    pub fn with_alerts(self, assessments: &[Assessment]) -> Self {
        let steps = assessments.iter().take(self.series.len()).enumerate();
        let alerts = steps.filter(|(_, step)| step.is_alert()).map(|(position, _)| position);
        Self { alerts: Some(alerts.collect()), ..self }
    }

    /// When it reaches the threshold, if one was given.
    pub fn crossing(&self) -> Option<&Crossing> {
        self.standing.crossing.as_ref()
    }
}

impl Standing {
    /// Marks it as ended if it is by `now`.
    pub fn check_ended(&mut self, now: Option<Timestamp>) {
        self.has_ended = now.is_some_and(|now| self.last_seen.has_ended(now));
        self.crossing.iter_mut().for_each(|crossing| crossing.check_ended(now));
    }

    /// Whether it is past its threshold, or will probably reach it.
    pub fn is_at_risk(&self) -> bool {
        self.crossing.as_ref().is_some_and(Crossing::is_likely)
    }

    pub fn cmp_risk(&self, other: &Self) -> Ordering {
        let by_risk = match (&self.crossing, &other.crossing) {
            (Some(ours), Some(theirs)) => ours.cmp_risk(theirs),
            (None, None) => other.growth().total_cmp(&self.growth()),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
        };
        self.has_ended.cmp(&other.has_ended).then(by_risk).then_with(|| self.name.cmp(&other.name))
    }

    /// The likely peak's rise over the past one, as a share of that.
    fn growth(&self) -> f64 {
        let growth = (self.peaks[0] - self.past_peak) / self.past_peak.abs();
        if growth.is_nan() { -1.0 } else { growth }
    }

    /// Of the [`cells`](Self::cells).
    pub fn titles(has_threshold: bool) -> Vec<&'static str> {
        let first: &[&str] = if has_threshold { &["reaches it", "chance"] } else { &["past peak"] };
        [first, &["latest", "likely peak", "95% peak"]].concat()
    }

    pub fn cells(&self) -> Vec<String> {
        let amount =
            |value: f64| if value.is_nan() { String::new() } else { quantity(value, &self.unit) };
        let first = match &self.crossing {
            None if self.has_ended => vec!["ended".into()],
            None => vec![amount(self.past_peak)],
            Some(crossing) => {
                let chance = format!("{:.0}%", 100.0 * crossing.probability());
                match (crossing.status(), crossing.median()) {
                    (Status::Ended, _) => vec!["ended".into(), String::new()],
                    (Status::Past, _) => vec!["past it now".into(), chance],
                    (_, Some(moment)) => vec![crossing.describe(moment), chance],
                    (_, None) => vec!["not in the horizon".into(), chance],
                }
            }
        };
        first
            .into_iter()
            .chain([self.last_seen.value, self.peaks[0], self.peaks[1]].map(amount))
            .collect()
    }
}
