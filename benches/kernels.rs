//! One training step and one prediction of an LSTM, at the sizes of the papers.

use divan::Bencher;
use timeseries_forecast::ndarray::{Array2, Array3};
use timeseries_forecast::nn::{Arrays, Layer, Loss, Network, Shape, Trainer, Training};

const BATCH: usize = 64;

#[derive(Clone, Copy, Debug)]
struct Size {
    steps: usize,
    features: usize,
    units: usize,
}

const SIZES: [Size; 4] = [
    Size { steps: 5, features: 1, units: 20 },
    Size { steps: 48, features: 4, units: 64 },
    Size { steps: 48, features: 4, units: 120 },
    Size { steps: 50, features: 1, units: 250 },
];

fn main() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    pool.build_global().expect("no pool exists yet");
    divan::main();
}

fn setup(Size { steps, features, units }: Size, count: usize) -> (Network, Array3<f32>) {
    let layers = [Layer::Lstm(units), Layer::Last(1), Layer::Dense(1)];
    let network = Network::new(Shape { steps, features }, layers, 0).expect("the sizes are valid");
    let value = |(example, step, feature)| ((example * 7 + step * 3 + feature) as f32).sin();
    (network, Array3::from_shape_fn((count, steps, features), value))
}

#[divan::bench(args = SIZES)]
fn training_step(bencher: Bencher, size: Size) {
    let (network, inputs) = setup(size, BATCH);
    let targets = Array2::from_shape_fn((BATCH, 1), |(example, _)| (example as f32).cos());
    let examples = Arrays::new(inputs.view(), targets.view()).expect("the lengths agree");
    let mut trainer =
        Trainer::new(network, Training::new().loss(Loss::Mse)).expect("valid settings");
    let batch: Vec<usize> = (0..BATCH).collect();
    bencher.bench_local(|| trainer.step(&examples, &batch));
}

#[divan::bench(args = SIZES)]
fn one_window(bencher: Bencher, size: Size) {
    let (network, inputs) = setup(size, 1);
    bencher.bench_local(|| network.predict(inputs.view()));
}
