//! The command line, and the library values that it stands for.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Parser, value_parser};
use indicatif::ProgressBar;
use timeseries_forecast::prelude::*;
use timeseries_forecast::{by_name, model_names};

/// Forecasts every series in a CSV file.
///
/// Writes unique_id,ds,forecast and a column per quantile. Exits with 1 if the input was refused
/// or a series failed; the other series are still written.
#[derive(Debug, Parser)]
#[command(name = "forecast", allow_negative_numbers = true)]
pub struct Options {
    /// Long (unique_id,ds,y), a time column with value columns, or one bare column; - for standard
    /// input [default: two embedded data-centre traces]
    pub file: Option<PathBuf>,

    /// The model
    #[arg(long, default_value = "ets", value_name = "NAME", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(model_names()))]
    pub model: String,

    /// Steps to forecast [default: one season if the history holds one, or 12]
    #[arg(long, value_name = "N")]
    horizon: Option<usize>,

    /// Seasonal periods in steps; 1 for none [default: from the times, such as a day and a week]
    #[arg(long, value_delimiter = ',', value_name = "N[,N]", value_parser = value_parser!(u32).range(1..))]
    season: Vec<u32>,

    /// Quantile levels, each between 0 and 1
    #[arg(long, value_delimiter = ',', default_value = "0.1,0.9", value_name = "Q[,Q]")]
    quantiles: Vec<f64>,

    /// Lowest value that the forecast may take
    #[arg(long, value_name = "X")]
    min: Option<f64>,

    /// Highest value that the forecast may take
    #[arg(long, value_name = "X")]
    max: Option<f64>,

    /// Threads to use [default: one per core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,

    /// Seed for training and simulation
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,

    /// Where to write the CSV; - for standard output [default: -]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Print each series' summary, however many there are
    #[arg(long)]
    pub verbose: bool,
}

impl Options {
    pub fn model(&self) -> Result<impl Forecaster, Error> {
        let (min, max) = (self.min.unwrap_or(f64::NEG_INFINITY), self.max.unwrap_or(f64::INFINITY));
        let model = Bounded::new(by_name(&self.model)?).min(min).max(max);
        model.check()?;
        Ok(model)
    }

    pub fn declare_seasons(&self, series: Series) -> Series {
        match self.season[..] {
            [] => series,
            _ => series.with_seasons(self.season.iter().map(|&period| period as usize)),
        }
    }

    pub fn request(&self, fleet: &[Series]) -> Result<Request, Error> {
        let one_season = || {
            fleet.first().and_then(|first| first.seasons().into_iter().find(|&p| p <= first.len()))
        };
        let request = Request::new(self.horizon.or_else(one_season).unwrap_or(12))
            .with_quantiles(self.quantiles.iter().copied())
            .with_seed(self.seed);
        request.check()?;
        Ok(request)
    }

    pub fn context(&self, request: &Request, bar: &ProgressBar) -> Context {
        let bar = bar.clone();
        Context::new(request.horizon()).with_seed(self.seed).with_progress(move |progress| {
            bar.set_message(format!("{:?}", progress.unit));
            bar.set_length(progress.total as u64);
            bar.set_position(progress.done as u64);
        })
    }
}
