//! The options that ask capacity questions.

use clap::Args;
use timeseries_forecast::When;
use timeseries_forecast::capacity::{self, Dated, Review};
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

    /// Count only this many steps in a row past the threshold
    #[arg(long, value_name = "N")]
    sustained: Option<usize>,

    /// What if the load is this much higher, such as 30%, perhaps from a date; may be repeated
    #[arg(long, value_name = "P%[@DATE]", allow_hyphen_values = true)]
    growth: Vec<Dated>,

    /// What if the series moves this much faster, as a disk does whose intake grows; may be repeated
    #[arg(long, value_name = "P%[@DATE]", allow_hyphen_values = true)]
    faster: Vec<Dated>,

    /// What if capacity is added, such as 500GiB@2027-03-01 or 50%; may be repeated
    #[arg(long, value_name = "X[@DATE]", allow_hyphen_values = true)]
    add_capacity: Vec<Dated>,

    /// Say what capacity lasts until this date
    #[arg(long, value_name = "DATE")]
    last_until: Option<When>,

    /// The probability that it lasts
    #[arg(long, value_name = "P", default_value_t = 0.95, requires = "last_until")]
    confidence: f64,
}

impl Questions {
    /// `None` if nothing is asked.
    pub fn review(&self) -> Result<Option<Review>, Error> {
        let mut asked = capacity::Questions::default();
        asked.threshold = self.threshold;
        asked.has_capacity = !self.capacity.is_empty();
        asked.below = self.below;
        asked.sustained = self.sustained;
        asked.growth.clone_from(&self.growth);
        asked.faster.clone_from(&self.faster);
        asked.add_capacity.clone_from(&self.add_capacity);
        asked.last_until = self.last_until;
        asked.confidence = Some(self.confidence);
        asked.review()
    }
}
