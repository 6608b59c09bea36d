//! Which series holds the capacity of which.
//!
//! A pair agrees in every label that both have. Where that leaves a choice, the two whose names share the
//! most words belong together, as `c_used_kb` and `c_capacity_kb` do.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::cells::titles;
use super::{Reader, in_file, quoted};
use crate::units::Unit;
use crate::{Result, Series};

/// Whether `name` is `title`, or some of its words in a row.
pub(super) fn is_part_of(name: &str, title: &str) -> bool {
    let [part, whole] = [name, title].map(titles::words);
    name == title || !part.is_empty() && whole.windows(part.len()).any(|words| words == part)
}

#[derive(Debug, Default)]
pub(super) struct Capacities {
    /// The series that are capacities, and so are not handed out, unless to say what is wrong with them.
    holders: HashMap<String, Result<()>>,
    /// By the name of the series that it belongs to: the last value of its capacity, as a series.
    found: HashMap<String, Result<Series>>,
}

/// A series as the matching sees it.
struct Party<'a> {
    series: &'a Series,
    words: BTreeSet<String>,
    /// Without the one that names what it measures.
    labels: Vec<(&'a str, &'a str)>,
}

impl<'a> Party<'a> {
    fn new(series: &'a Series, naming: &str) -> Self {
        let words = titles::words(series.label(naming).unwrap_or_default()).into_iter().collect();
        let labels =
            series.labels().filter(|(name, _)| ![naming, Series::METRIC, "file"].contains(name));
        Self { series, words, labels: labels.collect() }
    }

    fn keys(&self) -> impl Iterator<Item = (&str, &str)> {
        self.labels.iter().copied().chain(self.words.iter().map(|word| ("", word.as_str())))
    }

    /// How well they suit each other, if at all.
    fn likeness(&self, other: &Self) -> Option<usize> {
        let agrees = |&(name, value): &(&str, &str)| {
            other.series.label(name).is_none_or(|theirs| theirs == value)
        };
        let same_file = self.series.label("file") == other.series.label("file");
        let shared = self.words.intersection(&other.words).count();
        self.labels.iter().all(agrees).then_some(2 * shared + usize::from(same_file))
    }
}

