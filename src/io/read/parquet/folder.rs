//! The files in a table's folder, as Hive lays them out and other writers follow.

use std::path::Path;

use either::Either;
use percent_encoding::percent_decode_str;
use walkdir::{DirEntry, WalkDir};

use super::Part;
use crate::io::read::in_file;
use crate::{Error, Result};

/// What marks the folder of a table that keeps a log, what that table is, and what its files may hold.
const LOGS: [(&str, &str, &str); 4] = [
    ("_delta_log", "a table of Delta Lake", "deleted rows"),
    (".hoodie", "a table of Hudi", "deleted rows"),
    ("metadata", "a table of Iceberg", "deleted rows"),
    (
        "_spark_metadata",
        "the output of a streaming job, with a log in `_spark_metadata`",
        "uncommitted rows",
    ),
];

/// Fails if `folder` has such a log. `relation` says how it stands to the folder that was named.
fn check_log(folder: &Path, relation: &str) -> Result<()> {
    let is_log = |(log, ..): &&(&str, &str, &str)| {
        let mut files = folder.join(log).read_dir().into_iter().flatten().flatten();
        // Any folder may be named `metadata`.
        folder.join(log).is_dir()
            && (*log != "metadata"
                || files.any(|file| file.file_name().to_string_lossy().ends_with(".metadata.json")))
    };
    let Some((_, table, rows)) = LOGS.iter().find(is_log) else { return Ok(()) };
    let subject = if relation.is_empty() {
        "it is".into()
    } else {
        format!("it {relation} {}, which is", folder.display())
    };
    Err(in_file(&format!(
        "{subject} {table}, whose files may hold {rows}: export it as plain Parquet"
    )))
}

/// In the order of their names.
pub(super) fn parts_in(folder: &Path) -> Result<Vec<Part>> {
    check_log(folder, "")?;
    folder.canonicalize()?.ancestors().skip(1).try_for_each(|above| check_log(above, "lies in"))?;
    let mut parts = Vec::new();
    for entry in WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_data)
    {
        let entry = entry.map_err(|error| Error::from(std::io::Error::from(error)))?;
        if entry.file_type().is_dir() {
            check_log(entry.path(), "holds")?;
        } else if entry.file_type().is_file() {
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

/// Not `_SUCCESS`, `_temporary`, a checksum, the marker that S3 tools leave for a folder, and the like.
fn is_data(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0
        || !name.starts_with('.')
            && !name.ends_with("_$folder$")
            && (!name.starts_with('_') || name.contains('='))
}

/// The column and the value in the name of a folder such as `host=web%2F1`.
fn key_in(name: &str) -> Option<(String, Option<String>)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (column, value) = name.split_once('=')?;
    Some((decoded(column), (value != "__HIVE_DEFAULT_PARTITION__").then(|| decoded(value))))
}
