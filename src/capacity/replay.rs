//! How a way of provisioning would have done.

use std::fmt;

use rayon::prelude::*;

use super::Outlook;
use crate::limits::{at_least, nonzero};
use crate::text::{aligned, rounded};
use crate::{Context, Forecaster, ProgressUnit, Result, Series, stats};

/// Walks through a history, and before each window of the context's horizon lets a policy choose
/// a capacity from the forecast. It sees nothing of that window or later.
///
/// | Setting | Default |
/// |---|---|
/// | [`start`](Self::start) | after the first quarter of the series, or three main seasons if that is later and under half |
/// | [`refit_every`](Self::refit_every) | a quarter of the main season or of 96 steps, and at least one window |
///
/// ```
/// use timeseries_forecast::capacity::Replay;
/// use timeseries_forecast::{Context, Series, model::Noise};
///
/// let mut rng = Noise::new(0);
/// let load: Series = (0..3000).map(|_| 50.0 + 5.0 * rng.normal()).collect();
/// let replayed = Replay::new().run(&timeseries_forecast::stat::Mean, &load, &Context::new(12), |next| next.peak(0.95))?;
///
/// let (ours, rule) = (replayed.policy(), replayed.last_peak_as_safe());
/// assert!((0.02..0.08).contains(&ours.breach_rate) && ours.idle < rule.1.idle);
/// # Ok::<(), timeseries_forecast::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Replay {
    start: Option<usize>,
    refit_every: Option<usize>,
}

impl Replay {
    /// With the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the position of the first window.
    pub fn start(self, position: usize) -> Self {
        Self { start: Some(position), ..self }
    }

    /// Sets the steps from one fit to the next. In between, the model observes.
    pub fn refit_every(self, steps: usize) -> Self {
        Self { refit_every: Some(steps), ..self }
    }

    /// Runs the replay on the caller's rayon pool.
    ///
    /// # Errors
    /// [`Error::TooShort`](crate::Error::TooShort) if no window fits, and the first error of a fit, a
    /// forecast or the policy.
    pub fn run(
        &self,
        forecaster: &dyn Forecaster,
        series: &Series,
        context: &Context,
        policy: impl Fn(&Outlook) -> Result<f64> + Sync,
    ) -> Result<Replayed> {
        context.check()?;
        let window = context.horizon();
        let season = series.main_season();
        let len = series.len();
        let start =
            self.start.unwrap_or((len / 4).max(3 * season.unwrap_or(0)).min(len / 2)).max(window);
        let refit_every = self.refit_every.unwrap_or(season.unwrap_or(96).div_ceil(4));
        nonzero("refit interval", refit_every)?;
        at_least(len, start.saturating_add(window))?;

        let cutoffs = Vec::from_iter((start..=len - window).step_by(window));
        let count = context.counter(ProgressUnit::Fold, cutoffs.len());
        let request = Outlook::request(window).with_seed(context.seed());
        let stage = |cutoffs: &[usize]| -> Result<Vec<f64>> {
            let mut fitted = forecaster.fit(&series.slice(..cutoffs[0]), context)?;
            let mut seen = cutoffs[0];
            let decide = |&cutoff: &usize| {
                fitted.observe(&series.slice(std::mem::replace(&mut seen, cutoff)..cutoff))?;
                count();
                let request = request.revealing(&series.slice(cutoff..cutoff + window));
                policy(&Outlook::from_forecast(&fitted.forecast(&request)?)?)
            };
            cutoffs.iter().map(decide).collect()
        };
        let stages: Vec<_> = cutoffs.par_chunks((refit_every / window).max(1)).map(stage).collect();
        let capacities = stages.into_iter().collect::<Result<Vec<_>>>()?.concat();

        let mut last_peak = stats::extent(&series.values()[..start]).1;
        let windows = cutoffs.iter().zip(capacities).filter_map(|(&cutoff, capacity)| {
            let (before, demand) =
                series.values()[cutoff - window..cutoff + window].split_at(window);
            last_peak =
                Some(stats::extent(before).1).filter(|peak| !peak.is_nan()).unwrap_or(last_peak);
            let peak = Some(stats::extent(demand).1).filter(|peak| !peak.is_nan())?;
            Some(Window { capacity, last_peak, peak, demand: demand.to_vec() })
        });
        let windows = Vec::from_iter(windows);
        at_least(windows.len(), 1)?;
        Ok(Replayed { windows })
    }
}

