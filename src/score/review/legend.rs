//! Legends. `P0: data loss` looks like a finding until it is seen beside `P1: wrong behaviour`.

use super::block::Block;
use super::marker::{Marker, Position};
use super::wording;

/// Takes the markers off the blocks that only explain what the severities mean.
pub fn unmark(blocks: &mut [(Block, Option<Marker>)]) {
    let mut start = 0;
    while start < blocks.len() {
        let mut last = None;
        let run: Vec<&Marker> = blocks[start..]
            .iter()
            .map_while(|(block, marker)| marker.as_ref().filter(|marker| may_define(block, marker)))
            .take_while(|marker| last.replace(marker.severity) < Some(marker.severity))
            .collect();
        let end = start + run.len();
        let is_announced = || {
            blocks[start.saturating_sub(1)..=start]
                .iter()
                .any(|(block, _)| wording::announces_legend(&block.text))
        };
        let reads_as_one = || run.iter().all(|marker| wording::is_definition(&marker.text));
        if run.len() > 1 && (is_announced() || reads_as_one()) {
            blocks[start..end].iter_mut().for_each(|(_, marker)| *marker = None);
        }
        start = end.max(start + 1);
    }
}

fn may_define(block: &Block, marker: &Marker) -> bool {
    let is_entry = marker.position == Position::Leading && marker.text.contains(" · ");
    let is_silent = marker.text.is_empty() || marker.is_denial();
    !block.is_heading() && !is_entry && !is_silent && !wording::has_code(&marker.text)
}
