//! The exports that must be told apart: corrections, strays, backfills and other series.

use timeseries_forecast::alerts::Alerts;

use super::*;

fn load(hour: i64) -> f64 {
    40.0 + (hour % 24) as f64 + (hour * hour % 7) as f64 / 4.0
}

fn after(model: &str, exports: &[String]) -> Result<Outcome, Error> {
    let (nightly, job) = (Nightly::new(), job(model, "6"));
    Vec::from_iter(exports.iter().map(|csv| nightly.run(&job, &Reader::new(), csv))).pop().unwrap()
}

#[test]
fn a_whole_partial_day_is_corrected_and_counted() {
    let partial = |hour| if hour < 216 { load(hour) } else { load(hour) / 10.0 };
    let resumed =
        after("auto", &[csv(&[("a", 0..240, &partial)]), csv(&[("a", 216..250, &load)])]).unwrap();
    assert_same(&resumed, &after("auto", &[csv(&[("a", 0..250, &load)])]).unwrap(), "");
    assert_eq!(resumed.notes, ["saved values replaced by newer ones: 24"]);
    assert!(resumed.summary().to_string().contains("replaced by newer ones: 24"));
}

#[test]
fn another_series_is_refused_and_leaves_the_history() {
    let others: [(_, &dyn Fn(i64) -> f64); 3] = [
        (216..250, &|hour| 1.3 * load(hour)),
        (0..250, &|hour| load(hour + 12)),
        (236..250, &|_| 900.0),
    ];
    for (hours, other) in others {
        let mut exports = vec![csv(&[("a", 0..240, &load)]), csv(&[("a", hours, other)])];
        let error = after("auto", &exports).unwrap_err().to_string();
        assert!(error.contains("if it is another series"), "{error}");
        exports.push(csv(&[("a", 240..250, &load)]));
        assert_same(
            &after("auto", &exports).unwrap(),
            &after("auto", &[csv(&[("a", 0..250, &load)])]).unwrap(),
            "",
        );
    }
}

#[test]
fn a_row_years_away_is_left_out_with_a_note() {
    for stray in [-400_000, 90_000] {
        let night = csv(&[("a", 240..250, &load), ("a", stray..stray + 1, &|_| 50.0)]);
        let resumed = after("drift", &[csv(&[("a", 0..240, &load)]), night]).unwrap();
        assert_eq!(resumed.history().len(), 250);
        assert!(resumed.notes.contains(&"values dated far from its history, left out: 1".into()));
    }
}

#[test]
fn values_that_a_backfill_sets_aside_come_back() {
    let exports = [0..240, 900..902, 240..260, 902..904].map(|hours| csv(&[("a", hours, &load)]));
    assert_eq!(after("naive", &exports[..3]).unwrap().history().len(), 260);
    let history = after("naive", &exports).unwrap().history().clone();
    assert_eq!(history.values()[900..], [900, 901, 902, 903].map(load));
}

#[test]
fn a_longer_horizon_is_answered_from_the_whole_history() {
    let (nightly, reader) = (Nightly::new(), Reader::new());
    let growing = |hour: i64| load(hour) + (hour.min(1500) as f64) / 50.0;
    nightly.run(&job("auto", "6"), &reader, &csv(&[("a", 0..4990, &growing)])).unwrap();
    let far = job("auto", "2000");
    let resumed = nightly.run(&far, &reader, &csv(&[("a", 4990..5000, &growing)])).unwrap();
    assert_same(
        &resumed,
        &Nightly::new().run(&far, &reader, &csv(&[("a", 0..5000, &growing)])).unwrap(),
        "",
    );
}

#[test]
fn histories_stop_growing_and_a_sum_stays_whole_where_its_parts_are_cut() {
    let (nightly, job) = (Nightly::new(), job("naive", "1").sum_by([""; 0]));
    let night = |parts: &[_]| nightly.run(&job, &Reader::new(), &csv(parts)).unwrap();
    night(&[("a", 0..20_000, &|_| 1.0), ("gone", 0..100, &|_| 5.0)]);
    night(&[("a", 20_000..40_000, &|_| 1.0)]);
    let sum = night(&[("a", 40_000..40_010, &|_| 1.0)]);
    assert!(sum.history().values() == [vec![6.0; 100], vec![1.0; 39_910]].concat());
    assert_eq!(night(&[("a", 40_010..40_020, &|_| 1.0)]).history().len(), 40_010);
}

#[test]
fn a_period_that_was_learnt_can_be_ignored_later() {
    let incident = |hour| if (100..124).contains(&hour) { 900.0 } else { load(hour) };
    let ignoring = Reader::new().ignore("2026-03-28 04:00..2026-03-29 03:00".parse().unwrap());
    let (nightly, job) = (Nightly::new(), job("mean", "6"));
    nightly.run(&job, &Reader::new(), &csv(&[("a", 0..240, &incident)])).unwrap();
    let resumed = nightly.run(&job, &ignoring, &csv(&[("a", 240..250, &load)])).unwrap();
    assert_same(
        &resumed,
        &Nightly::new().run(&job, &ignoring, &csv(&[("a", 0..250, &incident)])).unwrap(),
        "",
    );
    assert!(resumed.forecast.point()[0] < 55.0);
}

