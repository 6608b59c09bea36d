use serde::Deserialize;
use timeseries_core::{Termination, stats};

use super::machine::{Machine, Settings};
use super::solver::SpareRows;
use super::*;
use crate::reference;

#[test]
fn the_solver_agrees_with_scikit_learn() {
    #[derive(Deserialize)]
    struct Case {
        series: String,
        settings: [f64; 3],
        vectors: usize,
        predictions: Vec<f64>,
    }
    for case in reference::cases::<Case>("svr") {
        let series = reference::series(&case.series);
        let [c, epsilon, gamma] = case.settings;
        let values: Vec<f64> =
            series.values().iter().map(|y| y / stats::deviation(series.values())).collect();
        let windows: Vec<&[f64]> = values.windows(6).collect();
        let (training, test) = windows.split_at(windows.len() - case.predictions.len());
        let inputs: Vec<f64> = training.iter().flat_map(|window| &window[..5]).copied().collect();
        let targets: Vec<f64> = training.iter().map(|window| window[5]).collect();
        let (settings, spare) =
            (Settings { c, epsilon, gamma, tolerance: 1e-4 }, SpareRows::new(0));
        let machine =
            Machine::train(&inputs, &targets, settings, &spare, &Context::new(1)).unwrap();

        assert_eq!(
            (machine.termination, machine.weights.len()),
            (Termination::Converged, case.vectors)
        );
        for (window, expected) in test.iter().zip(case.predictions) {
            approx::assert_abs_diff_eq!(machine.predict(&window[..5]), expected, epsilon = 1e-3);
        }
    }
}
