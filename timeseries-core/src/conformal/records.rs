//! What saved files hold of intervals and weights. These names never change; see [`record!`].

use super::copula::Copula;
use super::error_scales::Scales;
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
    }

    struct ErrorProfileRecord for ErrorProfile {
        scales: Scales,
        shape: Vec<f64>,
        copula: Copula,
    }

    struct ScalesRecord for Scales {
        by_step: Vec<(f64, [f64; 2])>,
        growth: f64,
    }
}