impl Capacities {
    /// `latest` has each series, cut down to its last value.
    pub fn pair(latest: &[Series], reader: &Reader) -> Result<Self> {
        let Some(first) = reader.capacities.first() else { return Ok(Self::default()) };
        let naming = naming_label(latest, first);
        let is_named = |name: &String, series: &Series| {
            series.label(naming).is_some_and(|title| is_part_of(name, title))
        };
        if let Some(name) = reader
            .capacities
            .iter()
            .find(|name| !latest.iter().any(|series| is_named(name, series)))
        {
            return Err(in_file(&format!(
                "no column or metric for the capacity is named {}",
                quoted(name)
            )));
        }
        let (holders, users): (Vec<_>, Vec<_>) = (latest
            .iter()
            .map(|series| Party::new(series, naming)))
        .partition(|party| reader.capacities.iter().any(|name| is_named(name, party.series)));
        if users.is_empty() {
            return Err(in_file(&format!(
                "every series is a capacity by the name {}",
                quoted(first)
            )));
        }

        let mut having = HashMap::<_, Vec<usize>>::new();
        for (place, holder) in holders.iter().enumerate() {
            holder.keys().for_each(|key| having.entry(key).or_default().push(place));
        }
        let everyone = Vec::from_iter(0..holders.len());
        // Each series picks among the capacities that have its rarest label or word, and each of those among
        // the series that picked it.
        let mut suitors = vec![Vec::new(); holders.len()];
        let choices = Vec::from_iter(users.iter().enumerate().map(|(place, user)| {
            let mut shortlists = Vec::from_iter(user.keys().filter_map(|key| having.get(&key)));
            shortlists.sort_by_key(|places| places.len());
            let scored = |places: &Vec<usize>| {
                Vec::from_iter(
                    places.iter().filter_map(|&at| Some((user.likeness(&holders[at])?, at))),
                )
            };
            let mut found = shortlists.first().map_or(Vec::new(), |places| scored(places));
            if found.is_empty() {
                found = scored(&everyone);
            }
            let choice = best(found);
            choice.iter().for_each(|&(likeness, at)| suitors[at].push((likeness, place)));
            choice
        }));
        let suitors = Vec::from_iter(suitors.into_iter().map(best));

        let name = |party: &Party<'_>| format!("`{}`", super::one_line(party.series.name()));
        let found = users.iter().zip(choices).enumerate().map(|(place, (user, mut choice))| {
            choice.retain(|&(_, at)| suitors[at].iter().any(|&(_, suitor)| suitor == place));
            let capacity = match choice[..] {
                [] => Err(format!("no capacity named {} matches it", quoted(first))),
                [(_, at)] => match suitors[at].iter().find(|&&(_, suitor)| suitor != place) {
                    None => Ok(holders[at].series.clone()),
                    Some(&(_, rival)) => Err(format!(
                        "the capacity {} matches both it and {}",
                        name(&holders[at]),
                        name(&users[rival])
                    )),
                },
                [(_, one), (_, other), ..] => Err(format!(
                    "two capacities match it: {} and {}",
                    name(&holders[one]),
                    name(&holders[other])
                )),
            };
            (user.series.name().into(), capacity.map_err(|reason| in_file(&reason)))
        });
        let holders = holders.iter().zip(&suitors).map(|(holder, suitors)| {
            let is_spare = suitors.is_empty() && reader.columns.is_empty();
            let outcome = if is_spare {
                Err(in_file("it is a capacity, and matches no series"))
            } else {
                Ok(())
            };
            (holder.series.name().into(), outcome)
        });
        Ok(Self { found: found.collect(), holders: holders.collect() })
    }

    /// `series` with its capacity; `None` if it is one.
    pub fn give(&self, series: Series) -> Option<Result<Series>> {
        if let Some(outcome) = self.holders.get(series.name()) {
            return outcome.clone().err().map(Err);
        }
        Some(match self.found.get(series.name()) {
            Some(holder) => holder.clone().and_then(|holder| with_capacity_of(&holder, series)),
            None => Ok(series),
        })
    }
}

/// The metric, unless `name` is only found in another label, as where a column lists the metrics.
fn naming_label<'a>(latest: &'a [Series], name: &str) -> &'a str {
    let having =
        latest.iter().flat_map(Series::labels).filter(|(_, value)| is_part_of(name, value));
    let labels = HashSet::<_>::from_iter(having.map(|(label, _)| label));
    labels
        .into_iter()
        .min_by_key(|&label| (label != Series::METRIC, label))
        .unwrap_or(Series::METRIC)
}

/// Those with the highest score.
fn best(mut scored: Vec<(usize, usize)>) -> Vec<(usize, usize)> {
    let top = scored.iter().map(|&(score, _)| score).max();
    scored.retain(|&(score, _)| Some(score) == top);
    scored
}

/// Where only one of the two has a unit, it holds for both.
fn with_capacity_of(holder: &Series, series: Series) -> Result<Series> {
    let fault = |what: &str| in_file(&format!("its capacity {} {what}", quoted(holder.name())));
    let last = holder.values().last().copied().filter(|&last| last > 0.0);
    let capacity = last.ok_or_else(|| fault("does not end in a value over 0"))?;
    let own = series.unit().to_string();
    match [holder.unit(), &own] {
        [unit, ""] => Ok(series.with_unit(unit).with_capacity(capacity)),
        [from, to] if from.is_empty() || from == to => Ok(series.with_capacity(capacity)),
        [from, to] => match from.parse::<Unit>()?.convert(capacity, to.parse()?) {
            Some(capacity) => Ok(series.with_capacity(capacity)),
            None => Err(fault(&format!("is in {from}, and it is in {to}"))),
        },
    }
}
