//! The rules of CloudWatch, Prometheus and sysstat.

use serde_json::json;
use timeseries_forecast::io::Reader;

use crate::{minute, prometheus, read_files, sizes, with};

fn page(results: &[(&str, std::ops::Range<usize>, &str)]) -> String {
    let result = |(id, minutes, status): &(&str, std::ops::Range<usize>, &str)| {
        let times = Vec::from_iter(minutes.clone().map(minute));
        json!({ "Id": id, "Label": "CPU", "Values": vec![1; times.len()], "Timestamps": times, "StatusCode": status })
    };
    json!({ "MetricDataResults": Vec::from_iter(results.iter().map(result)) }).to_string()
}

#[test]
fn pages_are_joined_by_their_id() {
    let pages = [
        page(&[("a", 0..9, "Complete"), ("b", 5..9, "PartialData")]),
        page(&[("b", 0..5, "Complete")]),
    ];
    for series in [read_files(&pages).series, with(Reader::new(), &pages.concat())] {
        assert_eq!(sizes(&series), ["CPU (a) 9", "CPU (b) 9"]);
        assert_eq!(series[1].notes().count(), 0);
    }
    assert!(with(Reader::new(), &pages[0])[1].notes().any(|note| note.contains("partial data")));
}

#[test]
fn statistics_are_joined_only_if_they_follow_each_other() {
    let call = |minutes: std::ops::Range<usize>, level: u8| {
        let point = |at| json!({ "Timestamp": minute(at), "Average": level, "Maximum": 99, "Unit": "Bytes/Second" });
        json!({ "Label": "In", "Datapoints": Vec::from_iter(minutes.map(point)) }).to_string()
    };
    let joined = read_files(&[call(20..30, 1), call(0..10, 1), call(9..20, 1)]).series;
    assert_eq!(
        (sizes(&joined), joined[0].unit()),
        (vec!["In Average 30".into(), "In Maximum 30".into()], "B/s")
    );
    assert_eq!(read_files(&[call(0..10, 1), call(0..10, 50)]).series.len(), 4);
}

#[test]
fn what_a_service_says_is_passed_on_in_full() {
    let warning = "a long warning ".repeat(10) + "that ends here";
    let text = prometheus("up", &[(1e9, "1"), (1e9 + 9.0, "1")]);
    let text =
        text.replacen('{', &format!(r#"{{"warnings":["{warning}"],"infos":["not a counter"],"#), 1);
    let notes = read_files(&[text]).notes.join("\n");
    assert!(notes.contains(&warning) && notes.contains("not a counter"), "{notes}");

    let text = page(&[("a", 0..9, "Complete")]).replacen(
        '{',
        r#"{"Messages":[{"Code":"Max","Value":"too many"}],"#,
        1,
    );
    assert_eq!(read_files(&[text]).notes, ["CloudWatch said: Max: too many"]);
}

#[test]
fn overlapping_series_that_disagree_are_not_joined() {
    let query = |from: usize, offset: f64, level: &str| {
        prometheus(
            "",
            &Vec::from_iter((from..from + 90).map(|at| (minute(at) as f64 + offset, level))),
        )
    };
    for (from, offset) in [(0, 7.0), (85, 0.0)] {
        let dataset = read_files(&[query(0, 0.0, "40"), query(from, offset, "5000")]);
        assert!(dataset.series.is_empty() && dataset.failed[0].1.to_string().contains("disagree"));
    }
}

#[test]
fn every_section_of_sadf_is_read() {
    let section = |titles: &str, cells: &str| {
        format!(
            "# hostname;interval;timestamp;{titles}\n{}",
            String::from_iter([0, 1].map(|at| format!("vm;60;{};{cells}\n", minute(at))))
        )
    };
    let text = [
        section("INTR;CPU*", "sum;9;4;5"),
        section("call/s;retrans/s", "1;2"),
        section("atmptf/s;retrans/s", "3;4"),
        section("kbmemfree;%memused", "5;6"),
        section("TEMP;DEVICE;degC", "1;acpi;40"),
    ];
    let all = with(Reader::new(), &text.concat());
    let shown = all
        .iter()
        .map(|series| format!("{} {} {}", series.name(), series.values()[0], series.unit()));
    assert_eq!(
        Vec::from_iter(shown),
        [
            "vm/sum/intr/s 9 /s",
            "vm/sum/cpu0/intr/s 4 /s",
            "vm/sum/cpu1/intr/s 5 /s",
            "vm/call/s 1 /s",
            "vm/retrans/s 2 /s",
            "vm/atmptf/s 3 /s",
            "vm/retrans/s (with atmptf/s) 4 /s",
            "vm/kbmemfree 5 KiB",
            "vm/%memused 6 %",
            "vm/temp1/degC 40 °C",
        ]
    );
}
