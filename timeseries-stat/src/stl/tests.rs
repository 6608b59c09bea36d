use serde::Deserialize;
use timeseries_core::{Context, Forecaster, stats};

use super::*;
use crate::{Arima, Ets, reference};

#[test]
fn decompositions_agree_with_statsmodels() {
    #[derive(Deserialize)]
    struct Case {
        series: String,
        periods: Vec<usize>,
        robust: bool,
        /// The trend and the seasons, at every ninth step.
        parts: Vec<Vec<f64>>,
    }
    for case in reference::cases::<Case>("decompositions") {
        let series = reference::series(&case.series);
        let ours = Stl::new().periods(case.periods).robust(case.robust).decompose(&series).unwrap();
        let parts = [ours.trend()].into_iter().chain(ours.seasons().map(|(_, values)| values));
        let pairs =
            parts.zip(&case.parts).flat_map(|(ours, theirs)| ours.iter().step_by(9).zip(theirs));
        let difference = pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
            / stats::deviation(series.values());
        assert!(
            difference < if case.robust { 1e-3 } else { 1e-6 },
            "{}, robust {}: {difference}",
            case.series,
            case.robust
        );
    }
}

fn pattern(edit: impl Fn(usize, f64) -> f64) -> Series {
    let value = |step: usize| [5.0, -1.0, -3.0, -1.0][step % 4] + 0.1 * (step as f64 * 1.7).sin();
    (0..120).map(|step| edit(step, value(step))).collect::<Series>().with_seasons([4])
}

#[test]
fn a_robust_decomposition_leaves_a_spike_in_the_remainder() {
    let spiked = pattern(|step, value| if step == 60 { 500.0 } else { value });
    let season_at_spike =
        |robust| Stl::new().robust(robust).decompose(&spiked).unwrap().season(4).unwrap()[60];
    assert!(season_at_spike(false) > 30.0);
    assert!((season_at_spike(true) - 5.0).abs() < 0.2);
}

#[test]
fn seasons_run_through_a_long_gap() {
    let holed = pattern(|step, value| if (30..90).contains(&step) { f64::NAN } else { value });
    let parts = Stl::new().decompose(&holed).unwrap();
    assert!((parts.season(4).unwrap()[60] - 5.0).abs() < 0.2 && parts.remainder()[60].is_nan());
}

#[test]
fn automatic_models_say_how_they_model_long_seasons() {
    let wave = |step: usize| (step % 288) as f64 + if step % 2016 > 1440 { 100.0 } else { 0.0 };
    let series = (0..5000).map(wave).collect::<Series>().with_seasons([288, 2016]);
    for model in [&Ets::auto() as &dyn Forecaster, &Arima::auto()] {
        let summary = model.fit(&series, &Context::new(288)).unwrap().summary().to_string();
        assert!(
            summary.contains("seasons of 288 and 2016 steps are modelled by robust decomposition"),
            "{summary}"
        );
    }
}
