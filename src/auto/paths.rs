//! Sample paths that agree with each step's quantiles, and with those of the peak and the trough.
//!
//! A Gaussian copula proposes values for a block of steps. Over many steps, its tails alone would take
//! nearly every path past anything. So the paths are ranked by their peaks so far, and each gets the
//! network's peak of its rank as a limit. A value past its limit changes places with one of the same step
//! on a path that has room. That leaves each step's values as they were.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use timeseries_core::conformal::{Dependence, NormalPaths};
use timeseries_core::paths::{PathStep, Sink};
use timeseries_core::vector::vectorised;

use super::distribution::{Answer, Place, floored};
use super::mixture::{LAGS, LEVELS, MEDIAN, Quantiles, SCORES};
use super::question::Question;
use crate::model::Noise;
use crate::stats;

/// Ranks need a crowd, so this many are drawn however few are wanted.
const FEWEST_PATHS: usize = 200;
/// Blocks start short, and grow with the lead up to this many steps.
const LONGEST_BLOCK: usize = 64;
/// A value that finds no other path in so many tries is cut to its limit.
const TRIES: usize = 6;
/// So is one that passes its limit by less than this share of the step's 80% band.
const SLIGHT: f64 = 0.04;
/// The golden ratio's share of 2³². Its multiples spread evenly.
const GOLDEN_TURN: u32 = 0x9E37_79B9;
/// Limits can only lower a peak, so where the copula and the network both err, the lower would win. This
/// much of a normal score is added to the lowest limit, and less to higher ones, which evens that out.
const SLACK: f64 = 0.4;
/// Paths that are looked at together.
const LANES: usize = 16;

pub struct Paths {
    wanted: usize,
    /// The steps so far.
    done: usize,
    floor: f64,
    rng: Noise,
    /// A share of 2³², which picks the paths to try.
    turn: u32,
    scores: NormalPaths,
    /// Peaks, and negated troughs.
    sides: [Side; 2],
    /// Where the limit of each rank lies among an extreme's quantiles.
    rank_places: Vec<Place>,
    /// Steps × drawn paths.
    block: Vec<f64>,
}

impl Paths {
    pub fn new(wanted: usize, floor: f64, mut rng: Noise) -> Self {
        let count = wanted.max(FEWEST_PATHS).next_multiple_of(LANES);
        let place = |rank: usize| {
            let level = (rank as f64 + 0.5) / count as f64;
            Place::of(stats::normal_quantile(level) + SLACK * (1.0 - level))
        };
        Self {
            wanted,
            done: 0,
            floor,
            scores: NormalPaths::new(count, &mut rng),
            rng,
            turn: 0,
            sides: [1.0, -1.0].map(|sign| Side::new(sign, count)),
            rank_places: (0..count).map(place).collect(),
            block: Vec::new(),
        }
    }

    /// Hands out the next `steps`. The first of all lies `skipped` steps after the history.
    pub fn extend(
        &mut self,
        steps: &[Answer],
        skipped: usize,
        answer: impl Fn(&[Question]) -> Vec<Answer>,
        sink: &mut Sink<'_>,
    ) {
        let (first, last) = (self.done, self.done + steps.len());
        let next =
            |&end: &usize| (end < last).then(|| last.min(end + (end / 2).clamp(4, LONGEST_BLOCK)));
        let ends = Vec::from_iter(std::iter::successors(Some(first), next).skip(1));
        let questions = ends
            .iter()
            .flat_map(|end| [Question::Peak(skipped + end), Question::Trough(skipped + end)]);
        for (end, extremes) in ends.iter().zip(answer(&Vec::from_iter(questions)).chunks(2)) {
            let steps = &steps[self.done - first..end - first];
            vectorised(
                #[inline(always)]
                || self.add_block(steps, extremes, sink),
            );
        }
    }

