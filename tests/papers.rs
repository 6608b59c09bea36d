//! Each paper's recipe, at a small size, learns a planted pattern.

use timeseries_forecast::model::{Noise, Pretrained};
use timeseries_forecast::papers::{AeBiLstm, AutoPa4Db, CrystalLp, NLstm};
use timeseries_forecast::prelude::*;
use timeseries_forecast::stat::prophet::Growth;
use timeseries_forecast::tune::Study;
use timeseries_forecast::{Role, registry};

/// The model's error over naive's, on the last fifth.
fn relative_error(model: &dyn Forecaster, series: &Series, horizon: usize) -> f64 {
    let cutoffs = (series.len() * 4 / 5..=series.len() - horizon).step_by(horizon);
    let backtest = Backtest::new().cutoffs(cutoffs).refit(Refit::Never).quantiles([]);
    let error = |model| {
        backtest.run(model, series, &Context::new(horizon)).unwrap().overall(Metric::Mae).unwrap()
    };
    error(model) / error(&Naive)
}

fn daily(len: usize, period: usize, slope: f64) -> Series {
    let mut rng = Noise::new(0);
    let wave = |step: usize| (std::f64::consts::TAU * step as f64 / period as f64).sin();
    (0..len).map(|step| 50.0 + slope * step as f64 + 20.0 * wave(step) + rng.normal()).collect()
}

#[test]
fn n_lstm_reads_a_leading_feature_on_a_task_that_it_never_saw() {
    let task = |seed| {
        let mut rng = Noise::new(seed);
        let mut demand = 0.0;
        let queue = Vec::from_iter((0..301).map(|_| {
            demand = 0.7 * demand + rng.normal();
            demand
        }));
        let idle = Vec::from_iter((0..300).map(|_| rng.normal()));
        let cpu = Series::from(&queue[..300]).with_channel("disk", Role::Past, idle).unwrap();
        cpu.with_channel("queue", Role::Past, queue[1..].to_vec()).unwrap()
    };
    let fitted = NLstm::new()
        .epochs(40)
        .fit_many(&[0, 1, 2, 3, 4, 5].map(task), &Context::new(1))
        .remove(0)
        .unwrap();
    assert!(fitted.summary().notes.contains(&"channels dropped by correlation: disk".into()));
    let loaded = registry().restore(&fitted.to_saved().unwrap()).unwrap();
    assert!(relative_error(&Pretrained(loaded), &task(9), 1) < 0.5);
}

#[test]
fn crystal_lp_learns_ratios_even_where_windows_start_at_zero() {
    assert!(relative_error(&CrystalLp::new().hidden(16), &daily(1000, 7, 0.05), 1) < 0.3);
    let idle: Series = (0..1000).map(|second| [0.0, 4e6, 1e6, 0.0, 2e6][second % 5]).collect();
    assert!(relative_error(&CrystalLp::new().hidden(16), &idle, 1) < 0.3);
    assert!(relative_error(&Svr::new().window(10).relative(), &idle, 1) < 0.3);
}

#[test]
fn auto_pa4db_follows_a_trend_and_never_loses_to_its_defaults() {
    let hours = Timeline::new("2026-01-05T00:00:00Z".parse().unwrap(), Step::hours(3));
    let recipe = AutoPa4Db::new().budget(6);
    let disk = daily(480, 8, 0.2).on(hours);
    assert!(relative_error(&recipe, &disk, 48) < 0.2);

    let fitted = recipe.fit(&disk, &Context::new(48)).unwrap();
    let study = fitted.find::<Study>().unwrap();
    let untuned =
        recipe.backtest(&disk, 48).run(&Prophet::new(), &disk, &Context::new(48)).unwrap();
    assert_eq!(study.records()[0].score(), untuned.overall(recipe.metric()).ok());
    assert_eq!((study.records().len(), untuned.folds().len()), (9, 4));
    assert!(registry().restore(&fitted.to_saved().unwrap()).is_ok());

    // The paper's own count: 150 days, tested 30 at a time.
    let days = daily(150, 7, 0.0)
        .on(Timeline::new("2026-01-05T00:00:00Z".parse().unwrap(), Step::hours(24)));
    assert_eq!(
        recipe.backtest(&days, 30).run(&Naive, &days, &Context::new(30)).unwrap().folds().len(),
        13
    );
}

