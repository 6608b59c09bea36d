//! The most f32 arithmetic that one core can do: multiply-adds on registers alone.

use std::hint::black_box;
use std::time::Instant;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Outcome;

/// Enough independent sums to keep every unit busy, and few enough for any processor's registers.
const SUMS: usize = 12;

#[derive(Deserialize)]
pub struct Job {
    rounds: usize,
}

impl Job {
    pub fn run(&self) -> Outcome<Value> {
        let start = Instant::now();
        let operations = dispatch!(Level::new(), simd => multiply_add(simd, self.rounds));
        Ok(json!({ "gflops": operations as f64 / start.elapsed().as_secs_f64() / 1e9 }))
    }
}

#[inline(always)]
fn multiply_add<S: Simd>(simd: S, rounds: usize) -> usize {
    let half = S::f32s::splat(simd, black_box(0.5));
    let mut sums = black_box([half; SUMS]);
    for _ in 0..rounds {
        for sum in &mut sums {
            *sum = sum.mul_add(half, half);
        }
    }
    black_box(sums);
    2 * rounds * SUMS * S::f32s::LEN
}
