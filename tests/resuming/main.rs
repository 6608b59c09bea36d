//! After any sequence of exports, a resumed series answers as one fit to the latest value of each time does.

mod cases;
mod exports;
mod released;

use std::path::PathBuf;

use exports::{Export, Kind, cut};
use timeseries_forecast::batch::{Job, Outcome};
use timeseries_forecast::fleet::{Store, StoreWriter};
use timeseries_forecast::io::{Counters, Reader};
use timeseries_forecast::prelude::*;

/// 2026-03-24, in Unix seconds.
const START: i64 = 1_774_310_400;

/// A fleet's file that each run reads and replaces.
struct Nightly {
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Nightly {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { path: folder.path().join("models"), _folder: folder }
    }

    /// The outcome of the last series in `csv`.
    fn run(&self, job: &Job, reader: &Reader, csv: &str) -> Result<Outcome, Error> {
        let saved = Store::open(&self.path, registry()).ok();
        let reader = saved.iter().fold(reader.clone(), Reader::resume);
        let (mut writer, mut last) = (StoreWriter::create(&self.path)?, None);
        job.run(
            reader.stream(csv.as_bytes())?,
            saved.as_ref(),
            Some(&mut writer),
            |_, outcome| {
                last = Some(outcome);
                Ok(())
            },
        )?;
        writer.finish()?;
        Ok(last.unwrap()?)
    }
}

fn job(model: &str, horizon: &str) -> Job {
    Job::by_name(model).unwrap().horizon(horizon.parse().unwrap())
}

/// A series' name, its steps, and the value of each.
type Rows<'a> = (&'a str, std::ops::Range<i64>, &'a dyn Fn(i64) -> f64);

/// `unique_id,ds,y`, for these hours of each series.
fn csv(series: &[Rows<'_>]) -> String {
    let rows = series.iter().flat_map(|(name, hours, value)| {
        hours.clone().map(move |hour| format!("{name},{},{}\n", START + 3600 * hour, value(hour)))
    });
    format!("unique_id,ds,y\n{}", String::from_iter(rows))
}

#[track_caller]
fn assert_same(resumed: &Outcome, fresh: &Outcome, case: &str) {
    let [ours, theirs] = [resumed, fresh].map(|outcome| outcome.history().values());
    let differs =
        |&at: &usize| ours[at] != theirs[at] && !(ours[at].is_nan() && theirs[at].is_nan());
    let differing =
        (0..ours.len().min(theirs.len())).filter(differs).map(|at| (at, ours[at], theirs[at]));
    assert_eq!((ours.len(), Vec::from_iter(differing)), (theirs.len(), Vec::new()), "{case}");
    let [ours, theirs] = [resumed, fresh].map(|outcome| &outcome.forecast);
    assert_eq!(ours.timeline().label(0), theirs.timeline().label(0), "{case}");
    let [ours, theirs] =
        [ours, theirs].map(|forecast| [forecast.point(), forecast.quantile(0.9).unwrap()].concat());
    assert!(
        approx::relative_eq!(&ours[..], &theirs[..], max_relative = 1e-9),
        "{case}: {ours:?} {theirs:?}"
    );
    assert_eq!(resumed.history().capacity(), fresh.history().capacity(), "{case}");
}

fn rows(name: &str, export: &Export, kind: Kind) -> String {
    let row = |(hour, (value, size)): (&i64, &(Option<f64>, f64))| {
        let value = value.map(|value| value.to_string()).unwrap_or_default();
        let size = if kind == Kind::FreeSpace { format!(",{size}") } else { String::new() };
        format!("{name},{},{value}{size}\n", START + 3600 * hour)
    };
    export.iter().map(row).collect()
}

#[test]
fn random_exports_give_the_forecast_of_one_fit() {
    let kinds = [
        (Kind::Load, Reader::new(), "unique_id,ds,y"),
        (Kind::Counter, Reader::new().counters(Counters::All), "unique_id,ds,y"),
        (Kind::FreeSpace, Reader::new().capacity("size"), "unique_id,ds,free,size"),
    ];
    for (kind, reader, header) in kinds {
        for seed in 0..24 {
            let job = job(["auto", "ets", "drift", "snaive"][seed as usize % 4], "6");
            let ((exports, latest), nightly) = (cut(kind, seed), Nightly::new());
            let run = |nightly: &Nightly, export| {
                nightly.run(&job, &reader, &format!("{header}\n{}", rows("a", export, kind)))
            };
            let outcomes = Vec::from_iter(exports.iter().map(|export| run(&nightly, export)));
            let case = format!("{kind:?} {seed}");
            for error in outcomes.iter().filter_map(|outcome| outcome.as_ref().err()) {
                assert!(matches!(error, Error::TooShort { .. }), "{case}: {error}");
            }
            assert_same(
                outcomes.last().unwrap().as_ref().unwrap(),
                &run(&Nightly::new(), &latest).unwrap(),
                &case,
            );
        }
    }
}

#[test]
fn random_exports_of_each_part_give_the_forecast_of_one_sum() {
    let (job, reader) = (job("auto", "6").sum_by([""; 0]), Reader::new());
    for seed in [1, 4, 7, 10] {
        let parts = [("a", cut(Kind::Load, seed)), ("b", cut(Kind::Load, seed + 1))];
        let (nightly, mut last) = (Nightly::new(), None);
        for night in 0..parts.iter().map(|(_, (exports, _))| exports.len()).max().unwrap() {
            let tonight = parts
                .iter()
                .flat_map(|(name, (exports, _))| Some(rows(name, exports.get(night)?, Kind::Load)));
            last = Some(
                nightly
                    .run(&job, &reader, &format!("unique_id,ds,y\n{}", String::from_iter(tonight)))
                    .unwrap(),
            );
        }
        let all = String::from_iter(
            parts.iter().map(|(name, (_, latest))| rows(name, latest, Kind::Load)),
        );
        let fresh = Nightly::new().run(&job, &reader, &format!("unique_id,ds,y\n{all}")).unwrap();
        assert_same(&last.unwrap(), &fresh, &seed.to_string());
    }
}
