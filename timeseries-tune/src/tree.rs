//! All trials so far as a tree of their draws, which is how none is repeated.

use std::collections::BTreeMap;

use crate::history::Draw;

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    /// What was drawn next; none where a trial drew nothing more.
    parameter: Option<usize>,
    children: BTreeMap<u64, Node>,
}

/// The values left to try of a parameter, given how many of them have been tried. It may be `None`
/// where there are more than those.
pub(crate) type Options<'a> = &'a dyn Fn(usize, usize) -> Option<Vec<f64>>;

impl Node {
    /// Adds a trial. Returns whether it is new.
    pub fn insert(&mut self, draws: &[Draw]) -> bool {
        let Some((draw, rest)) = draws.split_first() else { return false };
        self.parameter = Some(draw.parameter);
        let is_new = self.child(draw.number).is_none();
        self.children.entry(key(draw.number)).or_default().insert(rest) | is_new
    }

    pub fn child(&self, number: f64) -> Option<&Self> {
        self.children.get(&key(number))
    }

    pub fn tried(&self) -> usize {
        self.children.len()
    }

    /// Whether every trial that passes through here has been run.
    pub fn is_exhausted(&self, options: Options<'_>) -> bool {
        let Some(parameter) = self.parameter else { return true };
        options(parameter, self.tried())
            .is_some_and(|all| all.into_iter().all(|number| !self.is_open(number, options)))
    }

    /// Whether drawing `number` here can still lead to a new trial.
    pub fn is_open(&self, number: f64, options: Options<'_>) -> bool {
        !self.child(number).is_some_and(|child| child.is_exhausted(options))
    }
}

/// Adding 0 makes −0 the same key as 0.
fn key(number: f64) -> u64 {
    (number + 0.0).to_bits()
}
