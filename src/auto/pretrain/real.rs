//! Windows of real series, at their own step and at longer ones.

use crate::{Series, Step, Timeline, stats};

use super::draws::Draws;
use super::simulator::horizon;

pub struct Windows {
    /// By step: five minutes, an hour, and a day.
    by_step: [Vec<Series>; 3],
}

const STEP_SECONDS: [u32; 3] = [300, 3600, 86_400];

impl Windows {
    pub fn new(fleets: &[Series]) -> Self {
        let at_step = |seconds: u32| {
            Vec::from_iter(fleets.iter().filter_map(|series| coarser(series, seconds)))
        };
        Self { by_step: STEP_SECONDS.map(at_step) }
    }

    /// A history, and the values that followed it; `None` if this draw found none.
    pub fn draw(&self, draws: &mut Draws) -> Option<(Series, Vec<f64>)> {
        let (step, cycle, now) = match draws.below(10) {
            0..3 => (0, 288, draws.steps(1700.0, 4500.0)),
            3..9 => (1, 24, draws.steps(300.0, 2000.0)),
            _ => (2, 7, draws.steps(40.0, 600.0)),
        };
        let all = &self.by_step[step];
        let series = all.get(draws.below(all.len()))?;
        let ahead = horizon(draws, now, cycle, f64::from(86_400 / STEP_SECONDS[step]));
        let start = draws.below(series.len().checked_sub(now + ahead)? + 1);
        let mut values = series.values()[start..][..now + ahead].to_vec();

        // There are few real series. Sums, powers and reversals of them are as good as new ones.
        let other = &all[draws.below(all.len())];
        if draws.chance(0.35) && other.len() >= values.len() {
            let added =
                &other.values()[draws.below(other.len() - values.len() + 1)..][..values.len()];
            let factor = draws.size(0.1, 2.0) * stats::deviation(&values)
                / stats::deviation(added).max(1e-9);
            values.iter_mut().zip(added).for_each(|(value, added)| *value += factor * added);
        }
        if draws.chance(0.3) {
            let power = draws.between(0.6, 1.6);
            values.iter_mut().for_each(|value| *value = value.abs().powf(power));
        }
        if draws.chance(0.2) {
            values.reverse();
        }
        let future = values.split_off(now);
        let history = Series::from(values).on(series.timeline().skip(start));
        let is_whole = ![0, now - 1].iter().any(|&end| history.values()[end].is_nan())
            && future.iter().all(|value| !value.is_nan());
        is_whole.then_some((history, future))
    }
}

/// The means over steps of so many seconds, if the series' own step divides that.
fn coarser(series: &Series, seconds: u32) -> Option<Series> {
    let factor = f64::from(seconds) / series.timeline().step()?.seconds_f64();
    let means = (factor.fract() == 0.0)
        .then(|| series.values().chunks_exact(factor as usize).map(stats::mean))?;
    Some(
        means
            .collect::<Series>()
            .on(Timeline::new(series.timeline().time(0)?, Step::seconds(seconds))),
    )
}
