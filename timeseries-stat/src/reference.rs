//! The peers' results that tests compare with. See `tests/reference/README.md`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use timeseries_core::{Forecast, Request, Series};

pub const HORIZON: usize = 14;

/// A peer's point forecast and 0.9 quantile.
#[derive(Deserialize)]
pub struct Outlook {
    pub point: Vec<f64>,
    pub upper: Vec<f64>,
}

impl Outlook {
    pub fn request(horizon: usize) -> Request {
        Request::new(horizon).with_quantiles([0.9])
    }

    /// The largest differences of the points and of the interval's half-widths, each as a share of
    /// the peer's half-width at that step.
    pub fn differences(&self, ours: &Forecast) -> (f64, f64) {
        let (point, upper) = (ours.point(), ours.quantile(0.9).unwrap());
        (0..ours.horizon()).fold((0.0, 0.0), |(centre, spread), step| {
            let width = self.upper[step] - self.point[step];
            let (moved, widened) =
                (point[step] - self.point[step], upper[step] - point[step] - width);
            (f64::max(centre, (moved / width).abs()), f64::max(spread, (widened / width).abs()))
        })
    }
}

pub fn cases<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let path = format!("{}/tests/reference/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let cases: Vec<T> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(!cases.is_empty());
    cases
}

pub fn series(name: &str) -> Series {
    #[derive(Deserialize)]
    struct Stored {
        name: String,
        period: usize,
        values: Vec<Option<f64>>,
    }
    let stored = cases::<Stored>("series").into_iter().find(|stored| stored.name == name).unwrap();
    let values: Series = stored.values.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
    values.named(name).with_seasons([stored.period])
}
