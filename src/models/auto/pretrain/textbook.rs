//! Well-behaved series: a line, perhaps a cycle, and plain noise, with an event or two in the history.
//! Their futures mostly go on as they are, and may be many times as long as their pasts.

use std::f64::consts::TAU;

use super::draws::Draws;
use super::load;
use super::simulator::Frame;

pub fn values(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let (now, len) = (frame.now, frame.len);
    let slope = draws.size_or_zero(0.55, 0.05, 3.0) * draws.sign(0.85) / now as f64;
    let mut values = Vec::from_iter((0..len).map(|step| slope * step as f64));
    if draws.chance(0.5) {
        add_cycle(draws, frame, &mut values);
    }
    if frame.day == 1.0 && now > 500 && draws.chance(0.6) {
        let (height, start) = (draws.size(0.05, 1.0), draws.between(0.0, TAU));
        let year = |step: usize| height * (start + TAU * step as f64 / 365.25).sin();
        values.iter_mut().enumerate().for_each(|(step, value)| *value += year(step));
    }
    for _ in 0..draws.pick(&[0, 0, 0, 0, 1, 1, 1, 1, 1, 2]) {
        // Half of the events are recent.
        let ages = [draws.steps(2.0, 0.3 * now as f64 + 2.0), draws.below(now)];
        let age = draws.pick(&ages);
        add_event(draws, frame, &mut values[now.saturating_sub(age)..], slope);
    }
    if draws.chance(0.007) {
        let start = now + draws.below(len - now);
        add_event(draws, frame, &mut values[start..], slope);
    }
    if draws.chance(0.25) {
        add_slow_drift(draws, frame, &mut values);
    }
    add_noise(draws, frame, &mut values);
    load::add_day_of_month(draws, frame, &mut values, 0.1);
    if draws.chance(if frame.day > 24.0 { 0.5 } else { 0.13 }) {
        load::add_job(draws, frame, &mut values);
    } else if draws.chance(0.24) {
        // Counts of rare events are 0 between them.
        if draws.chance(0.15) {
            values.fill(0.0);
        }
        load::add_spikes(draws, frame, &mut values);
    }
    values
}

/// A wave, a sawtooth or any profile. It may grow taller.
fn add_cycle(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let period = frame.period(draws, 0.2);
    let start = draws.below(period);
    let turns = (0..period).map(|phase| ((phase + start) % period) as f64 / period as f64);
    let shape = match draws.below(3) {
        0 => turns.map(|turn| 1.0 + (TAU * turn).sin()).collect(),
        1 => turns.map(|turn| 2.0 * turn).collect(),
        _ => load::profile(draws, period),
    };
    let (height, growth) =
        (draws.size(0.02, 1.0), draws.size_or_zero(0.2, 0.1, 1.5) / frame.now as f64);
    for (step, value) in values.iter_mut().enumerate() {
        *value += height * (1.0 + growth * step as f64) * shape[step % period];
    }
}

/// Its level and its swings change slightly and smoothly, as with the seasons of a year.
fn add_slow_drift(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let (memory, share) = (frame.now as f64 * draws.size(0.1, 3.0), draws.size(0.01, 0.5));
    let [gains, levels] = [(); 2].map(|()| draws.smooth_wander(memory, frame.len));
    let size = frame.size_of(values);
    for ((value, gain), level) in values.iter_mut().zip(gains).zip(levels) {
        *value += share * (0.3 * gain * *value + size * level);
    }
}

/// It starts with `values`.
fn add_event(draws: &mut Draws, frame: &Frame, values: &mut [f64], slope: f64) {
    let size = draws.size(0.1, 3.0);
    match draws.below(10) {
        // A spike, a dip or an excursion.
        0..2 => {
            let height = size * draws.size(0.5, 10.0) * draws.sign(0.65);
            let duration = draws.steps(0.6, 0.05 * frame.now as f64 + 1.0);
            values.iter_mut().take(duration).for_each(|value| *value += height);
        }
        // A long outage or excursion that has ended.
        2 | 3 if values.len() > frame.len - frame.now + 4 => {
            let (height, duration) =
                (size * draws.sign(0.35), draws.below(values.len() - (frame.len - frame.now)));
            values[..duration].iter_mut().for_each(|value| *value += height);
        }
        // A clean-up or a shift of level, which may overshoot.
        2..8 => {
            let shift = size * draws.sign(if slope > 0.0 { 0.2 } else { 0.6 });
            let overshoot = draws.size_or_zero(0.2, 0.3, 3.0);
            let added = |age: usize| shift * (1.0 + overshoot * 0.4_f64.powi(age.min(40) as i32));
            values.iter_mut().enumerate().for_each(|(age, value)| *value += added(age));
        }
        // Growth starts, changes or stops.
        _ => {
            let faster = size * draws.size(1.0, 10.0) / frame.now as f64;
            let change = if slope != 0.0 && draws.chance(0.4) { -slope } else { faster };
            values.iter_mut().enumerate().for_each(|(age, value)| *value += change * age as f64);
        }
    }
}

/// It may be skewed, or larger in some phases: by day, or at one minute of the hour.
fn add_noise(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let size = if draws.chance(0.1) { draws.size(1e-6, 0.003) } else { draws.size(0.002, 0.3) };
    let is_hourly = frame.day > 48.0 && draws.chance(0.5);
    let period = if is_hourly { (frame.day / 24.0) as usize } else { frame.cycle };
    let start = draws.below(period);
    let noisy = draws.steps(0.7, 0.6 * period as f64);
    let louder = 1.0 + draws.size_or_zero(0.25, 1.0, 15.0);
    let is_skewed = draws.chance(0.15);
    for (step, value) in values.iter_mut().enumerate() {
        let noise = if is_skewed { draws.lognormal(1.0) } else { draws.normal() };
        *value += size * noise * if (step + start) % period < noisy { louder } else { 1.0 };
    }
}
