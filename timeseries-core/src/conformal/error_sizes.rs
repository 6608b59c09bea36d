//! How large errors are on either side of a forecast, by steps ahead, by the forecast itself, and
//! by the time of day and of the hour.

/// The level whose quantile is a side's size.
const TAIL: f64 = 0.9;
/// A season is cut into at most so many parts.
const MOST_PARTS: usize = 24;
const MOST_LEVELS: usize = 6;
const TRUST_IN_PARTS: f64 = 0.3;
const TRUST_IN_LEVELS: f64 = 0.75;
const TRUST_IN_BEATS: f64 = 0.75;

/// One error of a past forecast.
#[derive(Clone, Copy, Debug)]
pub(super) struct Miss {
    pub error: f64,
    pub weight: f64,
    /// The error as it was, and its weight however old it is.
    pub raw: (f64, f64),
    pub step: usize,
    pub forecast: f64,
    /// Its place in the season, counted from the first step still to come.
    pub phase: usize,
}

/// The weighted quantiles of errors that are in ascending order, at ascending levels.
pub(super) fn quantiles(
    sorted: impl Iterator<Item = (f64, f64)> + Clone,
    levels: impl IntoIterator<Item = f64>,
) -> Vec<f64> {
    let total: f64 = sorted.clone().map(|(_, weight)| weight).sum();
    // Each error stands at the middle of its weight, with straight lines between.
    let mut points = sorted.scan(0.0, |passed, (error, weight)| {
        *passed += weight;
        Some(((*passed - weight / 2.0) / total, error))
    });
    let first = points.next().unwrap_or((0.5, f64::NAN));
    let (mut low, mut high) = (first, first);
    let at = |level: f64| {
        while high.0 < level {
            let Some(next) = points.next() else { return high.1 };
            (low, high) = (high, next);
        }
        if high.0 > low.0 {
            low.1 + (high.1 - low.1) * ((level - low.0) / (high.0 - low.0)).max(0.0)
        } else {
            high.1
        }
    };
    levels.into_iter().map(at).collect()
}

/// Each pair is the size below a forecast and the size above it.
#[derive(Clone, Debug)]
pub(super) struct Sizes {
    /// At some steps ahead, counted from 1 and ascending.
    pub(super) by_step: Vec<(f64, [f64; 2])>,
    /// The power of the step by which they grow after the last of those.
    pub(super) growth: f64,
    /// Factors at some values of the forecast, ascending.
    pub(super) by_level: Vec<(f64, [f64; 2])>,
    /// Factors for equal parts of the season, and where in it the next step lies.
    pub(super) by_part: Vec<[f64; 2]>,
    pub(super) period: usize,
    pub(super) phase: usize,
    /// Factors for each step of a season within that one, as of an hourly job.
    pub(super) by_beat: Vec<[f64; 2]>,
}

impl Sizes {
    /// Measures `misses`, which are not empty, and leaves them in ascending order in units of their size.
    /// `beat` is a season that divides `period`, or 1.
    pub fn measure(misses: &mut [Miss], [period, beat]: [usize; 2]) -> Self {
        let by_error = |a: &Miss, b: &Miss| a.error.total_cmp(&b.error);
        misses.sort_unstable_by(by_error);
        let mut sizes = Self {
            by_step: by_step(misses),
            growth: 0.5,
            by_level: Vec::new(),
            by_part: vec![[1.0; 2]],
            period,
            phase: 0,
            by_beat: vec![[1.0; 2]],
        };
        // Over several stretches, as one alone is too noisy to carry far. Slight growth is noise too.
        if let [earlier, _, .., last] = sizes.by_step[sizes.by_step.len().saturating_sub(4)..] {
            let width = |sides: [f64; 2]| sides[0] + sides[1];
            let growth = (width(last.1) / width(earlier.1)).ln() / (last.0 / earlier.0).ln();
            sizes.growth = if growth > 0.15 { growth.min(1.0) } else { 0.0 };
        }
        let divide = |misses: &mut [Miss], size: &dyn Fn(&Miss) -> [f64; 2]| {
            misses
                .iter_mut()
                .for_each(|miss| miss.error /= size(miss)[usize::from(miss.error > 0.0)]);
            misses.sort_unstable_by(by_error);
        };
        divide(misses, &|miss| sizes.at(miss.step));
        if beat > 1 {
            sizes.by_beat =
                factors(misses, beat, TRUST_IN_BEATS, |miss| [(miss.phase % beat, 1.0)]);
            divide(misses, &|miss| sizes.by_beat[miss.phase % beat]);
        }
        sizes.by_level = by_level(misses);
        if !sizes.by_level.is_empty() {
            divide(misses, &|miss| between(&sizes.by_level, miss.forecast));
        }
        if period > 1 {
            sizes.by_part = by_part(misses, period);
            divide(misses, &|miss| sizes.factors(miss.phase));
        }
        sizes
    }

