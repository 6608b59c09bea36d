//! Dense layers over rows, each forward beside its backward. Weights lie in one flat vector.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2};

use super::vectorised;

/// Where a layer's weights lie: inputs × outputs, and then the biases.
#[derive(Clone, Copy, Debug)]
pub struct Dense {
    pub start: usize,
    pub inputs: usize,
    pub outputs: usize,
}

impl Dense {
    /// The layer whose weights follow this one's.
    pub const fn then(self, inputs: usize, outputs: usize) -> Self {
        Self { start: self.end(), inputs, outputs }
    }

    pub const fn biases(self) -> usize {
        self.start + self.inputs * self.outputs
    }

    pub const fn end(self) -> usize {
        self.biases() + self.outputs
    }

    fn matrix(self, weights: &[f32]) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape((self.inputs, self.outputs), &weights[self.start..self.biases()])
            .expect("the layer has this many weights")
    }

    /// rows × inputs → rows × outputs.
    pub fn forward(self, weights: &[f32], input: ArrayView2<'_, f32>) -> Array2<f32> {
        let biases = &weights[self.biases()..self.end()];
        let mut output =
            Array2::from_shape_vec((input.nrows(), self.outputs), biases.repeat(input.nrows()))
                .expect("a row of biases for each row");
        if let (1, Some(input), Some(output)) =
            (input.nrows(), input.as_slice(), output.as_slice_mut())
        {
            // A general product would first copy all the weights.
            let rows = weights[self.start..self.biases()].chunks_exact(self.outputs);
            vectorised(
                #[inline(always)]
                || {
                    for (row, value) in rows.zip(input) {
                        output.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * value);
                    }
                },
            );
        } else {
            general_mat_mul(1.0, &input, &self.matrix(weights), 1.0, &mut output);
        }
        output
    }

    /// Adds the gradient of the weights, given that of the output.
    #[cfg(any(test, feature = "pretrain"))]
    pub fn accumulate(
        self,
        gradients: &mut [f32],
        input: ArrayView2<'_, f32>,
        output_gradient: &Array2<f32>,
    ) {
        let (matrix, biases) =
            gradients[self.start..self.end()].split_at_mut(self.inputs * self.outputs);
        let mut matrix = ndarray::ArrayViewMut2::from_shape((self.inputs, self.outputs), matrix)
            .expect("the layer has this many weights");
        general_mat_mul(1.0, &input.t(), output_gradient, 1.0, &mut matrix);
        let mut biases = ndarray::ArrayViewMut1::from(biases);
        output_gradient.rows().into_iter().for_each(|row| biases += &row);
    }

    /// The gradient of the input.
    #[cfg(any(test, feature = "pretrain"))]
    pub fn backward(self, weights: &[f32], output_gradient: &Array2<f32>) -> Array2<f32> {
        let mut gradient = Array2::zeros((output_gradient.nrows(), self.inputs));
        general_mat_mul(1.0, output_gradient, &self.matrix(weights).t(), 0.0, &mut gradient);
        gradient
    }
}

/// A smooth ramp: x (1 + x / √(1 + x²)) / 2.
pub fn activated(sums: &Array2<f32>) -> Array2<f32> {
    let mut output = sums.clone();
    let values = output.as_slice_mut().unwrap_or_default();
    vectorised(
        #[inline(always)]
        || {
            for x in values {
                *x *= 0.5 + 0.5 * *x / (1.0 + *x * *x).sqrt();
            }
        },
    );
    output
}

/// From the gradient of [`activated`]'s output to that of its `sums`.
#[cfg(any(test, feature = "pretrain"))]
pub fn through_activation(mut gradient: Array2<f32>, sums: &Array2<f32>) -> Array2<f32> {
    let pairs = gradient
        .as_slice_mut()
        .unwrap_or_default()
        .iter_mut()
        .zip(sums.as_slice().unwrap_or_default());
    vectorised(
        #[inline(always)]
        || {
            for (gradient, &x) in pairs {
                let inverse = (1.0 + x * x).sqrt().recip();
                *gradient *= 0.5 + 0.5 * x * inverse * (1.0 + inverse * inverse);
            }
        },
    );
    gradient
}
