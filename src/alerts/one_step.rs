//! The next residual from the latest ones: 16 linear weights on their differences, learnt by normalised least mean squares.

pub(super) const LAGS: usize = 16;
/// The first weights fall by this factor from lag to lag.
const DECAY: f64 = 0.8;
const LEARNING_RATE: f64 = 0.013;

#[derive(Clone, Debug)]
pub(super) struct OneStep {
    pub weights: [f64; LAGS],
    /// Newest first.
    pub differences: [f64; LAGS],
    pub last: f64,
    /// The mean square of a difference.
    pub energy: f64,
}

impl OneStep {
    /// It starts as exponential smoothing.
    pub fn new() -> Self {
        let weights = std::array::from_fn(|lag| -DECAY.powi(lag as i32 + 1));
        Self { weights, differences: [0.0; LAGS], last: 0.0, energy: 0.0 }
    }

    pub fn next(&self) -> f64 {
        self.last
            + self
                .weights
                .iter()
                .zip(&self.differences)
                .map(|(weight, change)| weight * change)
                .sum::<f64>()
    }

    pub fn learn(&mut self, residual: f64) {
        let (error, difference) = (residual - self.next(), residual - self.last);
        self.energy += 0.01 * (difference * difference - self.energy);
        let size = self.differences.iter().map(|change| change * change).sum::<f64>()
            + error * error
            + 4.0 * self.energy;
        if size.is_normal() {
            let rate = LEARNING_RATE * error / size;
            self.weights
                .iter_mut()
                .zip(&self.differences)
                .for_each(|(weight, change)| *weight += rate * change);
        }
        self.differences.rotate_right(1);
        (self.differences[0], self.last) = (difference, residual);
    }

    /// Goes on as if the residual had stood at `level` all along.
    pub fn restart(&mut self, level: f64) {
        (self.differences, self.last) = ([0.0; LAGS], level);
    }
}
