//! What is asked about a series, and the form of the answer.

use super::levels::{LAGS, Quantiles};

/// What the network is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    /// The value at a lead.
    Value(usize),
    /// The highest value up to a lead.
    Peak(usize),
    /// The lowest, negated.
    Trough(usize),
}

impl Question {
    pub fn lead(self) -> usize {
        let (Self::Value(lead) | Self::Peak(lead) | Self::Trough(lead)) = self;
        lead
    }

    /// The same question about another lead.
    pub fn at(self, lead: usize) -> Self {
        [Self::Value, Self::Peak, Self::Trough][self.kind()](lead)
    }

    /// 0 for a value, 1 for a peak, and 2 for a trough.
    pub fn kind(self) -> usize {
        usize::from(!self.is_value()) + usize::from(self.sign() < 0.0)
    }

    pub fn sign(self) -> f32 {
        if matches!(self, Self::Trough(_)) { -1.0 } else { 1.0 }
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Value(_))
    }
}

/// The answer to one [`Question`].
#[derive(Clone, Copy, Debug)]
pub struct Answer {
    pub quantiles: Quantiles<f64>,
    /// Of this step's error with those at each of the [`LAGS`], and with that at half the lead.
    pub correlations: [f32; LAGS.len() + 1],
}
