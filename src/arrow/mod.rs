//! Record batches of points in, record batches of results out, in memory that holds only a part of either.
//!
//! The [manual](crate::manual::arrow) lists the columns.
//!
//! ```
//! use std::sync::Arc;
//!
//! use timeseries_forecast::arrow::Job;
//! use timeseries_forecast::arrow::arrow_array::cast::AsArray;
//! use timeseries_forecast::arrow::arrow_array::types::Float64Type;
//! use timeseries_forecast::arrow::arrow_array::*;
//!
//! let points = RecordBatch::try_from_iter([
//!     ("host", Arc::new(StringArray::from(vec!["web", "web", "web", "db"])) as ArrayRef),
//!     ("time", Arc::new(TimestampSecondArray::from(vec![0, 3600, 7200, 0]))),
//!     ("cpu", Arc::new(Float64Array::from(vec![Some(41.0), Some(42.0), Some(43.0), None]))),
//! ])?;
//! let input = RecordBatchIterator::new([Ok(points.clone())], points.schema());
//!
//! let job = Job::by_name("drift")?.horizon("2h".parse()?);
//! let results = job.run(input)?.collect::<Result<Vec<_>, _>>()?;
//! let web = results[0]["forecast"].as_list::<i32>().value(0);
//! assert_eq!(web.as_primitive::<Float64Type>().values(), &[44.0, 45.0]);
//! assert!(results[0]["error"].as_string::<i32>().value(1).contains("too short"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod gather;
mod outcome;
mod output;
mod plan;
mod results;
mod saved;

use std::sync::Arc;

pub use arrow_array;
use arrow_array::RecordBatchReader;
pub use arrow_schema;
use arrow_schema::{Schema, SchemaRef};
use gather::Gatherer;
use jiff::Timestamp;
use plan::Plan;
pub use results::Results;

use crate::capacity::Review;
use crate::fleet::Horizon;
use crate::io::Reader;
use crate::persist::Registry;
use crate::units::Quantity;
use crate::{Context, Forecaster, Recipe, Result, by_name, registry};

/// The binary column that holds each series' model, in the results and in the input.
pub const MODEL_COLUMN: &str = "saved_model";

/// Turns the points of a fleet into one row for each series: its forecast, its answers, its error and its model.
///
/// A row depends only on its own series' points, in whatever order and batches they come. So a fleet can be split
/// by id in any way, across threads or machines. Even a network is trained on each series alone.
#[derive(Clone, Debug)]
#[doc(alias = "mapInArrow", alias = "spark", alias = "stream")]
#[must_use]
pub struct Job {
    model: Model,
    reader: Reader,
    horizon: Option<Horizon>,
    levels: Vec<f64>,
    seasons: Option<Vec<usize>>,
    bounds: [Quantity; 2],
    review: Option<Review>,
    now: Option<Timestamp>,
    saves_models: bool,
    is_in_any_order: bool,
    context: Context,
    registry: Registry,
}

#[derive(Clone, Debug)]
enum Model {
    Given(Arc<dyn Forecaster>),
    Named(String, Box<Recipe>),
}

impl Job {
    /// Fits `forecaster` to each series that has no saved model, and gives the quantiles 0.1 and 0.9.
    pub fn new(forecaster: impl Forecaster + 'static) -> Self {
        Self::of(Model::Given(Arc::new(forecaster)))
    }

    /// The same for the [model of this name](by_name). It is put [on the local clock](Recipe::on_wall_clock) if the
    /// series have a zone, and given their regressors. Later jobs refit its models by this name.
    ///
    /// # Errors
    /// Those of [`by_name`].
    pub fn by_name(name: &str) -> Result<Self> {
        Ok(Self::of(Model::Named(name.into(), Box::new(by_name(name)?))))
    }

    fn of(model: Model) -> Self {
        Self {
            model,
            reader: Reader::new(),
            horizon: None,
            levels: vec![0.1, 0.9],
            seasons: None,
            bounds: [f64::NEG_INFINITY.into(), f64::INFINITY.into()],
            review: None,
            now: None,
            saves_models: false,
            is_in_any_order: false,
            context: Context::new(1),
            registry: registry(),
        }
    }

    /// Says which columns hold the ids, the time, the value, the capacity and any regressors, and how to read them.
    /// What is not said is taken from the schema, and never from the rows.
    pub fn reader(self, reader: Reader) -> Self {
        Self { reader, ..self }
    }

    /// Sets how far to forecast. The default is each series' [usual horizon](Review::usual_horizon).
    pub fn horizon(self, horizon: Horizon) -> Self {
        Self { horizon: Some(horizon), ..self }
    }

    /// Sets the levels of the quantiles.
    pub fn quantiles(self, levels: impl IntoIterator<Item = f64>) -> Self {
        Self { levels: levels.into_iter().collect(), ..self }
    }

    /// Declares the seasonal periods, in steps.
    pub fn seasons(self, periods: impl IntoIterator<Item = usize>) -> Self {
        Self { seasons: Some(periods.into_iter().collect()), ..self }
    }

