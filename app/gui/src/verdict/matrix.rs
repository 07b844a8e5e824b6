//! The faults, gravest first: the verdict on the change, and the hypotheses on each run of each version.

use egui::{RichText, Ui};
use egui_extras::Column;
use shakedown_workbench::change::ChangeVerdict;
use shakedown_workbench::definitions::Side;
use shakedown_workbench::hypothesis::Verdict;
use shakedown_workbench::signals::text;

use super::Judged;
use crate::widgets::{badge, header_cell, row_button, table};

const ROW: f32 = 26.0;

/// Returns the fault that was chosen, and the version if the click was on one.
pub fn ui(ui: &mut Ui, judged: &Judged, selected: usize) -> Option<(usize, Option<Side>)> {
    let (study, has_change, mut chosen) = (&judged.study, judged.findings.change.is_some(), None);
    let sides = if study.hypotheses.is_empty() { &[] } else { &study.sides[..] };
    let height = ui.available_height() * if has_change { 0.55 } else { 1.0 } - ROW;
    ui.spacing_mut().interact_size.y = ROW;
    table(ui, "faults", height)
        .column(Column::remainder().clip(true))
        .columns(Column::exact(116.0).clip(true), usize::from(has_change))
        .columns(Column::exact(72.0).clip(true), sides.len())
        .header(ROW, |mut row| {
            header_cell(&mut row, "Fault", false);
            has_change.then(|| header_cell(&mut row, "Change", false));
            sides.iter().for_each(|side| header_cell(&mut row, &text::capitalised(side.word()), false));
            row.response().on_hover_text("Change compares the KPIs of the two versions. Baseline and Candidate give the gravest verdict of any hypothesis on that version's runs.");
        })
        .body(|body| {
            body.rows(ROW, judged.order.len(), |mut row| {
                let (fault, mut is_chosen, mut side_chosen) = (judged.order[row.index()], false, None);
                row.set_selected(fault == selected);
                row.col(|ui| is_chosen = row_button(ui, RichText::new(study.fault_name(fault)).size(13.0)));
                if let Some(change) = judged.change(fault) {
                    let is_long = change.verdict == ChangeVerdict::WorseRegardless;
                    let word = if is_long { "Worse regardless" } else { change.verdict.title() };
                    row.col(|ui| badge(ui, change.verdict.into(), RichText::new(word).size(13.0)));
                }
                for &side in sides {
                    let (_, cell) = row.col(|ui| hypotheses_ui(ui, judged, fault, side));
                    side_chosen = cell.clicked().then_some(side).or(side_chosen);
                }
                if is_chosen || row.response().clicked() {
                    chosen = Some((fault, side_chosen));
                }
            });
        });
    chosen
}

/// The gravest verdict of any hypothesis on any run of one version.
fn hypotheses_ui(ui: &mut Ui, judged: &Judged, fault: usize, side: Side) {
    let own = judged.findings.under(judged.study.fault_name(fault)).filter(|finding| finding.version == side);
    match own.map(|finding| (finding.judgement.verdict, finding.judgement.untested)).min() {
        Some((Verdict::Holds, true)) => drop(ui.label(RichText::new("untested").size(13.0).weak())),
        Some((verdict, _)) => {
            let word = if verdict == Verdict::Inconclusive { "unclear" } else { verdict.word() };
            badge(ui, verdict.into(), RichText::new(word).size(13.0));
        }
        None => drop(ui.weak("no run")),
    }
}
