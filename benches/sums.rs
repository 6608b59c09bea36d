//! How often the 90% band of a sum holds, from eight cutoffs in the later half of a file's series.
//!
//! ```text
//! cargo bench --bench sums -- FILE HORIZON MEMBERS [COLUMN]
//! ```
//!
//! The series are added up in groups of `MEMBERS`, in the order of the file. Beside the forecast of each
//! sum stand the two shortcuts: the members' summed quantiles, and their summed paths.

use rayon::prelude::*;
use timeseries_forecast::fleet::sum_by;
use timeseries_forecast::io::{Dataset, Reader};
use timeseries_forecast::ndarray::Array2;
use timeseries_forecast::prelude::*;
use timeseries_forecast::stats;

const CUTOFFS: usize = 8;
const BAND: [f64; 2] = [0.05, 0.95];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let [file, horizon, members, columns @ ..] = &arguments[..] else { return Ok(()) };
    let (horizon, members): (usize, usize) = (horizon.parse()?, members.parse()?);
    let fleet =
        Dataset::from(columns.iter().fold(Reader::new(), Reader::column).open([file])?).series;
    let len = fleet.iter().map(Series::len).min().unwrap_or(0);
    let cutoffs = (0..CUTOFFS)
        .map(|count| len / 2 + count * (len / 2).saturating_sub(horizon) / (CUTOFFS - 1));
    let folds = Vec::from_iter(
        cutoffs.flat_map(|cutoff| fleet.chunks_exact(members).map(move |group| (group, cutoff))),
    );
    let results = folds.par_iter().map(|&(group, cutoff)| fold(group, cutoff, horizon));
    let results = results.collect::<Result<Vec<_>, _>>()?;
    println!("{} forecasts            inside  width", results.len());
    for (method, name) in ["the sum itself", "summed quantiles", "summed paths"].iter().enumerate()
    {
        let inside = stats::average(results.iter().map(|result| result[method][0]));
        let width =
            stats::average(results.iter().map(|result| (result[method][1] / result[0][1]).ln()))
                .exp();
        println!("{name:<24}{:>5.0}%{width:>7.2}", 100.0 * inside);
    }
    Ok(())
}

/// For each method: the share of steps inside the band, and its mean width.
fn fold(group: &[Series], cutoff: usize, horizon: usize) -> Result<[[f64; 2]; 3], Error> {
    let total = |end: usize| {
        let members = group.iter().map(|series| {
            series.slice(..end).with_label(Series::METRIC, "load").with_label("group", "1")
        });
        sum_by(members, &["group"]).map(|mut sums| sums.remove(0))
    };
    let request = Request::new(horizon).with_quantiles(BAND);
    let direct = Auto::new().forecast(total(cutoff)?, &request)?.quantile_array();
    let (mut quantiles, mut paths) =
        (Array2::<f64>::zeros((2, horizon)), Array2::<f64>::zeros((500, horizon)));
    for series in group {
        let forecast =
            Auto::new().forecast(series.slice(..cutoff), request.clone().with_paths(500))?;
        quantiles += &forecast.quantile_array();
        paths += &forecast.paths();
    }
    let of_paths = Array2::from_shape_fn((2, horizon), |(side, step)| {
        stats::quantiles(&paths.column(step).to_vec(), BAND)[side]
    });
    let actual = total(cutoff + horizon)?.slice(cutoff..);
    Ok([direct, quantiles, of_paths].map(|band| {
        let steps =
            || actual.values().iter().zip(band.columns()).filter(|(value, _)| !value.is_nan());
        let inside = stats::average(
            steps().map(|(value, band)| f64::from((band[0]..=band[1]).contains(value))),
        );
        [inside, stats::average(steps().map(|(_, band)| band[1] - band[0]))]
    }))
}
