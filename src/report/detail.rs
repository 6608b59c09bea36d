//! The charts and notes of one series.

use maud::{Markup, html};

use super::Entry;
use crate::backtest::{Backtest, Metric, Scores};
use crate::page::{Chart, Table, quantity};
use crate::stat::{SeasonalNaive, Stl};
use crate::{Context, Forecaster, Result, Step};

/// The chart of the forecast shows this many horizons of history, and at least this many steps.
const HORIZONS_SHOWN: usize = 4;
const FEWEST_SHOWN: usize = 120;
/// Components are found in at most so many of the latest steps.
const MOST_DECOMPOSED: usize = 20_000;

impl Entry {
    pub(super) fn detail(&self, forecaster: &dyn Forecaster) -> Markup {
        let (standing, unit) = (&self.standing, self.series.unit());
        let [likely, rare] = standing.peaks.map(|peak| quantity(peak, unit));
        let timeline = self.forecast.timeline();
        let horizon = self.forecast.horizon();
        let repairs = Vec::from_iter(
            self.series
                .notes()
                .filter(|note| !self.summary.notes.iter().any(|shown| shown == note)),
        );
        html! {
            @if let Some(crossing) = &standing.crossing {
                p.finding.risk[crossing.is_likely()] { "It " (crossing.finding()) "." }
            } @else if standing.has_ended {
                p.finding { "It ended well before the other series." }
            }
            p.finding[standing.crossing.is_none()] {
                "Over the next " (span(timeline.step(), horizon).trim_start_matches("1 ")) ", the peak is likely to be about " (likely) ". One time in twenty it would pass " (rare) "."
            }
            (self.outlook().markup())
            @if let Some(alerts) = &self.alerts {
                details open { summary { "Alerts: " (alerts.len()) } (self.alerts_chart(alerts).markup()) }
            }
            details open {
                summary { "What was chosen and repaired" }
                ul {
                    li { "the model: " (self.summary.model) }
                    @for note in self.summary.notes.iter().map(String::as_str).chain(repairs) { li { (note) } }
                    @if self.summary.missing > 0 { li { "missing values: " (self.summary.missing) } }
                }
            }
            details open { summary { "Backtest against seasonal naive" } (or_why_not(self.backtest(forecaster))) }
            details open { summary { "Components of the history" } (or_why_not(self.components())) }
        }
    }

    fn outlook(&self) -> Chart {
        let shown = (HORIZONS_SHOWN * self.forecast.horizon())
            .max(FEWEST_SHOWN)
            .max(3 * self.series.main_season().unwrap_or(0));
        let history = self.series.slice(self.series.len().saturating_sub(shown)..);
        let chart = Chart::new("History and forecast")
            .observed("observed", &history)
            .forecasts("forecast", [&self.forecast]);
        let Some(crossing) = &self.standing.crossing else { return chart };
        let moment =
            crossing.median().map(|moment| Chart::x_of(self.forecast.timeline(), moment.steps - 1));
        chart.levels("threshold", [crossing.threshold().value()]).moments("likely crossing", moment)
    }

    fn alerts_chart(&self, alerts: &[usize]) -> Chart {
        let (timeline, values) = (self.series.timeline(), self.series.values());
        let points = alerts.iter().map(|&step| (Chart::x_of(timeline, step), values[step]));
        Chart::new("").observed("observed", &self.series).dots("an incident opens", points)
    }

    fn backtest(&self, forecaster: &dyn Forecaster) -> Result<Markup> {
        let (series, season) = (&self.series, self.series.main_season());
        let horizon = self.forecast.horizon().min(series.len() / 4).max(1);
        let backtest =
            Backtest::new().folds((series.len() / 2 / horizon).clamp(1, 5)).quantiles([0.1, 0.9]);
        let ours = backtest.run(forecaster, series, &Context::new(horizon))?;
        let naive = backtest.run(
            &SeasonalNaive::new().period(season.unwrap_or(1)),
            series,
            &Context::new(horizon),
        )?;
        let row = |name: &str, scores: &Scores| -> Result<[String; 3]> {
            Ok([
                name.into(),
                quantity(scores.overall(Metric::Mae)?, series.unit()),
                format!("{:.0}%", 100.0 * scores.overall(Metric::Coverage)?),
            ])
        };
        let rival =
            format!("same as {} before", span(series.timeline().step(), season.unwrap_or(1)));
        let title = format!(
            "{} forecasts of {}, each from the data before it",
            ours.folds().len(),
            span(series.timeline().step(), horizon)
        );
        let table = Table::new(title, ["", "mean error", "inside the 80% band"])
            .row(row("this model", &ours)?)
            .row(row(&rival, &naive)?);

        let tested = series.slice(ours.folds()[0].cutoff..);
        let repeated =
            Vec::from_iter(naive.folds().iter().flat_map(|fold| fold.forecast.point()).copied());
        let chart = Chart::new("")
            .observed("observed", &tested)
            .forecasts("this model", ours.folds().iter().map(|fold| &fold.forecast));
        Ok(html! { (table.markup()) (chart.values(&rival, tested.timeline(), &repeated).markup()) })
    }

    fn components(&self) -> Result<Markup> {
        let series = self.series.slice(self.series.len().saturating_sub(MOST_DECOMPOSED)..);
        let parts = Stl::new().robust(true).iterations(1, 3).decompose(&series)?;
        let chart = |title: String, from: usize, values: &[f64]| {
            Chart::new(title)
                .low()
                .unit(series.unit())
                .values("", &series.timeline().skip(from), &values[from..])
                .markup()
        };
        Ok(html! {
            (chart("Trend".into(), 0, parts.trend()))
            @for (period, values) in parts.seasons() {
                (chart(format!("Season of {}, the latest cycles", span(series.timeline().step(), period)), series.len().saturating_sub(3 * period), values))
            }
            (chart("What is left".into(), 0, parts.remainder()))
        })
    }
}

fn span(step: Option<Step>, steps: usize) -> String {
    step.map_or_else(
        || format!("{steps} step{}", if steps == 1 { "" } else { "s" }),
        |step| step.describe(steps),
    )
}

fn or_why_not(part: Result<Markup>) -> Markup {
    part.unwrap_or_else(|error| html! { p { "Not shown: " (error) "." } })
}
