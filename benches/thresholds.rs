//! Warnings of a threshold: `Auto` against Prometheus's `predict_linear`.
//!
//! ```text
//! cargo bench --bench thresholds -- FOLDER...
//! ```
//!
//! A folder holds `history.csv` and `actual.csv` as `unique_id,ds,y`, and perhaps `thresholds.csv` in the
//! same form with one row a series. Without that, each series gets four thresholds from its history.
//!
//! From the end of the history, both rules are asked again and again whether the threshold will be reached
//! within the look-ahead, until it is. A crossing is missed if no alarm came within the look-ahead before it.
//! An alarm is false if no crossing follows within the look-ahead.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;
use timeseries_forecast::io::Reader;
use timeseries_forecast::prelude::*;
use timeseries_forecast::stats;

const DAY: f64 = 86_400.0;
/// The look-ahead is two weeks, or half of what follows the history. The rules are asked this often within it.
const LOOK_AHEAD: f64 = 14.0 * DAY;
const CHECKS: usize = 14;
/// The ranges that `predict_linear` is usually given.
const WINDOWS: [(&str, f64); 6] = [
    ("1h", DAY / 24.0),
    ("6h", DAY / 4.0),
    ("1d", DAY),
    ("7d", 7.0 * DAY),
    ("14d", 14.0 * DAY),
    ("30d", 30.0 * DAY),
];
/// Above the last day's peak, as shares of the history's range.
const RISES: [f64; 4] = [0.1, 0.3, 0.6, 1.2];

/// What the rules said at one moment.
struct Check {
    /// The days until the crossing, if it comes within the look-ahead.
    warning: Option<f64>,
    probability: f64,
    linear: [bool; WINDOWS.len()],
}

/// The checks of one threshold, in order of time.
type Case = Vec<Check>;

fn main() -> Result<(), Error> {
    for folder in std::env::args().skip(1).filter(|word| word != "--bench") {
        let read = |file: &str| -> Result<HashMap<String, Series>, Error> {
            let all = Reader::new().open([Path::new(&folder).join(file)])?;
            all.map(|(name, series)| Ok((name, series?))).collect()
        };
        let (histories, futures) = (read("history.csv")?, read("actual.csv")?);
        let given = Path::new(&folder)
            .join("thresholds.csv")
            .exists()
            .then(|| read("thresholds.csv"))
            .transpose()?;
        let cases = histories.par_iter().map(|(name, history)| {
            let thresholds = given
                .as_ref()
                .map_or_else(|| thresholds_of(history), |given| given[name].values().into());
            replay(&history.followed_by(&futures[name])?, history.len(), &thresholds)
        });
        let cases = cases.collect::<Result<Vec<_>, _>>()?.into_iter().flatten();
        show(&folder, &Vec::from_iter(cases));
    }
    Ok(())
}

fn step_of(series: &Series) -> f64 {
    series.timeline().step().map_or(DAY, Step::seconds_f64)
}

fn thresholds_of(history: &Series) -> Vec<f64> {
    let (low, high) = stats::extent(history.values());
    let last_day =
        history.slice(history.len().saturating_sub((DAY / step_of(history)).ceil() as usize)..);
    RISES.map(|rise| stats::extent(last_day.values()).1 + rise * (high - low)).into()
}