#[test]
fn a_nightly_run_judges_its_own_steps_by_the_saved_history() {
    let (nightly, job) = (Nightly::new(), job("naive", "1").alerts(Alerts::new()));
    nightly.run(&job, &Reader::new(), &csv(&[("a", 0..400, &load)])).unwrap();
    let spike = |hour| if hour == 403 { 500.0 } else { load(hour) };
    let outcome = nightly.run(&job, &Reader::new(), &csv(&[("a", 400..410, &spike)])).unwrap();
    let (steps, assessments) = outcome.assessed().unwrap();
    assert_eq!((steps.len(), assessments.iter().position(|step| step.is_alert())), (10, Some(3)));
}

#[test]
fn a_ceiling_that_the_data_suggested_is_not_saved_as_a_setting() {
    let holiday = timeseries_forecast::Holiday::new("sale", "2026-03-25".parse().unwrap());
    let (nightly, job) = (Nightly::new(), job("auto", "6").holidays([holiday]));
    let percent = Reader::new().unit("%".parse().unwrap());
    nightly.run(&job, &percent, &csv(&[("a", 0..240, &load)])).unwrap();
    let risen =
        nightly.run(&job, &percent, &csv(&[("a", 240..400, &|hour| 100.0 + load(hour))])).unwrap();
    assert!(risen.forecast.point()[0] > 140.0);
}

#[test]
fn a_series_keeps_its_name_and_its_place_in_a_sum_when_a_label_stops_varying() {
    let rows = |hosts: &[(&str, &str)], hours: std::ops::Range<i64>| {
        let rows = hosts.iter().flat_map(|(host, zone)| {
            hours.clone().map(move |hour| format!("{host},{zone},{},10\n", START + 3600 * hour))
        });
        format!("host,zone,time,cpu\n{}", String::from_iter(rows))
    };
    let hosts = [("a", "east"), ("b", "east"), ("c", "west")];
    for (job, name, level) in [
        (job("naive", "1"), "b/east", 10.0),
        (job("naive", "1").sum_by(["zone"]), r#"sum(cpu{zone="east"})"#, 20.0),
    ] {
        let nightly = Nightly::new();
        nightly.run(&job, &Reader::new(), &rows(&hosts, 0..50)).unwrap();
        let last = nightly.run(&job, &Reader::new(), &rows(&hosts[..2], 40..60)).unwrap();
        assert_eq!((last.history().name(), last.history().values()), (name, &[level; 60][..]));
    }
}

#[test]
fn a_total_that_was_saved_without_its_parts_is_not_replaced_by_some_of_them() {
    let (nightly, job) = (Nightly::new(), job("naive", "1"));
    nightly.run(&job, &Reader::new(), &csv(&[("sum(y)", 0..50, &|_| 30.0)])).unwrap();
    let night = |parts: &[_]| {
        nightly.run(&job.clone().sum_by([""; 0]), &Reader::new(), &csv(parts)).unwrap()
    };
    let resent = night(&[("a", 48..50, &|_| 10.0)]);
    assert!(
        resent.history().values() == [30.0; 50]
            && resent.notes[0].ends_with("no parts for their times: 2")
    );
    night(&[("a", 45..60, &|_| 10.0), ("b", 45..60, &|_| 20.0)]);
    assert_eq!(night(&[("a", 20..40, &|_| 10.0)]).history().values(), [30.0; 60]);
}

#[test]
fn many_values_after_a_gap_are_only_set_aside_by_a_second_export() {
    let exports = [0..400, 500..512, 400..424, 424..430].map(|hours| csv(&[("a", hours, &load)]));
    assert_eq!(
        [3, 4].map(|count| after("naive", &exports[..count]).unwrap().history().len()),
        [512, 430]
    );
}

#[test]
fn a_blank_capacity_leaves_the_saved_one() {
    let rows = |hours: std::ops::Range<i64>, size: &str| {
        let rows = hours.map(|hour| format!("{},{},{size}\n", START + 3600 * hour, 500 - hour));
        format!("ds,free,size\n{}", String::from_iter(rows))
    };
    let (nightly, job, reader) =
        (Nightly::new(), job("drift", "1"), Reader::new().capacity("size"));
    nightly.run(&job, &reader, &rows(0..50, "1000")).unwrap();
    let outcome = nightly.run(&job, &reader, &rows(50..60, "")).unwrap();
    assert_eq!((outcome.history().len(), outcome.history().capacity()), (60, Some(1000.0)));
}
