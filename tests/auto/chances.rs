//! `Auto`'s chances of reaching a threshold, against those of many futures from the process itself.

use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;
use timeseries_forecast::stats;

use crate::timed;

const HISTORIES: u64 = 8;
const FUTURES: usize = 100;

/// Gives the value at a step from a state, which starts at 0 and which it may change.
type Process = fn(usize, &mut f64, &mut Noise) -> f64;

struct Question {
    step: Step,
    len: usize,
    horizon: usize,
    /// How far the threshold lies above the history's last state.
    threshold: f64,
    sustained: usize,
}

fn hours(len: usize, horizon: usize, threshold: f64) -> Question {
    Question { step: Step::hours(1), len, horizon, threshold, sustained: 1 }
}

fn days(len: usize, horizon: usize, threshold: f64) -> Question {
    Question { step: Step::hours(24), ..hours(len, horizon, threshold) }
}

/// The stated and the true chance, for one history of `process`.
fn chances(process: Process, question: &Question, seed: u64) -> [f64; 2] {
    let &Question { step, len, horizon, sustained, .. } = question;
    let (mut rng, mut state) = (Noise::new(seed), 0.0);
    let history = Vec::from_iter((0..len).map(|at| process(at, &mut state, &mut rng)));
    let limit = question.threshold + state.max(0.0);
    let is_reached = |_| {
        let mut state = state;
        let future =
            Vec::from_iter((len..len + horizon).map(|at| process(at, &mut state, &mut rng)));
        f64::from(future.windows(sustained).any(|run| run.iter().all(|&value| value >= limit)))
    };
    let truth = stats::average((0..FUTURES).map(is_reached));
    let request = Request::new(horizon).with_paths(200);
    let forecast = Auto::new().forecast(timed(step, len, 0.0, |at| history[at]), request).unwrap();
    let outlook = Outlook::from_forecast(&forecast).unwrap();
    [outlook.crossing(Threshold::above(limit).sustained(sustained)).unwrap().probability(), truth]
}

/// The mean chance is right to 20 points, and no history gets a sure answer that is unlikely.
#[track_caller]
fn agrees(process: Process, question: Question) {
    let pairs = Vec::from_iter((0..HISTORIES).map(|seed| chances(process, &question, seed)));
    let bias = stats::average(pairs.iter().map(|[stated, truth]| stated - truth));
    let is_sure_and_wrong =
        |&[stated, truth]: &[f64; 2]| stated < 0.05 && truth > 0.5 || stated > 0.95 && truth < 0.5;
    assert!(bias.abs() < 0.2 && !pairs.iter().any(is_sure_and_wrong), "{bias}: {pairs:?}");
}

/// 20, and 98 in one step of `EVERY`.
fn spikes<const EVERY: u32>(_: usize, _: &mut f64, rng: &mut Noise) -> f64 {
    rng.normal() + if rng.uniform() * f64::from(EVERY) < 1.0 { 98.0 } else { 20.0 }
}

#[test]
fn spikes_come_as_often_as_they_have_and_no_higher() {
    for horizon in [6, 24, 168] {
        agrees(spikes::<33>, hours(672, horizon, 60.0));
    }
    agrees(spikes::<33>, hours(672, 168, 90.0));
    agrees(spikes::<33>, hours(672, 168, 130.0));
    agrees(spikes::<200>, hours(2000, 168, 60.0));
    agrees(spikes::<10>, days(200, 60, 90.0));
    agrees(spikes::<60>, Question { step: Step::minutes(5), ..hours(2016, 288, 90.0) });
    let counts: Process =
        |_, _, rng| if rng.uniform() < 0.03 { (5.0 + 5.0 * rng.uniform()).floor() } else { 0.0 };
    agrees(counts, hours(672, 168, 4.0));
}

#[test]
fn bursts_last_as_long_as_they_have() {
    // The state counts the steps that are left, downward from 0.
    let bursts: Process = |_, left, rng| {
        *left = if *left == 0.0 && rng.uniform() < 0.025 { -4.0 } else { (*left + 1.0).min(0.0) };
        rng.normal() + if *left < 0.0 { 98.0 } else { 20.0 }
    };
    agrees(bursts, Question { sustained: 2, ..hours(1000, 168, 60.0) });
    // Nearly a whole burst is likely, though less so than its true 99%.
    let question = Question { sustained: 3, ..hours(1000, 168, 60.0) };
    assert!((0..HISTORIES).all(|seed| chances(bursts, &question, seed)[0] > 0.5));
    agrees(bursts, Question { sustained: 12, ..hours(1000, 168, 60.0) });
    agrees(spikes::<33>, Question { sustained: 3, ..hours(1000, 168, 60.0) });
}

#[test]
fn noise_reaches_what_is_near_and_not_what_is_far() {
    let wave: Process =
        |at, _, rng| 50.0 + 20.0 * (at as f64 * std::f64::consts::TAU / 24.0).sin() + rng.normal();
    for above in [1.0, 2.7, 6.0] {
        agrees(|_, _, rng| 50.0 + rng.normal(), hours(672, 168, 50.0 + above));
        agrees(wave, hours(672, 168, 69.5 + above));
    }
    agrees(|_, _, rng| 50.0 + rng.normal(), hours(672, 672, 60.0));
    agrees(|_, _, rng| 10.0 * (0.7 * rng.normal()).exp(), hours(672, 48, 50.0));
}

#[test]
fn walks_and_growth_reach_as_far_as_their_steps_add_up_to() {
    let walk: Process = |at, level, rng| {
        *level += if at == 0 { 500.0 } else { rng.normal() };
        *level
    };
    let in_bursts: Process = |at, used, rng| {
        *used += if at == 0 { 200.0 } else { 0.1 };
        *used += if rng.uniform() < 0.1 { 28.0 * rng.uniform() } else { 0.0 };
        *used
    };
    for rise in [3.0, 10.0, 30.0] {
        agrees(walk, hours(700, 100, rise));
    }
    for rise in [50.0, 135.0, 400.0] {
        agrees(in_bursts, days(400, 90, rise));
    }
}