    /// The sizes around the forecast of a coming step, from 0.
    pub fn of(&self, step: usize, forecast: f64) -> [f64; 2] {
        self.past(step, forecast, (self.phase + step % self.period) % self.period)
    }

    /// The sizes of a [`Miss`].
    pub fn past(&self, step: usize, forecast: f64, phase: usize) -> [f64; 2] {
        let (sizes, by_level, by_part) =
            (self.at(step), between(&self.by_level, forecast), self.factors(phase));
        let by_beat = self.by_beat[phase % self.by_beat.len()];
        [0, 1].map(|side| sizes[side] * by_beat[side] * by_level[side] * by_part[side])
    }

    /// Forgets how sizes went with the level, for a series on another one.
    pub fn forget_levels(&mut self) {
        self.by_level.clear();
    }

    pub fn advance(&mut self, steps: usize) {
        self.phase = (self.phase + steps % self.period) % self.period;
    }

    pub fn is_consistent(&self) -> bool {
        !self.by_step.is_empty()
            && !self.by_part.is_empty()
            && !self.by_beat.is_empty()
            && self.phase < self.period
            && self.period <= crate::limits::MAX_POINTS
    }

    /// The sizes of a step, whatever its forecast and time of day.
    pub fn at(&self, step: usize) -> [f64; 2] {
        between(&self.by_step, step as f64 + 1.0).map(|size| size * self.growth_at(step))
    }

    /// How many times the last measured sizes those of a step are; 1 up to there.
    pub fn growth_at(&self, step: usize) -> f64 {
        let ratio = (step as f64 + 1.0) / self.by_step[self.by_step.len() - 1].0;
        if ratio > 1.0 { ratio.powf(self.growth) } else { 1.0 }
    }

    fn factors(&self, phase: usize) -> [f64; 2] {
        self.by_part[phase * self.by_part.len() / self.period]
    }
}

/// On straight lines between the knots, and level beyond them; 1 without any.
fn between(knots: &[(f64, [f64; 2])], at: f64) -> [f64; 2] {
    let after = knots.partition_point(|(own, _)| *own < at);
    match (knots.get(after.wrapping_sub(1)), knots.get(after)) {
        (Some(&(from, low)), Some(&(to, high))) => {
            [0, 1].map(|side| low[side] + (high[side] - low[side]) * (at - from) / (to - from))
        }
        (Some(&(_, only)), _) | (_, Some(&(_, only))) => only,
        _ => [1.0; 2],
    }
}

/// The two tails of weighted errors that are in ascending order.
fn tails(sorted: impl Iterator<Item = (f64, f64)> + Clone) -> [f64; 2] {
    let tails = quantiles(sorted, [1.0 - TAIL, TAIL]);
    [(-tails[0]).max(0.0), tails[1].max(0.0)]
}

/// Over stretches that double in length, each of which must be at least as large as the one before.
fn by_step(sorted: &[Miss]) -> Vec<(f64, [f64; 2])> {
    let mut stretches: Vec<Vec<&Miss>> = Vec::new();
    for miss in sorted {
        let place = (miss.step + 1).ilog2() as usize;
        stretches.resize(stretches.len().max(place + 1), Vec::new());
        stretches[place].push(miss);
    }
    stretches.retain(|own| !own.is_empty());
    let measure = |own: &Vec<&Miss>| {
        let (weight, [below, above]) = (
            own.iter().map(|miss| miss.weight).sum::<f64>(),
            tails(own.iter().map(|miss| (miss.error, miss.weight))),
        );
        let mean = |term: fn(&Miss) -> f64| {
            own.iter().map(|miss| miss.weight * term(miss)).sum::<f64>() / weight
        };
        // A side that few errors fell on must not vanish: rare ones are measured against it.
        let least = (0.03 * mean(|miss| miss.error.abs())).max(0.03 * below.max(above)).max(1e-290);
        (
            mean(|miss| miss.step as f64 + 1.0),
            [below.max(least), above.max(least)],
            (own.len() as f64).sqrt(),
        )
    };
    let measured = Vec::from_iter(stretches.iter().map(measure));
    let sides =
        [0, 1].map(|side| rising(measured.iter().map(|(_, sizes, weight)| (sizes[side], *weight))));
    measured
        .iter()
        .enumerate()
        .map(|(place, (step, ..))| (*step, [sides[0][place], sides[1][place]]))
        .collect()
}