    #[inline(always)]
    fn add_block(&mut self, steps: &[Answer], extremes: &[Answer], sink: &mut Sink<'_>) {
        let count = self.rank_places.len();
        self.block.resize(steps.len() * count, 0.0);
        let mut proposed = self.sides.each_ref().map(|side| side.reached.clone());
        for (values, step) in self.block.chunks_mut(count).zip(steps) {
            self.scores.step(
                dependence(step),
                &mut self.rng,
                values,
                at_score(&step.quantiles, self.floor),
            );
            raise(&mut proposed[0], values, 1.0);
            raise(&mut proposed[1], values, -1.0);
        }
        for ((side, extreme), proposed) in self.sides.iter_mut().zip(extremes).zip(&proposed) {
            side.follow(steps, extreme);
            side.set_limits(proposed, &self.rank_places);
        }
        for (values, step) in self.block.chunks_mut(count).zip(steps) {
            let slight = SLIGHT * (step.quantiles[MEDIAN + 3] - step.quantiles[MEDIAN - 3]);
            keep_within_limits(values, &self.sides, slight, &mut self.turn);
            for side in &mut self.sides {
                raise(&mut side.reached, values, side.sign);
            }
            let step =
                PathStep { step: self.done, first_path: 0, values: &mut values[..self.wanted] };
            sink(step.map(|value| floored(value, self.floor)));
            self.done += 1;
        }
    }
}

/// Raises each of `highest` to `sign` × its value.
#[inline(always)]
fn raise(highest: &mut [f64], values: &[f64], sign: f64) {
    for (high, value) in highest.iter_mut().zip(values) {
        *high = floored(*high, sign * value);
    }
}

/// The shares and the rate of fading that give a step's three correlations.
fn dependence(step: &Answer) -> Dependence {
    let [next, later, far] = step.correlations;
    let lasting = far.min(later).min(next);
    let persistence = ((later.min(next) - lasting) / (next - lasting + 1e-9))
        .powf(((LAGS[1] - LAGS[0]) as f32).recip());
    let persistence = persistence.max((next - lasting) / (1.0 - lasting)).min(1.0);
    Dependence { lasting, fading: (next - lasting) / (persistence + 1e-9), persistence }
}

/// [`Place::value`] without a search: the sum of what each gap between levels adds.
#[inline(always)]
fn at_score(quantiles: &Quantiles<f64>, floor: f64) -> impl Fn(f32) -> f64 {
    let median = quantiles[MEDIAN];
    let range = quantiles[LEVELS.len() - 1] - quantiles[0] + f64::MIN_POSITIVE;
    let slopes: [f32; 2 * MEDIAN] = std::array::from_fn(|gap| {
        ((quantiles[gap + 1] - quantiles[gap]) / range) as f32 / (SCORES[gap + 1] - SCORES[gap])
    });
    #[inline(always)]
    move |score| {
        let mut distance = slopes[MEDIAN] * score;
        for gap in MEDIAN + 1..2 * MEDIAN {
            let past = score - SCORES[gap];
            distance += (slopes[gap] - slopes[gap - 1]) * if past > 0.0 { past } else { 0.0 };
        }
        for gap in 0..MEDIAN {
            let past = score - SCORES[gap + 1];
            distance += (slopes[gap] - slopes[gap + 1]) * if past < 0.0 { past } else { 0.0 };
        }
        floored(median + range * f64::from(distance), floor)
    }
}

/// The upper or the lower side of the paths. All its values are multiplied by `sign`.
struct Side {
    sign: f64,
    /// The quantiles of the extreme so far.
    extreme: Quantiles<f64>,
    /// By path: its extreme so far, and its limit in this block.
    reached: Vec<f64>,
    limits: Vec<f64>,
    /// The paths by rank, and the limit of each rank.
    ranked: Vec<usize>,
    rank_limits: Vec<f64>,
    /// The last of each [`LANES`] of those.
    signposts: Vec<f64>,
}

impl Side {
    fn new(sign: f64, count: usize) -> Self {
        Self {
            sign,
            extreme: [f64::MIN; LEVELS.len()],
            reached: vec![f64::MIN; count],
            limits: vec![f64::MAX; count],
            ranked: (0..count).collect(),
            rank_limits: vec![f64::MAX; count],
            signposts: Vec::new(),
        }
    }

    /// An extreme is at least that of any shorter horizon, and of any single step.
    fn follow(&mut self, steps: &[Answer], extreme: &Answer) {
        for (level, bound) in self.extreme.iter_mut().enumerate() {
            let mirrored = if self.sign > 0.0 { level } else { LEVELS.len() - 1 - level };
            let singles = steps.iter().map(|step| self.sign * step.quantiles[mirrored]);
            *bound = singles.fold(bound.max(extreme.quantiles[level]), f64::max);
        }
    }

