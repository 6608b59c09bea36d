//! The terms beside the trend, and their features: seasons, holidays and regressors.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::TAU;
use std::iter::zip;

use timeseries_core::jiff::{Timestamp, civil::Date, tz::TimeZone};
use timeseries_core::limits::at_most;
use timeseries_core::{Error, Result, stats};

use super::frame::{DAY, Frame};
use super::settings::MAX_COEFFICIENTS;
use super::{BuiltIn, Growth, Mode, Prophet, Regressor, Seasonality};

struct BuiltInSeason {
    name: &'static str,
    /// In days.
    period: f64,
    usual_order: usize,
    days_needed: f64,
}

const BUILT_IN: [BuiltInSeason; 3] = [
    BuiltInSeason { name: "yearly", period: 365.25, usual_order: 10, days_needed: 730.0 },
    BuiltInSeason { name: "weekly", period: 7.0, usual_order: 3, days_needed: 14.0 },
    BuiltInSeason { name: "daily", period: 1.0, usual_order: 4, days_needed: 2.0 },
];
/// The most sine waves for a season that the series declares.
const DECLARED_ORDER: usize = 10;

#[derive(Clone, Debug)]
pub(super) struct Design {
    pub terms: Vec<Term>,
    pub(super) zone: TimeZone,
    pub notes: Vec<String>,
    /// The seasons' periods to the nearest step; none if the times were not a series'.
    pub periods: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub name: String,
    pub mode: Mode,
    pub prior_scale: f64,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    /// A sine and a cosine per order. The period is in seconds.
    Season {
        period: f64,
        order: usize,
        condition: Option<String>,
    },
    /// A feature per day of the window. Each holds the days, counted from 1970, that it is 1 on.
    Holiday(Vec<BTreeSet<i64>>),
    Regressor {
        centre: f64,
        scale: f64,
    },
}

impl Term {
    pub fn width(&self) -> usize {
        match &self.kind {
            Kind::Season { order, .. } => order.saturating_mul(2),
            Kind::Holiday(days) => days.len(),
            Kind::Regressor { .. } => 1,
        }
    }

    /// The column that it reads, if any.
    pub fn column(&self) -> Option<&str> {
        match &self.kind {
            Kind::Season { condition, .. } => condition.as_deref(),
            Kind::Holiday(_) => None,
            Kind::Regressor { .. } => Some(&self.name),
        }
    }
}

impl Design {
    /// `frame` is in order and has at least two different times.
    pub fn new(prophet: &Prophet, frame: &Frame) -> Result<Self> {
        let mut design = Self {
            terms: Vec::new(),
            zone: frame.zone.clone(),
            notes: Vec::new(),
            periods: Vec::new(),
        };
        for season in seasons(prophet, frame).into_iter().filter(|season| season.fourier_order > 0)
        {
            let Seasonality { name, period, fourier_order: order, prior_scale, mode, condition } =
                season;
            design.periods.extend(frame.step.map(|step| (period / step).round() as usize));
            design.terms.push(Term {
                name,
                mode: mode.unwrap_or(prophet.seasonality_mode),
                prior_scale: prior_scale.unwrap_or(prophet.seasonality_prior_scale),
                kind: Kind::Season { period: period * frame.unit(), order, condition },
            });
        }
        let is_modelled = |period: f64| {
            design.terms.iter().any(|term| match term.kind {
                Kind::Season { period: modelled, .. } => is_near(modelled, period * frame.unit()),
                _ => false,
            })
        };
        let absent = frame.declared_seasons().filter(|&(period, _)| !is_modelled(period));
        design.notes = absent
            .map(|(_, steps)| {
                format!("the season of {steps} steps is off, or too long for the history")
            })
            .collect();
        design.add_holidays(prophet, frame)?;
        design.add_regressors(prophet, frame)?;
        at_most("the number of features", design.width(), MAX_COEFFICIENTS)?;
        Ok(design)
    }

    pub fn width(&self) -> usize {
        self.terms.iter().map(Term::width).fold(0, usize::saturating_add)
    }

    /// Something about each feature, given by its term.
    pub fn each_feature<T: Clone>(&self, of: impl Fn(&Term) -> T) -> Vec<T> {
        self.terms.iter().flat_map(|term| std::iter::repeat_n(of(term), term.width())).collect()
    }

    /// Calls `take` with each row's number and features.
    pub fn each_row(&self, frame: &Frame, mut take: impl FnMut(usize, &[f64])) -> Result<()> {
        let columns =
            self.terms.iter().map(|term| term.column().map(|name| frame.column(name)).transpose());
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let mut features = vec![0.0; self.width()];
        for (row, &time) in frame.times.iter().enumerate() {
            let seconds = self.local_seconds(time);
            let mut rest = &mut features[..];
            for (term, column) in zip(&self.terms, &columns) {
                let of_term = rest.split_off_mut(..term.width()).unwrap_or_default();
                let value = column.map(|c| c[row]);
                match &term.kind {
                    Kind::Season { period, .. } => {
                        // Each wave is the one before it, turned once more.
                        let amplitude = value.map_or(1.0, |value| {
                            if value.is_nan() { value } else { f64::from(value != 0.0) }
                        });
                        let (sin, cos) = (TAU * (seconds / period).fract()).sin_cos();
                        let mut wave = [0.0, amplitude];
                        for pair in of_term.as_chunks_mut::<2>().0 {
                            wave = [wave[0] * cos + wave[1] * sin, wave[1] * cos - wave[0] * sin];
                            *pair = wave;
                        }
                    }
                    Kind::Holiday(days) => {
                        let day = (seconds / DAY).floor() as i64;
                        zip(of_term, days)
                            .for_each(|(feature, days)| *feature = f64::from(days.contains(&day)));
                    }
                    Kind::Regressor { centre, scale } => {
                        of_term.fill((value.unwrap_or(f64::NAN) - centre) / scale)
                    }
                }
            }
            take(row, &features);
        }
        Ok(())
    }

