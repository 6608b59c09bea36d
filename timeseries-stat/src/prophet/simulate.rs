//! Future changes of the trend: as frequent as the history's changepoints, and as large as its
//! changes were on average.

use timeseries_core::model::Noise;

/// With more changes than this expected in one step, their sum is taken as normal.
const MOST_CHANGES: f64 = 20.0;

#[derive(Clone, Copy)]
pub(super) struct Changes {
    /// Per unit of scaled time, and the scale of each one's Laplace distribution.
    pub rate: f64,
    pub scale: f64,
}

/// One simulated line, as its difference from the fitted one.
pub(super) struct TrendPath {
    time: f64,
    offset: f64,
    slope: f64,
    next_change: f64,
}

impl Changes {
    /// At the end of the history.
    pub fn start(self, rng: &mut Noise) -> TrendPath {
        TrendPath {
            time: 1.0,
            offset: 0.0,
            slope: 0.0,
            next_change: 1.0 + exponential(rng) / self.rate,
        }
    }

    /// Moves a path on to `time`, and returns its offset there.
    pub fn advance(self, path: &mut TrendPath, time: f64, rng: &mut Noise) -> f64 {
        let elapsed = (time - path.time).max(0.0);
        path.offset += path.slope * elapsed;
        path.time += elapsed;
        if self.rate * elapsed > MOST_CHANGES {
            // The slope is then a Brownian motion, and the offset its integral.
            let deviation = self.scale * (2.0 * self.rate * elapsed).sqrt();
            let change = deviation * rng.normal();
            path.offset += elapsed * (change / 2.0 + deviation * rng.normal() / 12_f64.sqrt());
            path.slope += change;
            path.next_change = time + exponential(rng) / self.rate;
        }
        while path.next_change < time {
            let change = self.scale * (exponential(rng) - exponential(rng));
            path.offset += change * (time - path.next_change);
            path.slope += change;
            path.next_change = (path.next_change + exponential(rng) / self.rate).next_up();
        }
        path.offset
    }
}

fn exponential(rng: &mut Noise) -> f64 {
    -(1.0 - rng.uniform()).ln()
}
