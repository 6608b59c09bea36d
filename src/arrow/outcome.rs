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
use crate::io::table::Read;
use crate::io::write::TimeType;
use crate::io::{in_file, unreadable};
use crate::{Error, Forecast, Result, Series};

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
        let (stored, saved_unit) =
            gathered.model.as_deref().map(saved::from_bytes).transpose()?.unzip();
        let points =
            gathered.rows()?.map(|rows| self.points_in(&rows)).transpose().map_err(unreadable)?;
        let Read { series, unix_unit } = match points.filter(|points| points.num_rows() > 0) {
            Some(points) => self
                .columns
                .read(points, stored.as_ref().map(Stored::counter_reading))
                .map_err(without_line)?,
            None => Read { series: Series::default(), unix_unit: saved_unit.flatten() },
        };
        let review = self.job.review.clone().unwrap_or_default();
        let mut member = self.member_of(series, stored, &review)?;
        let name = member.recent().name();
        let model = self
            .saves_models()
            .then(|| saved::to_bytes(name, member.to_stored()?, unix_unit))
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
        let times = TimeType { unix_unit, ..self.times.clone() };
        let steps = (0..forecast.horizon())
            .map(|step| times.count(forecast.timeline(), step))
            .collect::<Result<_>>()?;
        let is_new = self.resumes && member.resumed.is_none();
        let anew = is_new.then_some("it has no saved model, so it was fitted anew");
        let repairs = member.series.notes().filter(|_| member.resumed != Some(0));
        let notes = repairs.chain(anew).chain(member.refit_note()).map(String::from).collect();
        Ok(Outcome { forecast, steps, times, answer, notes, model })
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
        let mut fleet =
            Fleet::new(&self.forecaster, job.context.unwatched()).horizon(|series, next| match job
                .horizon
            {
                Some(horizon) => horizon.steps_on(next),
                None => review.usual_horizon(series, next),
            });
        if let Model::Named(name, _) = &job.model {
            fleet = fleet.model_name(name);
        }
        let series = job.seasons.iter().cloned().fold(series, Series::with_seasons);
        fleet.lone_member(series, stored.map(|stored| stored.restore(&job.registry)).transpose()?)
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
