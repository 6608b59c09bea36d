//! Every wrapper passes on warm starts and batches; the calls that a newcomer would guess compile.

use std::sync::{Arc, Mutex};

use timeseries_forecast::ndarray::{Array1, Array2, s};
use timeseries_forecast::prelude::*;
use timeseries_forecast::{Summary, forecast_many};

/// Forecasts as [`Drift`] does, and logs how it is called.
#[derive(Clone, Debug, Default)]
struct Spy(Arc<Mutex<Vec<String>>>);

impl Spy {
    fn log(&self, call: String) {
        self.0.lock().unwrap().push(call);
    }

    fn saw(&self, call: &str) -> bool {
        self.0.lock().unwrap().iter().any(|logged| logged == call)
    }
}

impl Forecaster for Spy {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>, Error> {
        Ok(Box::new(Spied(self.clone(), Drift.fit(series, context)?)))
    }

    fn refit(
        &self,
        previous: &dyn Fitted,
        series: &Series,
        context: &Context,
    ) -> Result<Box<dyn Fitted>, Error> {
        self.log(format!("refit {}", previous.find::<Spied>().is_some()));
        self.fit(series, context)
    }

    fn fit_many(&self, fleet: &[Series], context: &Context) -> Vec<Result<Box<dyn Fitted>, Error>> {
        self.log(format!("fit {}", fleet.len()));
        fleet.iter().map(|series| self.fit(series, context)).collect()
    }
}

#[derive(Clone, Debug)]
struct Spied(Spy, Box<dyn Fitted>);

impl Fitted for Spied {
    fn forecast(&self, request: &Request) -> Result<Forecast, Error> {
        self.1.forecast(request)
    }

    fn forecast_alike(&self, batch: &[(&dyn Fitted, &Request)]) -> Vec<Result<Forecast, Error>> {
        self.0.log(format!("forecast {}", batch.len()));
        batch.iter().map(|(fitted, request)| fitted.forecast(request)).collect()
    }

    fn observe(&mut self, new: &Series) -> Result<(), Error> {
        self.1.observe(new)
    }

    fn apply_to(&self, series: &Series) -> Result<Box<dyn Fitted>, Error> {
        self.1.apply_to(series)
    }

    fn timeline(&self) -> Timeline {
        self.1.timeline()
    }

    fn summary(&self) -> Summary {
        self.1.summary()
    }

    fn to_saved(&self) -> Result<Saved, Error> {
        self.1.to_saved()
    }
}

#[test]
fn no_wrapper_drops_a_refit_or_a_batch() {
    let wrappers: [fn(Spy) -> Box<dyn Forecaster>; 6] = [
        |spy| Box::new(Bounded::new(spy).min(-1.0)),
        |spy| Box::new(Pipeline::new(spy).step(Log)),
        |spy| Box::new(Calibrated::new(spy)),
        |spy| Box::new(Ensemble::new().member(spy).member(Mean)),
        |spy| Box::new(Mstl::new().trend(spy)),
        |spy| Box::new(Auto::new().candidate(spy)),
    ];
    // A line, which the spy is the best member on.
    let series = (1..100).map(f64::from).collect::<Series>().with_seasons([4]);
    let (context, request) = (Context::new(4), Request::new(4));
    for wrap in wrappers {
        let spy = Spy::default();
        let model = wrap(spy.clone());
        let fits = Vec::from_iter(
            model.fit_many(&vec![series.clone(); 3], &context).into_iter().flatten(),
        );
        spy.0.lock().unwrap().retain(|call| call.starts_with("fit"));
        forecast_many(&Vec::from_iter(fits.iter().map(|fitted| (&**fitted, &request))));
        assert!(spy.saw("fit 3") && spy.saw("forecast 3"), "{model:?}");
        model.refit(&*fits[0], &series, &context).unwrap();
        assert!(spy.saw("refit true"), "{model:?}");
    }
}

#[test]
fn arrays_go_in_and_come_out() {
    let table = Array2::from_shape_fn((20, 2), |(step, column)| (step * (column + 1)) as f32);
    let fitted = Drift.fit(&table.column(1).into(), &Context::new(2)).unwrap();
    assert_eq!(fitted.forecast(2).unwrap().point_array(), Array1::from(vec![40.0, 42.0]));

    let forecast = Drift
        .forecast(table.slice(s![..10, 0]), Request::new(3).with_quantiles([0.1, 0.9]))
        .unwrap();
    assert_eq!((forecast.quantile_array().dim(), forecast.target_array().dim()), ((2, 3), (1, 3)));
    assert_eq!(Series::from_rows(table.t())[1].view()[5], 10.0);
    assert!(Series::from_columns(&table, ["cpu"]).is_err());
}

#[test]
fn a_summary_has_its_facts_as_data() {
    let load = (0..200)
        .map(|step| f64::from(step % 8 + step * step % 3))
        .collect::<Series>()
        .with_seasons([8]);
    let model =
        Bounded::new(Calibrated::new(Ensemble::new().member(SeasonalNaive::new()).member(Mean)))
            .max(50.0);
    let summary = model.fit(&load, &Context::new(8)).unwrap().summary();
    let backtest = summary.backtest.unwrap();
    assert_eq!((backtest.period, backtest.horizon, *summary.bounds.end()), (8, 8, 50.0));
    assert_eq!(
        summary.members[0].0,
        SeasonalNaive::new().fit(&load, &Context::new(8)).unwrap().summary().model
    );
    assert!(
        !summary.is_fallback
            && model.fit(&[3.0; 9].into(), &Context::new(1)).unwrap().summary().is_fallback
    );
}
