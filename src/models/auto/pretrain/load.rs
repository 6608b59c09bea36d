//! Loads: CPU, requests and traffic. They follow cycles, wander, burst, and shift.

use std::f64::consts::TAU;

use super::draws::Draws;
use super::simulator::Frame;
use crate::stats;

/// The load of a machine or a link. It may be given other work, and then become another load altogether.
pub fn values(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let mut values = of_one_use(draws, frame);
    if draws.chance(0.12) {
        let (start, later) =
            (draws.below(frame.len.min(frame.now * 5 / 4)), of_one_use(draws, frame));
        let [[old_floor], [new_floor]] =
            [&values, &later].map(|load| stats::quantiles(&load[..frame.len.min(300)], [0.05]));
        let size = frame.size_of(&values);
        let factor = draws.lognormal(1.3) * size / frame.size_of(&later);
        let floor = old_floor + size * draws.size_or_zero(0.7, 0.1, 4.0) * draws.sign(0.5);
        for (value, later) in values.iter_mut().zip(later).skip(start) {
            *value = floor + factor * (later - new_floor);
        }
    }
    values
}

fn of_one_use(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let mut values = baseline(draws, frame);
    add_incidentals(draws, frame, &mut values, 1.0);
    if draws.chance(0.08) {
        add_states(draws, frame, &mut values);
    }
    if draws.chance(0.32) {
        add_shifts(draws, frame, &mut values);
    }
    if draws.chance(0.1) {
        // Idle for much of the time.
        let [idle] = stats::quantiles(&values, [draws.between(0.05, 0.85)]);
        values.iter_mut().for_each(|value| *value = (*value - idle).max(0.0));
    }
    values
}

/// Jobs, timers, spikes and bursts, each with its usual chance × `frequency`.
pub fn add_incidentals(draws: &mut Draws, frame: &Frame, values: &mut [f64], frequency: f64) {
    for _ in draws.events(0.6 * frequency, 1) {
        add_job(draws, frame, values);
    }
    if draws.chance(0.22 * frequency) {
        add_timer(draws, frame, values);
    }
    if draws.chance(0.3 * frequency) {
        add_spikes(draws, frame, values);
    }
    if draws.chance(0.5 * frequency) {
        add_bursts(draws, frame, values);
    }
}

/// The demand of many users: steady cycles on a level that drifts or grows.
pub fn demand(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let len = frame.len;
    let noise = draws.size(0.002, 0.15);
    let has_cycle = draws.chance(if frame.day < 1.0 { 0.6 } else { 0.8 });
    let season = if has_cycle { cycles(draws, frame) } else { vec![0.0; len] };
    let strength = noise * draws.size(0.7, if frame.day > 1.0 { 100.0 } else { 20.0 });
    let strength = strength.min(draws.between(0.2, 0.8));
    let pace = if frame.day > 1.0 { frame.cycles(1.0).sqrt().recip() } else { 1.0 };
    let walk = noise * pace * draws.size_or_zero(0.8, 0.05, 1.5);
    let trend = draws.size_or_zero(0.7, 0.03, 1.2) * draws.sign(0.75) / frame.now.max(30) as f64;
    let bend = draws.size_or_zero(0.6, 0.03, 1.0) / frame.now.max(30) as f64;
    let memory = frame.cycles(draws.size(0.5, 10.0));
    let bends = draws.wander(memory, len);
    let memory = draws.size(0.2, frame.cycles(0.5).max(1.0));
    let errors = draws.wander(memory, len);
    let is_linear = draws.chance(0.5);
    let mut level = 0.0;
    let value = |step: usize| {
        level += walk * draws.normal() + trend + bend * bends[step];
        let outlier = if draws.chance(0.01) { 3.0 * draws.normal() } else { 0.0 };
        let swing = strength * season[step] + noise * (errors[step] + outlier);
        if is_linear { 1.0 + level + swing } else { (level + swing).min(8.0).exp() }
    };
    let mut values = Vec::from_iter((0..len).map(value));
    add_day_of_month(draws, frame, &mut values, 0.15);
    if draws.chance(0.15) {
        add_shifts(draws, frame, &mut values);
    }
    values
}

