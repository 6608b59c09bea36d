//! Tables of events as people keep them.

use timeseries_forecast::io::read_holidays;
use timeseries_forecast::prelude::*;
use timeseries_forecast::stat::Events;

/// 100 in each hour of January 2026, but three times that in these hours.
fn january(region: &str, busy: &[std::ops::Range<usize>]) -> Series {
    let level =
        |hour: usize| if busy.iter().any(|hours| hours.contains(&hour)) { 300.0 } else { 100.0 };
    let hours = Timeline::new("2026-01-01T00:00:00Z".parse().unwrap(), Step::hours(1));
    (0..744).map(level).collect::<Series>().on(hours).named(region).with_label("region", region)
}

fn forecast(series: &Series, calendar: &str) -> Result<Vec<f64>, Error> {
    let events = Events::new(Naive).holidays(read_holidays(calendar.as_bytes())?);
    Ok(events.forecast(series, 120)?.point().iter().map(|value| value.round()).collect())
}

/// The hours of February's first five days that are not 100, and their value.
fn raised(series: &Series, calendar: &str) -> (std::ops::Range<usize>, f64) {
    let values = forecast(series, calendar).unwrap();
    let hours = Vec::from_iter((0..values.len()).filter(|&hour| values[hour] != 100.0));
    assert!(
        hours.windows(2).all(|pair| pair[0] + 1 == pair[1] && values[pair[0]] == values[pair[1]]),
        "{calendar}: {values:?}"
    );
    hours.first().map_or((0..0, 100.0), |&first| (first..first + hours.len(), values[first]))
}

#[test]
fn an_event_holds_for_the_series_that_it_names() {
    for title in ["unique_id", "Region"] {
        let calendar = format!(
            "{title},holiday,ds,factor,note\neu,launch eu,2026-02-01,3,x\nus,launch us,2026-02-01,2,\n"
        );
        let levels = ["eu", "us", "asia"].map(|region| raised(&january(region, &[]), &calendar).1);
        assert_eq!(levels, [300.0, 200.0, 100.0]);
    }
    let error = forecast(&january("eu", &[]), "holiday,ds,factor,rack\nmove,2026-02-01,2,r1\n")
        .unwrap_err();
    assert!(
        error.to_string().contains("whose `rack` is `r1`, and this one has no such label"),
        "{error}"
    );
}

#[test]
fn an_end_may_be_given_in_any_usual_way() {
    for (header, cells, hours) in [
        ("ds,end", "2026-02-02,2026-02-04", 24..96),
        ("Start Date,End Date", "02/02/2026,02/04/2026 00:00", 24..96),
        ("DATE", "2026-02-02..2026-02-04", 24..96),
        ("date", "2026-02-02/2026-02-04", 24..96),
        ("from,days", "2026-02-02,3", 24..96),
        ("start,duration", "2026-02-02 22:00,4h", 46..50),
        ("start,end", "2026-02-02T23:00+01:00,2026-02-03T03:00+01:00", 46..50),
        ("date,Start Time,End Time", "2026-02-02,22:00,02:00", 46..50),
        ("start_time,end_time", "2026-02-02 22:00,2026-02-03 02:00", 46..50),
    ] {
        let calendar = format!("Event,{header},Factor\nsale,{cells},3\n");
        let calendar =
            if cells.starts_with("02/") { calendar + "past,12/25/2020,,1\n" } else { calendar };
        assert_eq!(raised(&january("eu", &[]), &calendar), (hours, 300.0), "{calendar}");
    }
    let backwards =
        read_holidays(&b"holiday,ds,end\nsale,2026-02-02,2026-02-01\n"[..]).unwrap_err();
    assert_eq!(backwards.to_string(), "line 2: `sale` ends before it starts");
}

#[test]
fn the_effect_of_some_hours_is_learnt_whatever_the_time_of_day() {
    let calendar = "event,start,end\nmatch,2026-01-12 14:00,2026-01-12 17:00\nmatch,2026-01-22 09:00,2026-01-22 11:00\n\
                    match,2026-02-01 20:00,2026-02-01 23:00\n";
    assert_eq!(raised(&january("eu", &[278..281, 513..515]), calendar), (20..23, 300.0));
}
