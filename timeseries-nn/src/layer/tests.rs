use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, Array3, ArrayView2, ArrayView3};
use serde::Deserialize;

use super::*;
use crate::kernel::{Bf16, Buffer, SHARD, levels};
use crate::{Arrays, Loss, Network, Optimiser, Trainer, Training};

/// A run of PyTorch, from `scripts/make_references.py`.
#[derive(Deserialize)]
struct Case {
    input: Shape,
    layers: Vec<Layer>,
    loss: String,
    optimiser: Optimiser,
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
        serde_json::from_str(include_str!("../../tests/reference/networks.json")).unwrap()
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
        match self.loss.as_str() {
            "Mse" => Loss::Mse,
            "Mae" => Loss::Mae,
            _ => Loss::Quantiles(vec![0.2, 0.9]),
        }
    }
}

#[test]
fn outputs_agree_with_pytorch_in_shards_and_one_by_one() {
    for case in Case::all() {
        let network = case.network();
        let (inputs, _) = case.arrays();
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
        let network = case.network();
        let (inputs, targets) = case.arrays();
        let gradient = crate::train::gradient(
            &network,
            &Arrays::new(inputs, targets).unwrap(),
            &case.loss(),
            level,
            None,
        );
        assert_abs_diff_eq!(gradient[..], case.gradient[..], epsilon = 1e-6);
    }
}

#[test]
fn optimisers_with_l2_and_clipping_agree_with_pytorch() {
    for case in Case::all() {
        let [rate, l2, clip] = case.settings;
        let (inputs, targets) = case.arrays();
        let settings = Training::new()
            .loss(case.loss())
            .optimiser(case.optimiser)
            .learning_rate(rate)
            .l2(l2)
            .clip(clip);
        let mut trainer = Trainer::new(case.network(), settings).unwrap();
        let examples = Arrays::new(inputs, targets).unwrap();
        let batch = Vec::from_iter(0..targets.nrows());
        for &expected in &case.losses {
            assert_abs_diff_eq!(trainer.step(&examples, &batch).unwrap(), expected, epsilon = 1e-5);
        }
        assert_abs_diff_eq!(trainer.network().weights()[..], case.trained[..], epsilon = 2e-5);
    }
}

/// The loss is a fixed random weighting of the outputs, so every output counts.
fn check_by_finite_differences(input: Shape, layers: &[Layer]) {
    let network = Network::new(input, layers, 1).unwrap();
    let wobble = |at: usize| ((at * at) as f64).sin();
    let mut weights: Vec<f64> =
        network.padded_weights.iter().map(|&weight| weight.into()).collect();
    let inputs: Vec<f64> = (0..input.len() * SHARD).map(wobble).collect();
    let mut stack = Stack::<f64>::new(input, layers, Batch::new(Level::new(), SHARD)).unwrap();

    let mut gradient = Buffer::zeros(weights.len());
    stack
        .forward(&weights, &inputs, Mode::Train(3))
        .iter_mut()
        .enumerate()
        .for_each(|(at, output)| *output = wobble(at + 7));
    stack.backward(&weights, &mut gradient, None);
    let statistics: Vec<_> =
        network.plan.blocks().filter(|block| block.role == Role::Statistics).collect();
    for place in network
        .plan
        .rows()
        .flatten()
        .filter(|place| statistics.iter().all(|block| !block.range.contains(place)))
        .filter(|place| *place < 64 || place % (1 + network.plan.len() / 4000 * 19) == 0)
    {
        let [above, below] = [1e-6, -1e-6].map(|shift| {
            weights[place] += shift;
            let outputs = stack.forward(&weights, &inputs, Mode::Train(3)).iter().enumerate();
            let loss: f64 = outputs.map(|(at, output)| output * wobble(at + 7)).sum();
            weights[place] -= shift;
            loss
        });
        assert_abs_diff_eq!(gradient[place], (above - below) / 2e-6, epsilon = 1e-6);
    }
}

