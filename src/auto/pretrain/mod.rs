//! Training the weights: `cargo run --release --features pretrain --example pretrain`.

mod draws;
mod examples;
mod gradient;
mod load;
mod loss;
mod optimiser;
mod real;
mod simulator;
mod stock;
mod textbook;

use crate::Series;
use rayon::prelude::*;

use super::network::{BRANCHER, DEEPENER, DIGESTER, EXTREMES, READER, VALUES, WEIGHTS};
use draws::Draws;
use examples::Example;
use loss::Losses;

/// The batches that the shipped weights were trained for.
#[cfg(feature = "pretrain")]
pub const STEPS: usize = 15_000;

/// A batch is cut into fixed shards that are summed in order, so a seed gives the same weights on any
/// number of threads.
const SHARDS: usize = 4;
const SHARD: usize = 32;
/// Making an example costs more than learning from it, so each is drawn from a pool several times.
const POOL: usize = 32_000;
const FRESH_PER_STEP: usize = 48;
const LEARNING_RATE: f32 = 1.5e-3;

/// Trains for `steps` batches, on the simulator and on windows of `fleets`. `report` hears the losses
/// since its last call. Returns the contents of `weights.bin`.
pub fn train(
    fleets: &[Series],
    steps: usize,
    seed: u64,
    mut report: impl FnMut(usize, &dyn std::fmt::Display),
) -> Vec<u8> {
    let real = real::Windows::new(fleets);
    let mut draws = Draws::new(seed);
    let mut made = seed << 40;
    let mut make = |count: usize| -> Vec<Example> {
        made += count as u64;
        (made - count as u64..made)
            .into_par_iter()
            .map(|number| Example::draw(&mut Draws::new(number), &real))
            .collect()
    };
    let mut pool = make(POOL.min(steps * SHARDS * SHARD));
    let mut weights = untrained(&mut draws);
    let mut optimiser = optimiser::Muon::new();
    let mut gradients = vec![vec![0.0; WEIGHTS]; SHARDS];
    let mut losses = Losses::default();
    for step in 0..steps {
        for (place, example) in make(FRESH_PER_STEP).into_iter().enumerate() {
            let oldest = (step * FRESH_PER_STEP + place) % pool.len();
            pool[oldest] = example;
        }
        let batch = Vec::from_iter((0..SHARDS * SHARD).map(|_| &pool[draws.below(pool.len())]));
        let shards = batch.par_chunks(SHARD).zip(&mut gradients);
        let shard_losses: Vec<Losses> =
            shards.map(|(shard, gradient)| gradient::of(&weights, shard, gradient)).collect();
        shard_losses.into_iter().for_each(|shard| losses += shard);

        let Some((total, others)) = gradients.split_first_mut() else { break };
        others
            .iter()
            .for_each(|shard| total.iter_mut().zip(shard).for_each(|(sum, term)| *sum += term));

        // Up over the first fiftieth, and then down to 0 in a straight line.
        let progress = (step + 1) as f32 / steps as f32;
        optimiser.step(&mut weights, total, LEARNING_RATE * (50.0 * progress).min(1.01 - progress));
        if (step + 1) % steps.div_ceil(10) == 0 {
            report(step + 1, &std::mem::take(&mut losses));
        }
    }
    weights.into_iter().flat_map(|weight| half::f16::from_f32(weight).to_le_bytes()).collect()
}

fn untrained(draws: &mut Draws) -> Vec<f32> {
    let mut weights = vec![0.0; WEIGHTS];
    let heads = [VALUES, EXTREMES]
        .into_iter()
        .flat_map(|head| [(head.input, 0.7), (head.middle, 1.0), (head.output, 0.05)]);
    for (layer, gain) in
        [(DIGESTER, 1.0), (READER, 1.0), (DEEPENER, 1.0), (BRANCHER, 0.5)].into_iter().chain(heads)
    {
        let deviation = gain / (layer.inputs as f64).sqrt();
        weights[layer.start..layer.biases()].fill_with(|| (deviation * draws.normal()) as f32);
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_gives_the_same_weights_on_any_number_of_threads() {
        let on = |threads: usize, seed: u64| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| train(&[], 1, seed, |_, _| {}))
        };
        let weights = on(1, 7);
        assert!(weights == on(3, 7) && weights != on(2, 8) && weights.len() < 1_000_000);
    }
}