/// One cycle of mean 0 and deviation 1: smooth, peaked, or with office hours.
pub fn profile(draws: &mut Draws, period: usize) -> Vec<f64> {
    let decay = draws.between(0.5, 2.5);
    let mut shape = vec![0.0; period];
    for harmonic in 1..=draws.steps(1.0, 10.0).min(period / 2).max(1) {
        let (size, phase) =
            (draws.lognormal(0.5) / (harmonic as f64).powf(decay), draws.between(0.0, TAU));
        let wave = |step: usize| (phase + TAU * (harmonic * step) as f64 / period as f64).sin();
        shape.iter_mut().enumerate().for_each(|(step, value)| *value += size * wave(step));
    }
    let (edge, sharpness) = (draws.between(-0.7, 0.7), draws.size(1.0, 10.0));
    match draws.below(10) {
        0..2 => shape.iter_mut().for_each(|value| *value = (*value - edge).max(0.0)),
        2..4 => shape.iter_mut().for_each(|value| *value = (sharpness * (*value - edge)).tanh()),
        _ => {}
    }
    let detail = draws.size_or_zero(0.35, 0.02, 0.5);
    shape.iter_mut().for_each(|value| *value += detail * draws.normal());
    let (mean, deviation) = (stats::mean(&shape), stats::deviation(&shape).max(1e-9));
    shape.iter().map(|value| (value - mean) / deviation).collect()
}

/// The natural cycle, with quieter rest days and a shape that may change.
fn cycles(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let period = frame.period(draws, 0.05);
    let (first, second) = (profile(draws, period), profile(draws, period));
    let memory = period as f64 * draws.size(2.0, 40.0);
    let (blend, change) =
        (draws.smooth_wander(memory, frame.len), draws.size_or_zero(0.5, 0.03, 0.7));
    let memory = period as f64 * draws.size(0.3, 10.0);
    let (gain, unsteadiness) = (draws.smooth_wander(memory, frame.len), draws.size(0.01, 0.4));
    let lowest = stats::extent(&first).0;
    let quietest = first.iter().position(|&value| value == lowest).unwrap_or(0);
    let has_week = frame.day > 1.0 && draws.chance(0.55);
    let (rest, first_day, holidays) =
        (draws.between(0.0, 0.95), draws.below(7), draws.size_or_zero(0.3, 0.01, 0.05));
    let unevenness = draws.size_or_zero(0.5, 0.02, 0.25);
    let weekdays: [f64; 7] =
        std::array::from_fn(|day| draws.lognormal(unevenness) * if day >= 5 { rest } else { 1.0 });
    let days = Vec::from_iter((0..frame.len / period + 2).map(|day| match has_week {
        true if draws.chance(holidays) => rest,
        true => weekdays[(day + first_day) % 7],
        false => 1.0,
    }));
    let value = |step: usize| {
        let shape = first[step % period] - lowest + change * blend[step] * second[step % period];
        lowest
            + shape * days[(step + period - quietest) / period] * (unsteadiness * gain[step]).exp()
    };
    (0..frame.len).map(value).collect()
}

/// Wandering at up to three time scales.
fn wandering(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let mut sum = vec![0.0; frame.len];
    for _ in 0..draws.below(4) {
        let (memory, size) = (frame.cycles(draws.size(0.01, 30.0)), draws.size(0.1, 4.0));
        let part = draws.pick(&[Draws::wander, Draws::wander, Draws::smooth_wander])(
            draws, memory, frame.len,
        );
        sum.iter_mut().zip(part).for_each(|(sum, value)| *sum += size * value);
    }
    sum
}

/// Noise of size about 1, whose volatility comes and goes. It may be heavy-tailed, or skewed upward.
fn noise(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let memory = frame.cycles(draws.size(0.05, 8.0));
    let (volatility, swing) =
        (draws.wander(memory, frame.len), draws.size_or_zero(0.65, 0.05, 0.9));
    let (tails, skew) = (draws.size_or_zero(0.4, 0.1, 0.8), draws.size_or_zero(0.4, 0.2, 1.4));
    let value = |volatility: f64| {
        let draw = draws.normal()
            * (swing * volatility + if tails > 0.0 { tails * draws.normal() } else { 0.0 }).exp();
        if skew > 0.0 { (skew * draw.clamp(-5.0, 4.5)).exp_m1() / skew } else { draw }
    };
    volatility.into_iter().map(value).collect()
}