    /// What the local clock shows, in seconds since it showed the start of 1970.
    fn local_seconds(&self, time: Timestamp) -> f64 {
        time.as_duration().as_secs_f64() + f64::from(self.zone.to_offset(time).seconds())
    }

    fn add_holidays(&mut self, prophet: &Prophet, frame: &Frame) -> Result<()> {
        if !frame.is_dated && !prophet.holidays.is_empty() {
            return Err(Error::parameter("holidays", "the series has no dates"));
        }
        let mut by_name: BTreeMap<&str, (f64, BTreeMap<i32, BTreeSet<i64>>)> = BTreeMap::new();
        for holiday in &prophet.holidays {
            if !holiday.labels.is_empty() || holiday.during.is_some() {
                let reason = format!(
                    "`{}` has labels or times of day: give it to `Events` around Prophet",
                    holiday.name
                );
                return Err(Error::parameter("holidays", reason));
            }
            let prior_scale = holiday.prior_scale.unwrap_or(prophet.holidays_prior_scale);
            let (first_scale, offsets) =
                by_name.entry(&holiday.name).or_insert((prior_scale, BTreeMap::new()));
            if *first_scale != prior_scale {
                return Err(Error::parameter(
                    "holidays",
                    format!("`{}` has two prior scales", holiday.name),
                ));
            }
            let day = holiday.date.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24;
            for offset in holiday.lower_window..=holiday.upper_window {
                offsets.entry(offset).or_default().insert(day + i64::from(offset));
            }
        }
        let mode = prophet.holidays_mode.unwrap_or(prophet.seasonality_mode);
        self.terms.extend(by_name.into_iter().map(|(name, (prior_scale, offsets))| Term {
            name: name.into(),
            mode,
            prior_scale,
            kind: Kind::Holiday(offsets.into_values().collect()),
        }));
        Ok(())
    }

    fn add_regressors(&mut self, prophet: &Prophet, frame: &Frame) -> Result<()> {
        let is_used = |name: &str| {
            prophet.growth == Growth::Logistic && ["cap", "floor"].contains(&name)
                || prophet.regressors.iter().any(|regressor| regressor.name == name)
                || self.terms.iter().any(|term| term.column() == Some(name))
        };
        let unnamed = frame
            .columns
            .iter()
            .filter(|(name, _)| !is_used(name))
            .map(|(name, _)| Regressor::new(name));
        let mut kept: Vec<&[f64]> = Vec::new();
        for Regressor { name, prior_scale, mode, standardize } in
            [prophet.regressors.clone(), unnamed.collect()].concat()
        {
            let values = frame.column(&name)?;
            let count = frame.times.len() as f64;
            let (low, high) = stats::extent(values);
            if low == high || kept.contains(&values) {
                self.notes.push(crate::regressor_dropped(&name));
                continue;
            }
            kept.push(values);
            let kind = match standardize
                .unwrap_or_else(|| values.iter().any(|&value| value != 0.0 && value != 1.0))
            {
                true => Kind::Regressor {
                    centre: stats::mean(values),
                    scale: stats::deviation(values) * (count / (count - 1.0)).sqrt(),
                },
                false => Kind::Regressor { centre: 0.0, scale: 1.0 },
            };
            let mode = mode.unwrap_or(prophet.seasonality_mode);
            let prior_scale = prior_scale.unwrap_or(prophet.holidays_prior_scale);
            self.terms.push(Term { name, mode, prior_scale, kind });
        }
        Ok(())
    }
}

/// The user's seasons, then the built-in ones, then those that the series declares.
fn seasons(prophet: &Prophet, frame: &Frame) -> Vec<Seasonality> {
    let apart =
        |from: Timestamp, to: Timestamp| to.duration_since(from).as_secs_f64() / frame.unit();
    let span = apart(frame.times[0], frame.times[frame.times.len() - 1]);
    let gaps = frame.times.windows(2).map(|pair| apart(pair[0], pair[1]));
    let step = gaps.filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min);

    let mut seasons = prophet.seasonalities.clone();
    for (choice, season) in zip(prophet.built_in, BUILT_IN) {
        let BuiltInSeason { name, period, usual_order: usual, days_needed } = season;
        let suits = frame.is_dated
            && !frame.is_deseasonalised
            && span >= days_needed
            && (name == "yearly" || step < period);
        // Waves of under two steps would only repeat the longer ones.
        let usual =
            if name == "yearly" { usual.min((period / step / 2.0) as usize) } else { usual };
        let order = match choice {
            BuiltIn::Auto if suits => usual,
            BuiltIn::Auto | BuiltIn::Off => 0,
            BuiltIn::On => usual,
            BuiltIn::Order(order) => order,
        };
        if seasons.iter().all(|season| season.name != name) && (frame.is_dated || order > 0) {
            seasons.push(Seasonality::new(name, period, order));
        }
    }
    for (period, steps) in
        frame.declared_seasons().filter(|(period, _)| 2.0 * period <= span + step)
    {
        if !seasons.iter().any(|season| is_near(season.period, period)) {
            seasons.push(Seasonality::new(
                format!("season of {steps}"),
                period,
                DECLARED_ORDER.min(steps / 2),
            ));
        }
    }
    seasons
}

/// Twelve months or 52 weeks are only about a year.
fn is_near(period: f64, other: f64) -> bool {
    (period / other - 1.0).abs() < 0.02
}
