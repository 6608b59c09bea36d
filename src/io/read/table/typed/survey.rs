//! What a block of Arrow columns adds to a survey.

use super::block::{Block, runs_of};
use super::ticks::is_temporal;
use crate::Result;
use crate::io::read::table::layout::Layout;
use crate::io::read::table::survey::Survey;

impl Survey {
    pub(in crate::io::read::table) fn see_block(
        &mut self,
        layout: Option<&Layout>,
        block: &Block,
    ) -> Result<()> {
        self.profiles.rows += block.len();
        for (column, profile) in self.profiles.columns.iter_mut().enumerate() {
            if !profile.is_full() {
                block.each_run(column, |cell, count| {
                    profile.see(cell, count);
                    !profile.is_full()
                })?;
            }
        }
        let Some(layout) = layout else { return Ok(()) };
        self.see_ties(layout, block);
        self.see_restarts(layout, block)?;
        self.see_spellings(layout, block)?;
        let changes = block.changes_in(&layout.ids);
        let labels = block.text(&layout.ids, runs_of(&changes).map(|run| run.end - 1))?;
        let mut id = String::new();
        for (row, run) in labels.iter().zip(runs_of(&changes)) {
            self.see_id(row.line, layout.id_of(&row, &mut id), run.len());
        }
        Ok(())
    }

    fn see_ties(&mut self, layout: &Layout, block: &Block) {
        let times = layout.time.columns();
        let could_tie = !&block.changes_in(&[&times, &layout.ids[..layout.labels]].concat());
        if times.is_empty() || could_tie.count_set_bits() == 0 {
            return self.profiles.end_ties();
        }
        let all = Vec::from_iter(0..self.profiles.columns.len());
        for (row, is_tied) in (&could_tie & &block.changes_in(&all)).iter().enumerate() {
            if is_tied {
                self.profiles.count_tie(|column| block.changes(column).value(row));
            } else {
                self.profiles.end_ties();
            }
        }
    }

    fn see_restarts(&mut self, layout: &Layout, block: &Block) -> Result<()> {
        let (times, labels) = (layout.time.columns(), &layout.ids[..layout.labels]);
        let restarts = &mut self.profiles.restarts;
        restarts.leave_out(labels);
        let time_at = |row: usize| {
            let text = block.text(&times, row..row + 1)?;
            Ok::<_, crate::Error>(text.iter().next().map(|row| layout.time_of(&row).into_owned()))
        };
        let open = block.changes_in(&Vec::from_iter(restarts.columns()));
        if open.count_set_bits() > 0 {
            for row in
                (&(&open & &block.changes_in(&times)) & &!&block.changes_in(labels)).set_indices()
            {
                let differs = |column| block.changes(column).value(row);
                if !restarts.wants(differs) {
                    continue;
                }
                let before = if row == 0 { self.previous_time.take() } else { time_at(row - 1)? };
                if let Some((before, now)) = before.zip(time_at(row)?) {
                    restarts.see([&before, &now], differs);
                }
            }
        }
        self.previous_time = time_at(block.len() - 1)?;
        Ok(())
    }

    /// How the times and the values are written, where their types leave that open.
    pub(super) fn see_spellings(&mut self, layout: &Layout, block: &Block) -> Result<()> {
        let times = layout.time.columns();
        let telling_rows = match times[..] {
            [] => 0,
            [only] if is_temporal(block.column(only).data_type()) => {
                self.times.still_wanted().min(8)
            }
            [only] if block.column(only).data_type().is_numeric() => self.times.still_wanted(),
            _ => block.len(),
        };
        for row in block.text(&times, (0..block.len()).take(telling_rows))?.iter() {
            self.times.see(row.line, &layout.time_of(&row));
        }
        for value in &layout.values {
            if !self.marks.is_settled() && !block.column(value.column).data_type().is_numeric() {
                let cells = block.text(&[value.column], 0..block.len())?;
                cells.iter().for_each(|row| self.marks.see(row.line, row.cell(value.column)));
            }
        }
        Ok(())
    }
}
