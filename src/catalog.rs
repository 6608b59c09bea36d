//! All models of the crate family, by name and by saved kind.

use std::path::Path;

use crate::nn::{Architecture, Neural};
use crate::persist::Registry;
use crate::{Error, Fitted, Forecaster, Result, nn, papers, stat};

type Recipe = fn() -> Box<dyn Forecaster>;

const MODELS: &[(&str, Recipe)] = &[
    ("naive", || Box::new(stat::Naive)),
    ("snaive", || Box::new(stat::SeasonalNaive::new())),
    ("drift", || Box::new(stat::Drift)),
    ("mean", || Box::new(stat::Mean)),
    ("ets", || Box::new(stat::Ets::auto())),
    ("arima", || Box::new(stat::Arima::auto())),
    ("theta", || Box::new(stat::Theta::standard())),
    ("otheta", || Box::new(stat::Theta::optimised())),
    ("mstl", || Box::new(stat::Mstl::new())),
    ("tbats", || Box::new(stat::Tbats::auto())),
    ("prophet", || Box::new(stat::Prophet::new())),
    ("svr", || Box::new(stat::Svr::new())),
    ("lstm", || Box::new(Neural::lstm())),
    ("gru", || Box::new(Neural::new(Architecture::Gru(vec![32])))),
    ("rnn", || Box::new(Neural::new(Architecture::Rnn(vec![32])))),
    ("bilstm", || Box::new(Neural::new(Architecture::BiLstm([32, 16])))),
    ("cnn-lstm", || Box::new(Neural::new(Architecture::cnn_lstm()))),
    ("dense", || Box::new(Neural::new(Architecture::Dense(vec![32, 32])))),
    ("wavelet", || Box::new(Neural::new(Architecture::wavelet()))),
    ("seq2seq", || Box::new(Neural::new(Architecture::seq2seq()))),
    ("ae-bilstm", || Box::new(Neural::new(Architecture::ae_lstm()))),
];

/// The names that [`by_name`] knows.
pub fn model_names() -> impl Iterator<Item = &'static str> {
    MODELS.iter().map(|&(name, _)| name)
}

/// A model with its default settings, for a name from a command line or a configuration file.
///
/// ```
/// use timeseries_forecast::{Forecaster, by_name};
///
/// assert_eq!(by_name("naive")?.forecast([1.0, 2.0], 1)?.point(), [2.0]);
/// # Ok::<(), timeseries_forecast::Error>(())
/// ```
pub fn by_name(name: &str) -> Result<Box<dyn Forecaster>> {
    let found = MODELS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, recipe)| recipe()).ok_or_else(|| {
        let names = Vec::from_iter(model_names()).join(", ");
        Error::parameter("model", format!("`{name}` is not one of {names}"))
    })
}

/// A registry of every model and transform in the crate family. Add your own kinds to it.
pub fn registry() -> Registry {
    papers::register(nn::register(stat::register(Registry::default())))
}

/// Loads any model or pipeline of the crate family from a file.
///
/// ```
/// use timeseries_forecast::prelude::*;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("web-1.model");
/// Drift.fit(&Series::from([1.0, 2.0, 3.0]), &Context::new(1))?.save(&path)?;
/// let fitted = timeseries_forecast::load(&path)?;
/// assert_eq!(fitted.forecast(&Request::new(1))?.point(), [4.0]);
/// # Ok::<(), Error>(())
/// ```
pub fn load(path: impl AsRef<Path>) -> Result<Box<dyn Fitted>> {
    registry().load(path)
}
