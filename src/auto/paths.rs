//! Sample paths that agree with each step's quantiles, and with those of the peak and the trough.
//!
//! A Gaussian copula proposes values for a block of steps. Over many steps, its tails alone would take
//! nearly every path past anything. So the paths are ranked by their peaks so far, and each gets the
//! network's peak of its rank as a limit. A value past its limit changes places with one of the same step
//! on a path that has room. That leaves each step's values as they were.

use ndarray::{Array2, s};

use super::distribution::{Answer, at_score, floored};
use super::mixture::{LAGS, LEVELS, MEDIAN, Quantiles, SCORES};
use super::question::Question;
use super::vectorised;
use crate::model::Noise;
use crate::stats;

/// Ranks need a crowd, so this many are drawn however few are wanted.
const FEWEST_PATHS: usize = 200;
/// Blocks start short, and grow with the lead up to this many steps.
const LONGEST_BLOCK: usize = 64;
/// A value that finds no other path in so many tries is cut to its limit.
const TRIES: usize = 12;
/// So is one that passes its limit by less than this share of the step's 80% band.
const SLIGHT: f64 = 0.02;
/// A step's normal draws are a stretch of a table, which is this much longer than that.
const SPARE_DRAWS: usize = 4096;

pub struct Paths {
    /// Wanted paths × steps, filled up to `done`.
    all: Array2<f64>,
    done: usize,
    floor: f64,
    rng: Noise,
    copula: Copula,
    /// Peaks, and negated troughs.
    sides: [Side; 2],
    /// The normal score of each rank.
    rank_scores: Vec<f64>,
    /// Steps × drawn paths.
    block: Vec<f64>,
}

impl Paths {
    pub fn new(wanted: usize, horizon: usize, floor: f64, mut rng: Noise) -> Self {
        let count = wanted.max(FEWEST_PATHS);
        Self {
            all: Array2::zeros((wanted, horizon)),
            done: 0,
            floor,
            copula: Copula::new(count, &mut rng),
            rng,
            sides: [1.0, -1.0].map(|sign| Side::new(sign, count)),
            rank_scores: (0..count)
                .map(|rank| stats::normal_quantile((rank as f64 + 0.5) / count as f64))
                .collect(),
            block: Vec::new(),
        }
    }

    /// Adds the next `steps`. The first of all lies `skipped` steps after the history.
    pub fn extend(
        &mut self,
        steps: &[Answer],
        skipped: usize,
        answer: impl Fn(&[Question]) -> Vec<Answer>,
    ) {
        let (first, last) = (self.done, self.done + steps.len());
        let next =
            |&end: &usize| (end < last).then(|| last.min(end + (end / 2).clamp(2, LONGEST_BLOCK)));
        let ends = Vec::from_iter(std::iter::successors(Some(first), next).skip(1));
        let questions = ends
            .iter()
            .flat_map(|end| [Question::Peak(skipped + end), Question::Trough(skipped + end)]);
        for (end, extremes) in ends.iter().zip(answer(&Vec::from_iter(questions)).chunks(2)) {
            self.add_block(&steps[self.done - first..end - first], extremes);
        }
    }

    pub fn into_array(self) -> Array2<f64> {
        self.all
    }

    fn add_block(&mut self, steps: &[Answer], extremes: &[Answer]) {
        let count = self.rank_scores.len();
        self.block.resize(steps.len() * count, 0.0);
        for (values, step) in self.block.chunks_mut(count).zip(steps) {
            self.copula.draw(step, &mut self.rng, values);
        }
        for (side, extreme) in self.sides.iter_mut().zip(extremes) {
            side.set_limits(&self.block, steps, extreme, &self.rank_scores);
        }
        for (values, step) in self.block.chunks_mut(count).zip(steps) {
            let slight = SLIGHT * (step.quantiles[MEDIAN + 3] - step.quantiles[MEDIAN - 3]);
            keep_within_limits(values, &self.sides, slight, &mut self.rng);
        }
        self.sides.iter_mut().for_each(|side| side.reached = side.reached_after(&self.block));
        let mut columns = self.all.slice_mut(s![.., self.done..self.done + steps.len()]);
        for (path, row) in columns.rows_mut().into_iter().enumerate() {
            let values = self.block[path..].iter().step_by(count);
            row.into_slice()
                .into_iter()
                .flatten()
                .zip(values)
                .for_each(|(cell, &value)| *cell = floored(value, self.floor));
        }
        self.done += steps.len();
    }
}