    fn set_limits(&mut self, proposed: &[f64], rank_places: &[Place]) {
        // Whole numbers sort fastest, and the bits of a float that is not negative sort as it does.
        let (lowest, highest) = stats::extent(proposed);
        let lowest = lowest.min(self.extreme[0]);
        let height =
            |extreme: f64| (((extreme - lowest) / (highest - lowest)) as f32).abs().to_bits();
        let key = |(path, &extreme): (usize, &f64)| u64::from(height(extreme)) << 32 | path as u64;
        let mut keys = Vec::from_iter(proposed.iter().enumerate().map(key));
        keys.sort_unstable();
        // A path that has already been past a rank's limit waits for a higher one. Otherwise more and more
        // paths would have had their turn at the top.
        let mut by_proposal = keys.into_iter().map(|key| key as u32 as usize);
        let mut waiting = BinaryHeap::<Reverse<(u32, usize)>>::new();
        for (rank, place) in rank_places.iter().enumerate() {
            let limit = place.value(&self.extreme);
            let fits = |path: usize| self.reached[path] <= limit;
            let mut chosen = None;
            if !waiting.peek().is_some_and(|&Reverse((_, path))| fits(path)) {
                chosen = by_proposal.find(|&path| {
                    if !fits(path) {
                        waiting.push(Reverse((height(self.reached[path]), path)));
                    }
                    fits(path)
                });
            }
            let Some(path) = chosen.or_else(|| waiting.pop().map(|Reverse((_, path))| path)) else {
                break;
            };
            self.ranked[rank] = path;
            self.rank_limits[rank] = limit;
            self.limits[path] = floored(limit, self.reached[path]);
        }
        self.signposts = self.rank_limits.iter().skip(LANES - 1).step_by(LANES).copied().collect();
    }

    /// The paths whose rank allows `extreme`, tightest first. Counting is quicker than a binary search.
    #[inline(always)]
    fn with_room_for(&self, extreme: f64) -> &[usize] {
        let under = |limits: &[f64]| {
            limits.iter().map(|&limit| usize::from(limit < extreme)).sum::<usize>()
        };
        let first = LANES * under(&self.signposts);
        &self.ranked[first + self.rank_limits.get(first..first + LANES).map_or(0, under)..]
    }
}

/// Swaps one step's `values` among the paths until each is within its limits.
#[inline(always)]
fn keep_within_limits(values: &mut [f64], sides: &[Side; 2], slight: f64, turn: &mut u32) {
    let [upper, lower] = sides;
    for first in (0..values.len()).step_by(LANES) {
        let paths = first..first + LANES;
        let limits = upper.limits[paths.clone()].iter().zip(&lower.limits[paths.clone()]);
        let mut misfits = 0_u32;
        for (lane, (value, (high, low))) in values[paths].iter().zip(limits).enumerate() {
            misfits |= u32::from((value > high) | (-value > *low)) << lane;
        }
        while misfits != 0 {
            find_room(values, first + misfits.trailing_zeros() as usize, sides, slight, turn);
            misfits &= misfits - 1;
        }
    }
}

/// Gives the value of `path` to another path, or else cuts it.
#[inline(always)]
fn find_room(values: &mut [f64], path: usize, sides: &[Side; 2], slight: f64, turn: &mut u32) {
    let ([upper, lower], value) = (sides, values[path]);
    let fits =
        |value: f64, path: usize| value <= upper.limits[path] && -value <= lower.limits[path];
    if fits(value, path) {
        return;
    }
    let side = if value > upper.limits[path] { upper } else { lower };
    let roomy = if side.sign * value - side.limits[path] > slight {
        side.with_room_for(side.sign * value)
    } else {
        &[]
    };
    // Mostly those with the least room to spare, which leaves the others for rarer values.
    let mut tries = (0..TRIES).map_while(|_| {
        *turn = turn.wrapping_add(GOLDEN_TURN);
        let share = (u64::from(*turn) * u64::from(*turn)) >> 32;
        roomy.get(((share * roomy.len() as u64) >> 32) as usize)
    });
    match tries.find(|&&other| fits(value, other) && fits(values[other], path)) {
        Some(&other) => values.swap(path, other),
        None if value.is_finite() => values[path] = side.sign * side.limits[path],
        None => {}
    }
}
