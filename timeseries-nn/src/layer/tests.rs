use approx::assert_abs_diff_eq;
use ndarray::{ArrayView2, ArrayView3};
use serde::Deserialize;

use super::*;
use crate::kernel::{Buffer, SHARD, levels};
use crate::{Arrays, Loss, Network, Trainer, Training};

/// A run of PyTorch, from `scripts/make_references.py`.
#[derive(Deserialize)]
struct Case {
    input: Shape,
    layers: Vec<Layer>,
    loss: String,
    /// The learning rate, L2 and the clipping norm.
    settings: [f64; 3],
    inputs: Vec<f32>,
    targets: Vec<f32>,
    weights: Vec<f32>,
    outputs: Vec<f32>,
    gradient: Vec<f32>,
    /// Before each of a few updates, and the weights after them.
    losses: Vec<f64>,
    trained: Vec<f32>,
}

impl Case {
    fn all() -> Vec<Self> {
        serde_json::from_str(include_str!("../../tests/reference/lstm.json")).unwrap()
    }

    fn network(&self) -> Network {
        Network::new(self.input, self.layers.clone(), 0)
            .unwrap()
            .with_weights(&self.weights)
            .unwrap()
    }

    fn arrays(&self) -> (ArrayView3<'_, f32>, ArrayView2<'_, f32>) {
        let count = self.inputs.len() / self.input.len();
        let inputs =
            ArrayView3::from_shape((count, self.input.steps, self.input.features), &self.inputs);
        (
            inputs.unwrap(),
            ArrayView2::from_shape((count, self.targets.len() / count), &self.targets).unwrap(),
        )
    }

    fn loss(&self) -> Loss {
        if self.loss == "Mse" { Loss::Mse } else { Loss::Mae }
    }
}

#[test]
fn outputs_agree_with_pytorch_in_shards_and_one_by_one() {
    for case in Case::all() {
        let (network, (inputs, _)) = (case.network(), case.arrays());
        assert_abs_diff_eq!(
            network.predict(inputs).unwrap().as_slice().unwrap(),
            &case.outputs[..],
            epsilon = 1e-6
        );
        let first = network.predict(inputs.slice(ndarray::s![..1, .., ..])).unwrap();
        assert_abs_diff_eq!(
            first.as_slice().unwrap(),
            &case.outputs[..first.len()],
            epsilon = 1e-6
        );
    }
}

#[test]
fn gradients_agree_with_pytorch_on_every_instruction_set() {
    for (case, level) in
        Case::all().iter().flat_map(|case| levels().into_iter().map(move |level| (case, level)))
    {
        let (network, (inputs, targets)) = (case.network(), case.arrays());
        let gradient = crate::train::gradient(
            &network,
            &Arrays::new(inputs, targets).unwrap(),
            case.loss(),
            level,
        );
        assert_abs_diff_eq!(gradient[..], case.gradient[..], epsilon = 1e-6);
    }
}

#[test]
fn adam_with_l2_and_clipping_agrees_with_pytorch() {
    for case in Case::all() {
        let ([rate, l2, clip], (inputs, targets)) = (case.settings, case.arrays());
        let settings = Training::new().loss(case.loss()).learning_rate(rate).l2(l2).clip(clip);
        let mut trainer = Trainer::new(case.network(), settings).unwrap();
        let (examples, batch) =
            (Arrays::new(inputs, targets).unwrap(), Vec::from_iter(0..targets.nrows()));
        for &expected in &case.losses {
            assert_abs_diff_eq!(trainer.step(&examples, &batch).unwrap(), expected, epsilon = 1e-5);
        }
        assert_abs_diff_eq!(trainer.network().weights()[..], case.trained[..], epsilon = 2e-5);
    }
}

/// The loss is a fixed random weighting of the outputs, so every output has a say.
fn check_by_finite_differences(input: Shape, layers: &[Layer]) {
    let network = Network::new(input, layers, 1).unwrap();
    let wobble = |at: usize| ((at * at) as f64).sin();
    let mut weights: Vec<f64> =
        network.padded_weights.iter().map(|&weight| weight.into()).collect();
    let inputs: Vec<f64> = (0..input.len() * SHARD).map(wobble).collect();
    let mut stack = Stack::<f64>::new(input, layers, Batch { level: Level::new(), width: SHARD });

    let mut gradient = Buffer::zeros(weights.len());
    stack
        .forward(&weights, &inputs)
        .iter_mut()
        .enumerate()
        .for_each(|(at, output)| *output = wobble(at + 7));
    stack.backward(&weights, &mut gradient);
    for place in network.rows().flatten() {
        let [above, below] = [1e-5, -1e-5].map(|shift| {
            weights[place] += shift;
            let outputs = stack.forward(&weights, &inputs).iter().enumerate();
            let loss: f64 = outputs.map(|(at, output)| output * wobble(at + 7)).sum();
            weights[place] -= shift;
            loss
        });
        assert_abs_diff_eq!(gradient[place], (above - below) / 2e-5, epsilon = 1e-7);
    }
}

#[test]
fn gradients_agree_with_finite_differences() {
    use Layer::{Dense, Lstm, LstmLast};
    check_by_finite_differences(Shape { steps: 1, features: 1 }, &[LstmLast(1)]);
    check_by_finite_differences(
        Shape { steps: 9, features: 3 },
        &[Lstm(14), LstmLast(3), Dense(2)],
    );
    check_by_finite_differences(Shape { steps: 5, features: 2 }, &[Dense(17), Lstm(2), Dense(3)]);
}
