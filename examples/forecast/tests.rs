use std::fs;

use super::*;

/// Whether the run succeeded, its output, and its messages.
fn run_with(arguments: &[&str]) -> (bool, String, String) {
    let options = Options::parse_from([&["forecast"], arguments].concat());
    let (mut out, mut log) = (Vec::new(), Vec::new());
    let succeeded = run(&options, &mut out, &mut log);
    (succeeded, String::from_utf8(out).unwrap(), String::from_utf8(log).unwrap())
}

fn file(text: &str) -> (tempfile::TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input.csv");
    fs::write(&path, text).unwrap();
    (folder, path.to_str().unwrap().into())
}

const FLEET: &str = "unique_id,ds,y\na,2026-01-01,7\na,2026-01-02,7\nlonely,2026-01-01,3\n";

#[test]
fn without_arguments_it_compares_with_seasonal_naive() {
    let (succeeded, out, _) = run_with(&[]);
    assert!(
        succeeded && out.contains("Azure") && out.contains("seasonal naive  mean error"),
        "{out}"
    );
}

#[test]
fn a_failed_series_is_named_and_the_others_are_written() {
    let (_folder, path) = file(FLEET);
    let (succeeded, out, log) =
        run_with(&[&path, "--horizon", "1", "--max", "5", "--threads", "1"]);
    assert!(!succeeded && log.contains("error: lonely: the series is too short"), "{log}");
    assert_eq!(out, "unique_id,ds,forecast,q0.1,q0.9\na,2026-01-03T00:00:00Z,5,5,5\n");
}

#[test]
fn bad_options_are_refused_once_and_spare_the_files() {
    let (_folder, path) = file(FLEET);
    for (options, expected) in [
        (["--quantiles", "95"], "write 0.95"),
        (["--horizon", "1000000000000"], "the limit is"),
        (["--min", "inf"], "invalid bounds"),
        (["--output", &path], "would overwrite the input"),
    ] {
        let (succeeded, out, log) = run_with(&[&path, options[0], options[1]]);
        assert!(
            !succeeded && out.is_empty() && log.lines().count() == 1 && log.contains(expected),
            "{log}"
        );
    }
    assert_eq!(fs::read_to_string(path).unwrap(), FLEET);
}