#[test]
fn ae_bilstm_learns_the_day_and_trains_on() {
    let small = Architecture::AeLstm {
        encoder: vec![4, 2],
        bidirectional: [8, 10],
        hidden: 10,
        dropout: 0.2,
    };
    let recipe = AeBiLstm::new().architecture(small).epochs(40);
    let traffic = daily(600, 12, 0.0).with_seasons([12]);
    assert!(relative_error(&recipe, &traffic, 12) < 0.4);

    let brief = recipe.epochs(1);
    let day = Context::new(12);
    let updated =
        brief.refit(&*brief.fit(&traffic.slice(..500), &day).unwrap(), &traffic, &day).unwrap();
    assert!(updated.summary().notes.contains(&"updates since the first training: 1".into()));
}

#[test]
fn the_cap_is_a_multiple_of_the_raw_maximum_also_on_logarithms() {
    let days = Timeline::new("2026-01-05T00:00:00Z".parse().unwrap(), Step::hours(24));
    let disk = (0..100).map(|day| 1e6 * (1.0 + f64::from(day) / 99.0)).collect::<Series>().on(days);
    let recipe = AutoPa4Db::new().budget(0).prophet_only();
    let logistic = recipe.untuned().with_choice("growth", Growth::Logistic).with_float("cap", 1.2);
    let recipe = recipe.also(logistic.with_choice("log", true));
    let fitted = recipe.fit(&disk, &Context::new(7)).unwrap();
    let plan = fitted.find::<Study>().unwrap().records()[2].replay(recipe.space());
    let far = plan.forecast(disk, 3000).unwrap().point()[2999];
    assert!((far / 2.4e6 - 1.0).abs() < 0.02, "{far}");
}

#[test]
fn a_weaker_feature_gets_a_shorter_window() {
    let wave = |shift: usize| Vec::from_iter((shift..shift + 200).map(|t| (t as f64 / 5.0).sin()));
    // The correlation is cos(4 / 5) = 0.70, which gives 3 of 5 steps.
    let task = Series::from(wave(0)).with_channel("load", Role::Past, wave(4)).unwrap();
    let fitted = NLstm::new().window_per_branch().epochs(1).fit(&task, &Context::new(1)).unwrap();
    let next = |age: usize| {
        let mut load = wave(4);
        load[199 - age] = 0.0;
        let changed = Series::from(wave(0)).with_channel("load", Role::Past, load).unwrap();
        fitted.apply_to(&changed).unwrap().forecast(1).unwrap().point()[0]
    };
    assert!(next(3) == next(4) && next(2) != next(3));
}

#[test]
fn the_hybrid_reads_only_its_own_slot_and_resumes_from_a_file() {
    let small = Architecture::AeLstm {
        encoder: vec![8, 4],
        bidirectional: [4, 5],
        hidden: 5,
        dropout: 0.2,
    };
    let recipe = AeBiLstm::new().architecture(small).held_out(0.0).epochs(2).update_epochs(2);
    let (traffic, day) = (daily(240, 12, 0.0).with_seasons([12]), Context::new(12));
    let fitted = recipe.fit(&traffic, &day).unwrap();
    let tomorrow = |fitted: &dyn Fitted| fitted.forecast(&12.into()).unwrap().point().to_vec();

    let [usual, changed] = [0.0, 1.0].map(|more| {
        let mut today = daily(252, 12, 0.0).values()[240..].to_vec();
        today[5] += more;
        let mut later = fitted.clone();
        later.observe(&today.into()).unwrap();
        tomorrow(&*later)
    });
    assert!((0..12).filter(|&slot| usual[slot] != changed[slot]).eq([5]));

    let loaded = registry().restore(&fitted.to_saved().unwrap()).unwrap();
    let [direct, resumed] =
        [&fitted, &loaded].map(|from| tomorrow(&*recipe.refit(&**from, &traffic, &day).unwrap()));
    assert!(direct == resumed && direct != tomorrow(&*fitted));
}
