//! From the rows of one series to all that is wanted of it. This is the work that runs in parallel.

use arrow_array::{Array, RecordBatch};
use arrow_buffer::NullBuffer;
use arrow_ord::sort::sort_to_indices;
use arrow_schema::ArrowError;
use arrow_select::filter::filter_record_batch;
use arrow_select::take::take_record_batch;

use super::gather::Gathered;
use super::plan::Plan;
use super::{Model, saved};
use crate::capacity::{Answer, Review};
use crate::fleet::{Fleet, Member, Stored};
use crate::io::read::table::Read;
use crate::io::write::TimeType;
use crate::io::{in_file, quoted, unreadable};
use crate::{Error, Forecast, Result, Series, Timeline};

#[derive(Debug)]
pub(super) struct Outcome {
    pub forecast: Forecast,
    /// The forecast's steps, as the results count them.
    pub steps: Vec<i64>,
    pub times: TimeType,
    pub answer: Option<Answer>,
    pub notes: Vec<String>,
    pub model: Option<Vec<u8>>,
}

impl Plan {
    pub fn outcome_of(&self, gathered: &Gathered) -> Result<Outcome> {
        if gathered.has_several_models {
            return Err(in_file("it has several saved models that differ: give only the latest"));
        }
        let (stored, saved_times) =
            gathered.model.as_deref().map(saved::from_bytes).transpose()?.unzip();
        let points =
            gathered.rows()?.map(|rows| self.points_in(&rows)).transpose().map_err(unreadable)?;
        let Read { series, whole_times } = match points.filter(|points| points.num_rows() > 0) {
            Some(points) => self
                .columns
                .read(points, stored.as_ref().map(Stored::counter_reading))
                .map_err(without_line)?,
            None => Read { series: Series::default(), whole_times: saved_times.flatten() },
        };
        let series = up_to_last_value(series);
        stored.iter().try_for_each(|stored| check_metric(stored.tail(), &series))?;
        let has_points = !series.is_empty();
        let review = self.job.review.clone().unwrap_or_default();
        let mut member = self.member_of(series, stored, &review)?;
        let name = member.recent().name();
        let model = self
            .saves_models()
            .then(|| saved::to_bytes(name, member.to_stored()?, whole_times))
            .transpose()?;

        let recent = member.recent().clone();
        if member.resumed.is_some() {
            member.fitted = self.forecaster.clone().on(&recent)?.apply(member.fitted)?;
        }
        let request = member
            .request()
            .with_quantiles(self.levels.iter().copied())
            .with_seed(self.job.context.seed());
        let (forecast, answer) = if self.job.review.is_some() {
            let (forecast, mut answer) =
                review.forecast_and_answer(&recent, &*member.fitted, &request)?;
            answer.check_ended(self.job.now);
            (forecast, Some(answer))
        } else {
            (review.forecast(&recent, &*member.fitted, &request)?, None)
        };
        let times = TimeType { whole_times, ..self.times.clone() };
        let steps = (0..forecast.horizon())
            .map(|step| times.count(forecast.timeline(), step))
            .collect::<Result<_>>()?;
        let notes = if has_points { self.notes_on(&member) } else { Vec::new() };
        Ok(Outcome { forecast, steps, times, answer, notes, model })
    }

    fn notes_on(&self, member: &Member) -> Vec<String> {
        let series = &member.series;
        let resumption = match member.resumed {
            None => self.resumes.then(|| "it has no saved model, so it was fitted anew".into()),
            Some(new_steps) => {
                let old = series.slice(..series.len().saturating_sub(new_steps));
                let skipped = old.len() - old.missing();
                (skipped > 0).then(|| {
                    format!("points from before the end of its saved model, not used: {skipped}")
                })
            }
        };
        series.notes().chain(member.refit_note()).map(String::from).chain(resumption).collect()
    }

    /// Without the rows that only bring a model, and by time, so that no result shows the order they came in.
    fn points_in(&self, rows: &RecordBatch) -> Result<RecordBatch, ArrowError> {
        let [time, value] = [0, 1].map(|after_ids| self.columns.ids + after_ids);
        let present = [time, value]
            .map(|column| rows.column(column).logical_nulls().map(NullBuffer::into_inner));
        let rows = match present {
            [Some(times), Some(values)] => filter_record_batch(rows, &(&times | &values).into())?,
            _ => rows.clone(),
        };
        if rows.column(time).data_type().is_null() {
            return Ok(rows);
        }
        let order = sort_to_indices(rows.column(time), None, None)?;
        if order.values().is_sorted() { Ok(rows) } else { take_record_batch(&rows, &order) }
    }

    fn member_of(&self, series: Series, stored: Option<Stored>, review: &Review) -> Result<Member> {
        let job = &self.job;
        let horizon = |series: &Series, next: &Timeline| match job.horizon {
            Some(horizon) => horizon.steps_on(next),
            None => review.usual_horizon(series, next),
        };
        let mut fleet = Fleet::new(&self.forecaster, job.context.unwatched()).horizon(horizon);
        if let Model::Named(name, _) = &job.model {
            fleet = fleet.model_name(name);
        }
        let series = job.seasons.iter().cloned().fold(series, Series::with_seasons);
        fleet.lone_member(series, stored.map(|stored| stored.restore(&job.registry)).transpose()?)
    }
}

/// A null is like an absent row. If the model moved past it, a value that comes late would be lost. Only
/// regressors give the rows after the last value a use.
fn up_to_last_value(series: Series) -> Series {
    if series.channels().next().is_some() {
        series
    } else {
        series.slice(..series.reported_range().end)
    }
}

/// The ids do not say what was measured, so the title of the values has to.
fn check_metric(saved: &Series, new: &Series) -> Result<()> {
    match [saved, new].map(|series| series.label(Series::METRIC)) {
        [Some(saved), Some(new)] if saved != new => Err(in_file(&format!(
            "its saved model is of {}, and not of {}: rename the column, or fit it anew",
            quoted(saved),
            quoted(new)
        ))),
        _ => Ok(()),
    }
}

/// A line counts from the series' first row, and so would mislead.
fn without_line(error: Error) -> Error {
    match error {
        Error::Input { reason, .. } => in_file(&reason),
        Error::Ambiguous { reason, setting, .. } => {
            in_file(&format!("{reason}: give the {setting}"))
        }
        other => other,
    }
}
