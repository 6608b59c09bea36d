//! The files in a table's folder, as Hive lays them out and other writers follow.

use std::path::Path;

use either::Either;
use percent_encoding::percent_decode_str;
use walkdir::{DirEntry, WalkDir};

use super::Part;
use crate::io::read::in_file;
use crate::{Error, Result};

/// What marks the folder of a table that keeps a log, and that table's format. Its files hold old rows too.
const LOGS: [(&str, &str); 3] =
    [("_delta_log", "Delta Lake"), (".hoodie", "Hudi"), ("metadata", "Iceberg")];

/// In the order of their names.
pub(super) fn parts_in(folder: &Path) -> Result<Vec<Part>> {
    if let Some((_, format)) = LOGS.iter().find(|(log, _)| folder.join(log).is_dir()) {
        return Err(in_file(&format!(
            "it is a table of {format}, whose files may hold deleted rows: export it as plain Parquet"
        )));
    }
    let mut parts = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_data)
    {
        let entry = entry.map_err(|error| Error::from(std::io::Error::from(error)))?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_path_buf();
            let keys = name
                .parent()
                .into_iter()
                .flatten()
                .filter_map(|step| key_in(step.to_str()?))
                .collect();
            parts.push(Part { file: Either::Left(entry.into_path()), name: Some(name), keys });
        }
    }
    if parts.is_empty() { Err(in_file("the folder holds no Parquet files")) } else { Ok(parts) }
}

/// Not `_SUCCESS`, `_temporary`, a checksum and the like.
fn is_data(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !name.starts_with('.') && (!name.starts_with('_') || name.contains('='))
}

/// The column and the value in the name of a folder such as `host=web%2F1`.
fn key_in(name: &str) -> Option<(String, Option<String>)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (column, value) = name.split_once('=')?;
    Some((decoded(column), (value != "__HIVE_DEFAULT_PARTITION__").then(|| decoded(value))))
}
