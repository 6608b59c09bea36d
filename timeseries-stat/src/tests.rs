//! What holds for all the models alike.

use timeseries_core::model::Noise;
use timeseries_core::persist::Registry;
use timeseries_core::{Context, Error, Forecaster, Series, Step, Timeline, TypedForecaster};

use super::*;

fn seasonal(len: usize, period: usize, seed: u64) -> Series {
    let mut rng = Noise::new(seed);
    let wave = |step: usize| (std::f64::consts::TAU * step as f64 / period as f64).sin();
    let values = (0..len).map(|step| 50.0 + 10.0 * wave(step) + rng.normal());
    values.collect::<Series>().with_seasons([period])
}

#[test]
fn summaries_give_the_seasons_as_data_also_after_loading() {
    let days = Timeline::new("2026-01-05T00:00Z".parse().unwrap(), Step::hours(24));
    let weekly = seasonal(140, 7, 0).on(days);
    let models: [(&dyn Forecaster, &[usize]); _] = [
        (&Naive, &[]),
        (&SeasonalNaive::new(), &[7]),
        (&Ets::auto(), &[7]),
        (&Ets::auto().season(ets::Season::None), &[]),
        (&Arima::auto(), &[7]),
        (&Arima::new(1, 0, 0), &[]),
        (&Theta::standard(), &[7]),
        (&Mstl::new(), &[7]),
        (&Tbats::auto().periods([6.99]), &[7]),
        (&Prophet::new(), &[7]),
        (&Robust, &[7]),
    ];
    for (model, seasons) in models {
        let fitted = model.fit(&weekly, &Context::new(7)).unwrap();
        let loaded = register(Registry::default()).restore(&fitted.to_saved().unwrap()).unwrap();
        for summary in [fitted.summary(), loaded.summary()] {
            assert_eq!(summary.seasons, seasons, "{summary}");
            assert!(!summary.is_fallback, "{summary}");
        }
    }
}

#[test]
fn a_fleet_is_decomposed_series_by_series() {
    let fleet = [seasonal(100, 4, 0), seasonal(300, 60, 1), Series::from([])];
    for model in [&Ets::auto() as &dyn Forecaster, &Arima::auto(), &Svr::new()] {
        let [short, long, empty] = &model.fit_many(&fleet, &Context::new(1))[..] else {
            panic!("{model:?} must give one result for each series")
        };
        assert!(!short.as_ref().unwrap().summary().model.starts_with("MSTL"), "{model:?}");
        let long = long.as_ref().unwrap().summary();
        assert!(long.model.starts_with("MSTL") && long.seasons == [60], "{long}");
        assert!(empty.is_err());
    }
}

#[test]
fn a_refit_reaches_the_model_behind_a_decomposition() {
    let context = Context::new(1);
    let series = seasonal(300, 60, 0);
    let order = |fitted: Box<dyn timeseries_core::Fitted>| {
        fitted.find::<arima::ArimaModel>().unwrap().order().plain
    };
    let earlier = Mstl::new().trend(Arima::new(3, 1, 2)).fit(&series, &context).unwrap();
    for model in [&Arima::auto() as &dyn Forecaster, &Mstl::new().trend(Arima::auto())] {
        assert_eq!(order(model.refit(&*earlier, &series, &context).unwrap()), [3, 1, 2]);
        assert_ne!(order(model.fit(&series, &context).unwrap()), [3, 1, 2]);
    }
}

#[test]
fn typed_fits_give_the_model_unless_the_series_is_constant() {
    fn check(model: impl TypedForecaster) {
        for series in [seasonal(100, 4, 0), seasonal(300, 60, 0)] {
            assert!(model.fit_typed(&series, &Context::new(1)).is_ok(), "{model:?}");
        }
        let constant = model.fit_typed(&Series::from([3.0; 40]), &Context::new(1));
        assert!(matches!(constant, Err(Error::NothingToEstimate { .. })), "{model:?}");
    }
    check(Ets::auto());
    check(Arima::auto());
    check(Theta::standard());
    check(Mstl::new());
    check(Tbats::auto());
    check(Prophet::new());
    check(Svr::new());
}
