//! Sums from one run to the next. The history of each part is saved, so that a part which reports late still
//! corrects its sum.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::history::History;
use super::store::{Store, StoreWriter};
use super::stored::Stored;
use super::sums::{labels_of_sum, name_of, sum_by};
use crate::origin::Origin;
use crate::{Error, Result, Series};

/// The sums that have a part in `exports`, from all that is known of their parts.
pub(super) fn sums_of(
    exports: impl Iterator<Item = (String, Result<Series>)>,
    labels: &[String],
    saved: Option<&Store>,
    mut writer: Option<&mut StoreWriter>,
) -> Result<Vec<Series>> {
    let labels = Vec::from_iter(labels.iter().map(String::as_str));
    let sum_of = |history: &History| name_of(&labels_of_sum(&history.subject(), &labels));
    let saved = saved
        .into_iter()
        .flat_map(Store::parts)
        .map(|part| part.map(|(name, stored)| (name, stored.history)));
    let mut saved = saved.collect::<Result<BTreeMap<_, _>>>()?;
    let saved_sums = HashSet::<_>::from_iter(saved.values().map(sum_of));

    let mut parts = Vec::new();
    for (name, export) in exports {
        let history = export.and_then(|export| match saved.remove(&*name) {
            Some(history) => Ok(history.with(&export)?.0),
            None => History::of(&export),
        });
        // A sum without one of its parts would be too low, so any failure stops the run.
        parts.push((
            name.clone(),
            history.map_err(|cause| Error::InSum { part: name, cause: Box::new(cause) })?,
        ));
    }
    let sums = HashSet::<_>::from_iter(parts.iter().map(|(_, history)| sum_of(history)));
    let silent = saved.into_iter().filter(|(_, history)| sums.contains(&sum_of(history)));
    parts.extend(silent.map(|(name, history)| (name.into(), history)));

    // A sum is whole only from where the last of its trimmed parts starts.
    let mut starts = HashMap::new();
    for (_, history) in parts.iter().filter(|(_, history)| history.is_trimmed) {
        let own = history.subject().timeline().clone();
        let start = starts.entry(sum_of(history)).or_insert(own.clone());
        if start.place_of(&own, 0)? > 0 {
            *start = own;
        }
    }
    let mut members = Vec::new();
    for (name, history) in &parts {
        let mut series = history.series()?.0;
        if let Some(start) = starts.get(&sum_of(history)) {
            series = series.slice(series.timeline().place_of(start, 0)?.max(0) as usize..);
        }
        let is_past = series.is_empty() && starts.contains_key(&sum_of(history));
        match &mut writer {
            Some(writer) if is_past => writer.drop_part(name),
            Some(writer) => writer.add(name, Stored::part(history))?,
            None => {}
        }
        members.extend((!is_past).then_some(series));
    }
    let mark = |sum: Series| {
        let is_whole = saved_sums.contains(sum.name());
        Origin::attach(sum, |origin| origin.is_whole = is_whole)
    };
    Ok(sum_by(members, &labels)?.into_iter().map(mark).collect())
}