/// A forecast near a series' floor cannot be far too high, and one of a busy hour can be off by more.
fn by_level(sorted: &[Miss]) -> Vec<(f64, [f64; 2])> {
    let forecasts = crate::stats::sorted(&Vec::from_iter(
        sorted.iter().step_by(sorted.len() / 500 + 1).map(|miss| miss.forecast),
    ));
    let count = (sorted.len() / 100).min(MOST_LEVELS);
    // Knots crowd toward the ends, so that the one busy step of an hour gets its own.
    let mut levels = Vec::from_iter((0..count).map(|knot| {
        let angle = std::f64::consts::PI * (knot as f64 + 0.5) / count as f64;
        crate::stats::quantile_of_sorted(&forecasts, (1.0 - angle.cos()) / 2.0)
    }));
    // Levels that only rounding sets apart are one.
    levels.dedup_by(|a, b| (*a - *b).abs() <= 1e-12 * a.abs());
    if levels.len() < 2 {
        return Vec::new();
    }
    let near = |miss: &Miss| {
        let after = levels.partition_point(|&own| own < miss.forecast).clamp(1, levels.len() - 1);
        let along = ((miss.forecast - levels[after - 1]) / (levels[after] - levels[after - 1]))
            .clamp(0.0, 1.0);
        [(after - 1, 1.0 - along), (after, along)]
    };
    levels.iter().copied().zip(factors(sorted, levels.len(), TRUST_IN_LEVELS, near)).collect()
}

fn by_part(sorted: &[Miss], period: usize) -> Vec<[f64; 2]> {
    let count = period.min(MOST_PARTS);
    let near = |miss: &Miss| {
        [(0, 1.0), (1, 0.5), (count - 1, 0.5)]
            .map(|(shift, share)| ((miss.phase * count / period + shift) % count, share))
    };
    factors(sorted, count, TRUST_IN_PARTS, near)
}

/// The tails of each of `count` groups as multiples of those of all. A miss counts in the groups
/// that it is `near`, by their shares. A group has seen little, so it gets only `trust` of its say.
fn factors<const N: usize>(
    sorted: &[Miss],
    count: usize,
    trust: f64,
    near: impl Fn(&Miss) -> [(usize, f64); N],
) -> Vec<[f64; 2]> {
    let mut groups = vec![Vec::new(); count];
    for miss in sorted {
        near(miss)
            .into_iter()
            .filter(|&(_, share)| share > 1e-6)
            .for_each(|(group, share)| groups[group].push((miss.error, share * miss.weight)));
    }
    let whole = tails(sorted.iter().map(|miss| (miss.error, miss.weight)));
    let measure = |group: &Vec<(f64, f64)>| {
        let own = if group.is_empty() { whole } else { tails(group.iter().copied()) };
        [0, 1].map(|side| {
            if whole[side] > 1e-6 { 1.0 + trust * (own[side] / whole[side] - 1.0) } else { 1.0 }
        })
    };
    groups.iter().map(measure).collect()
}

/// The closest sequence that never falls, by pooling adjacent violators.
fn rising(weighted: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
    let mut pools: Vec<(f64, f64, usize)> = Vec::new();
    for (mut value, mut weight) in weighted {
        let mut len = 1;
        while let Some(last) = pools.pop_if(|last| last.0 > value) {
            (value, weight, len) = (
                (last.0 * last.1 + value * weight) / (last.1 + weight),
                last.1 + weight,
                last.2 + len,
            );
        }
        pools.push((value, weight, len));
    }
    pools.into_iter().flat_map(|(value, _, len)| std::iter::repeat_n(value, len)).collect()
}