/// Cycles, wandering and noise, which either add up or multiply.
fn baseline(draws: &mut Draws, frame: &Frame) -> Vec<f64> {
    let (is_product, strength) = (draws.chance(0.5), draws.size_or_zero(0.68, 0.3, 30.0));
    let season = if strength > 0.0 { cycles(draws, frame) } else { vec![0.0; frame.len] };
    let (drift, noise) = (wandering(draws, frame), noise(draws, frame));
    let (noise_size, busier) = (draws.size(0.05, 2.5), draws.size_or_zero(0.5, 0.1, 0.7));
    let slope = draws.size_or_zero(0.15, 0.5, 20.0) * draws.sign(0.7) / frame.now as f64;
    let value = |step: usize| {
        let (season, noise) = (season[step], noise_size * noise[step]);
        if is_product {
            let cycle = 0.1 * strength.powf(0.73) * season;
            (cycle + 0.2 * drift[step] + (0.2 * noise).asinh()).min(6.0).exp()
        } else {
            let level = drift[step] + slope * step as f64;
            level + strength * (season + 2.0) + noise * (busier * season).exp()
        }
    };
    let mut values = Vec::from_iter((0..frame.len).map(value));
    add_day_of_month(draws, frame, &mut values, 0.1);
    values
}

/// A scheduled job. It may start late, be skipped, rest at weekends, be new, or have been retired.
pub fn add_job(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let odd = draws.size(0.03, 5.0);
    let cycles = [1.0, 7.0, 1.0 / 24.0, 0.25, 0.5, odd][draws.weighted([7, 1, 2, 1, 1, 1])];
    let period = (frame.cycles(cycles).round() as usize).max(2);
    let height = frame.size_of(values) * draws.size(1.0, 150.0);
    let unevenness = draws.size(0.01, 0.7);
    let delay = period as f64 * draws.size_or_zero(0.6, 0.004, 0.03);
    let skipped = draws.size_or_zero(0.25, 0.03, 0.4);
    let duration = draws.steps(frame.cycles(0.001), frame.cycles(0.12)).min(period.div_ceil(3));
    let first = match draws.below(10) {
        0 => draws.below(frame.len),
        1 | 2 => frame.now.saturating_sub(period * draws.steps(1.0, 8.0)),
        _ => 0,
    };
    let last = if draws.chance(0.12) { draws.below(frame.len) } else { frame.len };
    let rest_days = if period as f64 == frame.day { draws.pick(&[0, 0, 0, 2, 2]) } else { 0 };
    let runs = (first + draws.below(period)..last).step_by(period).zip(draws.below(7)..);
    for (due, _) in runs.filter(|(_, day)| day % 7 >= rest_days) {
        let start = (due as f64 + delay * draws.normal()).round() as usize;
        let height = height * draws.lognormal(unevenness);
        if !draws.chance(skipped) {
            values.iter_mut().skip(start).take(duration).for_each(|value| *value += height);
        }
    }
}

/// A task that sleeps between runs. Its period is no whole number of steps, so it drifts, and two steps
/// may share a run. It may also be a pause.
fn add_timer(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let is_hourly = frame.day > 48.0 && draws.chance(0.6);
    let whole = if is_hourly { frame.day / 24.0 } else { draws.size(2.0, 40.0).round() };
    let period = whole * (1.0 + draws.size(0.0003, 0.08) * draws.sign(0.7));
    let height = frame.size_of(values) * draws.size(2.0, 100.0) * draws.sign(0.8);
    let duration = draws.size(0.05, (0.3 * period).max(1.0));
    let unevenness = draws.size(0.01, 0.3);
    let delay = period * draws.size_or_zero(0.7, 0.0005, 0.02);
    let mut start = period * draws.between(0.0, 1.0);
    while start < frame.len as f64 {
        let rate = height * draws.lognormal(unevenness) / duration.min(1.0);
        for (step, value) in
            values.iter_mut().enumerate().skip(start as usize).take(duration as usize + 2)
        {
            *value += rate
                * ((start + duration).min(step as f64 + 1.0) - start.max(step as f64)).max(0.0);
        }
        start += period + delay * draws.normal();
    }
}

/// Spikes at random times that dwarf all else: a few, as patches give, or many. They may all be alike.
pub fn add_spikes(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let size = frame.size_of(values) * draws.size(4.0, 300.0);
    let longest = if draws.chance(0.5) { 1.0 } else { draws.size(1.0, frame.cycles(0.2).max(3.0)) };
    let shortest = longest * draws.pick(&[0.2, 1.0]);
    let most = if draws.chance(0.35) { 4.0 } else { 0.15 * frame.now as f64 / longest + 2.0 };
    let expected = draws.size(0.7_f64.max(0.02 * most), most) * frame.len as f64 / frame.now as f64;
    let (unevenness, before) = (draws.size(0.005, 0.8), values.to_vec());
    for start in draws.events(expected, frame.len) {
        let (height, duration) =
            (size * draws.lognormal(unevenness), draws.steps(shortest, longest));
        let steps = values[start..].iter_mut().zip(&before[start..]).take(duration);
        steps.for_each(|(value, before)| *value = before + height);
    }
}

