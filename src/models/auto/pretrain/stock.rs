//! Stocks: disk use, table sizes and memory. They keep what they gain, until it is cleaned up.

use super::draws::Draws;
use super::load;
use super::simulator::Frame;
use crate::stats;

pub fn values(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let kind = draws.below(100);
    let mut values = match kind {
        0..38 => growth(draws, frame),
        38..79 => projects(draws, frame),
        79..84 => {
            let memory = frame.now as f64 * draws.size(0.1, 50.0);
            draws.wander(memory, frame.len)
        }
        _ => vec![0.0; frame.len],
    };
    let is_still = (38..79).contains(&kind);
    if kind >= 84 || !is_still && draws.chance(0.22) {
        add_rotation(draws, frame, &mut values);
    }
    let size = frame.size_of(&values);
    if draws.chance(if is_still { 0.05 } else { 0.2 }) {
        let (shape, strength) =
            (load::profile(draws, frame.cycle.min(frame.len.max(2))), size * draws.size(0.01, 1.0));
        let swings = values.iter_mut().zip(shape.iter().cycle());
        swings.for_each(|(value, swing)| *value += strength * swing);
    }
    if draws.chance(if is_still { 0.08 } else { 0.7 }) {
        let (noise, relative, mean) =
            (size * draws.size(0.002, 0.3), draws.chance(0.2), stats::mean(&values).abs() + size);
        values.iter_mut().for_each(|value| {
            *value += noise * draws.normal() * if relative { *value / mean } else { 1.0 }
        });
    }
    if draws.chance(0.25) {
        add_glitches(draws, frame, &mut values, size);
    }
    if !is_still && draws.chance(0.2) {
        // One-off clean-ups and imports.
        for start in draws.events(1.2 * frame.len as f64 / frame.now as f64, frame.len) {
            let jump = size * draws.size(0.2, 5.0) * draws.sign(0.35);
            values[start..].iter_mut().for_each(|value| *value += jump);
        }
    }
    values
}

/// A rate that may change, wander or compound, and arrive evenly or in lumps.
fn growth(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let (now, len) = (frame.now, frame.len);
    let mut rates = vec![draws.sign(0.9); len];
    let expected = draws.size_or_zero(0.38, 0.2, 3.0) * len as f64 / now as f64;
    let mut changes = draws.events(expected, len);
    if draws.chance(0.15) {
        changes.push(now.saturating_sub(draws.steps(3.0, 0.3 * now as f64 + 3.0)));
        changes.sort_unstable();
    }
    for start in changes {
        let rate = if draws.chance(0.3) { 0.0 } else { draws.lognormal(1.1) * draws.sign(0.92) };
        rates[start..].fill(rate);
    }
    let (memory, unsteadiness) =
        (now as f64 * draws.size(0.01, 1.0), draws.size_or_zero(0.45, 0.1, 0.9));
    let drift = draws.wander(memory, len);
    let compounding = draws.size_or_zero(0.2, 0.3, 3.5) / now.max(20) as f64;
    let lumpiness = draws.size_or_zero(0.45, 0.1, 1.6);
    // Writes may come on few steps only, with a trickle between them.
    let (busy, trickle) = (draws.size(0.03, 0.4), draws.size_or_zero(0.75, 0.01, 0.3));
    let is_bursty = draws.chance(0.35);
    let idle_days = if frame.cycle == 7 { draws.size_or_zero(0.3, 0.3, 1.0) } else { 0.0 };
    let mut total = if compounding > 0.0 { rates[0] / compounding } else { 0.0 };
    let value = |step: usize| {
        let workday = if step % 7 < 2 { 1.0 - idle_days } else { 1.0 };
        let burst = if draws.chance(busy) { busy.recip() } else { trickle };
        total += workday
            * if is_bursty { burst } else { 1.0 }
            * rates[step]
            * (unsteadiness * drift[step] + (compounding * step as f64).min(7.0)).exp()
            * draws.lognormal(lumpiness);
        total / now as f64
    };
    (0..len).map(value).collect()
}

