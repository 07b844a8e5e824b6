//! The table of KPIs under one fault.

use egui::{RichText, Ui};
use egui_extras::Column;
use lucide_icons::Icon;
use shakedown_workbench::change::{FaultVerdict, KpiVerdict, Outcome};
use shakedown_workbench::definitions::Side;
use shakedown_workbench::signals::text;
use shakedown_workbench::spreadsheet_text;

use crate::theme::Palette;
use crate::widgets::{
    bar, caption, choice, header_cell, icon_button, matches, number_cell, row_button, table, text_field,
};

const ROW: f32 = 24.0;
const TITLES: [&str; 4] = ["KPI", "Outcome", "Baseline", "Candidate"];

#[derive(Clone, Copy, Default, PartialEq)]
enum Order {
    #[default]
    Deciding,
    Score,
    Name,
}

#[derive(Default)]
pub struct KpiTable {
    filter: String,
    order: Order,
}

impl KpiTable {
    /// `selected` is the KPI whose pair is shown first.
    pub fn ui(&mut self, ui: &mut Ui, fault: &FaultVerdict, selected: &mut Option<String>) {
        let mut rows: Vec<&KpiVerdict> = fault.kpis.iter().filter(|kpi| matches(&self.filter, &kpi.name)).collect();
        match self.order {
            Order::Deciding => {}
            Order::Score => rows.sort_by(|a, b| b.score.unwrap_or(0.0).total_cmp(&a.score.unwrap_or(0.0))),
            Order::Name => rows.sort_by_key(|kpi| &kpi.name),
        }
        let filter = |ui: &mut Ui| {
            text_field(ui, "Filter KPIs", "Filter KPIs", &mut self.filter, 140.0);
            ui.label(caption(format!("{} of {}", rows.len(), fault.kpis.len())));
        };
        bar(ui, filter, |ui| {
            if icon_button(ui, Icon::Copy, "Copy the table").clicked() {
                let lines = [TITLES.map(str::to_owned)].into_iter().chain(rows.iter().map(|kpi| cells(kpi)));
                let cell = |text: String| spreadsheet_text(&text).replace(['\t', '\n', '\r', '"'], " ");
                ui.copy_text(lines.map(|line| line.map(cell).join("\t") + "\n").collect());
            }
            let orders = [(Order::Deciding, "Deciding first"), (Order::Score, "Worst first"), (Order::Name, "By name")];
            ui.allocate_ui([130.0, ROW].into(), |ui| choice(ui, "Order of KPIs", &mut self.order, orders));
        });
        let (height, palette) = (ui.available_height() - ROW, Palette::of(ui));
        ui.spacing_mut().interact_size.y = ROW;
        table(ui, "kpis", height)
            .column(Column::remainder().clip(true))
            .column(Column::exact(76.0))
            .columns(Column::exact(92.0).clip(true), 2)
            .header(ROW, |mut row| TITLES.iter().zip(0..).for_each(|(title, at)| header_cell(&mut row, title, at > 1)))
            .body(|body| {
                body.rows(ROW, rows.len(), |mut row| {
                    let (kpi, mut is_chosen) = (rows[row.index()], false);
                    let [name, outcome, baseline, candidate] = cells(kpi);
                    let plain = if kpi.meaning.decides { palette.text } else { palette.secondary };
                    let colour = match kpi.outcome {
                        Outcome::Worse => palette.bad,
                        Outcome::Better => palette.good,
                        Outcome::Changed | Outcome::NoData => palette.unsure,
                        Outcome::Unchanged => palette.secondary,
                    };
                    row.set_selected(selected.as_ref() == Some(&kpi.name));
                    row.col(|ui| is_chosen = row_button(ui, RichText::new(name).size(13.0).color(plain)));
                    row.col(|ui| drop(ui.label(RichText::new(outcome).size(13.0).color(colour))));
                    number_cell(&mut row, &baseline);
                    number_cell(&mut row, &candidate);
                    if is_chosen || row.response().clicked() {
                        *selected = Some(kpi.name.clone());
                    }
                });
            });
    }
}

fn cells(kpi: &KpiVerdict) -> [String; 4] {
    [kpi.name.clone(), text::capitalised(kpi.outcome.word()), kpi.level(Side::Baseline), kpi.level(Side::Candidate)]
}
