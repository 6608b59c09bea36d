//! Prometheus's way to name a series: `metric{label="value"}`.

use super::cells::titles;
use crate::Series;

/// The labels that `text` spells, with its metric among them; `None` if it is no selector.
pub(super) fn labels_of(text: &str) -> Option<Vec<(String, String)>> {
    let metric = titles::metric(text)?;
    let mut labels = vec![(Series::METRIC.into(), metric.into())];
    let mut rest = text[text.find('{')? + 1..text.len() - 1].trim();
    while !rest.is_empty() {
        let (name, quoted) = rest.split_once('=')?;
        // A value is quoted as in JSON.
        let mut values = serde_json::Deserializer::from_str(quoted).into_iter::<String>();
        labels.push((name.trim().into(), values.next()?.ok()?));
        rest = quoted[values.byte_offset()..].trim_start_matches([',', ' ']);
    }
    labels.retain(|(_, value): &(String, String)| !value.is_empty());
    Some(labels)
}

/// Whether `text` is the series' name, its metric, a selector that it fits, or `label=value` pairs that it has.
pub(super) fn selects(text: &str, series: &Series) -> bool {
    let has = |name: &str, value: &str| series.label(name.trim()) == Some(value);
    let has_pair = |pair: &str| {
        pair.split_once('=').is_some_and(|(name, value)| has(name, value.trim().trim_matches('"')))
    };
    series.name() == text
        || has(Series::METRIC, text)
        || match labels_of(text) {
            Some(labels) => labels.iter().all(|(name, value)| has(name, value)),
            None => has_pair(text) || text.split(',').all(has_pair),
        }
}
