//! Counts of replicas, against arithmetic by hand.

use timeseries_forecast::capacity::{Replay, Replicas};
use timeseries_forecast::ndarray::Array2;
use timeseries_forecast::prelude::*;

/// Every path is at `usual`, but one in ten at `rare`.
fn outlook(usual: f64, rare: f64) -> Outlook {
    let paths = Array2::from_shape_fn((100, 2), |(path, _)| if path < 10 { rare } else { usual });
    let forecast = Forecast::new(Timeline::default(), vec![usual; 2]).unwrap();
    Outlook::from_forecast(&forecast.with_paths(paths).unwrap()).unwrap()
}

#[test]
fn the_count_covers_both_peaks_keeps_its_limits_and_falls_slowly() {
    let mut replicas =
        Replicas::each_serving(10.0).utilisation(0.5).scale_down_after(2).limits(2, 30);
    let peaks = [(50.0, 60.0), (50.0, 195.0), (1.0, 1.0), (1.0, 1.0), (1.0, 1.0), (900.0, 900.0)];
    let counts =
        peaks.map(|(usual, rare)| replicas.count(Some(&outlook(usual, rare)), 0.0).unwrap());
    assert_eq!(counts, [10, 20, 20, 20, 2, 30]);
    assert!(replicas.clone().start_up(2).count(Some(&outlook(1.0, 1.0)), 0.0).is_err());
    assert!(replicas.utilisation(70.0).count(None, 1.0).is_err());
}

#[test]
fn it_reacts_while_the_forecast_is_wrong() {
    let mut replicas = Replicas::each_serving(10.0).utilisation(0.5).scale_down_after(0);
    let mut count = |load: f64| replicas.count(Some(&outlook(10.0, 10.0)), load).unwrap();
    assert_eq!([10.0, 100.0, 100.0, 100.0, 105.0, 200.0].map(&mut count), [2, 2, 2, 20, 20, 40]);
    assert_eq!([5.0; 12].map(count)[11], 2);
    assert!(!replicas.is_falling_back());
}

#[test]
fn a_replay_counts_the_start_up_and_the_changes() {
    // 10, and in the last three steps of each twelve, 50.
    let load: Series = (0..120).map(|step| if step % 12 < 9 { 10.0 } else { 50.0 }).collect();
    let replicas = Replicas::each_serving(10.0).utilisation(1.0).start_up(1).scale_down_after(0);
    let model = SeasonalNaive::new().period(12);
    let replayed = Replay::new().start(60).replicas(&model, &load, &1.into(), &replicas).unwrap();
    let (ours, rule) = (replayed.policy(), replayed.reactive().unwrap());
    // The rule sees a surge after one step, and its replicas take another.
    assert_eq!((ours.breach_rate, ours.idle, ours.changes), (0.0, 0.0, 9));
    assert_eq!(rule.breach_rate, 2.0 / 12.0);
    assert!(replayed.reactive_as_safe().unwrap().1.idle > 40.0, "{replayed}");
}