/// A peak on the first or the last day of each month, with this probability.
pub fn add_day_of_month(draws: &mut Draws, frame: &Frame, values: &mut [f64], probability: f64) {
    let has_months = frame.day >= 1.0 && frame.now as f64 > 50.0 * frame.day;
    let Some(zone) = frame.timeline.zone().filter(|_| has_months && draws.chance(probability))
    else {
        return;
    };
    let height = frame.size_of(values) * draws.size(1.5, 60.0);
    let (day, width) = (draws.pick(&[0, 0, 1, 1, 1, 1, 5, 15, 25]), draws.pick(&[1, 1, 2, 3]));
    for (value, time) in values.iter_mut().zip((0..).map_while(|step| frame.timeline.time(step))) {
        let date = zone.to_datetime(time).date();
        let (from_start, to_end) = (date.day(), date.days_in_month() - date.day());
        let is_peak =
            if day == 0 { to_end < width } else { (day..day + width).contains(&from_start) };
        *value += height * f64::from(is_peak);
    }
}

/// Spikes and incidents of a heavy-tailed size, which come in spells.
fn add_bursts(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let size = frame.size_of(values) * draws.size(0.5, 10.0);
    let unevenness = draws.between(0.2, 1.2);
    let longest = frame.cycles(draws.size(0.005, 0.6)).max(1.0);
    let up = draws.pick(&[1.0, 1.0, 0.9, 0.3]);
    let memory = frame.cycles(draws.size(0.3, 20.0));
    let (spells, calm) = (draws.wander(memory, frame.len), draws.between(-2.0, 0.8));
    let expected = draws.size(0.02, 5.0) * frame.len as f64 / frame.cycle.max(24) as f64;
    for start in draws.events(expected, frame.len).into_iter().filter(|&start| spells[start] > calm)
    {
        let (duration, fades) = (draws.steps(0.7, longest), draws.chance(0.5));
        let height = size * draws.lognormal(unevenness) * if draws.chance(up) { 1.0 } else { -0.3 };
        for (step, value) in values[start..].iter_mut().take(duration).enumerate() {
            *value +=
                height * if fades { (-3.0 * step as f64 / duration as f64).exp() } else { 1.0 };
        }
    }
}

/// Switching between a few levels, as replicas or batch jobs come and go.
fn add_states(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let size = frame.size_of(values) * draws.size(1.0, 40.0);
    let (stay, states, idle) =
        (frame.cycles(draws.size(0.05, 5.0)), draws.steps(2.0, 8.0), draws.between(0.0, 0.7));
    let mut rest = &mut values[..];
    while !rest.is_empty() {
        let level = if draws.chance(idle) { 0.0 } else { size * draws.below(states) as f64 };
        let (spell, later) =
            rest.split_at_mut(((stay * draws.lognormal(1.2)) as usize).clamp(1, rest.len()));
        spell.iter_mut().for_each(|value| *value += level);
        rest = later;
    }
}

/// Shifts of level or of scale, for good or for a while, and outages.
fn add_shifts(draws: &mut Draws, frame: &Frame, values: &mut [f64]) {
    let size = frame.size_of(values);
    let [floor] = stats::quantiles(&values[..frame.len.min(300)], [0.02]);
    let up = draws.pick(&[0.1, 0.5, 0.9]);
    let expected = draws.size(0.2, 4.0) * frame.len as f64 / frame.now as f64;
    for start in draws.events(expected, frame.len) {
        let passing = draws.steps(frame.cycles(0.1), frame.cycles(8.0));
        let duration = draws.pick(&[frame.len, passing]);
        let (factor, shift) = match draws.below(10) {
            0..4 => (1.0, size * draws.size(0.3, 10.0) * draws.normal().abs() * draws.sign(up)),
            4 if duration < frame.len => (draws.between(0.0, 0.3), -size * draws.size(0.5, 20.0)),
            _ => (draws.lognormal(0.7), 0.0),
        };
        values[start..]
            .iter_mut()
            .take(duration)
            .for_each(|value| *value = floor + (*value - floor) * factor + shift);
    }
}
