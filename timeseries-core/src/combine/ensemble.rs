//! Several forecasters as one.

use std::any::Any;
use std::sync::Arc;

use ndarray::Array2;
use rayon::prelude::*;

use super::{Blend, Contest, Origins, Rehearsal};
use crate::persist::{Registry, Saved};
use crate::{
    Context, Error, Fitted, Forecast, Forecaster, Request, Result, Series, Stop, Summary, Timeline,
    stats,
};

const KIND: &str = "ensemble";
const SHARPNESS: f64 = 12.0;
/// A member may stray from the first by so many times the distance that it passed one time in ten.
const LEASH: f64 = 2.0;

/// Backtests its members at the context's horizon, and [blends](Blend) their point forecasts by how
/// they did. A member that cannot be fitted, or earns no weight, is left out.
///
/// Put the steadiest member first. No other may stray much further from it than it did in the
/// backtest, so one that a new spike throws off cannot take the blend along.
///
/// Quantiles and paths are those of the member with the most weight, moved to the blended forecast.
/// Wrap it in [`Calibrated`](super::Calibrated) to get them from the blend's own errors.
///
/// ```
/// use timeseries_core::{Forecaster, Series, combine::Ensemble};
/// use timeseries_stat::{Drift, Mean, Naive};
///
/// let ramp: Series = (0..60).map(f64::from).collect();
/// let ensemble = Ensemble::new().member(Naive).member(Mean).member(Drift);
/// assert_eq!(ensemble.forecast(ramp, 2)?.point(), [60.0, 61.0]);
/// # Ok::<(), timeseries_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Ensemble {
    members: Vec<Arc<dyn Forecaster>>,
}

impl Ensemble {
    /// With no members yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a member.
    pub fn member(mut self, forecaster: impl Forecaster + 'static) -> Self {
        self.members.push(Arc::new(forecaster));
        self
    }
}

/// The blend of what could be fitted; the first error if nothing could.
fn join(series: &Series, results: Vec<Result<Rehearsal>>, context: &Context) -> Result<Rehearsal> {
    context.check()?;
    let error = results.iter().find_map(|own| own.as_ref().err().cloned());
    let members = Vec::from_iter(results.into_iter().flatten());
    if members.len() < 2 || members[0].fitted.is_constant() {
        return members
            .into_iter()
            .next()
            .ok_or(error.unwrap_or(Error::parameter("ensemble", "it has no members")));
    }
    let origins = Origins::of(series, context.horizon());
    let (mut contest, horizon) =
        (Contest::new(members.len(), &origins, SHARPNESS), origins.horizon);
    let mut forecasts = Array2::from_elem((origins.steps.len(), horizon), f64::NAN);
    for (row, &origin) in origins.steps.iter().enumerate() {
        let own = |member: usize, step: usize| {
            members[member].forecasts.get((row, step)).copied().unwrap_or(f64::NAN)
        };
        // The blend is known as far as the first member is, and members are compared as far as all are.
        let known =
            |member: usize| (0..horizon).take_while(|&step| !own(member, step).is_nan()).count();
        let (blend, shared) =
            (contest.blend_at(origin), (0..members.len()).map(known).min().unwrap_or(0));
        let voice =
            |member: usize, step: usize| own(if contest.has_scores() { member } else { 0 }, step);
        forecasts
            .row_mut(row)
            .iter_mut()
            .zip(blend.combine_all(0..known(0), voice))
            .for_each(|(cell, value)| *cell = value);
        let all =
            Vec::from_iter((0..members.len() * horizon).map(|at| own(at / horizon, at % horizon)));
        contest.enter(origin, &all, series.slice(origin..origin + shared).values());
    }
    let blend = contest.blend_at(series.len());
    let leash = |own: &Rehearsal| {
        let distances =
            own.forecasts.iter().zip(&members[0].forecasts).map(|(own, first)| (own - first).abs());
        Some(LEASH * stats::quantiles(&Vec::from_iter(distances), [0.9])[0])
            .filter(|own| !own.is_nan())
            .unwrap_or(f64::INFINITY)
    };
    let blend = blend.with_member(0);
    let leashes = blend.members().iter().map(|&own| leash(&members[own])).collect();
    let members = blend.members().iter().map(|&own| members[own].fitted.clone()).collect();
    Ok(Rehearsal {
        fitted: Box::new(Blended { members, blend: blend.renumbered(), leashes }),
        forecasts,
    })
}

impl Forecaster for Ensemble {
    fn fit(&self, series: &Series, context: &Context) -> Result<Box<dyn Fitted>> {
        self.fit_many(std::slice::from_ref(series), context).swap_remove(0)
    }