/// The upper or the lower side of the paths. All its values are multiplied by `sign`.
struct Side {
    sign: f64,
    /// The quantiles of the extreme so far.
    extreme: Quantiles<f64>,
    /// By path: its extreme before this block, and its limit in it.
    reached: Vec<f64>,
    limits: Vec<f64>,
    /// The paths by rank, and the limit of each rank.
    ranked: Vec<usize>,
    rank_limits: Vec<f64>,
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
        }
    }

    fn reached_after(&self, block: &[f64]) -> Vec<f64> {
        let mut reached = self.reached.clone();
        vectorised(
            #[inline(always)]
            || {
                for values in block.chunks(self.reached.len()) {
                    reached.iter_mut().zip(values).for_each(|(extreme, value)| {
                        *extreme = floored(*extreme, self.sign * value)
                    });
                }
            },
        );
        reached
    }

    fn set_limits(
        &mut self,
        block: &[f64],
        steps: &[Answer],
        extreme: &Answer,
        rank_scores: &[f64],
    ) {
        // An extreme is at least that of any shorter horizon, and of any single step.
        for (level, bound) in self.extreme.iter_mut().enumerate() {
            let mirrored = if self.sign > 0.0 { level } else { LEVELS.len() - 1 - level };
            let singles = steps.iter().map(|step| self.sign * step.quantiles[mirrored]);
            *bound = singles.fold(bound.max(extreme.quantiles[level]), f64::max);
        }
        let proposed = self.reached_after(block);
        self.ranked
            .sort_unstable_by(|&first, &second| proposed[first].total_cmp(&proposed[second]));
        for ((&path, limit), &score) in
            self.ranked.iter().zip(&mut self.rank_limits).zip(rank_scores)
        {
            *limit = at_score(&self.extreme, score);
            self.limits[path] = limit.max(self.reached[path]);
        }
    }
}

/// Swaps one step's `values` among the paths until each is within its limits.
fn keep_within_limits(values: &mut [f64], sides: &[Side; 2], slight: f64, rng: &mut Noise) {
    let [upper, lower] = sides;
    let fits =
        |value: f64, path: usize| value <= upper.limits[path] && -value <= lower.limits[path];
    for path in 0..values.len() {
        let value = values[path];
        if fits(value, path) {
            continue;
        }
        let side = if value > upper.limits[path] { upper } else { lower };
        let roomy = if side.sign * value - side.limits[path] > slight {
            &side.ranked[side.rank_limits.partition_point(|&limit| limit < side.sign * value)..]
        } else {
            &[]
        };
        // Mostly those with the least room to spare, which leaves the others for rarer values.
        let mut tries = (0..TRIES)
            .map_while(|_| roomy.get((rng.uniform().powi(2) * roomy.len() as f64) as usize));
        match tries.find(|&&other| fits(value, other) && fits(values[other], path)) {
            Some(&other) => values.swap(path, other),
            None if value.is_finite() => values[path] = side.sign * side.limits[path],
            None => {}
        }
    }
}

/// Each path's normal score is the sum of a part that lasts, one that fades, and one of the moment.
struct Copula {
    draws: Vec<f32>,
    lasting: Vec<f32>,
    fading: Vec<f32>,
}

impl Copula {
    fn new(count: usize, rng: &mut Noise) -> Self {
        let mut normals = |count: usize| Vec::from_iter((0..count).map(|_| rng.normal() as f32));
        Self {
            draws: normals(count + SPARE_DRAWS),
            lasting: normals(count),
            fading: normals(count),
        }
    }

    /// Writes the next step's value on each path.
    fn draw(&mut self, step: &Answer, rng: &mut Noise, values: &mut [f64]) {
        // The shares and the rate of fading that give the three correlations.
        let [next, later, far] = step.correlations;
        let lasting = far.min(later).min(next);
        let persistence = ((later.min(next) - lasting) / (next - lasting + 1e-9))
            .powf(((LAGS[1] - LAGS[0]) as f32).recip());
        let persistence = persistence.max((next - lasting) / (1.0 - lasting)).min(1.0);
        let fading = (next - lasting) / (persistence + 1e-9);
        let shares =
            [lasting, fading, (1.0 - lasting - fading).max(0.0), 1.0 - persistence * persistence];
        let [lasting, fading, momentary, renewal] = shares.map(f32::sqrt);
        // A random sign keeps the table's mean from adding up.
        let [(renewals, renewal), (moments, momentary)] = [renewal, momentary].map(|size| {
            (
                &self.draws[(rng.uniform() * SPARE_DRAWS as f64) as usize..],
                size.copysign(rng.uniform() as f32 - 0.5),
            )
        });

        // `at_score` without a search: the sum of what each gap between levels adds.
        let (quantiles, median) = (&step.quantiles, step.quantiles[MEDIAN]);
        let range = quantiles[LEVELS.len() - 1] - quantiles[0] + f64::MIN_POSITIVE;
        let slopes: [f32; 2 * MEDIAN] = std::array::from_fn(|gap| {
            ((quantiles[gap + 1] - quantiles[gap]) / range) as f32 / (SCORES[gap + 1] - SCORES[gap])
        });
        let paths = values
            .iter_mut()
            .zip(self.lasting.iter().zip(&mut self.fading))
            .zip(renewals.iter().zip(moments));
        vectorised(
            #[inline(always)]
            || {
                for ((value, (offset, drift)), (renewed, moment)) in paths {
                    *drift = persistence * *drift + renewal * renewed;
                    let score = lasting * offset + fading * *drift + momentary * moment;
                    let mut distance = slopes[MEDIAN] * score;
                    for gap in MEDIAN + 1..2 * MEDIAN {
                        distance +=
                            (slopes[gap] - slopes[gap - 1]) * (score - SCORES[gap]).max(0.0);
                    }
                    for gap in 0..MEDIAN {
                        distance +=
                            (slopes[gap] - slopes[gap + 1]) * (score - SCORES[gap + 1]).min(0.0);
                    }
                    *value = median + range * f64::from(distance);
                }
            },
        );
    }
}
