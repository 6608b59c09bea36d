//! The output of sysstat's `sadf -d`: sections that each start `# hostname;interval;timestamp;`.

use std::collections::HashMap;

use super::group::{Group, Key};
use super::layout::key;
use super::rows::Row;
use super::source::Source;
use super::table::Table;
use super::times::TimeSurvey;
use super::{DecimalMark, Reader, at_line};
use crate::Result;

const TIME: usize = 2;
/// The titles under which a section says which device a row is about.
const DEVICES: [&str; 8] =
    ["cpu", "dev", "iface", "filesystem", "mountpoint", "intr", "tty", "fchost"];

pub(super) fn is_sadf(start: &[u8]) -> bool {
    key(&String::from_utf8_lossy(start).replace(['(', '['], ""))
        .contains("hostnameintervaltimestamp")
}

fn is_header(row: &Row) -> bool {
    key(row.cell(0)) == "hostname" && key(row.cell(1)) == "interval"
}

/// Restarts and comments have an interval of −1.
fn is_remark(row: &Row) -> bool {
    row.cell(1) == "-1"
}

/// The groups and the notes of a file.
pub(super) fn read(source: &Source, reader: &Reader) -> Result<(Vec<Group>, Vec<String>)> {
    let separator = Table::separator_of(source)?;
    let (mut times, mut remarks) = (TimeSurvey::new(reader.date_order), 0);
    for row in Table::all_rows(source, separator)? {
        let row = row?;
        times.see(row.line, row.cell(TIME));
        remarks += usize::from(is_remark(&row));
    }
    let (style, time_note) = times.conclude(false, reader.zone.is_some())?;

    let (mut header, mut groups, mut places) = (None::<Row>, Vec::new(), HashMap::new());
    for row in Table::all_rows(source, separator)? {
        let row = row?;
        if is_header(&row) {
            header = Some(row);
            continue;
        }
        let Some(header) = header.as_ref().filter(|_| !is_remark(&row)) else { continue };
        if row.width() > header.width() {
            let reason = format!(
                "{} cells stand under {} columns: export without -h",
                row.width(),
                header.width()
            );
            return Err(at_line(row.line, reason));
        }
        let has_device = DEVICES.contains(&&*header.cell(TIME + 1).to_lowercase());
        let id = match (has_device, key(header.cell(TIME + 1)) == "cpu", row.cell(TIME + 1)) {
            (false, ..) | (_, true, "-1" | "all") => row.cell(0).to_string(),
            (_, true, number) => format!("{}/cpu{number}", row.cell(0)),
            (_, _, device) => format!("{}/{device}", row.cell(0)),
        };
        let place = *places.entry(id.clone()).or_insert_with(|| {
            groups.push(Group::new(Key::Id(id)));
            groups.len() - 1
        });
        let tick = style.read(row.line, row.cell(TIME), reader.zone.as_ref());
        for (order, column) in (TIME + 1 + usize::from(has_device)..header.width()).enumerate() {
            // It follows the locale, and never groups digits.
            let mark = if row.cell(column).contains(',') {
                DecimalMark::Comma
            } else {
                DecimalMark::Point
            };
            let sample =
                tick.clone().and_then(|tick| Ok((tick, mark.read(row.line, row.cell(column))?)));
            let track = groups[place].track(order, header.cell(column));
            track.has_siblings = true;
            track.push(sample);
        }
    }
    if groups.is_empty() {
        return Err(super::in_file("the file has no rows with numbers"));
    }
    let skipped = (remarks > 0).then(|| format!("restarts and comments skipped: {remarks}"));
    Ok((groups, time_note.into_iter().chain(skipped).collect()))
}
