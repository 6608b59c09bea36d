//! A review's questions as a command line or a configuration gives them.

use std::str::FromStr;

use super::{Review, Threshold};
use crate::units::Quantity;
use crate::{Error, Result, When};

/// An amount, and the date from which it holds. It parses from `30%` or `500GiB@2027-03-01`.
#[derive(Clone, Copy, Debug)]
pub struct Dated {
    /// How much.
    pub amount: Quantity,
    /// `None` for the start of the forecast.
    pub from: Option<When>,
}

impl FromStr for Dated {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (amount, from) =
            text.split_once('@').map_or((text, None), |(amount, from)| (amount, Some(from)));
        Ok(Self { amount: amount.parse()?, from: from.map(str::parse).transpose()? })
    }
}

/// The settings of a [`Review`], each of which may be absent.
///
/// ```
/// use timeseries_forecast::capacity::Questions;
///
/// let mut questions = Questions::default();
/// assert!(questions.review()?.is_none());
/// questions.growth.push("30%@2027-03-01".parse()?);
/// assert_eq!(questions.review()?.map(|review| review.what_ifs().count()), Some(1));
/// # Ok::<(), timeseries_forecast::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Questions {
    /// The limit. A percentage is of the capacity, if the series has one.
    pub threshold: Option<Quantity>,
    /// Whether the series have capacities. The threshold is then 100% by default.
    pub has_capacity: bool,
    /// Whether the threshold is reached from above, as by free space.
    pub below: bool,
    /// The number of steps in a row that must pass the threshold. The default is 1.
    pub sustained: Option<usize>,
    /// Percentages for [`Review::growth`].
    pub growth: Vec<Dated>,
    /// Percentages for [`Review::faster`].
    pub faster: Vec<Dated>,
    /// Amounts for [`Review::add_capacity`].
    pub add_capacity: Vec<Dated>,
    /// The date for [`Review::last_until`].
    pub last_until: Option<When>,
    /// The probability that the capacity lasts. The default is 0.95.
    pub confidence: Option<f64>,
}

impl Questions {
    /// `None` if nothing is asked.
    ///
    /// # Errors
    /// [`Error::InvalidParameter`] for a setting that lacks another, and those of [`Review::check`].
    pub fn review(&self) -> Result<Option<Review>> {
        if self.below && self.threshold.is_none() {
            return Err(Error::parameter("settings", "`below` needs a threshold"));
        }
        let limit = Threshold::limit_from(self.threshold, self.has_capacity)?;
        let mut review = Review::new();
        if let Some(limit) = limit {
            let threshold =
                if self.below { Threshold::below(limit) } else { Threshold::above(limit) };
            review = review.threshold(threshold.sustained(self.sustained.unwrap_or(1)));
        } else if self.sustained.is_some() {
            return Err(Error::parameter(
                "settings",
                "`sustained` needs a threshold or a capacity",
            ));
        } else if !self.add_capacity.is_empty() {
            return Err(Error::parameter(
                "settings",
                "added capacity needs a threshold or a capacity",
            ));
        }
        let share = |name, Dated { amount, .. }: &Dated| {
            amount.share().ok_or_else(|| Error::parameter(name, "give a percentage, such as 30%"))
        };
        for faster in &self.faster {
            review = review.faster(share("faster", faster)?, faster.from);
        }
        for growth in &self.growth {
            review = review.growth(share("growth", growth)?, growth.from);
        }
        for added in &self.add_capacity {
            review = review.add_capacity(added.amount, added.from);
        }
        if let Some(until) = self.last_until {
            review = review.last_until(until, self.confidence.unwrap_or(0.95));
        }
        review.check()?;
        let is_asked =
            limit.is_some() || self.last_until.is_some() || review.what_ifs().count() > 0;
        Ok(is_asked.then_some(review))
    }
}