    fn fit_many(&self, fleet: &[Series], context: &Context) -> Vec<Result<Box<dyn Fitted>>> {
        self.rehearse(fleet, context).into_iter().map(|own| Ok(own?.fitted)).collect()
    }

    fn rehearse(&self, fleet: &[Series], context: &Context) -> Vec<Result<Rehearsal>> {
        let mut by_member =
            Vec::from_iter(self.members.iter().map(|own| own.rehearse(fleet, context).into_iter()));
        let by_series = Vec::from_iter(
            fleet.iter().map(|_| Vec::from_iter(by_member.iter_mut().filter_map(Iterator::next))),
        );
        (fleet, by_series)
            .into_par_iter()
            .map(|(series, results)| join(series, results, context))
            .collect()
    }
}

#[derive(Clone, Debug)]
struct Blended {
    /// Never empty.
    members: Vec<Box<dyn Fitted>>,
    blend: Blend,
    /// How far each member may lie from the first.
    leashes: Vec<f64>,
}

impl Blended {
    fn leader(&self) -> usize {
        self.blend.shares()[0].0
    }
}

impl Fitted for Blended {
    fn forecast(&self, request: &Request) -> Result<Forecast> {
        let (leader, plain) = (self.leader(), request.point_only());
        let led = self.members[leader].forecast(request)?;
        let others = self
            .members
            .iter()
            .enumerate()
            .map(|(place, own)| (place != leader).then(|| own.forecast(&plain)));
        let others = others.map(Option::transpose).collect::<Result<Vec<_>>>()?;
        let own = |member: usize, step: usize| {
            others[member].as_ref().unwrap_or(&led).point().get(step).copied().unwrap_or(f64::NAN)
        };
        let held = |member: usize, step: usize| {
            let leash = self.leashes[member];
            own(member, step).max(own(0, step) - leash).min(own(0, step) + leash)
        };
        let (blended, centre) =
            (Vec::from_iter(self.blend.combine_all(0..led.horizon(), held)), led.point().to_vec());
        led.map_by_step(|step, value| blended[step] + (value - centre[step]))
    }

    fn observe(&mut self, new: &Series) -> Result<()> {
        let mut members = self.members.clone();
        members.iter_mut().try_for_each(|member| member.observe(new))?;
        self.members = members;
        Ok(())
    }

    /// The leashes are in the unit of the first series, so they are let go.
    fn apply_to(&self, series: &Series) -> Result<Box<dyn Fitted>> {
        let members =
            self.members.iter().map(|member| member.apply_to(series)).collect::<Result<_>>()?;
        Ok(Box::new(Self {
            members,
            blend: self.blend.clone(),
            leashes: vec![f64::INFINITY; self.leashes.len()],
        }))
    }

    fn timeline(&self) -> Timeline {
        self.members[0].timeline()
    }

    fn summary(&self) -> Summary {
        let summaries = Vec::from_iter(self.members.iter().map(|member| member.summary()));
        let shares = self.blend.shares().into_iter().filter(|&(_, share)| share >= 0.005);
        let shares = Vec::from_iter(
            shares.map(|(own, share)| format!("{:.0}% {}", 100.0 * share, summaries[own].model)),
        );
        let Summary { model, missing, .. } = summaries[self.leader()].clone();
        let notes = summaries[0].notes.clone();
        let mut summary = Summary::new(if shares.len() > 1 {
            format!("a blend of {}", shares.join(", "))
        } else {
            model
        });
        summary.stop =
            summaries.iter().filter_map(|own| own.stop).find(|&stop| stop == Stop::Deadline);
        Summary { missing, ..summary.with_notes(notes) }
    }

    fn to_saved(&self) -> Result<Saved> {
        self.members
            .iter()
            .try_fold(Saved::new(KIND, &(&self.blend, &self.leashes))?, |saved, own| {
                Ok(saved.with_child(own.to_saved()?))
            })
    }

    fn parts(&self) -> Vec<&dyn Any> {
        self.members.iter().flat_map(|member| member.with_parts()).collect()
    }
}

pub(super) fn register(registry: Registry) -> Registry {
    registry.with_fitted(KIND, |saved, registry| {
        let count = saved.children().len();
        let (blend, leashes) = saved.state_if(|own: &(Blend, Vec<f64>)| {
            own.0.is_consistent(count) && own.1.len() == count
        })?;
        let members =
            saved.children().iter().map(|own| registry.restore(own)).collect::<Result<_>>()?;
        Ok(Box::new(Blended { members, blend, leashes }))
    })
}
