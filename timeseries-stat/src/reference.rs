//! The peers' results that tests compare with. See `tests/reference/README.md`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use timeseries_core::{Forecast, Request, Series};

pub const HORIZON: usize = 14;

/// A peer's point forecast and 0.9 quantile.
#[derive(Deserialize)]
pub struct PeerForecast {
    pub point: Vec<f64>,
    pub upper: Vec<f64>,
}

impl PeerForecast {
    pub fn request(horizon: usize) -> Request {
        Request::new(horizon).with_quantiles([0.9])
    }

    /// The largest differences of the points and of the interval's half-widths, each as a share of
    /// the peer's half-width at that step.
    pub fn differences(&self, ours: &Forecast) -> (f64, f64) {
        let point = ours.point();
        let upper = ours.quantile(0.9).unwrap();
        assert!(point.iter().chain(upper).all(|value| value.is_finite()), "`max` would hide a NaN");
        let mut of_points = 0.0_f64;
        let mut of_widths = 0.0_f64;
        for step in 0..ours.horizon() {
            let width = self.upper[step] - self.point[step];
            of_points = of_points.max(((point[step] - self.point[step]) / width).abs());
            of_widths = of_widths.max(((upper[step] - point[step] - width) / width).abs());
        }
        (of_points, of_widths)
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
