//! What saved files hold of STL and MSTL. These names never change; see [`record!`].

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use timeseries_core::persist::record;

use super::adjust::Adjustment;
use super::{Mstl, Stl};

record! {
    struct StlRecord for Stl {
        periods: Option<Vec<usize>>,
        seasonal_window: Option<usize>,
        trend_window: Option<usize>,
        robust: bool,
        iterations: Option<(usize, usize)>,
        #[serde(default, skip_serializing_if = "is_off")]
        net_of_regressors: bool,
    }

    struct AdjustmentRecord for Adjustment, kind "seasonal-adjustment", version 1 {
        stl: Stl,
        cycles: Vec<(Vec<f64>, usize)>,
        too_long: Vec<usize>,
    }
}

/// Written out, because [`record!`] takes no type parameters.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map of named fields")]
struct MstlRecord<S, F> {
    stl: S,
    trend: F,
}

impl<F: Serialize> Serialize for Mstl<F> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self { stl, trend } = self;
        MstlRecord { stl, trend }.serialize(to)
    }
}

impl<'de, F: Deserialize<'de>> Deserialize<'de> for Mstl<F> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let MstlRecord { stl, trend } = Deserialize::deserialize(from)?;
        Ok(Self { stl, trend })
    }
}

fn is_off(flag: &bool) -> bool {
    !flag
}