/// Still for weeks, with spells of writing and deleting of any size.
fn projects(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let (now, len) = (frame.now, frame.len);
    let memory = now as f64 * draws.size(0.03, 1.0);
    let (activity, calm) = (draws.wander(memory, len), draws.between(-1.5, 0.8));
    let unevenness = draws.between(0.8, 2.2);
    let kept = draws.between(0.5, 0.97);
    let longest = draws.size(1.0, 0.08 * now as f64 + 1.0);
    let expected = draws.size(2.0, 120.0) * len as f64 / now as f64;
    let trickle = draws.size_or_zero(0.35, 0.001, 0.3);
    let mut changes = Vec::from_iter((0..len).map(|step| {
        if activity[step] > calm - 1.0 { trickle * draws.lognormal(0.8) } else { 0.0 }
    }));
    for start in draws.events(expected, len).into_iter().filter(|&start| activity[start] > calm) {
        let is_write = draws.chance(kept);
        let duration = if is_write { draws.steps(0.7, longest) } else { draws.steps(0.5, 2.0) };
        let amount = draws.lognormal(unevenness) * if is_write { 1.0 } else { -1.3 };
        for change in changes[start..].iter_mut().take(duration) {
            *change += amount / duration as f64 * draws.lognormal(0.5);
        }
    }
    // Most projects end, and are hardly touched again.
    if draws.chance(0.68) {
        let (end, leftover) =
            (draws.below(now + (len - now) / 2), draws.size_or_zero(0.65, 0.0005, 0.05));
        changes[end..].iter_mut().for_each(|change| *change *= leftover);
        changes[end] += draws.size_or_zero(0.5, 1.0, 100.0) * draws.sign(0.6);
    }
    let mut total = draws.size(0.3, 100.0);
    let value = |change: f64| {
        total = (total + change).max(0.3 * total);
        total
    };
    changes.into_iter().map(value).collect()
}

/// A sawtooth: logs that are rotated on a schedule, or a leak with restarts.
fn add_rotation(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let size = stats::deviation(&values[..frame.now]);
    let height = if size > 0.0 { size * draws.size(0.2, 15.0) } else { 1.0 };
    let odd = (frame.now as f64 * draws.size(0.02, 0.35)).max(3.0);
    let schedules = if frame.day > 1.0 { [frame.day, 7.0 * frame.day] } else { [7.0, 30.0] };
    let period = if draws.chance(0.5) { odd } else { draws.pick(&schedules) };
    let irregularity = if period == odd { draws.size_or_zero(0.65, 0.05, 0.6) } else { 0.0 };
    let unevenness = draws.size_or_zero(0.3, 0.03, 0.4);
    let (mut age, mut life, mut rate) =
        (draws.below(period as usize), period as usize, height / period);
    for value in values {
        *value += rate * age as f64;
        age += 1;
        if age >= life {
            age = 0;
            life = ((period * draws.lognormal(irregularity)) as usize).max(2);
            rate = height / period * draws.lognormal(unevenness);
        }
    }
}

/// Readings that miss part of the data for a step or a few, and files that are there for a while.
fn add_glitches(draws: &mut Draws, frame: &Frame, values: &mut [f64], size: f64) {
    let expected = draws.size(0.5, 12.0) * frame.len as f64 / frame.now as f64;
    let up = draws.pick(&[0.0, 0.0, 0.0, 0.5, 1.0]);
    let longest = draws.size_or_zero(0.5, 1.0, 0.1 * frame.now as f64 + 1.0).max(1.0);
    let size = size * draws.size(0.03, 3.0);
    for start in draws.events(expected, frame.len) {
        let (height, duration) =
            (size * draws.size(0.2, 4.0) * draws.sign(up), draws.steps(0.7, longest));
        values[start..].iter_mut().take(duration).for_each(|value| *value += height);
    }
}
