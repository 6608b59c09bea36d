//! The file around a saved model: magic, format version, CRC-32 of the body, then the body in
//! CBOR. Both numbers are 32 bits, little-endian.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::migrations::migrate;
use super::{OutputFile, Saved, decode, encode};
use crate::{Error, Result};

const MAGIC: &[u8] = b"TSFMODEL";
const FORMAT_VERSION: u32 = 2;

impl Saved {
    /// The bytes of a model file.
    ///
    /// # Errors
    /// [`Error::SavedModel`] if it cannot be encoded.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let body = encode(self)?;
        let checksum = crc32fast::hash(&body);
        Ok([MAGIC, &FORMAT_VERSION.to_le_bytes(), &checksum.to_le_bytes(), &body].concat())
    }

    /// Reads the bytes of a model file, of this release or an earlier one.
    ///
    /// # Errors
    /// [`Error::DamagedFile`] or [`Error::NewerFormat`]; [`Error::SavedModel`] if they are of another file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::DamagedFile;
        let foreign = || Error::SavedModel("this is not a model file".into());
        let rest = bytes.strip_prefix(MAGIC).ok_or_else(foreign)?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let (checksum, body) = rest.split_first_chunk().ok_or_else(damaged)?;
        match u32::from_le_bytes(*version) {
            found if found > FORMAT_VERSION => {
                Err(Error::NewerFormat { found, supported: FORMAT_VERSION })
            }
            1.. if u32::from_le_bytes(*checksum) == crc32fast::hash(body) => {
                let mut saved = decode(body)?;
                migrate(&mut saved)?;
                Ok(saved)
            }
            _ => Err(damaged()),
        }
    }

    /// Writes a file. A crash leaves the old one or the new one, never a part.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be written.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputFile::write(path, &self.to_bytes()?)
    }

    /// Reads a file that [`write`](Self::write) made.
    ///
    /// # Errors
    /// [`Error::Io`], and those of [`from_bytes`](Self::from_bytes).
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let mut file = File::open(path)?;
        let mut bytes = Vec::new();
        // A wrong file may be huge, so it is read on only if it starts right.
        (&mut file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
        if bytes == MAGIC {
            file.read_to_end(&mut bytes)?;
        }
        Self::from_bytes(&bytes)
    }
}
