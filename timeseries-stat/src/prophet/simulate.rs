//! Future changes of the trend: as frequent as the history's changepoints, and as large as its
//! changes were on average.

use timeseries_core::model::Noise;

use crate::numeric::linalg::add_scaled;

/// With more changes than this expected in one step, their sum is taken as normal.
const MOST_CHANGES: f64 = 20.0;

#[derive(Clone, Copy)]
pub(super) struct Changes {
    /// Per unit of scaled time, and the scale of each one's Laplace distribution.
    pub rate: f64,
    pub scale: f64,
}

/// Simulated lines, each as its difference from the fitted one.
pub(super) struct TrendPaths {
    changes: Changes,
    time: f64,
    offsets: Vec<f64>,
    slopes: Vec<f64>,
    next_changes: Vec<f64>,
}

impl TrendPaths {
    /// At the end of the history.
    pub fn new(changes: Changes, count: usize, rng: &mut Noise) -> Self {
        let next_changes = (0..count).map(|_| 1.0 + exponential(rng) / changes.rate).collect();
        Self {
            changes,
            time: 1.0,
            offsets: vec![0.0; count],
            slopes: vec![0.0; count],
            next_changes,
        }
    }

    /// Moves on to `time`, and returns the offsets there.
    pub fn advance(&mut self, time: f64, rng: &mut Noise) -> &[f64] {
        let Changes { rate, scale } = self.changes;
        let elapsed = (time - self.time).max(0.0);
        self.time += elapsed;
        add_scaled(&mut self.offsets, elapsed, &self.slopes);
        let are_many = rate * elapsed > MOST_CHANGES;
        for (path, next_change) in
            self.next_changes.iter_mut().enumerate().filter(|(_, next)| are_many || **next < time)
        {
            let (offset, slope) = (&mut self.offsets[path], &mut self.slopes[path]);
            if are_many {
                // The slope is then a Brownian motion, and the offset its integral.
                let deviation = scale * (2.0 * rate * elapsed).sqrt();
                let change = deviation * rng.normal();
                *offset += elapsed * (change / 2.0 + deviation * rng.normal() / 12_f64.sqrt());
                *slope += change;
                *next_change = time + exponential(rng) / rate;
            }
            while *next_change < time {
                let change = scale * (exponential(rng) - exponential(rng));
                *offset += change * (time - *next_change);
                *slope += change;
                *next_change = (*next_change + exponential(rng) / rate).next_up();
            }
        }
        &self.offsets
    }
}

fn exponential(rng: &mut Noise) -> f64 {
    -(1.0 - rng.uniform()).ln()
}
