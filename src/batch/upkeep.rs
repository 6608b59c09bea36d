//! Refitting a resumed model when the update [policy](crate::online::policy) says so.

use serde::{Deserialize, Serialize};

use crate::persist::Saved;
use crate::online::policy::{Policy, band_of, fit_from};
use crate::stat::EventsModel;
use crate::{Bounded, Context, Fitted, Forecaster, Holiday, Recipe, Series, by_name};

/// The kinds that learn nothing once and for all, and so never need a refit.
const ALWAYS_CURRENT: [&str; 5] = ["auto", "robust", "bounded", "pipeline", "wall-clock"];

/// What a member needs for its refits, beside its history.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Upkeep {
    pub policy: Policy,
    /// Its name for [`by_name`]. Without one, the forecaster of the fleet that resumes it refits it.
    pub model: Option<String>,
}

fn has_kind(model: &Saved, kind: &str) -> bool {
    model.kind() == kind || model.children().iter().any(|child| has_kind(child, kind))
}

pub(super) fn is_always_current(model: &Saved) -> bool {
    ALWAYS_CURRENT.contains(&model.kind()) && model.children().iter().all(is_always_current)
}

impl Upkeep {
    /// Judges `new` by the forecast of `fitted`, which has not seen it.
    pub fn see(&mut self, fitted: &dyn Fitted, new: &Series) {
        let request = self.policy.band_request_within(new.len()).revealing(new);
        self.policy.expect(band_of(fitted, &request).unwrap_or_default());
        self.policy.see(new.values());
        self.policy.expect(Vec::new());
    }

    /// What `fitted` was made by, if its name was saved; perhaps with other holidays.
    pub fn recipe(
        &self,
        fitted: &dyn Fitted,
        saved: &Saved,
        holidays: Option<&[Holiday]>,
    ) -> Option<Bounded<Recipe>> {
        let mut recipe = by_name(self.model.as_deref()?).ok()?;
        if has_kind(saved, "wall-clock") {
            recipe = recipe.on_wall_clock();
        }
        if let Some(holidays) = holidays.or(fitted.find::<EventsModel>().map(EventsModel::holidays))
        {
            recipe = recipe.with_events(holidays.iter().cloned());
        }
        let (min, max) = fitted.summary().bounds.into_inner();
        Some(Bounded::new(recipe).min(min).max(max))
    }

    pub fn is_due(&self) -> bool {
        self.policy.urgency(true) >= 1.0
    }

    /// Refits the model that stands at the end of `history`. Returns what it did.
    pub fn refit(
        &mut self,
        fitted: &mut Box<dyn Fitted>,
        history: &Series,
        forecaster: &dyn Forecaster,
        context: &Context,
    ) -> String {
        let reason = if self.policy.has_drifted() { "had drifted" } else { "was due" };
        let previous = self.policy.starts_warm(history.len()).then_some(&**fitted);
        let refitted = fit_from(previous, forecaster, history, context);
        self.policy.restart(history.len());
        match refitted {
            Ok(refitted) => {
                *fitted = refitted;
                format!("it {reason}, and was refitted to the last {} steps", history.len())
            }
            Err(error) => format!("it {reason}, but the refit failed: {error}"),
        }
    }
}
