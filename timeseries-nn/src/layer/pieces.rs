//! A large recurrent layer, whose shard is cut into pieces. Each piece goes through all the steps on a thread of
//! its own, and their gradients are summed in order.

use rayon::prelude::*;

use super::packed::Packing;
use super::{Batch, Linear, Mode, Pass, Shape};
use crate::kernel::{Buffer, PIECE, Real, SHARD, add};

#[derive(Debug)]
pub(super) struct PiecesPass<F> {
    matrices: Vec<Packing>,
    /// Of the input.
    features: usize,
    packed: Buffer<F>,
    scratch: Buffer<F>,
    pieces: Vec<Piece<F>>,
}

#[derive(Debug)]
struct Piece<F> {
    pass: Box<dyn Pass<F>>,
    /// Its own examples' values, and on the way back the loss's derivatives by them.
    input: Buffer<F>,
    output: Buffer<F>,
    /// The first piece has none, and writes to the shard's.
    gradient: Buffer<F>,
}

impl<F: Real> PiecesPass<F> {
    /// `build` makes a pass that reads packed weights. A single example is one piece.
    pub fn new(
        matrices: &[Linear],
        input: Shape,
        output: Shape,
        shard: Batch,
        build: impl Fn(Batch) -> Box<dyn Pass<F>>,
    ) -> Self {
        let batch = Batch { width: shard.width.min(PIECE), ..shard };
        let matrices = Vec::from_iter(matrices.iter().map(|&linear| Packing { linear, batch }));
        let copied = if shard.width == 1 { 0 } else { PIECE };
        let piece = |place: usize| Piece {
            pass: build(batch),
            input: Buffer::zeros(input.len() * copied),
            output: Buffer::zeros(output.len() * copied),
            gradient: Buffer::zeros(
                place.min(1) * matrices.iter().map(|matrix| matrix.linear.len()).sum::<usize>(),
            ),
        };
        Self {
            features: input.features,
            packed: Buffer::zeros(matrices.iter().map(|matrix| matrix.len()).sum()),
            scratch: Buffer::zeros(
                matrices.iter().map(|matrix| matrix.scratch_len()).max().unwrap_or(0),
            ),
            pieces: (0..shard.width / batch.width).map(piece).collect(),
            matrices,
        }
    }

    /// Calls `pack` with each matrix's number, weights and packed copy, and the scratch.
    fn pack(&mut self, mut weights: &[F], pack: impl Fn(usize, Packing, &[F], &mut [F], &mut [F])) {
        let mut packed = &mut *self.packed;
        for (place, &matrix) in self.matrices.iter().enumerate() {
            let weights = weights.split_off(..matrix.linear.len()).unwrap_or_default();
            let packed = packed.split_off_mut(..matrix.len()).unwrap_or_default();
            pack(place, matrix, weights, &mut self.scratch, packed);
        }
    }
}

impl<F: Real> Pass<F> for PiecesPass<F> {
    fn forward(&mut self, weights: &[F], input: &[F], output: &mut [F], mode: Mode) {
        self.pack(weights, |_, matrix, weights, scratch, packed| {
            Packing { batch: matrix.batch.in_mode(mode), ..matrix }
                .pack_forward(weights, scratch, packed);
        });
        let packed = &*self.packed;
        if let [only] = &mut self.pieces[..] {
            return only.pass.forward(packed, input, output, mode);
        }
        self.pieces.par_iter_mut().enumerate().for_each(|(place, piece)| {
            take(input, place, &mut piece.input);
            piece.pass.forward(packed, &piece.input, &mut piece.output, mode);
        });
        join(std::array::from_fn(|place| &*self.pieces[place].output), output);
    }

    fn backward(
        &mut self,
        weights: &[F],
        d_output: &[F],
        d_weights: &mut [F],
        d_input: Option<&mut [F]>,
    ) {
        let (features, wants_input) = (self.features, d_input.is_some());
        self.pack(weights, |place, matrix, weights, scratch, packed| {
            let hidden = if place == 0 { features } else { 0 };
            matrix.pack_backward(hidden..matrix.linear.inputs, weights, scratch, packed);
            if wants_input {
                matrix.pack_backward(0..hidden, weights, scratch, packed);
            }
        });
        let packed = &*self.packed;
        let mut gradients: [Option<&mut [F]>; SHARD / PIECE] = Default::default();
        gradients[0] = Some(&mut *d_weights);
        self.pieces.par_iter_mut().zip(gradients).enumerate().for_each(
            |(place, (piece, shards))| {
                take(d_output, place, &mut piece.output);
                let gradient = shards.unwrap_or(&mut piece.gradient);
                piece.pass.backward(
                    packed,
                    &piece.output,
                    gradient,
                    wants_input.then_some(&mut piece.input),
                );
            },
        );
        for piece in &self.pieces[1..] {
            add(self.matrices[0].batch.level, d_weights, &piece.gradient);
        }
        if let Some(d_input) = d_input {
            join(std::array::from_fn(|place| &*self.pieces[place].input), d_input);
        }
    }
}

/// Copies the examples of the piece at `place`.
fn take<F: Real>(shard: &[F], place: usize, piece: &mut [F]) {
    for (to, row) in piece.as_chunks_mut::<PIECE>().0.iter_mut().zip(shard.as_chunks::<SHARD>().0) {
        *to = row.as_chunks().0[place];
    }
}

fn join<F: Real>(pieces: [&[F]; SHARD / PIECE], shard: &mut [F]) {
    let pieces = pieces.map(|piece| piece.as_chunks::<PIECE>().0);
    for (row, to) in shard.as_chunks_mut::<SHARD>().0.iter_mut().enumerate() {
        to.as_chunks_mut().0.iter_mut().zip(pieces).for_each(|(to, piece)| *to = piece[row]);
    }
}
