//! The random draws that the simulator is written in.

use crate::model::Noise;

pub struct Draws(Noise);

impl Draws {
    pub fn new(seed: u64) -> Self {
        Self(Noise::new(seed))
    }

    pub fn normal(&mut self) -> f64 {
        self.0.normal()
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.uniform() < probability
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.0.uniform()
    }

    /// Uniform in the logarithm.
    pub fn size(&mut self, low: f64, high: f64) -> f64 {
        self.between(low.ln(), high.ln()).exp()
    }

    /// [`size`](Self::size) with this probability, and otherwise 0.
    pub fn size_or_zero(&mut self, probability: f64, low: f64, high: f64) -> f64 {
        if self.chance(probability) { self.size(low, high) } else { 0.0 }
    }

    /// A [`size`](Self::size) as a number of steps, at least 1.
    pub fn steps(&mut self, low: f64, high: f64) -> usize {
        (self.size(low, high).round() as usize).max(1)
    }

    /// 1 with this probability, and otherwise −1.
    pub fn sign(&mut self, up: f64) -> f64 {
        if self.chance(up) { 1.0 } else { -1.0 }
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.0.uniform() * end as f64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// A place, with chances in proportion to `weights`.
    pub fn weighted<const N: usize>(&mut self, weights: [usize; N]) -> usize {
        let drawn = self.below(weights.iter().sum());
        (0..N).find(|&place| drawn < weights[..=place].iter().sum()).unwrap_or(0)
    }

    pub fn lognormal(&mut self, deviation: f64) -> f64 {
        (deviation * self.normal()).exp()
    }

    /// The positions of a Poisson process with `expected` events in `len` steps.
    pub fn events(&mut self, expected: f64, len: usize) -> Vec<usize> {
        let mut positions = Vec::new();
        let mut time = 0.0;
        loop {
            time -= (1.0 - self.0.uniform()).ln() * len as f64 / expected;
            if time >= len as f64 || time.is_nan() {
                return positions;
            }
            positions.push(time as usize);
        }
    }

    /// A first-order autoregression of variance 1 that forgets over `memory` steps.
    pub fn wander(&mut self, memory: f64, len: usize) -> Vec<f64> {
        let keep = (-1.0 / memory).exp();
        let fresh = (1.0 - keep * keep).sqrt();
        let mut state = self.normal();
        let next = |_| {
            state = keep * state + fresh * self.normal();
            state
        };
        (0..len).map(next).collect()
    }

    /// Like [`wander`](Self::wander), without the roughness from step to step.
    pub fn smooth_wander(&mut self, memory: f64, len: usize) -> Vec<f64> {
        let mut values = self.wander(memory, len);
        let share = 1.0 - (-3.0 / memory).exp();
        (1..len).for_each(|at| values[at] = values[at - 1] + share * (values[at] - values[at - 1]));
        values
    }
}
