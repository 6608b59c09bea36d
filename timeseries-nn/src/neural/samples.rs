//! The windows that a network trains and validates on. They are cut when asked for, so memory
//! follows the data and not the window.

use std::ops::Range;

use timeseries_core::{Result, Series, Windows};

use super::baseline::Baseline;
use super::encoding::encode;
use super::framing::{Framing, Placement};
use super::indicator::Indicator;
use crate::{Examples, Shape};

/// One series of a fleet.
#[derive(Clone)]
pub(super) struct Member<'a> {
    /// The series' own values, and then each channel that the network reads.
    pub channels: Vec<Channel<'a>>,
    /// The position of the first value that is held out.
    split: usize,
}

#[derive(Clone)]
pub(super) struct Channel<'a> {
    pub values: &'a [f64],
    /// The least spread of a window.
    pub floor: f64,
    pub baseline: Baseline,
    /// Only the series itself may have one.
    pub indicator: Option<Indicator>,
}

impl<'a> Member<'a> {
    /// With nothing held out.
    pub fn new(series: &'a Series, framing: &Framing) -> Result<Self> {
        let channel = |(place, values): (usize, &'a [f64])| Channel {
            values,
            floor: framing.normalisation.spread_floor(values),
            baseline: if place < framing.targets {
                Baseline::learn(values, framing)
            } else {
                Baseline::default()
            },
            indicator: None,
        };
        let columns = framing.columns(series)?;
        let mut channels = Vec::from_iter(columns.iter().copied().enumerate().map(channel));
        channels[0].indicator = Indicator::find(&columns, &channels[0].baseline, framing);
        Ok(Self { channels, split: series.len() })
    }

    /// The share counts values that are present, so that a long gap cannot be all that is held out.
    pub fn holding_out(&self, share: f64, framing: &Framing) -> Self {
        let values = self.channels[0].values;
        let targets = (framing.window..values.len()).filter(|&step| !values[step].is_nan());
        let count = (share * targets.clone().count() as f64).ceil() as usize;
        let split = targets.rev().nth(count).map_or(values.len(), |last_trained| last_trained + 1);
        Self { split, ..self.clone() }
    }

    /// The steps that are held out.
    pub fn held_out(&self) -> usize {
        self.len() - self.split
    }

    fn len(&self) -> usize {
        self.channels[0].values.len()
    }
}

/// A window needs only one step after it. Targets past the end of its part are left out of the
/// loss, so no held-out value is ever a training target and no cutoff goes to waste.
pub(super) struct Samples<'a> {
    parts: Vec<(&'a Member<'a>, Range<usize>)>,
    windows: Windows<'a>,
    framing: &'a Framing,
    placement: Placement,
}

impl<'a> Samples<'a> {
    pub fn training(
        members: &'a [Member<'a>],
        framing: &'a Framing,
        stride: usize,
    ) -> Result<Self> {
        Self::new(members.iter().map(|member| (member, 0..member.split)).collect(), framing, stride)
    }

    /// About `most` of the held-out windows at most, evenly spaced.
    pub fn held_out(members: &'a [Member<'a>], framing: &'a Framing, most: usize) -> Result<Self> {
        let cutoffs: usize = members.iter().map(|member| member.len() - member.split).sum();
        let parts =
            members.iter().map(|member| (member, member.split - framing.window..member.len()));
        // An odd stride visits more phases of a season.
        Self::new(parts.collect(), framing, cutoffs.div_ceil(most) | 1)
    }

    fn new(
        parts: Vec<(&'a Member<'a>, Range<usize>)>,
        framing: &'a Framing,
        stride: usize,
    ) -> Result<Self> {
        let values = parts.iter().map(|(member, part)| &member.channels[0].values[part.clone()]);
        let windows = Windows::new(values, framing.window, 1, stride)?;
        Ok(Self { windows, parts, framing, placement: framing.placement() })
    }

    /// Writes an example, whose targets are the residuals of the baselines. `scales` may be empty;
    /// otherwise it gets each target's spread as a multiple of its floor, or NaN if its window is empty.
    pub fn cut(&self, index: usize, input: &mut [f32], targets: &mut [f32], scales: &mut [f64]) {
        input.fill(0.0);
        let Some(window) = self.windows.get(index) else { return };
        let (member, part) = &self.parts[window.series];
        let framing = self.framing;
        for (channel, &Channel { values, floor, ref baseline, ref indicator }) in
            member.channels.iter().enumerate()
        {
            let (past, future) =
                values[part.start + window.start..part.end].split_at(framing.window);
            let scaling =
                encode(framing, &self.placement, channel, past, (floor, baseline), input, targets);
            if let Some((indicator, scaling)) = indicator.as_ref().zip(scaling) {
                let other = &member.channels[indicator.column].values[part.start + window.start..]
                    [..framing.window];
                let baselines = targets.iter_mut().step_by(framing.targets);
                indicator.correct([past, other], |value| scaling.apply(value), baselines);
            }
            if let Some(scale) = scales.get_mut(channel) {
                *scale = scaling.map_or(f64::NAN, |scaling| scaling.spread / floor);
            }
            if channel < framing.targets {
                let future = future.iter().chain(std::iter::repeat(&f64::NAN));
                for (target, &value) in
                    targets[channel..].iter_mut().step_by(framing.targets).zip(future)
                {
                    *target = scaling.map_or(f32::NAN, |scaling| scaling.apply(value) - *target);
                }
            }
        }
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
        self.framing.output().len()
    }

    fn write(&self, index: usize, input: &mut [f32], target: &mut [f32]) {
        self.cut(index, input, target, &mut []);
    }
}
