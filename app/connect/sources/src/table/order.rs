//! Puts rows in time order, with one row for each time.

use shakedown_signals::text::count;
use shakedown_signals::{Time, Times};

use super::Column;
use crate::error::Problem;

/// Up to this many conflicting rows are slips, however short the table.
const FEW: usize = 3;

/// Sorts the rows stably. Of rows with one time the last counts, unless that would discard much of the table.
pub fn put_in_order(times: Vec<Time>, kpis: &mut [Column], notes: &mut Vec<String>) -> Result<Times, Problem> {
    if times.is_sorted_by(|earlier, later| earlier < later) {
        return Times::new(times).map_err(Problem::new);
    }
    let mut rows: Vec<usize> = (0..times.len()).collect();
    if !times.is_sorted() {
        rows.sort_by_key(|&row| times[row]);
        notes.push("The rows were not in time order, and were sorted.".to_owned());
    }
    let differ = |a: usize, b: usize| kpis.iter().any(|kpi| kpi.values[a].to_bits() != kpi.values[b].to_bits());
    let mut conflicts = rows.array_windows().filter(|&&[a, b]| times[a] == times[b] && differ(a, b));
    if let Some(&[first, _]) = conflicts.next() {
        let conflicting = 1 + conflicts.count();
        let found = format!("{} with other values, first at {}", count(conflicting, "repeated time"), times[first]);
        if conflicting > FEW && conflicting * 4 > times.len() {
            let fix = "save the times with their seconds, and give each service a column of its own";
            return Err(Problem::new(format!("it has {found}: {fix}")));
        }
        notes.push(format!("There is more than one row for a time, and the last counts: {found}."));
    }
    let kept: Vec<usize> = rows.chunk_by(|&a, &b| times[a] == times[b]).map(|same| same[same.len() - 1]).collect();
    for kpi in kpis {
        kpi.values = kept.iter().map(|&row| kpi.values[row]).collect();
    }
    Times::new(kept.iter().map(|&row| times[row]).collect()).map_err(Problem::new)
}
