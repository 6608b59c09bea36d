//! Where a file's bytes come from. A table is read twice, so that none of it need be kept.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use either::Either;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

#[cfg(feature = "record-batches")]
use super::columnar::Columnar;
#[cfg(feature = "arrow")]
use super::parquet::Parquet;
use crate::Result;
use crate::limits::{MAX_BUFFERED_BYTES, at_most};

const GZIP: &[u8] = &[0x1f, 0x8b];
const PARQUET: &[u8] = b"PAR1\x15";

#[derive(Clone, Debug)]
pub enum Source {
    File(PathBuf),
    Bytes(Arc<[u8]>),
    #[cfg(feature = "record-batches")]
    Columns(Arc<dyn Columnar>),
}

impl Source {
    /// A pipe can be read only once, so it is kept in memory.
    pub fn at(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Self::File(path.into()).into_parquet();
        }
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            Self::File(path.into()).opened()
        } else {
            Self::buffered(file)
        }
    }

    pub fn buffered(reader: impl Read) -> Result<Self> {
        Self::Bytes(whole(reader)?.into()).opened()
    }

    fn opened(self) -> Result<Self> {
        if self.signature()?.starts_with(PARQUET) { self.into_parquet() } else { Ok(self) }
    }

    #[cfg(feature = "arrow")]
    fn into_parquet(self) -> Result<Self> {
        Ok(Self::Columns(match self {
            Self::File(path) => Arc::new(Parquet::at(&path)?),
            Self::Bytes(bytes) => Arc::new(Parquet::in_memory(bytes)?),
            Self::Columns(columns) => columns,
        }))
    }

    #[cfg(not(feature = "arrow"))]
    fn into_parquet(self) -> Result<Self> {
        Err(super::in_file("reading Parquet, or a folder of it, needs the feature `arrow`"))
    }

    pub fn bytes(&self) -> Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path)?),
            Self::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            #[cfg(feature = "record-batches")]
            Self::Columns(_) => Box::new(std::io::empty()),
        })
    }

    pub fn text(&self) -> Result<impl BufRead + Send + use<>> {
        decoded(self.bytes()?)
    }

    /// Whether it is Parquet or Arrow, and not text.
    pub fn is_columnar(&self) -> bool {
        !matches!(self, Self::File(_) | Self::Bytes(_))
    }

    /// The first bytes as they are stored.
    pub fn signature(&self) -> Result<Vec<u8>> {
        let mut signature = Vec::new();
        self.bytes()?.take(16).read_to_end(&mut signature)?;
        Ok(signature)
    }

    /// The first bytes of the text.
    pub fn start(&self) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.text()?.take(1024).read_to_end(&mut start)?;
        Ok(start)
    }
}

pub(super) fn whole(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BUFFERED_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    at_most(
        "the size in bytes of JSON, or of input that is not a file,",
        bytes.len(),
        MAX_BUFFERED_BYTES,
    )?;
    Ok(bytes)
}

/// Text from bytes that may be gzipped, and may be UTF-16 with a byte order mark.
pub(super) fn decoded<R: Read>(reader: R) -> Result<impl BufRead + use<R>> {
    let mut bytes = BufReader::new(reader);
    let plain = if bytes.fill_buf()?.starts_with(GZIP) {
        Either::Left(MultiGzDecoder::new(bytes))
    } else {
        Either::Right(bytes)
    };
    Ok(BufReader::with_capacity(
        1 << 16,
        DecodeReaderBytesBuilder::new().strip_bom(true).build(plain),
    ))
}
