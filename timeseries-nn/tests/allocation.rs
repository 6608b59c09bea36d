//! Training allocates nothing per batch or per epoch.

use timeseries_core::{Context, Forecaster, Series};
use timeseries_nn::{Lstm, Training};

#[test]
fn more_epochs_allocate_no_more() {
    let series: Series = (0..500).map(|step| (f64::from(step) / 3.0).sin()).collect();
    // The counter sees one thread, so all the work is kept on one.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let allocations = |epochs: usize| {
        let lstm =
            Lstm::new().hidden([48, 8]).training(Training::new().epochs(epochs).patience(epochs));
        let fit = || drop(lstm.fit(&series, &Context::new(4)).unwrap());
        pool.install(|| allocation_counter::measure(fit).count_total)
    };
    allocations(1);
    assert_eq!(allocations(2), allocations(12));
}
