//! What a recording holds besides KPIs, as tables: its logs, the calls between its services, and its events.

use std::sync::Arc;

use egui::{Button, RichText, Ui};
use egui_extras::Column;
use shakedown_workbench::signals::{CallGraph, Event, EventKind, Level, Recording, Time, Unit, duration, text};
use shakedown_workbench::{Latest, Wake};

use crate::theme::Palette;
use crate::widgets::{caption, header_cell, matches, number_cell, table, text_field};

const ROW: f32 = 22.0;

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Logs,
    Calls,
    Events,
}

#[derive(Default)]
pub struct Records {
    tab: Option<Tab>,
    filter: String,
    /// Both are keyed by the recording's address, which the job keeps taken for as long as it runs.
    found: Latest<(usize, String), (Arc<Recording>, Vec<usize>)>,
    graph: Latest<usize, (Arc<Recording>, CallGraph)>,
}

fn tabs(recording: &Recording) -> impl Iterator<Item = (Tab, String)> {
    let counts = [
        (Tab::Logs, recording.logs.records.len(), "log record"),
        (Tab::Calls, recording.spans.records.len(), "span"),
        (Tab::Events, recording.events.len(), "event"),
    ];
    let has_only_marks =
        recording.events.len() == recording.faults().count() + usize::from(recording.normal().is_some());
    let shown =
        counts.into_iter().filter(move |(tab, count, _)| *count > 0 && !(*tab == Tab::Events && has_only_marks));
    shown.map(|(tab, count, noun)| (tab, text::count(count, noun)))
}

impl Records {
    pub fn is_open(&self) -> bool {
        self.tab.is_some()
    }

    pub fn close(&mut self) {
        self.tab = None;
    }

    /// A button for each table that `recording` has rows for.
    pub fn tabs_ui(&mut self, ui: &mut Ui, recording: &Recording) {
        for (tab, title) in tabs(recording) {
            if ui.add(Button::selectable(self.tab == Some(tab), title)).clicked() {
                self.tab = Some(tab);
            }
        }
        if tabs(recording).next().is_some() && !recording.series.is_empty() {
            ui.separator();
        }
    }

    /// Draws the table that is open, and returns whether there is one. Without KPIs, one always is.
    pub fn ui(&mut self, ui: &mut Ui, recording: &Arc<Recording>, wake: &Wake) -> bool {
        if recording.series.is_empty() && tabs(recording).all(|(tab, _)| Some(tab) != self.tab) {
            self.tab = tabs(recording).next().map(|(tab, _)| tab);
        }
        match self.tab {
            Some(Tab::Logs) => self.logs_ui(ui, recording, wake),
            Some(Tab::Calls) => self.calls_ui(ui, recording, wake),
            Some(Tab::Events) => rows_ui(ui, &[("Time", 190.0), ("Event", 0.0)], recording.events.len(), |at, row| {
                time_cell(row, recording.events[at].interval.start);
                let Event { kind, name, interval } = &recording.events[at];
                let words = match kind {
                    EventKind::Running => format!("Running: {}", name.replace('\n', "; ")),
                    EventKind::Fault => format!("{name}, for {}", duration::roughly(interval.duration())),
                    _ => name.clone(),
                };
                row.col(|ui| drop(ui.add(egui::Label::new(words).truncate())));
            }),
            None => {}
        }
        self.tab.is_some()
    }

