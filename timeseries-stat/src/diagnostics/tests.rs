use std::f64::consts::TAU;

use approx::assert_abs_diff_eq;
use serde::Deserialize;
use timeseries_core::model::Noise;

use super::*;
use crate::reference;

#[test]
fn correlations_and_tests_agree_with_statsmodels() {
    #[derive(Deserialize)]
    struct Case {
        series: String,
        acf: [Vec<f64>; 2],
        pacf: [Vec<f64>; 2],
        ljung_box: [f64; 2],
        adf: [(f64, f64, usize); 3],
        kpss: [(f64, f64, usize); 3],
    }
    let agree = |ours: Test, (statistic, p_value, lags): (f64, f64, usize)| {
        assert_eq!(ours.lags, lags);
        assert_abs_diff_eq!(
            [ours.statistic, ours.p_value][..],
            [statistic, p_value][..],
            epsilon = 1e-6
        );
    };
    for case in reference::cases::<Case>("diagnostics") {
        let series = reference::series(&case.series);
        let values = series.values();
        for (ours, [correlations, band]) in
            [(acf(values, 10).unwrap(), case.acf), (pacf(values, 10).unwrap(), case.pacf)]
        {
            assert_abs_diff_eq!(ours.values(), &correlations[..], epsilon = 1e-8);
            assert_abs_diff_eq!(ours.band(0.95).unwrap()[..], band[..], epsilon = 1e-8);
        }
        let changes: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        agree(ljung_box(&changes, 10, 2).unwrap(), (case.ljung_box[0], case.ljung_box[1], 10));
        let settings = [
            (Baseline::Level, Lags::Automatic),
            (Baseline::Trend, Lags::Automatic),
            (Baseline::Level, Lags::Fixed(3)),
        ];
        for (index, (baseline, lags)) in settings.into_iter().enumerate() {
            agree(adf(values, baseline, lags).unwrap(), case.adf[index]);
            agree(kpss(values, baseline, lags).unwrap(), case.kpss[index]);
        }
    }
}

#[test]
fn awkward_input_is_an_error_or_a_finite_answer() {
    let line: Vec<f64> = (0..40).map(f64::from).collect();
    let holed: Vec<f64> =
        line.iter().map(|&t| if t % 2.0 == 0.0 { t.sin() } else { f64::NAN }).collect();
    for values in [&[][..], &[1.0], &[2.0; 30], &[1.0, f64::INFINITY], &line, &line[..6], &holed] {
        for lags in [0, 3, usize::MAX] {
            let tests = [Lags::Automatic, Lags::Fixed(lags)].map(|lags| {
                [adf(values, Baseline::Trend, lags), kpss(values, Baseline::Trend, lags)]
            });
            let tests = tests.into_iter().flatten().chain([ljung_box(values, lags, 0)]);
            assert!(tests.flatten().all(|test| (0.0..=1.0).contains(&test.p_value)), "{values:?}");
            assert!(
                pacf(values, lags)
                    .iter()
                    .flat_map(Correlogram::values)
                    .all(|value| value.is_finite())
            );
        }
        assert!(detect_seasons(&values.into()).unwrap_or_default().is_empty(), "{values:?}");
    }
}

#[test]
fn noise_and_random_walks_have_no_season() {
    let mut rng = Noise::new(0);
    for (autocorrelation, len) in [0.0, 0.9, 1.0]
        .into_iter()
        .flat_map(|autocorrelation| [50, 500, 3000].map(|len| (autocorrelation, len)))
    {
        for _ in 0..20 {
            let mut level = 0.0;
            let next = |_| {
                level = autocorrelation * level + rng.normal();
                level + 0.5 * rng.normal()
            };
            let series = (0..len).map(next).collect::<Series>().with_seasons([24, 168]);
            assert_eq!(detect_seasons(&series).unwrap(), [0_usize; 0], "{autocorrelation}, {len}");
        }
    }
}

#[test]
fn a_day_and_a_week_are_found_without_a_hint() {
    let mut rng = Noise::new(0);
    let load = |hour: usize| {
        let weekend = if hour % 168 >= 120 { -6.0 } else { 0.0 };
        0.01 * hour as f64 + 10.0 * (TAU * hour as f64 / 24.0).sin() + weekend + rng.normal()
    };
    assert_eq!(detect_seasons(&(0..1008).map(load).collect()).unwrap(), [24, 168]);
}

#[test]
fn real_series_show_their_seasons() {
    for (name, expected) in [
        ("azure-cpu", &[24][..]),
        ("co2-gaps", &[12]),
        ("elnino", &[12]),
        ("nile", &[]),
        ("gdp", &[]),
    ] {
        assert_eq!(
            detect_seasons(&reference::series(name).with_seasons([])).unwrap(),
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_shift_of_level_is_found_and_trends_weekends_and_spikes_are_not() {
    use timeseries_core::Series;

    for days in [10, 16, 30] {
        let mut rng = timeseries_core::model::Noise::new(0);
        let value = |hour: usize| {
            let weekend = if hour / 24 % 7 > 4 { -15.0 } else { 0.0 };
            50.0 + 0.02 * hour as f64
                + (hour % 24) as f64
                + weekend
                + 200.0 * f64::from(hour == 70)
                + rng.normal()
        };
        let plain: Series = (0..24 * days).map(value).collect::<Series>().with_seasons([24, 168]);
        assert_eq!(super::level_shifts(&plain), [], "{days} days");
        if days == 30 {
            let moved = plain
                .values()
                .iter()
                .enumerate()
                .map(|(hour, value)| value + 30.0 * f64::from(hour >= 400));
            let shifts = super::level_shifts(&plain.clone().with_values(moved.collect()).unwrap());
            assert!(matches!(shifts[..], [(398..=402, 25.0..35.0)]), "{shifts:?}");
        }
    }
}
