//! Future changes of the trend: as frequent as the history's changepoints, and as large as its
//! changes were on average.

use timeseries_core::model::Noise;

/// With more changes than this expected in one step, their sum is taken as normal.
const MOST_CHANGES: f64 = 20.0;

#[derive(Clone, Copy)]
pub(super) struct Changes {
    /// Per unit of scaled time, and the scale of each one's Laplace distribution.
    pub rate: f64,
    pub size: f64,
}

/// How far one path's line has strayed from the fitted one.
pub(super) struct Stray {
    time: f64,
    offset: f64,
    slope: f64,
    next_change: f64,
}

impl Changes {
    /// At the end of the history.
    pub fn start(self, noise: &mut Noise) -> Stray {
        Stray {
            time: 1.0,
            offset: 0.0,
            slope: 0.0,
            next_change: 1.0 + exponential(noise) / self.rate,
        }
    }

    /// Moves a path on to `time`, and returns its offset there.
    pub fn advance(self, stray: &mut Stray, time: f64, noise: &mut Noise) -> f64 {
        let elapsed = (time - stray.time).max(0.0);
        stray.offset += stray.slope * elapsed;
        stray.time += elapsed;
        if self.rate * elapsed > MOST_CHANGES {
            // The slope is then a Brownian motion, and the offset its integral.
            let deviation = self.size * (2.0 * self.rate * elapsed).sqrt();
            let change = deviation * noise.normal();
            stray.offset += elapsed * (change / 2.0 + deviation * noise.normal() / 12_f64.sqrt());
            stray.slope += change;
            stray.next_change = time + exponential(noise) / self.rate;
        }
        while stray.next_change < time {
            let change = self.size * (exponential(noise) - exponential(noise));
            stray.offset += change * (time - stray.next_change);
            stray.slope += change;
            stray.next_change = (stray.next_change + exponential(noise) / self.rate).next_up();
        }
        stray.offset
    }
}

fn exponential(noise: &mut Noise) -> f64 {
    -(1.0 - noise.uniform()).ln()
}
