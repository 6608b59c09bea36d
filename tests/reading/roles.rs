//! Columns that number series, keep the exporter's books, or name a counter.

use super::*;

fn table(header: &str, rows: impl Iterator<Item = String>) -> String {
    format!("{header}\n{}", String::from_iter(rows.map(|row| row + "\n")))
}

#[test]
fn whole_numbers_that_start_the_times_again_are_ids() {
    // The blocks are polled at other seconds, are longer than the rows that give a first guess, and run either way.
    for (len, is_newest_first) in [(30, false), (1500, false), (30, true)] {
        let rows = [101, 205, 317].into_iter().flat_map(|osd| {
            (0..len)
                .map(move |at| if is_newest_first { len - at } else { at })
                .map(move |at| format!("{},{osd},{}.5", minute(10 * at) + osd, at % 9))
        });
        let series = with(Reader::new(), &table("time,osd,used", rows));
        assert_eq!(sizes(&series), [101, 205, 317].map(|osd| format!("{osd} {len}")));
    }
    let steps = (0..30).map(|at| format!("{},{},{}.5", minute(at), 3 + at / 10, at % 9));
    assert_eq!(
        sizes(&with(Reader::new(), &table("time,replicas,used", steps))),
        ["replicas 30", "used 30"]
    );
}

#[test]
fn bookkeeping_is_only_forecast_if_it_is_asked_for() {
    for title in ["table", "interval", "main_pid", "PPID"] {
        let text = table(
            &format!("time,{title},cpu"),
            (0..9).map(|at| format!("{},600,{at}.5", minute(at))),
        );
        assert_eq!(sizes(&with(Reader::new(), &text)), ["cpu 9"], "{title}");
        assert_eq!(with(Reader::new().column(title), &text)[0].values(), [600.0; 9]);
    }
}

#[test]
fn a_counter_is_known_wherever_its_name_stands() {
    let rate = |header: &str, label: &str| {
        let text =
            table(header, (0..9).map(|at| format!("{},{}{label}", minute(at), 600 * at + 7)));
        with(Reader::new(), &text)[0].values()[3]
    };
    assert_eq!(rate("time,value,__name__", ",requests_total"), 10.0);
    assert_eq!(rate("time,requests_total", ""), 10.0);
    assert_eq!(rate(r#"time,"{__name__=""requests_total"", job=""api""}""#, ""), 10.0);
    for level in ["user_count", "disk_total", "Grand total"] {
        assert_eq!(rate(&format!("time,{level}"), ""), 1807.0, "{level}");
    }
}

#[test]
fn a_byte_counter_takes_a_speed_as_its_capacity() {
    let rows = (0..9).map(|at| format!("{},{},125000", minute(at), 600 * at));
    let text = table("time,node_network_receive_bytes_total,node_network_speed_bytes", rows);
    let link = &with(Reader::new().capacity("node_network_speed_bytes"), &text)[0];
    assert_eq!((link.unit(), link.capacity()), ("B/s", Some(125_000.0)));
    let text = text.replace("speed", "limit");
    let failed =
        Reader::new().capacity("node_network_limit_bytes").read(text.as_bytes()).unwrap().failed;
    assert!(failed[0].1.to_string().ends_with("put `_per_second` after its name"));
}

#[test]
fn rows_that_are_missing_at_random_keep_their_grid() {
    for seed in 0..20 {
        let mut rng = timeseries_forecast::model::Noise::new(seed);
        let kept = Vec::from_iter((0..700).filter(|_| rng.uniform() < 0.12));
        let series = &with(
            Reader::new(),
            &table("time,ping", kept.iter().map(|&at| format!("{},{at}", minute(at)))),
        )[0];
        assert!(kept.iter().all(|&at| series.values()[at - kept[0]] == at as f64), "{seed}");
    }
}

#[test]
fn grafanas_billions_are_read() {
    let text = "time,disk\n1,950M ops/s\n2,1.20B ops/s\n3,1.5 Bil ops/s\n";
    assert_eq!(with(Reader::new(), text)[0].values(), [9.5e8, 1.2e9, 1.5e9]);
}
