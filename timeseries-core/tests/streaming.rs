//! Properties of preprocessing: round trips, and one result however points arrive.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use timeseries_core::persist::Registry;
use timeseries_core::preprocess::*;
use timeseries_core::{Aggregate, Context, Forecast, Forecaster, Request, Series, Step, Timeline};
use timeseries_stat::Mean;

fn timed(values: &[f64]) -> Series {
    let timeline = Timeline::new("2026-01-05T00:00:00Z".parse().unwrap(), Step::hours(1));
    Series::from(values).on(timeline).with_seasons([4])
}

fn rough() -> impl Strategy<Value = Vec<f64>> {
    let value = prop_oneof![5 => 10.0..12.0, 2 => Just(f64::NAN), 2 => 50.0..60.0];
    (proptest::collection::vec(10.0..12.0, 20), proptest::collection::vec(value, 1..60))
        .prop_map(|(a, b)| [a, b].concat())
}

const FILLS: [Fill; 6] =
    [Fill::Forward, Fill::Mean, Fill::Linear, Fill::Seasonal, Fill::Lagrange, Fill::Weighted];

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn undoing_the_true_future_gives_it_back(values in proptest::collection::vec(0.01..1e4, 30), lambda in -1.0..2.0, lag in 1..8_usize) {
        let steps: [&dyn Transform; 7] = [&Log, &BoxCox::new(lambda), &BoxCox::new(1e-12), &BoxCox::auto().offset(1.0), &Difference(lag), &Relative(lag), &Rate];
        let totals = Vec::from_iter((1..=30).map(|end| values[..end].iter().sum::<f64>()));
        for (place, step) in steps.into_iter().enumerate() {
            let (past, future) = timed(if place == 6 { &totals } else { &values }).split_at(20).unwrap();
            let mut step = step.fit(&past).unwrap();
            let _ = step.apply(&past).unwrap();
            let inner = Forecast::new(future.timeline().clone(), step.clone().advance(&future).unwrap().values().into()).unwrap();
            let back = step.undo(inner, &Request::new(10)).unwrap();
            for (ours, original) in back.point().iter().zip(future.values()) {
                prop_assert!((ours - original).abs() < 1e-7 * (1.0 + original), "{step:?}: {ours} was {original}");
            }
        }
    }

    #[test]
    fn a_stream_gives_what_the_whole_series_does(values in rough(), chunk in 1..9_usize) {
        let others: [&dyn Transform; 3] = [&Outliers::box_plot().lasting(3), &Outliers::sigma(3.0).seasonal(), &Difference(2)];
        for recipe in FILLS.iter().map(|fill| fill as &dyn Transform).chain(others) {
            let all = timed(&values);
            let mut step = recipe.fit(&all.slice(..20)).unwrap();
            let expected = step.clone().apply(&all).unwrap();
            let mut streamed = step.apply(&all.slice(..20)).unwrap();
            for start in (20..all.len()).step_by(chunk) {
                streamed = streamed.followed_by(&step.advance(&all.slice(start..start + chunk)).unwrap()).unwrap();
            }
            streamed = streamed.followed_by(&step.flush().unwrap()).unwrap();
            prop_assert_eq!(format!("{:?}", streamed.values()), format!("{:?}", expected.values()), "{:?}", recipe);
        }
    }

    #[test]
    fn a_pipeline_gives_one_forecast_in_chunks_and_across_restarts(values in rough(), fill in 0..6_usize) {
        let pipeline = Pipeline::new(Mean)
            .step(Outliers::box_plot().lasting(3))
            .step(FILLS[fill])
            .step(Resample::new(Step::hours(2), Aggregate::Max))
            .step(Difference(1));
        let (all, registry) = (timed(&values), timeseries_stat::register(Registry::default()));
        let mut at_once = pipeline.fit(&all.slice(..20), &Context::new(5)).unwrap();
        let mut restarted = at_once.clone();
        at_once.observe(&all.slice(20..)).unwrap();
        for step in 20..all.len() {
            restarted.observe(&all.slice(step..=step)).unwrap();
            restarted = registry.restore(&restarted.to_saved().unwrap()).unwrap();
        }
        let forecast = at_once.forecast(&5.into()).unwrap();
        prop_assert_eq!(forecast.timeline().time(0), all.timeline().time(all.len()));
        prop_assert_eq!(forecast, restarted.forecast(&5.into()).unwrap());
        prop_assert_eq!(at_once.summary(), restarted.summary());
    }
}
