//! Which parts a TBATS model has, and where their variables lie.

use std::f64::consts::TAU;
use std::fmt;
use std::ops::Range;

use super::system::{System, Wave};
use crate::ets::Trend;
use crate::numeric::polynomial::from_reflections;

/// Indices in the vector of variables. β is kept as a share of α. From `GAMMAS` on come two gains
/// per season, the reflection coefficients of the errors, and the initial state.
pub(super) const ALPHA: usize = 0;
pub(super) const BETA: usize = 1;
pub(super) const PHI: usize = 2;
pub(super) const LAMBDA: usize = 3;
pub(super) const GAMMAS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Structure {
    pub box_cox: bool,
    pub trend: Trend,
    pub periods: Vec<f64>,
    pub harmonics: Vec<usize>,
    /// Whether the seasons change shape, or their gains are 0.
    pub evolving: bool,
    pub arma: [usize; 2],
}

impl Structure {
    /// The frequencies, in cycles per step, that a season can draw on.
    pub fn frequencies(&self, season: usize) -> impl Iterator<Item = f64> {
        let is_taken = move |frequency: f64| {
            let cycles = self.periods[..season].iter().map(move |shorter| frequency * shorter);
            cycles.into_iter().any(|cycles| (cycles - cycles.round()).abs() < 1e-9)
        };
        let all = (1..).map(move |harmonic| f64::from(harmonic) / self.periods[season]);
        all.take_while(|&frequency| frequency <= 0.5).filter(move |&frequency| !is_taken(frequency))
    }

    /// The indices of the AR and of the MA reflections.
    pub fn errors(&self) -> [Range<usize>; 2] {
        let start = GAMMAS + 2 * self.periods.len();
        let [p, q] = self.arma;
        [start..start + p, start + p..start + p + q]
    }

    /// The indices of the initial state: the level, the slope, and two numbers per wave.
    pub fn seeds(&self) -> Range<usize> {
        let start = self.errors()[1].end;
        start..start + 2 + 2 * self.harmonics.iter().sum::<usize>()
    }

    pub fn bounds(&self) -> Vec<(f64, f64)> {
        let within = |is_free: bool, range: (f64, f64), fixed: f64| {
            if is_free { range } else { (fixed, fixed) }
        };
        let has_trend = self.trend != Trend::None;
        let share = (1e-4, 0.9999);
        let anything = (f64::MIN, f64::MAX);
        let mut bounds = vec![
            share,
            within(has_trend, share, 0.0),
            within(self.trend == Trend::Damped, (0.8, 0.98), 1.0),
            within(self.box_cox, (0.0, 1.0), 1.0),
        ];
        bounds.resize(self.errors()[0].start, within(self.evolving, (-1.0, 1.0), 0.0));
        bounds.resize(self.seeds().start, (-0.999, 0.999));
        bounds.extend([anything, within(has_trend, anything, 0.0)]);
        bounds.resize(self.seeds().end, anything);
        bounds
    }

    /// The number of estimates, the variance among them.
    pub fn estimates(&self) -> usize {
        self.bounds().iter().filter(|(low, high)| low < high).count() + 1
    }

    pub fn system(&self, x: &[f64]) -> System {
        let of_season = |(season, &count): (usize, &usize)| {
            let gains = [x[GAMMAS + 2 * season], x[GAMMAS + 2 * season + 1]];
            self.frequencies(season)
                .take(count)
                .map(move |frequency| Wave::new(TAU * frequency, gains))
        };
        let [ar, ma] = self.errors().map(|indices| from_reflections(&x[indices]));
        let waves = self.harmonics.iter().enumerate().flat_map(of_season).collect();
        System { alpha: x[ALPHA], beta: x[ALPHA] * x[BETA], phi: x[PHI], waves, ar, ma }
    }
}

/// As in `TBATS(Box-Cox, damped trend, ARMA(2,1), 24:7, 168:4)`: each period with its harmonics.
impl fmt::Display for Structure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [p, q] = self.arma;
        let parts = [
            self.box_cox.then(|| "Box-Cox".into()),
            Some(["no trend", "trend", "damped trend"][self.trend as usize].into()),
            (p + q > 0).then(|| format!("ARMA({p},{q})")),
        ];
        let seasons = self
            .periods
            .iter()
            .zip(&self.harmonics)
            .map(|(period, count)| format!("{period}:{count}"));
        write!(
            f,
            "TBATS({})",
            Vec::from_iter(parts.into_iter().flatten().chain(seasons)).join(", ")
        )
    }
}
