//! The options that ask capacity questions.

use clap::Args;
use timeseries_forecast::When;
use timeseries_forecast::capacity::Review;
use timeseries_forecast::prelude::*;

#[derive(Debug, Args)]
#[command(next_help_heading = "Capacity")]
pub struct Questions {
    /// Say when each series reaches this value, such as 90, 90% or 500GiB; a unit is converted to the
    /// series', and with --capacity a percentage is of that
    #[arg(long, value_name = "X")]
    threshold: Option<Quantity>,

    /// The column or metric that holds each series' capacity, or a word in the names of several; may be
    /// repeated. The threshold is then 100% unless given
    #[arg(long, value_name = "NAME", requires = "files")]
    pub capacity: Vec<String>,

    /// The threshold is reached from above, as by free space
    #[arg(long, requires = "threshold")]
    below: bool,

    /// Count only so many steps in a row past the threshold
    #[arg(long, value_name = "N")]
    sustained: Option<usize>,

    /// What if the load is so much higher, such as 30%, perhaps from a date; may be repeated
    #[arg(long, value_name = "P%[@DATE]", value_parser = dated_share, allow_hyphen_values = true)]
    growth: Vec<(f64, Option<When>)>,

    /// What if the series moves so much faster, as a disk does whose intake grows; may be repeated
    #[arg(long, value_name = "P%[@DATE]", value_parser = dated_share, allow_hyphen_values = true)]
    faster: Vec<(f64, Option<When>)>,

    /// What if capacity is added, such as 500GiB@2027-03-01 or 50%; may be repeated
    #[arg(long, value_name = "X[@DATE]", value_parser = dated, allow_hyphen_values = true)]
    add_capacity: Vec<(Quantity, Option<When>)>,

    /// Say what capacity lasts until this date
    #[arg(long, value_name = "DATE")]
    last_until: Option<When>,

    /// The probability that it lasts
    #[arg(long, value_name = "P", default_value_t = 0.95, requires = "last_until")]
    confidence: f64,
}

impl Questions {
    pub fn are_asked(&self) -> bool {
        self.threshold.is_some() || !self.capacity.is_empty() || self.last_until.is_some()
    }

    pub fn review(&self) -> Result<Review, Error> {
        let mut review = self.threshold()?.into_iter().fold(Review::new(), Review::threshold);
        review =
            self.faster.iter().fold(review, |review, &(share, from)| review.faster(share, from));
        review =
            self.growth.iter().fold(review, |review, &(share, from)| review.growth(share, from));
        for &(amount, from) in &self.add_capacity {
            review = review.add_capacity(amount, from);
        }
        Ok(self
            .last_until
            .iter()
            .fold(review, |review, &until| review.last_until(until, self.confidence)))
    }

    /// Metrics under a what-if must not pass for real ones.
    pub fn labelled(&self, series: Series) -> Result<Series, Error> {
        let what_ifs = Vec::from_iter(self.review()?.what_ifs()).join(", and ");
        Ok(if what_ifs.is_empty() { series } else { series.with_label("what_if", &what_ifs) })
    }

    fn threshold(&self) -> Result<Option<Threshold>, Error> {
        let limit = match Threshold::limit_from(self.threshold, !self.capacity.is_empty())? {
            Some(limit) => limit,
            None if self.sustained.is_some() || !self.add_capacity.is_empty() => {
                let reason = "--sustained and --add-capacity need --threshold or --capacity";
                return Err(Error::parameter("options", reason));
            }
            None => return Ok(None),
        };
        let threshold = if self.below { Threshold::below(limit) } else { Threshold::above(limit) };
        Ok(Some(threshold.sustained(self.sustained.unwrap_or(1))))
    }
}

fn dated(text: &str) -> Result<(Quantity, Option<When>), Error> {
    match text.split_once('@') {
        Some((amount, from)) => Ok((amount.parse()?, Some(from.parse()?))),
        None => Ok((text.parse()?, None)),
    }
}

fn dated_share(text: &str) -> Result<(f64, Option<When>), Error> {
    let (amount, from) = dated(text)?;
    let share = amount
        .share()
        .ok_or_else(|| Error::parameter("share", "give a percentage, such as 30%"))?;
    Ok((share, from))
}
