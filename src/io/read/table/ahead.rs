//! Reading the next block on another thread.

use crate::Result;

pub struct ReadAhead<I: Iterator> {
    pub blocks: I,
    /// The next block, if it has been read already.
    ahead: Option<I::Item>,
}

impl<B: Send, I: Iterator<Item = Result<B>> + Send> ReadAhead<I> {
    pub fn new(blocks: I) -> Self {
        Self { blocks, ahead: None }
    }

    /// Does `work` on the next block, while another thread reads the one after. `None` at the end.
    pub fn with_next<T>(&mut self, work: impl FnOnce(&B) -> T) -> Result<Option<T>> {
        let next = self.ahead.take().or_else(|| self.blocks.next());
        let Some(block) = next.transpose()? else { return Ok(None) };
        // A small file needs no thread.
        if self.blocks.size_hint().1 == Some(0) {
            return Ok(Some(work(&block)));
        }
        Ok(Some(rayon::in_place_scope(|scope| {
            scope.spawn(|_| self.ahead = self.blocks.next());
            work(&block)
        })))
    }
}