#[test]
fn every_layers_gradients_agree_with_finite_differences() {
    use Layer::*;
    let activations = [
        super::Activation::Relu,
        super::Activation::Tanh,
        super::Activation::Sigmoid,
        super::Activation::Morlet,
    ];
    let layers = [
        vec![Lstm(14)],
        vec![Lstm(1), Last(1)],
        vec![Gru(5)],
        vec![Gru(3), Last(2)],
        vec![Rnn(4)],
        vec![Dense(17)],
        vec![Lstm(65)],
        vec![Gru(71), Last(2)],
        vec![Conv1d { filters: 4, kernel: 3, stride: 2 }],
        vec![MaxPool { size: 3, stride: 2 }],
        vec![BatchNorm],
        vec![Dropout(0.3)],
        vec![Layer::bidirectional(Lstm(2), Gru(3))],
        vec![Parallel(vec![vec![Last(4), Select(1..3), Flatten], vec![Last(1)]]), Repeat(3)],
        vec![Flatten, Unflatten(3), Lstm(2)],
    ];
    // The dense layer in front learns only through the derivative by the input.
    for layers in layers.into_iter().chain(activations.map(|kind| vec![Activation(kind)])) {
        check_by_finite_differences(
            Shape { steps: 9, features: 2 },
            &[vec![Dense(3)], layers].concat(),
        );
    }
}

/// Layers large enough for pieces, of sizes that fill no vector, over more steps than one block.
fn large_case() -> (Network, Array3<f32>, Array2<f32>) {
    let layers = [
        Layer::Dense(19),
        Layer::Lstm(67),
        Layer::Gru(59),
        Layer::Rnn(121),
        Layer::Last(2),
        Layer::Dense(1),
    ];
    let network = Network::new(Shape { steps: 37, features: 3 }, layers, 2).unwrap();
    let inputs = Array3::from_shape_fn((45, 37, 3), |(n, step, at)| {
        ((n * n + 3 * step * (at + 1)) as f32 / 5.0).sin()
    });
    let targets = Array2::from_shape_fn((45, 2), |(n, step)| inputs[(n, 33 + step, 0)]);
    (network, inputs, targets)
}

#[test]
fn a_large_layer_predicts_alike_in_pieces_and_one_by_one() {
    let (network, inputs, _) = large_case();
    let together = network.predict(inputs.view()).unwrap();
    for example in [0, 13, 44] {
        let alone = network.predict(inputs.slice(ndarray::s![example..=example, .., ..])).unwrap();
        assert_abs_diff_eq!(
            alone.as_slice().unwrap(),
            together.row(example).as_slice().unwrap(),
            epsilon = 1e-6
        );
    }
}

#[test]
fn a_large_layers_gradient_is_the_same_on_every_instruction_set_and_close_in_bf16() {
    let (network, inputs, targets) = large_case();
    let examples = Arrays::new(inputs.view(), targets.view()).unwrap();
    let gradient = |level, bf16| {
        Array1::from(crate::train::gradient(&network, &examples, &Loss::Mse, level, bf16))
    };
    let exact = gradient(Level::new(), None);
    let distance = |other: Array1<f32>| ((other - &exact).pow2().sum() / exact.pow2().sum()).sqrt();
    for level in levels() {
        assert!(distance(gradient(level, None)) < 1e-5, "{level:?}");
    }
    // bfloat16 keeps 8 bits.
    assert!(distance(gradient(Level::new(), Bf16::detect(Level::new()))) < 2_f32.powi(-7));
}

#[test]
fn a_large_layer_trains_to_the_same_weights_on_any_number_of_threads() {
    let (network, inputs, targets) = large_case();
    let examples = Arrays::new(inputs.view(), targets.view()).unwrap();
    let [one, several] = [1, 7].map(|threads| {
        let mut trainer = Trainer::new(network.clone(), Training::new()).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        for _ in 0..3 {
            pool.install(|| trainer.step(&examples, &Vec::from_iter(0..45))).unwrap();
        }
        trainer.network().weights()
    });
    assert_eq!(one, several);
    assert_ne!(one, network.weights());
}

#[test]
fn dropout_keeps_the_mean_and_rests_when_predicting() {
    let shape = Shape { steps: 100, features: 10 };
    let ones = vec![1.0; 1000 * SHARD];
    let mut stack =
        Stack::<f64>::new(shape, &[Layer::Dropout(0.2)], Batch::new(Level::new(), SHARD)).unwrap();
    let dropped = stack.forward(&[], &ones, Mode::Train(0)).to_vec();
    assert_abs_diff_eq!(
        dropped.iter().filter(|&&value| value == 0.0).count() as f64 / 32_000.0,
        0.2,
        epsilon = 0.01
    );
    assert_abs_diff_eq!(timeseries_core::stats::mean(&dropped), 1.0, epsilon = 0.01);
    assert_ne!(stack.forward(&[], &ones, Mode::Train(1)), dropped);
    assert_eq!(stack.forward(&[], &ones, Mode::Predict), ones);
}
