//! The fleet's file of the second release goes on with its whole history. Its series have 240 hours of `load`.

use timeseries_forecast::Holiday;
use timeseries_forecast::jiff::tz::TimeZone;

use super::*;

fn load(hour: i64) -> f64 {
    40.0 + (hour % 24) as f64 + (hour * hour % 7) as f64 / 4.0
}

fn released() -> Nightly {
    let nightly = Nightly::new();
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/saved/format-2/fleet.state");
    std::fs::copy(file, &nightly.path).unwrap();
    nightly
}

#[test]
fn each_member_goes_on_by_its_own_settings_as_a_new_fit_would() {
    let mut sale = Holiday::new("sale", "2026-04-04".parse().unwrap());
    sale.factor = Some(2.0);
    let count = |hour: i64| 3600.0 * (0..=hour).map(load).sum::<f64>();
    let berlin = Reader::new().zone(TimeZone::get("Europe/Berlin").unwrap());
    let members: [(_, _, _, &dyn Fn(i64) -> f64); 6] = [
        ("auto", job("auto", "24"), Reader::new(), &load),
        ("berlin", job("auto", "24"), berlin, &load),
        ("counter", job("auto", "24"), Reader::new().counters(Counters::All), &count),
        ("ets", job("ets", "24").max(60.0), Reader::new(), &load),
        ("events", job("auto", "24").holidays([sale]), Reader::new(), &load),
        ("robust", job("robust", "24"), Reader::new(), &load),
    ];
    // Each run saves the others as they were, in today's format.
    let nightly = released();
    for (name, own, reader, value) in members {
        let resumed =
            nightly.run(&job("naive", "24"), &reader, &csv(&[(name, 240..250, value)])).unwrap();
        let fresh = Nightly::new().run(&own, &reader, &csv(&[(name, 0..250, value)])).unwrap();
        assert_same(&resumed, &fresh, name);
    }
}

#[test]
fn its_models_forecast_as_they_did() {
    let store = Store::open(&released().path, registry()).unwrap();
    let next = |name: &str| store.get(name).unwrap().unwrap().forecast(1).unwrap().point()[0];
    approx::assert_relative_eq!(next("ets"), 40.424_999_663_779_03, max_relative = 1e-9);
    approx::assert_relative_eq!(next("robust"), 40.317_452_978_724_01, max_relative = 1e-9);
    for (name, was) in [("auto", 41.0), ("berlin", 40.45), ("disk/free", 260.0), ("long", 40.5)] {
        assert!((next(name) - was).abs() < 1.0, "{name}");
    }
}

#[test]
fn its_disk_can_be_resized() {
    let row = |hour: i64| {
        let size = if hour < 245 { 1000 } else { 1500 };
        format!("disk,{},{},{size}\n", START + 3600 * hour, size - 500 - hour)
    };
    let run = |nightly: Nightly, hours: std::ops::Range<i64>| {
        let csv = format!("unique_id,ds,free,size\n{}", String::from_iter(hours.map(row)));
        nightly.run(&job("auto", "6"), &Reader::new().capacity("size"), &csv).unwrap()
    };
    assert_same(&run(released(), 230..250), &run(Nightly::new(), 0..250), "");
}

#[test]
fn a_horizon_that_needs_steps_which_it_dropped_is_refused() {
    let night = csv(&[("long", 3000..3010, &load)]);
    assert!(released().run(&job("auto", "1000"), &Reader::new(), &night).is_ok());
    let error = released().run(&job("auto", "1500"), &Reader::new(), &night).unwrap_err();
    assert!(
        error.to_string().contains("only the last 2510 steps of its history were saved"),
        "{error}"
    );
}
