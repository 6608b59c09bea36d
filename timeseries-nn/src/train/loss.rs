//! What training minimises.

/// The cost of one output's error. A network's loss is the mean over outputs and examples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// The squared error, which makes the network predict means.
    Mse,
    /// The absolute error, which makes it predict medians and shrug off spikes.
    Mae,
}

impl Loss {
    /// The cost and its derivative by `output`. A NaN target costs nothing.
    #[inline]
    pub(super) fn of(self, output: f32, target: f32) -> (f32, f32) {
        let error = if target.is_nan() { 0.0 } else { output - target };
        match self {
            Self::Mse => (error * error, 2.0 * error),
            Self::Mae => (error.abs(), f32::from(error > 0.0) - f32::from(error < 0.0)),
        }
    }
}
