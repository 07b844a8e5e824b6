//! Reads a body of plain numbers at full speed, with polars.
//!
//! It answers `None` to anything irregular and never explains why: [`super::untidy`] then reads or refuses the file.

// polars' `CsvReader` wraps this function in a byte-by-byte search for quotes and line ends, and keeps every column
// in a form of its own until the end. That costs a quarter more on long tables, and three times as much on wide ones.
use polars::io::csv::read::_csv_read_internal::read_chunk;
use polars::prelude::{CsvParseOptions, DataFrame, DataType, Field, Schema};

use super::frame::{self, TimeColumn};
use super::header::Header;
use super::layout::Layout;
use super::{Column, Columns, check_size};
use crate::cells::{self, DecimalMark};
use crate::delimited::Delimited;

/// A block of lines is about this long, so that it and its columns stay in the processor's cache.
const BLOCK_BYTES: usize = 1 << 17;
/// Each block sets up every column anew, which a wide table repays only over many rows.
const BLOCK_BYTES_PER_COLUMN: usize = 1 << 9;

pub fn read(text: &Delimited, layout: &Layout, header: &Header, positions: &[usize]) -> Option<Columns> {
    let body = text.text[layout.body..].trim_matches(['\r', '\n']);
    let (&[time], width) = (header.time.as_slice(), header.columns.len()) else { return None };
    let has_plain_numbers = match layout.mark {
        DecimalMark::Point | DecimalMark::Unproven { points_may_group: false } => true,
        DecimalMark::Unproven { points_may_group: true } => !body.contains('.'),
        DecimalMark::Comma => false,
    };
    // With one column, polars cannot tell an empty line from a missing value.
    if !has_plain_numbers || width < 2 {
        return None;
    }
    let schema = schema(layout, width, time);
    let mut projection = [positions, &[time]].concat();
    projection.sort_unstable();
    let options = CsvParseOptions::default().with_separator(text.separator).with_quote_char(None);

    let blocks = blocks(body, text.separator, width)?;
    let rows = blocks.iter().map(|&(_, lines)| lines).sum();
    check_size(rows, projection.len()).ok()?;
    let mut times = TimeColumn::default();
    let mut kpis: Vec<Column> = positions.iter().map(|&position| Column::new(header, position, rows)).collect();
    for (block, lines) in blocks {
        let parsed: DataFrame =
            read_chunk(block, &options, &schema, false, &projection, 0, lines, None, usize::MAX, block.len(), Some(0))
                .ok()
                .filter(|parsed| parsed.height() == lines)?;
        times.extend(frame::series(&parsed, &projection, time)?, rows).ok()?;
        for column in &mut kpis {
            frame::extend_values(&mut column.values, frame::series(&parsed, &projection, column.position)?)?;
        }
    }
    Some(Columns { times: Some(times.finish(header.time_name()).ok()?), rows, kpis, ..Columns::default() })
}

/// The type of each column, going by its first cells.
fn schema(layout: &Layout, width: usize, time: usize) -> Schema {
    let kind = |column| {
        let mut sample = layout.sample.iter().map(|row| row.cell(column));
        if column == time {
            if sample.all(|cell| cell.parse::<i64>().is_ok()) { DataType::Int64 } else { DataType::String }
        } else if sample.find(|cell| !cell.is_empty()).and_then(cells::boolean).is_some() {
            DataType::Boolean
        } else {
            DataType::Float64
        }
    };
    (0..width).map(|column| Field::new(column.to_string().into(), kind(column))).collect()
}

/// Cuts the body between lines, and counts the lines of each block; `None` if it has quotes or irregular lines.
fn blocks(body: &str, separator: u8, width: usize) -> Option<Vec<(&[u8], usize)>> {
    let size = BLOCK_BYTES.max(width * BLOCK_BYTES_PER_COLUMN);
    let mut blocks = Vec::new();
    let mut rest = body.as_bytes();
    while !rest.is_empty() {
        let line_end = rest.iter().skip(size).position(|&byte| byte == b'\n');
        let block = rest.split_off(..line_end.map_or(rest.len(), |past| size + past + 1))?;
        let line_feeds = count(block, b'\n');
        let lines = line_feeds + usize::from(rest.is_empty());
        // polars overlooks surplus cells past the last column that it reads, and they would mean shifted values.
        let is_ragged = count(block, separator) != lines * (width - 1);
        let has_stray_returns = ![0, line_feeds].contains(&count(block, b'\r'));
        if is_ragged || has_stray_returns || block.contains(&b'"') {
            return None;
        }
        blocks.push((block, lines));
    }
    Some(blocks)
}

fn count(bytes: &[u8], wanted: u8) -> usize {
    // Sums that fit a byte let the compiler compare many bytes at once.
    bytes.chunks(128).map(|chunk| usize::from(chunk.iter().map(|&byte| u8::from(byte == wanted)).sum::<u8>())).sum()
}