fn replay(series: &Series, start: usize, thresholds: &[f64]) -> Result<Vec<Case>, Error> {
    let (values, step) = (series.values(), step_of(series));
    let ahead = ((LOOK_AHEAD / step) as usize).min((values.len() - start) / 2).max(1);
    let mut cases = Vec::from_iter(thresholds.iter().map(|_| Case::new()));
    // A series that is there already raises no question.
    let crossings = Vec::from_iter(
        thresholds.iter().map(|&limit| (start - 1..values.len()).find(|&at| values[at] >= limit)),
    );
    for now in (start..values.len()).step_by(ahead.div_ceil(CHECKS)) {
        // Near the end, only a crossing settles whether an alarm is right.
        let is_open =
            |crossing: &Option<usize>| crossing.map_or(now + ahead <= values.len(), |at| at >= now);
        if !crossings.iter().any(is_open) {
            break;
        }
        let outlook =
            Outlook::of(&*Auto::new().fit(&series.slice(..now), &Context::new(ahead))?, ahead)?;
        let predicted = WINDOWS
            .map(|(_, window)| predict_linear(&values[..now], (window / step) as usize, ahead));
        for ((case, &limit), crossing) in
            cases.iter_mut().zip(thresholds).zip(&crossings).filter(|(_, at)| is_open(at))
        {
            case.push(Check {
                warning: crossing
                    .filter(|at| at - now < ahead)
                    .map(|at| (at + 1 - now) as f64 * step / DAY),
                probability: outlook.crossing(limit)?.probability(),
                linear: predicted.map(|value| value >= limit),
            });
        }
    }
    Ok(cases)
}

/// The least-squares line through the samples of the last `window` steps, both ends included as in
/// Prometheus 2, at `ahead` steps from the last. Every window gets at least two samples.
fn predict_linear(values: &[f64], window: usize, ahead: usize) -> f64 {
    let recent = &values[values.len().saturating_sub(window.max(1) + 1)..];
    let (middle, level) = ((recent.len() - 1) as f64 / 2.0, stats::mean(recent));
    let offsets = (0..recent.len()).map(|at| at as f64 - middle);
    let slope =
        offsets.clone().zip(recent).map(|(time, value)| time * (value - level)).sum::<f64>()
            / offsets.map(|time| time * time).sum::<f64>();
    level + slope * (middle + ahead as f64)
}

struct Tally {
    missed: usize,
    false_alarms: usize,
    /// The median over the crossings that were caught, in days.
    warning: f64,
}

impl Tally {
    fn of(cases: &[Case], alarms: impl Fn(&Check) -> bool) -> Self {
        let crossed = cases.iter().filter(|case| case.iter().any(|check| check.warning.is_some()));
        let first_warning =
            |case: &Case| case.iter().filter(|check| alarms(check)).find_map(|check| check.warning);
        let warnings = Vec::from_iter(crossed.map(|case| first_warning(case).unwrap_or(f64::NAN)));
        Self {
            missed: warnings.iter().filter(|warning| warning.is_nan()).count(),
            false_alarms: cases
                .iter()
                .flatten()
                .filter(|check| check.warning.is_none() && alarms(check))
                .count(),
            warning: stats::median(&warnings),
        }
    }
}

fn show(folder: &str, cases: &[Case]) {
    let quiet = cases.iter().flatten().filter(|check| check.warning.is_none());
    let chances = stats::sorted(&Vec::from_iter(quiet.map(|check| check.probability)));
    let crossings = Tally::of(cases, |_| false).missed;
    println!(
        "{folder}: {} thresholds, {crossings} crossings, {} checks with none ahead",
        cases.len(),
        chances.len()
    );
    println!("rule                       missed  false alarms  warning, days");
    let row = |rule: String, tally: &Tally| {
        println!("{rule:<27}{:>6}{:>14}{:>15.1}", tally.missed, tally.false_alarms, tally.warning);
    };
    row("Auto, chance over 0.5".into(), &Tally::of(cases, |check| check.probability > 0.5));
    for (place, (window, _)) in WINDOWS.iter().enumerate() {
        let theirs = Tally::of(cases, |check| check.linear[place]);
        row(format!("predict_linear[{window}]"), &theirs);
        // The lowest chance that gives no more false alarms.
        let least = chances.iter().rev().nth(theirs.false_alarms).copied().unwrap_or(0.0);
        row(
            format!("  Auto, chance over {least:.3}"),
            &Tally::of(cases, |check| check.probability > least),
        );
    }
}
