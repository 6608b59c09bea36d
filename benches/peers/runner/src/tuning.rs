//! Searches on the functions of `objectives.py`.

use std::f64::consts::PI;
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};
use timeseries_forecast::tune::{Study, Trial};

use crate::Outcome;

#[derive(Deserialize)]
pub struct Job {
    objective: String,
    seeds: u64,
    trials: usize,
}

impl Job {
    pub fn run(&self) -> Outcome<Value> {
        let objective = match self.objective.as_str() {
            "branin" => branin,
            "hartmann6" => hartmann6,
            "mixed" => mixed,
            "sphere" => sphere,
            other => return Err(format!("unknown objective {other}").into()),
        };
        let start = Instant::now();
        let search = |seed| {
            Ok(Study::new().seed(seed).minimise(self.trials, |trial| Ok(objective(trial)))?.score())
        };
        let regrets = (0..self.seeds).map(search).collect::<Outcome<Vec<_>>>()?;
        Ok(
            json!({ "ms": 1000.0 * start.elapsed().as_secs_f64() / self.seeds as f64, "regrets": regrets }),
        )
    }
}

fn branin(trial: &mut Trial) -> f64 {
    let x = trial.float("x", -5.0..=10.0);
    let y = trial.float("y", 0.0..=15.0);
    let valley = y - 5.1 / (4.0 * PI * PI) * x * x + 5.0 / PI * x - 6.0;
    valley.powi(2) + 10.0 * (1.0 - 1.0 / (8.0 * PI)) * x.cos() + 10.0 - 5.0 / (4.0 * PI)
}

fn hartmann6(trial: &mut Trial) -> f64 {
    struct Well {
        depth: f64,
        steepness: [f64; 6],
        centre: [f64; 6],
    }
    const WELLS: [Well; 4] = [
        Well {
            depth: 1.0,
            steepness: [10.0, 3.0, 17.0, 3.5, 1.7, 8.0],
            centre: [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
        },
        Well {
            depth: 1.2,
            steepness: [0.05, 10.0, 17.0, 0.1, 8.0, 14.0],
            centre: [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
        },
        Well {
            depth: 3.0,
            steepness: [3.0, 3.5, 1.7, 10.0, 17.0, 8.0],
            centre: [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650],
        },
        Well {
            depth: 3.2,
            steepness: [17.0, 8.0, 0.05, 10.0, 0.1, 14.0],
            centre: [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381],
        },
    ];
    let point = Vec::from_iter((0..6).map(|axis| trial.float(&format!("x{axis}"), 0.0..=1.0)));
    let well = |Well { depth, steepness, centre }| {
        depth
            * (-(0..6)
                .map(|axis| steepness[axis] * (point[axis] - centre[axis]).powi(2))
                .sum::<f64>())
            .exp()
    };
    3.32237 - WELLS.map(well).iter().sum::<f64>()
}

fn mixed(trial: &mut Trial) -> f64 {
    let shared = (trial.float("share", 0.0..=1.0) - 0.3).powi(2);
    shared
        + match trial.choice("kind", ["linear", "tree", "network"]) {
            "linear" => 0.6 + 0.1 * (trial.log_float("penalty", 1e-4..=1e2).log10() + 1.0).powi(2),
            "tree" => 0.3 + 0.03 * (trial.int("depth", 1..=16) - 6).pow(2) as f64,
            _ => {
                let rate = trial.log_float("rate", 1e-5..=1.0).log10();
                let units = (trial.int("units", 4..=256) as f64).log2();
                let (_, cost) =
                    trial.choice("gate", [("relu", 0.1), ("tanh", 0.0), ("sigmoid", 0.3)]);
                cost + 0.2 * (rate + 2.5).powi(2) + 0.1 * (units - 6.0).powi(2)
            }
        }
}

fn sphere(trial: &mut Trial) -> f64 {
    (0..10).map(|axis| trial.float(&format!("x{axis}"), -5.0..=5.0).powi(2)).sum()
}
