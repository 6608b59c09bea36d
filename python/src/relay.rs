//! The caller's stream, advanced on the caller's thread. A database cursor breaks on any other.

use std::sync::mpsc::{Sender, channel};

use arrow_array::{RecordBatch, RecordBatchReader};
use timeseries_forecast::arrow::arrow_schema::{ArrowError, SchemaRef};

pub type Next = Option<Result<RecordBatch, ArrowError>>;

/// What the pool tells the thread that waits for it.
pub enum Message {
    /// It needs the next batch of points.
    Read(Sender<Next>),
    /// The next batch of results.
    Done(Next),
}

/// Stands in for the stream on the pool.
pub struct Relay {
    pub schema: SchemaRef,
    pub caller: Sender<Message>,
}

impl Iterator for Relay {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Next {
        let (reply, batch) = channel();
        _ = self.caller.send(Message::Read(reply));
        batch.recv().unwrap_or_else(|error| Some(Err(ArrowError::ExternalError(error.into()))))
    }
}

impl RecordBatchReader for Relay {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}
