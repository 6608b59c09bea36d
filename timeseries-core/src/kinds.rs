//! The saved kinds of this crate.

use crate::persist::Registry;
use crate::{bounds, model, preprocess};

impl Default for Registry {
    fn default() -> Self {
        preprocess::register(bounds::register(model::register(Self::empty())))
    }
}
