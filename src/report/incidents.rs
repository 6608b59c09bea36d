//! The alerts of one series: a chart with their band, and a table that says why.

use maud::{Markup, html};

use super::Entry;
use super::page::{Chart, Table, quantity};
use crate::alerts::{Assessment, Kind};
use crate::stats;

/// The table lists this many of the latest.
const MOST_LISTED: usize = 10;

impl Entry {
    pub(super) fn incidents(&self, assessed: &[Assessment]) -> Markup {
        let alerts = Vec::from_iter((0..assessed.len()).filter(|&step| assessed[step].is_alert()));
        html! {
            details open {
                summary { "Alerts: " (alerts.len()) }
                (self.chart_of(&alerts, assessed).markup())
                @if !alerts.is_empty() { (self.table_of(&alerts, assessed).markup()) }
            }
        }
    }

    fn value_at(&self, step: usize) -> Option<f64> {
        self.series.values().get(step).copied().filter(|value| !value.is_nan())
    }

    fn chart_of(&self, alerts: &[usize], assessed: &[Assessment]) -> Chart {
        let timeline = self.series.timeline();
        // A band may be infinite, or many times as wide as the values.
        let (lowest, highest) = stats::extent(self.series.values());
        let room = 0.15 * (highest - lowest);
        let edges = assessed.iter().map(|step| {
            let is_judged = step.upper.is_finite() || step.lower.is_finite() && step.lower != 0.0;
            let shown = |edge: f64| {
                if is_judged { edge.max(lowest - room).min(highest + room) } else { f64::NAN }
            };
            (shown(step.lower), shown(step.upper))
        });
        let (lower, upper): (Vec<_>, Vec<_>) = edges.unzip();
        let dot = |&step: &usize| {
            (Chart::x_of(timeline, step), self.value_at(step).unwrap_or(assessed[step].expected))
        };
        let chart = Chart::new("")
            .band("usual", timeline, &lower, upper)
            .observed("observed", &self.series);
        self.with_marks(
            chart.dots("an incident opens", alerts.iter().map(dot)),
            &self.series,
            assessed.len(),
        )
    }

    fn table_of(&self, alerts: &[usize], assessed: &[Assessment]) -> Table {
        let amount = |value: Option<f64>| {
            value
                .filter(|value| value.is_finite())
                .map_or("none".into(), |value| quantity(value, self.series.unit()))
        };
        let table = Table::new(
            "The latest incidents",
            ["since", "kind", "value", "lowest usual", "highest usual"],
        );
        alerts.iter().rev().take(MOST_LISTED).fold(table, |table, &at| {
            let step = assessed[at];
            let cause = [
                self.series.timeline().label(at.saturating_sub(step.age)),
                step.kind.map_or("", Kind::as_str).into(),
            ];
            table.row(
                cause
                    .into_iter()
                    .chain([self.value_at(at), Some(step.lower), Some(step.upper)].map(amount)),
            )
        })
    }
}
