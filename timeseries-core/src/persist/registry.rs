//! From the kind of a saved node to the code that restores it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::Saved;
use crate::model::{self, Model};
use crate::preprocess::{self, FittedTransform};
use crate::{Error, Fitted, Result, bounds, combine};

type Loader<T> = Arc<dyn Fn(&Saved, &Registry) -> Result<Box<T>> + Send + Sync>;

/// The kinds of model and transform that can be loaded.
///
/// The default knows this crate's wrappers. Each crate of models has a `register` function that
/// adds its own, and the [`model`](crate::model) module shows how to add yours.
#[derive(Clone)]
pub struct Registry {
    models: BTreeMap<&'static str, Loader<dyn Fitted>>,
    transforms: BTreeMap<&'static str, Loader<dyn FittedTransform>>,
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.models.keys()).entries(self.transforms.keys()).finish()
    }
}

impl Default for Registry {
    fn default() -> Self {
        let empty = Self { models: BTreeMap::new(), transforms: BTreeMap::new() };
        preprocess::register(bounds::register(combine::register(model::register(empty))))
    }
}

impl Registry {
    /// Adds a [`Model`].
    pub fn with_model<M: Model>(self) -> Self {
        self.with_fitted(M::KIND, model::restore::<M>)
    }

    /// Adds a type that implements [`Fitted`] itself, such as a wrapper.
    pub fn with_fitted(
        mut self,
        kind: &'static str,
        load: fn(&Saved, &Self) -> Result<Box<dyn Fitted>>,
    ) -> Self {
        self.models.insert(kind, Arc::new(load));
        self
    }

    /// Adds a step of a pipeline.
    pub fn with_transform<T: FittedTransform + 'static>(
        mut self,
        kind: &'static str,
        load: fn(&Saved) -> Result<T>,
    ) -> Self {
        self.transforms.insert(kind, Arc::new(move |saved, _| Ok(Box::new(load(saved)?))));
        self
    }

    /// Loads a model from a file.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Box<dyn Fitted>> {
        self.restore(&Saved::read(path)?)
    }

    /// Restores a model from its saved form.
    pub fn restore(&self, saved: &Saved) -> Result<Box<dyn Fitted>> {
        self.restore_from(&self.models, saved)
    }

    pub(crate) fn restore_transform(&self, saved: &Saved) -> Result<Box<dyn FittedTransform>> {
        self.restore_from(&self.transforms, saved)
    }

    fn restore_from<T: ?Sized>(
        &self,
        loaders: &BTreeMap<&'static str, Loader<T>>,
        saved: &Saved,
    ) -> Result<Box<T>> {
        let unknown = || Error::SavedModel(format!("the kind `{}` is not registered", saved.kind));
        loaders.get(saved.kind.as_str()).ok_or_else(unknown)?(saved, self)
    }
}
