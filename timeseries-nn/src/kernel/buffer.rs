//! Memory that starts on a cache line, so that no vector straddles two.

use std::ops::{Deref, DerefMut};

use super::Real;

const CACHE_LINE: usize = 64;

#[derive(Debug)]
pub(crate) struct Buffer<F> {
    storage: Vec<F>,
    start: usize,
}

impl<F: Real> Buffer<F> {
    pub fn zeros(len: usize) -> Self {
        let slack = CACHE_LINE / size_of::<F>();
        let mut storage = vec![F::of(0.0); len + slack];
        let start = storage.as_ptr().align_offset(CACHE_LINE).min(slack);
        storage.truncate(start + len);
        Self { storage, start }
    }
}

impl<F: Real> Clone for Buffer<F> {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl<F> Deref for Buffer<F> {
    type Target = [F];

    fn deref(&self) -> &[F] {
        &self.storage[self.start..]
    }
}

impl<F> DerefMut for Buffer<F> {
    fn deref_mut(&mut self) -> &mut [F] {
        &mut self.storage[self.start..]
    }
}
