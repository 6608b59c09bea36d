//! Files as monitoring tools write them.

use std::fs;
use std::io::Write;

use timeseries_forecast::Setting;
use timeseries_forecast::io::{Counters, Dataset, DateOrder, DecimalMark, Reader, traces};
use timeseries_forecast::jiff::tz::TimeZone;
use timeseries_forecast::prelude::*;

use crate::{prometheus, refusal, shown, with};

#[test]
fn units_in_cells_come_to_one() {
    let text = "t,cpu,ram,wait,rate\n1,12%,1.5 GiB,340 ms,950 req/s\n2,0,512 MiB,1.5 s,1.2K req/s\n3,null,2 kB,1 min,undefined\n";
    let all = with(Reader::new(), text);
    let values =
        Vec::from_iter(all.iter().map(|series| format!("{:?}{}", series.values(), series.unit())));
    assert_eq!(
        values,
        [
            "[12.0, 0.0, NaN]%",
            "[1610612736.0, 536870912.0, 2000.0]B",
            "[0.34, 1.5, 60.0]s",
            "[950.0, 1200.0, NaN]req/s"
        ]
    );
    assert!(
        refusal("t,ram\n1,2 GiB\n2,3 GiB\n3,7\n")
            .contains("line 4: `7` is not in the same unit as `2 GiB` on line 2")
    );
}

#[test]
fn a_setting_settles_what_is_ambiguous() {
    let text = "date,gb\n03/04/2025,\"1,234\"\n04/04/2025,987\n";
    let setting = |reader: Reader| match reader.read(text.as_bytes()) {
        Err(Error::Ambiguous { line: 2, setting, .. }) => setting,
        other => panic!("{other:?}"),
    };
    let marked = Reader::new().decimal_mark(DecimalMark::Point);
    assert_eq!(
        [setting(Reader::new()), setting(marked.clone())],
        [Setting::DecimalMark, Setting::DateOrder]
    );
    assert_eq!(
        shown(&with(marked.date_order(DateOrder::DayFirst), text)[0]),
        "gb [1234.0, 987.0]GB every 24h from 2025-04-03T00:00:00Z"
    );
}

#[test]
fn local_times_are_right_across_clock_changes() {
    let berlin = || Reader::new().zone(TimeZone::get("Europe/Berlin").unwrap());
    let mut rows = Vec::from_iter(
        ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
            .iter()
            .zip(1..)
            .map(|(at, value)| format!("2026-10-25 {at},{value}\n")),
    );
    for _ in 0..2 {
        let series = &with(berlin(), &format!("time,y\n{}", rows.concat()))[0];
        assert_eq!(
            shown(series),
            "y [1.0, 2.0, 3.0, 4.0, 5.0, 6.0] every 30m from 2026-10-24T23:30:00Z"
        );
        rows.reverse();
    }
    assert_eq!(
        with(berlin(), "time,y\n2026-03-29 00:00,1\n2026-03-29 01:00,2\n2026-03-29 03:00,3\n")[0]
            .values(),
        [1.0, 2.0, 3.0]
    );
    let days = &with(berlin(), "date,y\n2026-03-26,1\n2026-03-27,2\n2026-03-28,3\n")[0];
    assert_eq!(days.timeline().label(4), "2026-03-29T22:00:00Z");
    let ends = &with(berlin(), "date,y\n2023-11-30,1\n2023-12-31,2\n2024-01-31,3\n")[0];
    assert_eq!(
        [3, 4, 5].map(|at| ends.timeline().label(at)),
        ["2024-02-28T23:00:00Z", "2024-03-30T23:00:00Z", "2024-04-29T22:00:00Z"]
    );
}

