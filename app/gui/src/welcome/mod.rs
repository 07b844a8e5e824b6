//! The first screen: the demo, a file or a project.

use std::path::PathBuf;

use egui::{Button, Key, Ui};
use lucide_icons::Icon;
use shakedown_workbench::file_name;

use crate::theme;
use crate::widgets::{bar, button, caption, icon, primary, prose, section, text_field, well};

/// What the user can ask for on the first screen.
pub enum Message {
    TryDemo,
    SetUpDemo,
    Connect,
    Import,
    PickData,
    PickProject,
    Open(PathBuf),
}

#[derive(Default)]
pub struct WelcomeScreen {
    path: String,
}

impl WelcomeScreen {
    pub fn ui(&mut self, ui: &mut Ui, recent: &[PathBuf]) -> Option<Message> {
        let mut message = None;
        ui.add_space(24.0);
        ui.label(egui::RichText::new("Shakedown").font(theme::semibold(30.0)));
        prose(
            ui,
            egui::RichText::new("Did this change make your system worse at surviving faults, and where?").size(16.0),
        );
        let text =
            "A simulated web shop meets nine faults, before and after a change. One of them it no longer survives.";
        offer(ui, "See it work", text, |ui| {
            if primary(ui, Icon::Play, "Try the demo shop").clicked() {
                message = Some(Message::TryDemo);
            }
            if button(ui, Icon::SlidersHorizontal, "Choose the change and faults…").clicked() {
                message = Some(Message::SetUpDemo);
            }
        });
        let text = "Try faults on a Kubernetes cluster, on hosts or on local services. Or read last week's incident \
                    from your monitoring, and see which promises it broke.";
        offer(ui, "Work on a real system", text, |ui| {
            if button(ui, Icon::Crosshair, "Connect a target…").clicked() {
                message = Some(Message::Connect);
            }
            if button(ui, Icon::Plug, "Import a time range…").clicked() {
                message = Some(Message::Import);
            }
        });
        let text = "Test hypotheses on a table of KPIs (CSV, TSV or Parquet), compare the runs in a list, or run an \
                    experiment from its TOML file. You can also drop a file on this window.";
        offer(ui, "Bring your own files", text, |ui| {
            if button(ui, Icon::FileChartLine, "Open a data file…").clicked() {
                message = Some(Message::PickData);
            }
            if button(ui, Icon::FolderOpen, "Open a project…").clicked() {
                message = Some(Message::PickProject);
            }
            let field = text_field(ui, "Path of a file", "or type a path", &mut self.path, ui.available_width());
            if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !self.path.trim().is_empty() {
                message = Some(Message::Open(self.path.trim().into()));
            }
        });
        if !recent.is_empty() {
            ui.add_space(16.0);
            ui.label(section("Recent"));
            ui.spacing_mut().item_spacing.y = 0.0;
        }
        for path in recent {
            let row = |ui: &mut Ui| {
                let name = Button::new((icon(Icon::File), file_name(path))).frame_when_inactive(false);
                if ui.add(name).accessible_name(format!("Open {}", path.display())).clicked() {
                    message = Some(Message::Open(path.clone()));
                }
                ui.label(caption(path.parent().unwrap_or(path).display().to_string()));
            };
            bar(ui, row, |_| {});
        }
        message
    }
}

fn offer(ui: &mut Ui, title: &str, text: &str, buttons: impl FnOnce(&mut Ui)) {
    ui.add_space(8.0);
    well(ui).inner_margin(16).show(ui, |ui| {
        ui.take_available_width();
        ui.label(section(title));
        prose(ui, egui::RichText::new(text).weak());
        ui.horizontal(buttons);
    });
}