    fn logs_ui(&mut self, ui: &mut Ui, recording: &Arc<Recording>, wake: &Wake) {
        let (searched, filter) = (recording.clone(), self.filter.clone());
        self.found.update(wake, (Arc::as_ptr(recording).addr(), filter.clone()), move || {
            let (logs, is_all) = (&searched.logs, filter.trim().is_empty());
            let fits = |at: &usize| {
                let record = &logs.records[*at];
                is_all
                    || matches(
                        &filter,
                        &format!(
                            "{} {:?} {}",
                            &logs.symbols[record.service], record.level, &logs.symbols[record.message]
                        ),
                    )
            };
            let found = (0..logs.records.len()).filter(fits).collect();
            Ok((searched, found))
        });
        let Some(Ok((recording, found))) = self.found.result() else { return };
        let (logs, palette) = (&recording.logs, Palette::of(ui));
        ui.horizontal(|ui| {
            if text_field(ui, "Filter the logs", "Filter by service, level or words", &mut self.filter, 260.0).changed()
            {
                ui.request_repaint();
            }
            ui.label(caption(format!("{} of {}", found.len(), logs.records.len())));
        });
        rows_ui(
            ui,
            &[("Time", 190.0), ("Service", 110.0), ("Level", 60.0), ("Message", 0.0)],
            found.len(),
            |at, row| {
                let record = &logs.records[found[at]];
                let colour = match record.level {
                    Level::Error => palette.bad,
                    Level::Warning => palette.fault,
                    Level::Info | Level::Debug => palette.secondary,
                };
                let message: String = logs.symbols[record.message].chars().take(2_000).collect();
                time_cell(row, record.time);
                row.col(|ui| drop(ui.label(&logs.symbols[record.service])));
                row.col(|ui| drop(ui.label(RichText::new(format!("{:?}", record.level)).small().color(colour))));
                let first = RichText::new(message.lines().next().unwrap_or_default()).monospace().size(12.0);
                row.col(|ui| {
                    drop(
                        ui.add(egui::Label::new(first).truncate().show_tooltip_when_elided(false))
                            .on_hover_text(&message),
                    )
                });
            },
        );
    }

    fn calls_ui(&mut self, ui: &mut Ui, recording: &Arc<Recording>, wake: &Wake) {
        let traced = recording.clone();
        self.graph
            .update(wake, Arc::as_ptr(recording).addr(), move || Ok((traced.clone(), CallGraph::of(&traced.spans))));
        let Some(Ok((_, graph))) = self.graph.result() else { return };
        ui.add(egui::Label::new(caption(format!("Services: {}", text::list(&graph.services, 12)))).wrap());
        let columns = [("Caller", 150.0), ("Callee", 150.0), ("Calls", 64.0), ("Failed", 64.0), ("Median", 80.0)];
        rows_ui(ui, &columns, graph.calls.len(), |at, row| {
            let call = &graph.calls[at];
            row.col(|ui| drop(ui.label(&call.caller)));
            row.col(|ui| drop(ui.label(&call.callee)));
            number_cell(row, &call.count.to_string());
            number_cell(row, &call.failures.to_string());
            number_cell(row, &text::quantity(call.median.as_secs_f64() * 1e3, Some(Unit::Milliseconds)));
        });
    }
}

fn time_cell(row: &mut egui_extras::TableRow<'_, '_>, time: Time) {
    let milliseconds = Time::from_nanos(time.nanos() / 1_000_000 * 1_000_000);
    row.col(|ui| drop(ui.label(RichText::new(milliseconds.to_string()).monospace().size(12.0))));
}

/// A column of no width takes the rest, and in a table without one those after the second hold numbers.
fn rows_ui(
    ui: &mut Ui,
    columns: &[(&str, f32)],
    count: usize,
    mut cells: impl FnMut(usize, &mut egui_extras::TableRow<'_, '_>),
) {
    let (height, has_numbers) = (ui.available_height() - ROW, columns.iter().all(|(_, width)| *width > 0.0));
    ui.spacing_mut().interact_size.y = ROW;
    let column = |width: f32| if width > 0.0 { Column::exact(width) } else { Column::remainder() }.clip(true);
    let table = columns.iter().fold(table(ui, columns[1].0, height), |table, (_, width)| table.column(column(*width)));
    table
        .header(ROW, |mut row| {
            (0..columns.len()).for_each(|at| header_cell(&mut row, columns[at].0, has_numbers && at > 1))
        })
        .body(|body| body.rows(ROW, count, |mut row| cells(row.index(), &mut row)));
}