#[test]
fn overlapping_responses_of_a_counter_give_one_rate() {
    let folder = tempfile::tempdir().unwrap();
    let start = 1_767_571_200.0;
    let parts = [
        [(0.0, "100"), (10.0, "150"), (20.0, "200")],
        [(20.0, "200"), (40.0, "400"), (50.0, "30")],
    ];
    let texts = parts
        .map(|part| prometheus("requests_total", &part.map(|(at, value)| (start + at, value))));
    let paths = ["b.json", "a.json"].map(|name| folder.path().join(name));
    paths.iter().zip(texts.iter().rev()).for_each(|(path, text)| fs::write(path, text).unwrap());

    let expected = "requests_total{job=\"api\"} [5.0, 5.0, NaN, 10.0, 3.0]/s every 10s from 2026-01-05T00:00:10Z";
    assert_eq!(shown(&Dataset::from(Reader::new().open(&paths).unwrap()).series[0]), expected);
    assert_eq!(shown(&with(Reader::new(), &texts.join("\n"))[0]), expected);
    assert_eq!(
        with(Reader::new().counters(Counters::None), &texts[0])[0].values(),
        [100.0, 150.0, 200.0]
    );
    let gauge = prometheus(
        "node_count",
        &[(start, "5"), (start + 9.0, "5"), (start + 18.0, "+Inf"), (start + 27.0, "6")],
    );
    assert_eq!(format!("{:?}", with(Reader::new(), &gauge)[0].values()), "[5.0, 5.0, NaN, 6.0]");
}

