//! What saved files hold of intervals and weights. These names never change; see [`record!`].

use super::copula::Copula;
use super::error_sizes::Sizes;
use super::regime::Regime;
use super::wandering_job::WanderingJob;
use super::{Blend, ErrorProfile};
use crate::persist::record;

record! {
    struct BlendRecord for Blend {
        members: Vec<usize>,
        knots: Vec<(f64, Vec<f64>)>,
    }

    struct CopulaRecord for Copula {
        noise: Vec<f64>,
        lasting: f64,
        persistence: f64,
        #[serde(with = "serde_bytes")]
        patterns: Vec<u8>,
        horizon: usize,
    }

    struct ErrorProfileRecord for ErrorProfile {
        sizes: Sizes,
        shape: Vec<f64>,
        rare: Vec<f64>,
        copula: Copula,
        regime: Option<Regime>,
        job: Option<WanderingJob>,
    }

    struct SizesRecord for Sizes {
        by_step: Vec<(f64, [f64; 2])>,
        growth: f64,
        by_level: Vec<(f64, [f64; 2])>,
        by_part: Vec<[f64; 2]>,
        period: usize,
        phase: usize,
        by_beat: Vec<[f64; 2]>,
    }

    struct RegimeRecord for Regime {
        roughness: f64,
        cap: f64,
        usual: f64,
        keep: f64,
        last: f64,
        range: [f64; 2],
    }

    struct WanderingJobRecord for WanderingJob {
        period: usize,
        phase: usize,
        width: usize,
        chance: f64,
        heights: Vec<f64>,
    }
}
