//! `timeseries_forecast::arrow::Job` for Python, over Arrow's C stream.

mod settings;

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_pyarrow::PyArrowType;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use settings::Settings;
use timeseries_forecast::arrow::arrow_schema::{ArrowError, Schema};
use timeseries_forecast::{CancelToken, arrow};

/// How often Python may see a Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

type Stream = PyArrowType<RecordBatchStreamReader>;

/// The schema of the results, and the columns that are read, for an input with this schema.
#[pyfunction]
fn plan(
    input: PyArrowType<Schema>,
    settings: Settings,
) -> PyResult<(PyArrowType<Schema>, Vec<String>)> {
    let job = settings.job(CancelToken::new())?;
    let schema = job.schema(&input.0).map_err(value_error)?;
    Ok((PyArrowType(Schema::clone(&schema)), job.columns_read(&input.0).map_err(value_error)?))
}

/// An iterator over the batches of results.
#[pyclass(frozen)]
struct Results {
    results: Mutex<arrow::Results<RecordBatchStreamReader>>,
    #[pyo3(get)]
    schema: Py<PyAny>,
    pool: ThreadPool,
    cancel: CancelToken,
}

#[pymethods]
impl Results {
    #[new]
    fn new(
        py: Python<'_>,
        points: Stream,
        models: Option<Stream>,
        settings: Settings,
        in_any_order: bool,
    ) -> PyResult<Self> {
        let cancel = CancelToken::new();
        let job = settings.job(cancel.clone())?;
        let job = if in_any_order { job.in_any_order() } else { job };
        let results = py.detach(|| match models {
            Some(models) => job.resume(points.0, models.0),
            None => job.run(points.0),
        });
        let results = results.map_err(value_error)?;
        let schema = PyArrowType(Schema::clone(&results.schema())).into_pyobject(py)?.unbind();
        let pool = ThreadPoolBuilder::new()
            .num_threads(settings.threads.into())
            .build()
            .map_err(value_error)?;
        Ok(Self { results: Mutex::new(results), schema, pool, cancel })
    }

    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<PyArrowType<RecordBatch>>> {
        match py.detach(|| self.next_unless_interrupted())?.transpose() {
            Ok(batch) => Ok(batch.map(PyArrowType)),
            Err(ArrowError::ExternalError(error)) => Err(value_error(error)),
            Err(error) => Err(value_error(error)),
        }
    }
}

impl Results {
    /// The pool does the work, while this thread looks out for signals.
    fn next_unless_interrupted(&self) -> PyResult<Option<Result<RecordBatch, ArrowError>>> {
        self.pool.in_place_scope(|scope| {
            let (sender, receiver) = channel();
            scope.spawn(move |_| {
                _ = sender.send(self.results.lock().unwrap_or_else(PoisonError::into_inner).next())
            });
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| self.cancel.cancel())?,
                    received => return received.map_err(value_error),
                }
            }
        })
    }
}

fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Results, plan};
    #[pymodule_export]
    const MODEL_COLUMN: &str = timeseries_forecast::arrow::MODEL_COLUMN;
}
