//! The recursion of TBATS.
//!
//! The state is the level, the slope, and a pair per wave whose first number is what the wave adds.
//! The deviation d of a value from level + φ slope + waves moves all of them, and is itself an
//! ARMA process of the innovations.

use std::iter::zip;

use ndarray::Array2;

use crate::numeric::flush_faded;
use crate::numeric::linalg::{elements, elements_mut, rows_mut};

/// After 2²⁰ steps, a memory of the initial state must have grown by less than this.
const SQUARINGS: usize = 20;
const LARGEST_MEMORY: f64 = 1e4;

#[derive(Clone, Debug)]
pub(super) struct System {
    pub alpha: f64,
    pub beta: f64,
    pub phi: f64,
    pub waves: Vec<Wave>,
    /// Lag polynomials: ar(B) d = ma(B) innovation.
    pub ar: Vec<f64>,
    pub ma: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Wave {
    pub(super) cos: f64,
    pub(super) sin: f64,
    pub(super) gains: [f64; 2],
}

impl Wave {
    /// A wave of two steps has no second number, which the rounding in sin π must not give it.
    pub fn new(angle: f64, gains: [f64; 2]) -> Self {
        let sin = if angle == std::f64::consts::PI { 0.0 } else { angle.sin() };
        Self { cos: angle.cos(), sin, gains }
    }
}

#[derive(Clone, Debug)]
pub(super) struct State {
    pub components: Vec<f64>,
    /// The latest deviations and innovations, newest first.
    pub(super) deviations: Vec<f64>,
    pub(super) innovations: Vec<f64>,
}

/// What happened at one step.
pub(super) struct Outcome {
    pub forecast: f64,
    pub innovation: f64,
}

impl System {
    pub fn start(&self, components: Vec<f64>) -> State {
        State {
            components,
            deviations: vec![0.0; self.ar.len()],
            innovations: vec![0.0; self.ma.len()],
        }
    }

    pub fn size(&self) -> usize {
        2 + 2 * self.waves.len()
    }

    pub fn fits(&self, state: &State) -> bool {
        [state.components.len(), state.deviations.len(), state.innovations.len()]
            == [self.size(), self.ar.len(), self.ma.len()]
    }

    /// Takes one step. `innovation` is given the forecast.
    #[inline]
    pub fn step(&self, state: &mut State, innovation: impl FnOnce(f64) -> f64) -> Outcome {
        let carried = dot(&self.ma, &state.innovations) - dot(&self.ar, &state.deviations);
        let forecast = self.read(&state.components) + carried;
        let innovation = innovation(forecast);
        self.move_on(&mut state.components, carried + innovation);
        push_front(&mut state.deviations, carried + innovation);
        push_front(&mut state.innovations, innovation);
        Outcome { forecast, innovation }
    }

    /// Takes in a value, or NaN for an innovation of 0.
    #[inline]
    pub fn observe(&self, state: &mut State, value: f64) -> Outcome {
        self.step(state, |forecast| if value.is_nan() { 0.0 } else { value - forecast })
    }

    /// Calls `take` with each step's derivatives of the innovation by the initial state.
    ///
    /// While values are observed, the state moves by D = F − g wᵀ, so the deviation at step t
    /// depends on the initial state through −wᵀ Dᵗ. The ARMA filter then acts on these rows too.
    pub fn sensitivities(&self, steps: usize, mut take: impl FnMut(usize, &[f64])) {
        let zeros = vec![0.0; self.size()];
        let mut row: Vec<f64> = (0..self.size()).map(|index| -self.reading(index)).collect();
        let mut rows = vec![zeros.clone(); self.ar.len()];
        let mut whitened_rows = vec![zeros.clone(); self.ma.len()];
        let mut whitened = zeros;
        for step in 0..steps {
            whitened.copy_from_slice(&row);
            let terms = zip(self.ar.iter().copied(), &rows)
                .chain(zip(self.ma.iter().map(|c| -c), &whitened_rows));
            terms.for_each(|(c, earlier)| {
                zip(&mut whitened, earlier).for_each(|(sum, value)| *sum += c * value)
            });
            flush_faded(&mut whitened);
            flush_faded(&mut row);
            take(step, &whitened);
            for (history, latest) in [(&mut rows, &row), (&mut whitened_rows, &whitened)] {
                if let Some(oldest) = history.last_mut() {
                    oldest.copy_from_slice(latest);
                    history.rotate_right(1);
                }
            }
            self.discount(&mut row);
        }
    }

    /// Whether the initial state is never amplified: D's powers must stay bounded.
    pub fn is_forecastable(&self) -> bool {
        let mut power = Array2::eye(self.size());
        rows_mut(&mut power).for_each(|row| self.discount(row));
        (0..SQUARINGS).all(|_| {
            power = power.dot(&power);
            flush_faded(elements_mut(&mut power));
            elements(&power).iter().all(|element| element.abs() < LARGEST_MEMORY)
        })
    }

    /// An element of w.
    fn reading(&self, index: usize) -> f64 {
        if index == 1 { self.phi } else { f64::from(index.is_multiple_of(2)) }
    }

    /// wᵀ x.
    #[inline]
    fn read(&self, components: &[f64]) -> f64 {
        // Separate sums, because one would have to wait for each addition in turn.
        let (groups, rest) = components.as_chunks::<8>();
        let sums = groups
            .iter()
            .fold([0.0; 4], |sums, group| std::array::from_fn(|i| sums[i] + group[2 * i]));
        sums.iter().chain(rest.iter().step_by(2)).sum::<f64>() + self.phi * components[1]
    }

    /// x ← F x + g d.
    #[inline]
    fn move_on(&self, components: &mut [f64], deviation: f64) {
        let [[level, slope], pairs @ ..] = components.as_chunks_mut::<2>().0 else { return };
        *level += self.phi * *slope + self.alpha * deviation;
        *slope = self.phi * *slope + self.beta * deviation;
        for (pair @ &mut [a, b], Wave { cos, sin, gains }) in zip(pairs, &self.waves) {
            *pair = [
                a * cos + b * sin + gains[0] * deviation,
                b * cos - a * sin + gains[1] * deviation,
            ];
        }
    }

    /// rowᵀ ← rowᵀ D.
    fn discount(&self, row: &mut [f64]) {
        let [[level, slope], pairs @ ..] = row.as_chunks_mut::<2>().0 else { return };
        let of_waves: f64 =
            zip(&*pairs, &self.waves).map(|(pair, wave)| dot(pair, &wave.gains)).sum();
        let along_gain = self.alpha * *level + self.beta * *slope + of_waves;
        *slope = self.phi * (*level + *slope - along_gain);
        *level -= along_gain;
        for (pair @ &mut [a, b], Wave { cos, sin, .. }) in zip(pairs, &self.waves) {
            *pair = [a * cos - b * sin - along_gain, a * sin + b * cos];
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    zip(a, b).map(|(a, b)| a * b).sum()
}

fn push_front(latest: &mut [f64], mut value: f64) {
    latest.iter_mut().for_each(|slot| value = std::mem::replace(slot, value));
}
