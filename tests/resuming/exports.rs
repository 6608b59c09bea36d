//! A history, cut into the overlapping, late, revised and stray exports that nightly runs get.

use std::collections::BTreeMap;

use timeseries_forecast::model::Noise;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Load,
    Counter,
    /// Its disk is resized twice.
    FreeSpace,
}

/// By the hour: the value, which may be blank, and the capacity.
pub type Export = BTreeMap<i64, (Option<f64>, f64)>;

/// The exports, and one that has the latest value of each hour.
pub fn cut(kind: Kind, seed: u64) -> (Vec<Export>, Export) {
    let mut rng = Noise::new(seed);
    let truth = history(kind, &mut rng);
    let mut below = |limit: i64| (rng.uniform() * limit as f64) as i64;
    let len = truth.len() as i64;
    let row = |hour: i64| (hour, truth[&hour]);
    // Some series start with a point or two a night.
    let mut end = if seed.is_multiple_of(3) { 1 } else { 60 + below(60) };
    let mut exports = vec![Export::from_iter((0..end).map(row))];
    let (mut owed, mut strays) = (Vec::new(), Vec::new());
    while end < len {
        let is_young = end < 20;
        let start = if is_young { end } else { end - below(20) };
        end = (end + 1 + below(if is_young { 6 } else { 40 })).min(len);
        let mut export = Export::from_iter((start..end).map(row));
        for hour in (start..end - 1).filter(|_| !is_young) {
            match below(12) {
                0 => drop(export.remove(&hour)),
                1 => drop(export.insert(hour, (None, truth[&hour].1))),
                _ => continue,
            }
            owed.push(hour);
        }
        if kind == Kind::Load && !is_young && below(2) == 0 {
            export.insert(end - 1, (truth[&(end - 1)].0.map(|value| value / 10.0), 0.0));
            owed.push(end - 1);
        }
        if !is_young && end < len && below(4) == 0 {
            strays.push(len + 500 + below(300));
            export.insert(strays[strays.len() - 1], truth[&(end - 1)]);
        }
        exports.push(export);
        if !owed.is_empty() && below(3) == 0 {
            exports.push(owed.drain(..).map(row).collect());
        }
    }
    let mut latest = Export::new();
    for (&hour, &(value, size)) in exports.iter().flatten() {
        if value.is_some() && !strays.contains(&hour) {
            latest.insert(hour, (value, size));
        }
    }
    (exports, latest)
}

fn history(kind: Kind, rng: &mut Noise) -> Export {
    let resizes = [70.0, 150.0].map(|from| (from + 80.0 * rng.uniform()) as i64);
    let mut total = 0.0;
    let mut row = |hour: i64| {
        let load = 50.0 + 20.0 * (hour as f64 * std::f64::consts::TAU / 24.0).sin() + rng.normal();
        total += load;
        let size = 1000.0 + 500.0 * resizes.iter().filter(|&&from| hour >= from).count() as f64;
        match kind {
            Kind::Load => (Some(load), 0.0),
            Kind::Counter => (Some((3600.0 * total).round()), 0.0),
            Kind::FreeSpace => (Some(size - 300.0 - total / 50.0), size),
        }
    };
    (0..260).map(|hour| (hour, row(hour))).collect()
}
