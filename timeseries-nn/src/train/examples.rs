//! Where a trainer gets its data.

use ndarray::{ArrayView2, ArrayView3, Axis};
use timeseries_core::{Error, Result};

use crate::Shape;

/// Pairs of input and target, made on demand so that overlapping windows need not be stored.
#[doc(hidden)]
pub trait Examples: Sync {
    /// How many there are.
    fn count(&self) -> usize;

    /// The shape of each input.
    fn input(&self) -> Shape;

    /// The length of each target.
    fn outputs(&self) -> usize;

    /// Writes the example at `index`, which is below [`count`](Self::count). The input goes step
    /// by step and must be finite. A NaN in the target is left out of the loss.
    fn write(&self, index: usize, input: &mut [f32], target: &mut [f32]);
}

/// [`Examples`] that are already in memory.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Arrays<'a> {
    inputs: ArrayView3<'a, f32>,
    targets: ArrayView2<'a, f32>,
}

impl<'a> Arrays<'a> {
    /// From examples × steps × features, and examples × outputs.
    ///
    /// # Errors
    /// [`Error::LengthMismatch`] unless each input has a target; [`Error::InvalidParameter`] if an
    /// input is not finite.
    pub fn new(inputs: ArrayView3<'a, f32>, targets: ArrayView2<'a, f32>) -> Result<Self> {
        let expected = inputs.len_of(Axis(0));
        let given = targets.nrows();
        if expected != given {
            return Err(Error::LengthMismatch {
                what: "the list of targets".into(),
                expected,
                given,
            });
        }
        if inputs.iter().any(|value| !value.is_finite()) {
            return Err(Error::parameter("inputs", "they must be finite"));
        }
        Ok(Self { inputs, targets })
    }
}

impl Examples for Arrays<'_> {
    fn count(&self) -> usize {
        self.targets.nrows()
    }

    fn input(&self) -> Shape {
        let (_, steps, features) = self.inputs.dim();
        Shape { steps, features }
    }

    fn outputs(&self) -> usize {
        self.targets.ncols()
    }

    fn write(&self, index: usize, input: &mut [f32], target: &mut [f32]) {
        input
            .iter_mut()
            .zip(self.inputs.index_axis(Axis(0), index))
            .for_each(|(to, from)| *to = *from);
        target.iter_mut().zip(self.targets.row(index)).for_each(|(to, from)| *to = *from);
    }
}