    /// Sets the lowest value of any forecast. A saved model keeps its own bounds too.
    pub fn min(self, min: impl Into<Quantity>) -> Self {
        Self { bounds: [min.into(), self.bounds[1]], ..self }
    }

    /// Sets the highest value of any forecast.
    pub fn max(self, max: impl Into<Quantity>) -> Self {
        Self { bounds: [self.bounds[0], max.into()], ..self }
    }

    /// Puts these questions to each series, and adds the columns of the answers.
    pub fn review(self, review: Review) -> Self {
        Self { review: Some(review), ..self }
    }

    /// Gives the status `ended` to a series that stopped [well before](crate::capacity::LastSeen::has_ended) this time.
    pub fn now(self, now: Timestamp) -> Self {
        Self { now: Some(now), ..self }
    }

    /// Adds the [column of models](MODEL_COLUMN). An input that has it always gets it back.
    pub fn save_models(self) -> Self {
        Self { saves_models: true, ..self }
    }

    /// Lets the rows of a series lie anywhere in the input, and not only together. All of the input is then held in
    /// memory, and the first result comes after its last row.
    pub fn in_any_order(self) -> Self {
        Self { is_in_any_order: true, ..self }
    }

    /// Takes the seed and the cancel token from `context`.
    pub fn context(self, context: Context) -> Self {
        Self { context, ..self }
    }

    /// Loads saved models through this registry, which may have kinds of your own.
    pub fn registry(self, registry: Registry) -> Self {
        Self { registry, ..self }
    }

    /// The schema of the results, for an input with this one. The ids come first, and `ds` follows them.
    ///
    /// # Errors
    /// [`Error::Input`](crate::Error::Input) if it is not clear which column is what, and
    /// [`Error::InvalidParameter`](crate::Error::InvalidParameter) for settings that suit no series.
    pub fn schema(&self, input: &Schema) -> Result<SchemaRef> {
        Ok(Plan::new(self, input, false)?.schema)
    }

    /// The names of the columns that it reads of an input with this schema, with the ids first.
    ///
    /// # Errors
    /// As for [`schema`](Self::schema).
    pub fn columns_read(&self, input: &Schema) -> Result<Vec<String>> {
        let plan = Plan::new(self, input, false)?;
        let places = plan.columns.places.iter().chain(&plan.models);
        Ok(places.map(|&place| input.field(place).name().clone()).collect())
    }

    /// The results, in the order that the series first appear. Each batch of them is worked out when it is asked for, on the
    /// caller's rayon pool.
    ///
    /// A series that fails gets a row with its error. The stream itself ends in an error only if the input does, if the
    /// context is cancelled, or if the rows of a series turn out not to stand together.
    ///
    /// # Errors
    /// As for [`schema`](Self::schema).
    pub fn run<I: RecordBatchReader + Send>(&self, input: I) -> Result<Results<I>> {
        Ok(Results::new(Plan::new(self, &input.schema(), false)?, Gatherer::new(input)))
    }

    /// Like [`run`](Self::run), with the saved models in a table of their own, such as an earlier run's results. They are
    /// held in memory, and those whose series has no new points come last. To stream them, put them into the input.
    ///
    /// ```
    /// # use std::sync::Arc;
    /// # use timeseries_forecast::arrow::arrow_array::{cast::AsArray, types::Float64Type, *};
    /// # use timeseries_forecast::{arrow::Job, capacity::Review};
    /// let points = |days: std::ops::Range<i32>| {
    ///     let used = Float64Array::from_iter_values(days.clone().map(f64::from));
    ///     let days = Arc::new(Date32Array::from_iter_values(days)) as ArrayRef;
    ///     let batch = RecordBatch::try_from_iter([("day", days), ("used", Arc::new(used))])?;
    ///     Ok::<_, Box<dyn std::error::Error>>(RecordBatchIterator::new([Ok(batch.clone())], batch.schema()))
    /// };
    /// let job = Job::by_name("auto")?.horizon("7d".parse()?).review(Review::new().threshold(90.0));
    ///
    /// let fitted = job.clone().save_models().run(points(0..80)?)?;
    /// let later = job.resume(points(80..86)?, fitted)?.next().expect("it has a series")?;
    /// assert!(later["probability"].as_primitive::<Float64Type>().value(0) > 0.95);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As for [`schema`](Self::schema); [`Error::Input`](crate::Error::Input) too if `models` cannot be read, has other
    /// ids, or lacks the [models](MODEL_COLUMN).
    pub fn resume<I: RecordBatchReader + Send>(
        &self,
        input: I,
        models: impl RecordBatchReader,
    ) -> Result<Results<I>> {
        let plan = Plan::new(self, &input.schema(), true)?;
        let mut gatherer = Gatherer::new(input);
        gatherer.add_model_table(&plan, models)?;
        Ok(Results::new(plan, gatherer))
    }
}
