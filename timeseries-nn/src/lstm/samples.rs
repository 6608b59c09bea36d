//! The windows that an LSTM trains and validates on.

use timeseries_core::{Result, Windows};

use super::framing::{Framing, spread_floor};
use crate::{Examples, Shape};

/// The validation loss is measured on about this many windows at most, evenly spaced.
const MOST_HELD_OUT: usize = 2048;

/// One series of a fleet.
pub(super) struct Member<'a> {
    pub values: &'a [f64],
    pub floor: f64,
    /// The position of the first value that is held out.
    split: usize,
}

impl<'a> Member<'a> {
    /// The share counts values that are present, so that a long gap cannot be all that is held out.
    pub fn new(values: &'a [f64], framing: Framing, held_out: f64) -> Self {
        let targets = (framing.window..values.len()).filter(|&step| !values[step].is_nan());
        let count = (held_out * targets.clone().count() as f64).ceil() as usize;
        let split = targets.rev().nth(count).map_or(values.len(), |last_trained| last_trained + 1);
        Self { values, floor: spread_floor(values), split }
    }
}

/// A window needs only one step after it. Targets past the end of its part are left out of the
/// loss, so no held-out value is ever a training target and no origin goes to waste.
pub(super) struct Samples<'a> {
    /// Each member's part of its series, and its spread floor.
    parts: Vec<(&'a [f64], f64)>,
    windows: Windows<'a>,
    framing: Framing,
}

impl<'a> Samples<'a> {
    pub fn training(members: &[Member<'a>], framing: Framing) -> Result<Self> {
        Self::new(members.iter().map(|m| (&m.values[..m.split], m.floor)).collect(), framing, 1)
    }

    pub fn held_out(members: &[Member<'a>], framing: Framing) -> Result<Self> {
        Self::at_most(MOST_HELD_OUT, members, framing)
    }

    /// About `most` of the held-out windows.
    pub fn at_most(most: usize, members: &[Member<'a>], framing: Framing) -> Result<Self> {
        let origins: usize = members.iter().map(|member| member.values.len() - member.split).sum();
        let parts = members.iter().map(|m| (&m.values[m.split - framing.window..], m.floor));
        // An odd stride visits more phases of a season.
        Self::new(parts.collect(), framing, origins.div_ceil(most) | 1)
    }

    fn new(parts: Vec<(&'a [f64], f64)>, framing: Framing, stride: usize) -> Result<Self> {
        let windows =
            Windows::new(parts.iter().map(|&(values, _)| values), framing.window, 1, stride)?;
        Ok(Self { parts, windows, framing })
    }

    /// Writes an example, whose target is what the baseline misses. Returns its unit as a multiple
    /// of the spread floor, or `None` if its window has no values.
    pub fn cut(&self, index: usize, input: &mut [f32], target: &mut [f32]) -> Option<f64> {
        let window = self.windows.get(index)?;
        let (values, floor) = self.parts[window.series];
        let scaling = self.framing.encode(window.input, floor, input, target)?;
        let future =
            values[window.start + window.input.len()..].iter().chain(std::iter::repeat(&f64::NAN));
        target
            .iter_mut()
            .zip(future)
            .for_each(|(target, &value)| *target = scaling.apply(value) - *target);
        Some(scaling.spread / floor)
    }
}

impl Examples for Samples<'_> {
    fn count(&self) -> usize {
        self.windows.len()
    }

    fn input(&self) -> Shape {
        self.framing.input()
    }

    fn outputs(&self) -> usize {
        self.framing.horizon
    }

    fn write(&self, index: usize, input: &mut [f32], target: &mut [f32]) {
        if self.cut(index, input, target).is_none() {
            target.fill(f32::NAN);
        }
    }
}
