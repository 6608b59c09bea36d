//! `Tuned` on real models.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use timeseries_forecast::model::Noise;
use timeseries_forecast::nn::Training;
use timeseries_forecast::prelude::*;
use timeseries_forecast::preprocess::Log;
use timeseries_forecast::tune::{Outcome, Pruning, Sampler, Study};
use timeseries_forecast::{ProgressUnit, registry};

fn growing(seed: u64) -> Series {
    let mut rng = Noise::new(seed);
    (0..120).map(|step| 1.03_f64.powi(step) * (1.0 + 0.002 * rng.normal())).collect()
}

fn space(trial: &mut Trial) -> Pipeline<Box<dyn Forecaster>> {
    let pipeline = Pipeline::new(match trial.choice("model", ["drift", "mean", "snaive"]) {
        "drift" => Box::new(Drift) as Box<dyn Forecaster>,
        "mean" => Box::new(Mean),
        _ => Box::new(SeasonalNaive::new().period(trial.size("period", 1..=8))),
    });
    if trial.flag("log") { pipeline.step(Log) } else { pipeline }
}

fn pruned(fitted: &dyn Fitted) -> usize {
    fitted
        .find::<Study>()
        .unwrap()
        .records()
        .iter()
        .filter(|record| *record.outcome() == Outcome::Pruned)
        .count()
}

#[test]
fn it_finds_the_preparation_and_the_model_and_saves_only_those() {
    let fitted = Tuned::new(space).metric(Metric::R2).fit(&growing(1), &Context::new(6)).unwrap();
    assert!(fitted.summary().notes[0].ends_with("model drift, log true"), "{}", fitted.summary());
    assert!(pruned(&*fitted) > 0);

    let winner = Pipeline::new(Drift).step(Log).fit(&growing(1), &Context::new(6)).unwrap();
    assert_eq!(fitted.to_saved().unwrap().children(), [winner.to_saved().unwrap()]);
    let loaded = registry().restore(&fitted.to_saved().unwrap()).unwrap();
    assert_eq!(loaded.forecast(6).unwrap(), winner.forecast(6).unwrap());
}

#[test]
fn a_pooled_search_serves_a_fleet_with_a_failure_in_it() {
    let fleet = [growing(1), Series::from([1.0]), growing(2)];
    let fits = Tuned::new(space).metric(Metric::Mape).pooled().fit_many(&fleet, &Context::new(6));
    let [Ok(first), Err(Error::TooShort { .. }), Ok(last)] = &fits[..] else { panic!("{fits:?}") };
    assert_eq!(first.summary().notes[0], last.summary().notes[0]);
    assert!(first.summary().notes[0].ends_with("model drift, log true"));
}

#[test]
fn a_refit_and_a_pooled_fleet_reach_the_winner_as_such() {
    let tuned = Tuned::new(|trial: &mut Trial| {
        let layers = vec![trial.size("units", 2..=3)];
        Neural::new(Architecture::Dense(layers)).training(Training::new().epochs(2))
    });
    let has_note = |fitted: &dyn Fitted, note: &str| fitted.summary().notes.contains(&note.into());
    let context = Context::new(6);
    let first = tuned.fit_typed(&growing(1), &context).unwrap();
    let updated = tuned.refit(&*first, &growing(2), &context).unwrap();
    assert!(has_note(&*updated, "updates since the first training: 1"));
    assert_eq!(updated.find::<Study>().unwrap().records(), first.model().records());

    let fits = tuned.pooled().fit_many(&[growing(1), growing(2)], &context);
    assert!(has_note(&**fits[0].as_ref().unwrap(), "one network was trained on 2 series"));
}

#[test]
fn pruning_by_epoch_stops_networks_that_lag() {
    let wave: Series = (0..200).map(|step| (f64::from(step) / 3.0).sin()).collect();
    let space = |trial: &mut Trial| {
        let training =
            Training::new().epochs(8).learning_rate(trial.log_float("rate", 1e-6..=1e-2));
        Neural::new(Architecture::Dense(vec![8])).window(8).training(training)
    };
    let run = |pruning| {
        let epochs = Arc::new(AtomicUsize::new(0));
        let counted = epochs.clone();
        let context = Context::new(2).with_progress(move |progress| {
            counted.fetch_add(usize::from(progress.unit == ProgressUnit::Epoch), Ordering::Relaxed);
        });
        let tuned = Tuned::new(space).sampler(Sampler::Random).budget(24).pruning(pruning);
        let fitted =
            tuned.backtest(Backtest::new().refit(Refit::Never)).fit(&wave, &context).unwrap();
        (pruned(&*fitted), epochs.load(Ordering::Relaxed))
    };
    assert_eq!(run(Pruning::Off), (0, 25 * 8));
    let (pruned_trials, epochs) = run(Pruning::ByEpoch);
    assert!(pruned_trials > 3 && epochs < 25 * 8, "{pruned_trials} pruned, {epochs} epochs");
}
