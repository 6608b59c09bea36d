use timeseries_forecast::io::{Dataset, Reader};
use timeseries_forecast::prelude::*;

use crate::{amount, assert_fails};

fn read(reader: Reader, file: &str) -> Dataset {
    reader.read(file.as_bytes()).unwrap()
}

fn capacities(dataset: &Dataset) -> Vec<(&str, f64)> {
    dataset.series.iter().map(|series| (series.name(), series.capacity().unwrap())).collect()
}

fn failures(dataset: &Dataset) -> Vec<String> {
    dataset.failed.iter().map(|(name, error)| format!("{name}: {error}")).collect()
}

/// A `query_range` response with two samples of each series.
fn response(all: &[(&str, &str, u32)]) -> String {
    let one = |(name, labels, value): &(&str, &str, u32)| {
        format!(
            r#"{{"metric":{{"__name__":"{name}",{labels}}},"values":[[1767225600,"{value}"],[1767225660,"{value}"]]}}"#
        )
    };
    format!(r#"{{"data":{{"result":[{}]}}}}"#, Vec::from_iter(all.iter().map(one)).join(","))
}

const DRIVES: &str = "date,c_used_kb,c_capacity_kb,d_used_kb,d_capacity_gb\n2026-01-01,5,90,7,1\n2026-01-02,6,100,8,2\n";

#[test]
fn columns_pair_by_their_names_and_convert_their_units() {
    let expected = [("c_used_kb", 100.0), ("d_used_kb", 2e6)];
    assert_eq!(capacities(&read(Reader::new().capacity("capacity"), DRIVES)), expected);
    let both = Reader::new().capacity("d_capacity_gb").capacity("c_capacity_kb");
    assert_eq!(capacities(&read(both, DRIVES)), expected);

    let picked = read(Reader::new().capacity("capacity").column("d_used_kb"), DRIVES);
    assert!(capacities(&picked) == expected[1..] && picked.failed.is_empty());
    assert_eq!(Threshold::above(amount("90%")).on(&picked.series[0]).unwrap().value(), 1.8e6);
}

#[test]
fn long_tables_keep_their_names() {
    let beside = "unique_id,ds,y,size,other\na,2026-01-01,1,10,0.5\na,2026-01-02,2,10,0.7\nb,2026-01-01,3,30,0.1\nb,2026-01-02,4,40,0.2\n";
    assert_eq!(
        capacities(&read(Reader::new().capacity("size"), beside)),
        [("a", 10.0), ("b", 40.0)]
    );
    for title in ["metric", "kind"] {
        let rows = ["a,used,1", "a,size,10", "b,size,20", "b,used,2"]
            .map(|row| format!("2026-01-01,{row}\n2026-01-02,{row}\n"));
        let listed = read(
            Reader::new().capacity("size"),
            &format!("time,host,{title},value\n{}", rows.concat()),
        );
        assert_eq!(capacities(&listed), [("a/used", 10.0), ("b/used", 20.0)]);
    }
}

#[test]
fn prometheus_series_pair_by_their_labels() {
    let file = response(&[
        ("disk_bytes_total", r#""host":"b","job":"x""#, 200),
        ("", r#""host":"a""#, 1),
        ("", r#""host":"b""#, 2),
        ("disk_bytes_total", r#""host":"a","job":"x""#, 100),
    ]);
    let dataset = read(Reader::new().capacity("disk_bytes_total"), &file);
    assert_eq!(capacities(&dataset), [(r#"{host="a"}"#, 100.0), (r#"{host="b"}"#, 200.0)]);
    assert_eq!(dataset.series[0].unit(), "B");
}

#[test]
fn a_capacity_that_matches_none_or_two_is_named() {
    let file = response(&[
        ("used", r#""host":"fine""#, 1),
        ("size", r#""host":"fine""#, 9),
        ("used", r#""host":"bare""#, 1),
        ("size", r#""host":"spare""#, 9),
        ("used", r#""host":"rich""#, 1),
        ("size", r#""host":"rich","disk":"1""#, 9),
        ("size", r#""host":"rich","disk":"2""#, 9),
        ("used", r#""host":"poor","user":"1""#, 1),
        ("used", r#""host":"poor","user":"2""#, 1),
        ("size", r#""host":"poor""#, 9),
        ("used", r#""host":"void""#, 0),
        ("size", r#""host":"void""#, 0),
    ]);
    let dataset = read(Reader::new().capacity("size"), &file);
    assert_eq!(capacities(&dataset), [(r#"used{host="fine"}"#, 9.0)]);
    let expected = [
        r#"used{host="bare"}: no capacity named `size` matches it in its labels and its name"#,
        r#"size{host="spare"}: it is a capacity, and matches no series"#,
        r#"used{host="rich"}: two capacities match it: `size{disk="1",host="rich"}` and `size{disk="2",host="rich"}`"#,
        r#"used{host="poor",user="1"}: the capacity `size{host="poor"}` matches both it and `used{host="poor",user="2"}`: read only one of them"#,
        r#"used{host="poor",user="2"}: the capacity `size{host="poor"}` matches both it and `used{host="poor",user="1"}`: read only one of them"#,
    ];
    assert_eq!(failures(&dataset), expected);
    assert!(dataset.notes.iter().any(|note| note.ends_with("capacity is always 0: 1")));
    assert_fails(Reader::new().capacity("limit").read(file.as_bytes()), "is named `limit`");
}

#[test]
fn labels_come_from_columns_and_from_selectors() {
    let labels = |reader: Reader, file: &str| {
        let first = &read(reader, file).series[0];
        Vec::from_iter(first.labels().map(|(name, value)| format!("{name}={value}"))).join(" ")
    };
    let long = "time,host,zone,rack,cpu\n2026-01-01,a,eu,r1,1\n2026-01-02,a,eu,r2,2\n";
    assert_eq!(labels(Reader::new().id_column("host"), long), "__name__=cpu host=a zone=eu");
    let wide = "Time,\"up{job=\"\"a,b\"\", path=\"\"c:\\\\\"\"}\"\n2026-01-01,1\n2026-01-02,2\n";
    assert_eq!(labels(Reader::new(), wide), r"__name__=up job=a,b path=c:\");
}

#[test]
fn a_capacity_is_never_another_drives() {
    let paired = |titles: &str| {
        let file = format!("date,{titles}\n2026-01-01,1,2,30,40\n2026-01-02,2,3,30,40\n");
        let dataset = read(Reader::new().capacity("size"), &file);
        Vec::from_iter(dataset.series.iter().filter_map(Series::capacity))
    };
    assert_eq!(paired("c_used_kb,d_used_kb,c_size_kb,e_size_kb"), [30.0]);
    assert_eq!(paired("disk2_used,disk1_used,disk10_size,disk1_size"), [40.0]);
    assert_eq!(paired("10.0.1.2 used,10.0.2.1 used,10.0.2.1 size,10.0.1.2 size"), [40.0, 30.0]);
}

#[test]
fn free_space_is_read_as_if_the_disk_had_always_had_its_size() {
    let file = |values: [u32; 4]| {
        let rows = (1..).zip(values).zip([100, 100, 300, 300]);
        let rows = rows.map(|((day, value), size)| format!("2026-01-0{day},{value},{size}\n"));
        read(Reader::new().capacity("size"), &format!("date,x,size\n{}", String::from_iter(rows)))
    };
    assert_eq!(file([20, 19, 218, 217]).series[0].values(), [220.0, 219.0, 218.0, 217.0]);
    assert_eq!(file([80, 81, 82, 83]).series[0].values(), [80.0, 81.0, 82.0, 83.0]);
}

#[test]
fn the_capacity_is_that_of_the_last_value() {
    let file = "date,used,size\n2026-01-01,1,10\n2026-01-02,2,20\n2026-01-03,,90\n";
    assert_eq!(capacities(&read(Reader::new().capacity("size"), file)), [("used", 20.0)]);
}

#[test]
fn a_bad_cell_is_named_as_the_cause() {
    let file = "date,used,size\n2026-01-01,1,10\n2026-01-02,#DIV/0!,10\n2026-01-03,3,10\n";
    assert_fails(Reader::new().capacity("size").read(file.as_bytes()), "#DIV/0!");
}
