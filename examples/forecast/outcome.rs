//! All that is wanted of one series. This is the work that runs in parallel.

use timeseries_forecast::alerts::Assessment;
use timeseries_forecast::capacity::{Answer, Review};
use timeseries_forecast::fleet::{Member, Stored};
use timeseries_forecast::prelude::*;
use timeseries_forecast::report::Entry;

use crate::Options;

pub struct SeriesOutcome {
    /// The steps that lead up to the forecast.
    pub recent: Series,
    pub forecast: Forecast,
    pub summary: String,
    pub repairs: Vec<String>,
    pub answer: Option<Answer>,
    pub assessments: Option<Vec<Assessment>>,
    pub entry: Option<Entry>,
    pub saved: Option<Stored>,
}

impl SeriesOutcome {
    pub fn of(mut member: Member, review: &Review, options: &Options) -> Result<Self, Error> {
        let saved = options.save.as_ref().map(|_| member.to_stored()).transpose()?;
        let (recent, is_resumed) = (member.recent().clone(), member.resumed.is_some());
        if is_resumed {
            // A saved model keeps the bounds that it was fitted with, and gets today's on top.
            member.fitted = options.model(None, false)?.on(&recent)?.apply(member.fitted)?;
        }
        let is_new = options.load.is_some() && !is_resumed;
        let anew = is_new.then_some("no saved model has this name, so it was fitted anew");
        let (series, fitted, request) =
            (&member.series, &*member.fitted, options.request(member.request()));

        // A report's entry has the answer already, unless it saw only the new steps.
        let (forecast, answer) =
            if options.wants_answers() && (options.report.is_none() || is_resumed) {
                let (forecast, answer) = review.forecast_and_answer(&recent, fitted, &request)?;
                (forecast, Some(answer))
            } else {
                (review.forecast(&recent, fitted, &request)?, None)
            };
        if options.openmetrics.is_some() && forecast.timeline().step().is_none() {
            return Err(Error::Time("--openmetrics needs a series with times".into()));
        }
        let assessments = options.alerts().map(|rules| rules.replay(series));
        let entry =
            options.report.as_ref().map(|_| Entry::reviewed(series, fitted, &request, review));
        let entry = entry.transpose()?.map(|entry| match &assessments {
            Some(assessments) => entry.with_alerts(assessments),
            None => entry,
        });
        let in_entry = entry.as_ref().filter(|_| options.wants_answers()).map(Entry::answer);
        let answer = answer.or_else(|| in_entry.cloned());
        let repairs =
            series.notes().chain(anew).chain(member.refit_note()).map(String::from).collect();
        let summary = member.summary().with_notes(anew).to_string();
        Ok(Self { recent, forecast, summary, repairs, answer, assessments, entry, saved })
    }
}
