//! Training allocates nothing per batch or per epoch.

use timeseries_core::{Context, Forecaster, Series};
use timeseries_nn::{Activation, Architecture, Layer, Neural, Training};

#[test]
fn more_epochs_allocate_no_more() {
    let series: Series = (0..500).map(|step| (f64::from(step) / 3.0).sin()).collect();
    // The counter sees one thread, so all the work is kept on one.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let allocations = |epochs: usize| {
        let layers = vec![
            Layer::BatchNorm,
            Layer::Conv1d { filters: 4, kernel: 2, stride: 1 },
            Layer::Activation(Activation::Relu),
            Layer::MaxPool { size: 2, stride: 1 },
            Layer::bidirectional(Layer::Lstm(64), Layer::Gru(8)),
            Layer::Dropout(0.1),
        ];
        let training = Training::new().epochs(epochs).patience(epochs);
        let neural = Neural::new(Architecture::Custom(layers)).training(training);
        let fit = || drop(neural.fit(&series, &Context::new(4)).unwrap());
        pool.install(|| allocation_counter::measure(fit).count_total)
    };
    allocations(1);
    assert_eq!(allocations(2), allocations(12));
}
