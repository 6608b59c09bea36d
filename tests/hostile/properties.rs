//! Damaged files and models get errors, never panics.

mod exercise;

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use timeseries_forecast::Aggregate;
use timeseries_forecast::alerts::Alerts;
use timeseries_forecast::io::read;
use timeseries_forecast::jiff::Timestamp;
use timeseries_forecast::prelude::*;

fn files(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths = Vec::from_iter(
        entries
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().is_some_and(|found| found == extension)),
    );
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damaged_files_never_panic(which: Index, edits in proptest::collection::vec((any::<Index>(), "[-0-9,;.:\"\n eE%\\[\\]{}]{0,3}"), 1..5)) {
        let mut bytes = which.get(&files("samples", "txt")).clone();
        for (place, text) in edits {
            let at = place.index(bytes.len());
            bytes.splice(at..=at, text.bytes());
        }
        exercise::readers(&bytes);
    }

    #[test]
    fn damaged_models_never_panic(which: Index, edits in proptest::collection::vec((any::<Index>(), any::<u8>()), 1..3)) {
        let mut body = which.get(&files("../saved", "model"))[16..].to_vec();
        edits.into_iter().for_each(|(place, byte)| *place.get_mut(&mut body) = byte);
        exercise::loader(&body);
    }

    #[test]
    fn damaged_online_states_never_panic(edits in proptest::collection::vec((any::<Index>(), any::<u8>()), 1..3)) {
        let mut body = include_bytes!("../saved/online.state")[16..].to_vec();
        edits.into_iter().for_each(|(place, byte)| *place.get_mut(&mut body) = byte);
        exercise::loader(&body);
    }

    #[test]
    fn points_at_any_times_never_panic(
        combine in prop::sample::select(vec![Aggregate::Last, Aggregate::Mean, Aggregate::Sum]),
        moves in proptest::collection::vec((prop_oneof![8 => 0..3_i64, 2 => -40..40_i64, 1 => -3000..3000_i64], -9.0..99.0), 1..120),
    ) {
        let mut online = Online::empty(Drift, Step::hours(1), Context::new(3)).combine(combine).keep(40).alerts(Alerts::new());
        let mut hour = 500_000;
        for (step, value) in moves {
            hour += step;
            prop_assert!(online.push(Timestamp::from_second(3600 * hour).unwrap(), value).is_ok());
            let forecast = online.forecast(&Request::new(3).with_quantiles([0.9]));
            prop_assert!(forecast.is_err() || forecast.unwrap().timeline().time(0) == online.timeline().time(0));
        }
        prop_assert!(Online::restore(Drift, &online.to_saved().unwrap(), &registry(), Context::new(3)).is_ok());
    }

    #[test]
    fn any_dialect_and_order_gives_the_same_series(
        rows in proptest::collection::vec(-9999..9999_i32, 5..40).prop_flat_map(|values| Just(Vec::from_iter(values.into_iter().zip(0_i64..))).prop_shuffle()),
        separator in prop::sample::select(vec![";", "\t", "|"]),
        mark in prop::sample::select(vec![".", ","]),
        unit in prop::sample::select(vec!["", "%", " req/s"]),
        zeros in prop::sample::select(vec!["", "000", "000000", "000000000"]),
        ending in prop::sample::select(vec!["\n", "\r\n", "\r\n\r\n"]),
    ) {
        let line = |&(value, at): &(i32, i64)| {
            let number = format!("{:.2}", f64::from(value) / 100.0).replace('.', mark);
            format!("{}{zeros}{separator}{number}{unit}{ending}", 1_767_571_200 + 60 * at)
        };
        let text = format!("\u{feff}Export{ending}TIME{separator}cpu{ending}{}", String::from_iter(rows.iter().map(line)));
        let series = read(text.as_bytes()).unwrap().series.remove(0);
        prop_assert_eq!(series.timeline().to_string(), "every 1m from 2026-01-05T00:00:00Z");
        prop_assert!(series.len() == rows.len() && rows.iter().all(|&(value, at)| series.values()[at as usize] == f64::from(value) / 100.0));
    }
}