#[test]
fn queries_that_start_at_other_seconds_keep_their_step() {
    let query = |from: f64| {
        prometheus(
            "load",
            &Vec::from_iter((0..50).map(|at| (1_767_571_200.0 + from + 60.0 * f64::from(at), "1"))),
        )
    };
    let joined = &with(
        Reader::new(),
        &[query(0.0), query(1217.0), r#"{"data":{"result":[]}}"#.into()].concat(),
    )[0];
    assert_eq!(
        (joined.timeline().step(), joined.len(), joined.missing()),
        (Some(Step::minutes(1)), 70, 0)
    );
}

#[test]
fn columns_are_told_by_what_they_hold() {
    let names = |text: &str| {
        Vec::from_iter(
            with(Reader::new(), text)
                .iter()
                .map(|series| format!("{} {}", series.name(), series.len())),
        )
    };
    assert_eq!(
        names("seen,v\n1767571200,1\n1767571261,1\n1767571320,1\n1767571380,1\n1767571500,1\n"),
        ["v 6"]
    );
    assert_eq!(
        names("Time,Series,Chunks\n1,1000,5\n2,1000,6\n3,1001,7\n"),
        ["Series 3", "Chunks 3"]
    );
    assert_eq!(
        names("t,server,v\n1,10.0.0.1,5\n1,10.0.0.2,5\n2,10.0.0.1,6\n2,10.0.0.2,6\n"),
        ["10.0.0.1 2", "10.0.0.2 2"]
    );
    assert_eq!(names("t,a,b\n1,100,5\n2,100,+Inf\n3,100,5\n4,100,5\n5,1"), ["a 4", "b 4"]);
    assert_eq!(with(Reader::new().column("b"), "t,id,a,b\n1,x,1,2\n2,x,1,2\n")[0].name(), "x/b");
    assert!(
        Reader::new()
            .counters(Counters::Named(vec!["c".into()]))
            .read(&b"t,a\n1,1\n2,2\n"[..])
            .is_err()
    );
}

#[test]
fn a_counter_with_jitter_uses_the_true_time() {
    let rows = (0..40)
        .map(|at| f64::from(at) * 15.0 + f64::from(at % 3) * 0.2)
        .map(|at| format!("{},{}\n", 1_767_571_200.0 + at, 8.0 * at));
    let rate = &with(
        Reader::new().counters(Counters::Named(vec!["n".into()])),
        &format!("ts,n\n{}", String::from_iter(rows)),
    )[0];
    assert!(rate.values().iter().all(|value| (value - 8.0).abs() < 1e-4), "{rate:?}");
}

#[test]
fn cloudwatch_is_read_in_any_order() {
    let data = r#"{"MetricDataResults":[{"Id":"a","Label":"cpu","Timestamps":["2026-01-05T01:00:00Z","2026-01-05T00:00:00Z"],"Values":[2,1]}]}"#;
    assert_eq!(
        shown(&with(Reader::new(), data)[0]),
        "cpu [1.0, 2.0] every 1h from 2026-01-05T00:00:00Z"
    );
    let point = |at: u8| {
        format!(
            r#"{{"Timestamp":"2026-01-05T0{at}:00:00+00:00","Average":{at},"Maximum":9,"Unit":"Percent"}}"#
        )
    };
    let statistics =
        format!(r#"{{"Label":"CPU","Datapoints":[{}]}}"#, [1, 2, 0].map(point).join(","));
    assert_eq!(
        shown(&with(Reader::new().column("cpu average"), &statistics)[0]),
        "CPU Average [0.0, 1.0, 2.0]% every 1h from 2026-01-05T00:00:00Z"
    );
}

#[test]
fn bad_responses_say_why() {
    for (text, expected) in [
        (r#"{"status":"error","error":"query timed out"}"#, "query timed out"),
        (r#"{"status":"success","data":{"result":[]}}"#, "holds no series"),
        (r#"{"data":{"result":[{"metric":{},"histograms":[]}]}}"#, "native histograms"),
        ("{\"data\":\n{\"result\":[", "line 2: the JSON cannot be read"),
        (r#"{"name":"x"}"#, "neither Prometheus"),
    ] {
        assert!(refusal(text).contains(expected), "{}", refusal(text));
    }
}

#[test]
fn sadf_has_sections_devices_and_restarts() {
    let text = "# hostname;interval;timestamp;CPU;%user\nweb;600;2026-01-05 00:10:01 UTC;-1;1,5\nweb;600;2026-01-05 00:10:01 UTC;0;7\n\
                web;-1;2026-01-05 00:15:00 UTC;LINUX-RESTART\t(2 CPU)\nweb;600;2026-01-05 00:20:01 UTC;-1;2,5\nweb;600;2026-01-05 00:20:01 UTC;0;8\n\
                # hostname;interval;timestamp;kbmemfree\nweb;600;2026-01-05 00:10:01 UTC;50\nweb;600;2026-01-05 00:20:01 UTC;40\n";
    let all = Vec::from_iter(
        with(Reader::new(), text)
            .iter()
            .map(|series| format!("{} {:?}", series.name(), series.values())),
    );
    assert_eq!(
        all,
        ["web/%user [1.5, 2.5]", "web/kbmemfree [50.0, 40.0]", "web/cpu0/%user [7.0, 8.0]"]
    );
}

#[test]
fn several_files_and_id_columns_name_their_series() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("a.csv", "t,value\n1,5\n2,6\n"),
        ("b.csv", "t,value\n1,7\n2,8\n"),
        ("c.csv", "t,host,kind,v\n1,x,cpu,1\n1,x,ram,2\n2,x,cpu,3\n2,x,ram,4\n"),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let stream = Reader::new().open(files.map(|(name, _)| folder.path().join(name))).unwrap();
    assert!(stream.map(|(name, _)| name).eq(["a", "b", "x/cpu", "x/ram"]));
    let error =
        Reader::new().column("nope").open([folder.path().join("a.csv")]).unwrap_err().to_string();
    assert!(error.contains("a.csv: `nope` is not one of the value columns: `value`"), "{error}");
}

#[test]
fn a_stray_zero_time_is_refused_before_any_grid_is_made() {
    let rows = String::from_iter((0..50).map(|at| format!("{},1\n", 1_767_571_200 + at)));
    assert!(refusal(&format!("time,y\n0,1\n{rows}")).contains("correct or remove the stray time"));
}

#[test]
fn traces_are_read_through_gzip_and_name_their_bad_line() {
    let row = |start: u64, task: u8, peak: f64| {
        format!("{start}000000,1,9,{task},5,0.1,0,0,0,0,0,0,0,{peak},0,,,0,0\n")
    };
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped
        .write_all(
            [row(600, 0, 0.5), row(600, 1, 9.0), row(750, 0, 0.7), row(1200, 0, 0.2)]
                .concat()
                .as_bytes(),
        )
        .unwrap();
    let tasks = traces::Tasks::google_2011()
        .at_most(1)
        .read(&zipped.finish().unwrap()[..])
        .unwrap()
        .finish()
        .series;
    assert_eq!((tasks.len(), tasks[0].channels().count()), (1, 12));
    assert_eq!(shown(&tasks[0]), "9-0 [0.7, NaN, 0.2] every 5m from 1970-01-01T00:10:00Z");

    let error =
        traces::spc_bytes_per_second(&b"0,1,512,R,0.1,extra\r\n\r\n0,1,512,X,0.2\r\n"[..], 0)
            .unwrap_err();
    assert_eq!(error.to_string(), "line 3: `X` is not a valid opcode");
    let empty = traces::Tasks::google_2011().read(std::io::empty()).unwrap_err();
    assert_eq!(empty.to_string(), "the file is empty");
    assert!(
        traces::Tasks::alibaba_2017()
            .read(&b"1,2,3\n"[..])
            .unwrap_err()
            .to_string()
            .starts_with("line 1: it ends before the mem_util")
    );
}