#[derive(Clone, Debug)]
struct Window {
    capacity: f64,
    last_peak: f64,
    peak: f64,
    demand: Vec<f64>,
}

/// The result of a [`Replay`]. `Display` sets the policy beside simple rules.
#[derive(Clone, Debug)]
pub struct Replayed {
    /// Never empty.
    windows: Vec<Window>,
}

/// How well some capacities served the demand, in the series' unit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Provisioning {
    /// The share of windows in which demand exceeded the capacity.
    pub breach_rate: f64,
    /// By how much the peak exceeded it in those windows, on average; 0 if it never did.
    pub mean_excess: f64,
    /// The most by which it did.
    pub worst_excess: f64,
    /// The mean capacity that stood unused.
    pub idle: f64,
}

impl Replayed {
    /// How the policy did.
    pub fn policy(&self) -> Provisioning {
        self.judge(|window| window.capacity)
    }

    /// How "the last window's peak, plus this share of it" did.
    pub fn last_peak(&self, margin: f64) -> Provisioning {
        self.judge(|window| window.last_peak + margin * window.last_peak.abs())
    }

    /// The smallest fixed amount to add to the last window's peak so as to be breached no more often
    /// than the policy, and how that did. It is found in hindsight, which favours the rule.
    pub fn last_peak_as_safe(&self) -> (f64, Provisioning) {
        let margin = self.as_safe(|window| window.peak - window.last_peak);
        (
            margin,
            self.judge(|window| {
                if window.peak - window.last_peak <= margin {
                    window.peak.max(window.last_peak + margin)
                } else {
                    window.last_peak + margin
                }
            }),
        )
    }

    /// The smallest constant capacity that is breached no more often than the policy, also in hindsight.
    pub fn constant_as_safe(&self) -> (f64, Provisioning) {
        let capacity = self.as_safe(|window| window.peak);
        (capacity, self.judge(|_| capacity))
    }

    /// The least value that `need` exceeds in no more windows than the policy was breached in.
    fn as_safe(&self, need: impl Fn(&Window) -> f64) -> f64 {
        let breaches = self.windows.iter().filter(|window| window.peak > window.capacity).count();
        let needs = stats::sorted(&Vec::from_iter(self.windows.iter().map(need)));
        needs.get(needs.len().saturating_sub(breaches + 1)).copied().unwrap_or(f64::NAN)
    }

    fn judge(&self, capacity: impl Fn(&Window) -> f64) -> Provisioning {
        let excesses = Vec::from_iter(
            self.windows
                .iter()
                .map(|window| window.peak - capacity(window))
                .filter(|excess| *excess > 0.0),
        );
        let unused = |window: &Window| {
            stats::average(
                stats::present(&window.demand).map(|value| (capacity(window) - value).max(0.0)),
            )
        };
        Provisioning {
            breach_rate: excesses.len() as f64 / self.windows.len() as f64,
            mean_excess: stats::mean(&excesses).max(0.0),
            worst_excess: stats::extent(&excesses).1.max(0.0),
            idle: stats::average(self.windows.iter().map(unused)),
        }
    }
}

impl fmt::Display for Replayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((margin, matched), (constant, fixed)) =
            (self.last_peak_as_safe(), self.constant_as_safe());
        let rows = [
            ("the policy".into(), self.policy()),
            (format!("last peak + {}", rounded(margin)), matched),
            ("last peak + 10%".into(), self.last_peak(0.1)),
            (format!("always {}", rounded(constant)), fixed),
        ];
        let header = [
            &format!("{} windows", self.windows.len()),
            "exceeded",
            "by, mean",
            "by, worst",
            "idle",
        ]
        .map(String::from);
        let row = |(name, result): (String, Provisioning)| {
            [
                name,
                format!("{:.1}%", 100.0 * result.breach_rate),
                rounded(result.mean_excess),
                rounded(result.worst_excess),
                rounded(result.idle),
            ]
        };
        f.write_str(aligned(&Vec::from_iter([header].into_iter().chain(rows.map(row)))).trim_end())
    }
}
