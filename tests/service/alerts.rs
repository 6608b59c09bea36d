//! Alerts on planted incidents.

use timeseries_forecast::alerts::{Alerts, Assessment, Direction, Phase};
use timeseries_forecast::jiff::Timestamp;
use timeseries_forecast::model::Noise;
use timeseries_forecast::prelude::*;

const DAY: usize = 288;
/// Incidents are planted from here on.
const LATE: usize = 10 * DAY + 100;

/// Twenty days of a daily wave from 40 to 160, which `change` may redo step by step.
fn load(change: impl Fn(usize, f64) -> f64) -> Series {
    let mut rng = Noise::new(5);
    let usual = |at: usize| 100.0 - 60.0 * (at as f64 * std::f64::consts::TAU / DAY as f64).cos();
    let series: Series =
        (0..20 * DAY).map(|at| change(at, usual(at) + 2.0 * rng.normal())).collect();
    series.on(Timeline::new(Timestamp::constant(1_767_571_200, 0), Step::minutes(5)))
}

fn steps_in(phase: Phase, assessed: &[Assessment]) -> Vec<usize> {
    (0..assessed.len()).filter(|&at| assessed[at].phase == phase).collect()
}

fn alerts(rules: Alerts, change: impl Fn(usize, f64) -> f64) -> Vec<usize> {
    steps_in(Phase::Opened, &rules.replay(&load(change)))
}

#[test]
fn a_wave_growth_a_constant_and_gaps_are_quiet() {
    assert_eq!(alerts(Alerts::new(), |_, value| value), [0_usize; 0]);
    assert_eq!(alerts(Alerts::new(), |at, _| 0.1 * at as f64), [0_usize; 0]);
    assert_eq!(alerts(Alerts::new(), |_, _| 0.3), [0_usize; 0]);
    assert_eq!(
        alerts(Alerts::new(), |at, value| if at % 700 < 90 { f64::NAN } else { value }),
        [0_usize; 0]
    );
}

#[test]
fn each_outage_is_one_incident_and_teaches_nothing() {
    // Five days running, for twelve hours that take in the night.
    let starts = Vec::from_iter((0..5).map(|day| LATE + 100 + day * DAY));
    let is_down = |at: usize| starts.iter().any(|start| (*start..start + 144).contains(&at));
    let assessed = Alerts::new().replay(&load(|at, value| if is_down(at) { 0.0 } else { value }));
    assert_eq!(steps_in(Phase::Opened, &assessed), starts);
    assert!(
        steps_in(Phase::Recovered, &assessed)
            .into_iter()
            .eq(starts.iter().map(|start| start + 155))
    );
    let clean = load(|_, value| value);
    for at in (0..20 * DAY).filter(|&at| is_down(at)) {
        assert!(assessed[at].direction == Direction::Down);
        assert!((assessed[at].expected - clean.values()[at]).abs() < 12.0, "{at}");
    }
}

#[test]
fn an_outage_shows_under_huge_spikes() {
    let spiky = |at: usize, value: f64| {
        if at % 500 == 7 {
            9000.0
        } else if at >= LATE {
            0.0
        } else {
            value
        }
    };
    let found = alerts(Alerts::new(), spiky);
    assert!(found.iter().any(|at| (LATE..LATE + 3).contains(at)), "{found:?}");
}

#[test]
fn a_lasting_change_is_accepted_after_the_stated_time() {
    let shifted = load(|at, value| if at >= LATE { value + 150.0 } else { value });
    for (rules, steps) in [(Alerts::new(), DAY), (Alerts::new().accept_after(400), 400)] {
        let assessed = rules.replay(&shifted);
        assert_eq!(steps_in(Phase::Opened, &assessed), [LATE]);
        assert_eq!(steps_in(Phase::Accepted, &assessed), [LATE + steps]);
        let after = LATE + steps + 50;
        assert!((assessed[after].expected - shifted.values()[after]).abs() < 15.0);
    }
}

#[test]
fn direction_size_and_persistence_choose_among_incidents() {
    let change = |at: usize, value: f64| match at.wrapping_sub(LATE) {
        0 => value + 60.0,
        600..610 => value - 60.0,
        1200..1210 => value + 300.0,
        _ => value,
    };
    let found = |rules: Alerts| Vec::from_iter(alerts(rules, change).iter().map(|at| at - LATE));
    assert_eq!(found(Alerts::new()), [0, 600, 1200]);
    assert_eq!(found(Alerts::new().only(Direction::Down)), [600]);
    assert_eq!(found(Alerts::new().min_deviation(100.0)), [1200]);
    assert_eq!(found(Alerts::new().persistence(3)), [602, 1202]);
}

#[test]
fn a_service_with_restarts_says_what_a_replay_does() {
    let series = load(|at, value| if (LATE..LATE + 30).contains(&at) { 0.0 } else { value });
    let replayed = Alerts::new().replay(&series);
    let start = LATE - 50;
    let online = Online::new(Naive, &series.slice(..start), Context::new(1)).unwrap();
    let mut online = online.alerts(Alerts::new());
    for (at, expected) in replayed.iter().enumerate().skip(start).take(150) {
        if at % 20 == 0 {
            online =
                Online::restore(Naive, &online.to_saved().unwrap(), &registry(), 1.into()).unwrap();
        }
        online.push(series.timeline().time(at).unwrap(), series.values()[at]).unwrap();
        assert_eq!(online.assessment().as_ref(), Some(expected));
    }
}

#[test]
fn a_growing_disk_is_quiet() {
    let mut rng = Noise::new(1);
    let disk: Series =
        (0..2400).map(|hour| 50.0 + 0.05 * f64::from(hour) + 0.3 * rng.normal()).collect();
    let found = steps_in(Phase::Opened, &Alerts::new().replay(&disk.with_seasons([24])));
    assert!(found.len() <= 1, "{found:?}");
}

#[test]
fn neither_an_open_incident_nor_a_glitch_hides_the_next() {
    let change = |at: usize, value: f64| match at.wrapping_sub(LATE) {
        0..3 => 1e9,
        6..30 => 0.0,
        1500..1503 => 10.0 * value,
        _ => value,
    };
    assert_eq!(alerts(Alerts::new(), change), [LATE, LATE + 6, LATE + 1500]);
}

#[test]
fn a_value_that_comes_late_alerts_once() {
    let series = load(|at, value| if at == LATE { 1e4 } else { value });
    let online = Online::new(Naive, &series.slice(..LATE - 10), Context::new(1)).unwrap();
    let (mut online, mut alerted) = (online.alerts(Alerts::new()), Vec::new());
    // Each pair comes in the wrong order, and twice.
    for at in (LATE - 10..LATE + 40).flat_map(|at| [at ^ 1; 2]) {
        online.push(series.timeline().time(at).unwrap(), series.values()[at]).unwrap();
        alerted.extend(online.assessment().filter(Assessment::is_alert).map(|_| at));
    }
    assert_eq!(alerted, [LATE]);
}

#[test]
fn a_new_nightly_job_on_an_idle_machine_stops_being_news() {
    let found =
        alerts(Alerts::new(), |at, _| if at >= LATE && at % DAY == 100 { 80.0 } else { 0.0 });
    assert_eq!(found, [LATE, LATE + DAY]);
}
