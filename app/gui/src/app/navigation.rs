//! The panel on the left: what the project holds.

use egui::{Frame, Label, Rect, RichText, ScrollArea, Ui, UiBuilder, Vec2};
use lucide_icons::Icon;
use shakedown_workbench::store::Project;
use shakedown_workbench::{Entry, Item, remove};

use super::Shakedown;
use super::commands::Command;
use super::pages::Page;
use crate::theme::{self, Palette};
use crate::widgets::{ask, badge, caption, clickable, emphasis, icon, icon_button, prose};

#[derive(Default)]
pub struct Navigation {
    /// What the user is being asked about removing.
    doomed: Option<Entry>,
}

fn group(item: Item) -> &'static str {
    match item {
        Item::Experiment(_) => "Experiments",
        Item::Comparison(_) => "Comparisons",
        Item::Recording(_) => "Recordings",
    }
}

fn row(ui: &mut Ui, name: &str, is_selected: bool, content: impl FnOnce(&mut Ui)) -> egui::Response {
    let fill = if is_selected { Palette::of(ui).selection } else { Palette::of(ui).panel };
    clickable(ui, name, Frame::new().fill(fill).corner_radius(theme::CORNER).inner_margin([8, 6]), content)
}

fn link(ui: &mut Ui, symbol: Icon, name: &str, is_selected: bool) -> bool {
    let content = |ui: &mut Ui| drop(ui.horizontal(|ui| (ui.label(icon(symbol)), ui.label(name))));
    row(ui, &format!("Go to {name}"), is_selected, content).clicked()
}

impl Shakedown {
    pub(super) fn navigation_ui(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 2.0;
        if link(ui, Icon::House, "Start", matches!(self.page, Page::Welcome(_))) {
            self.obey(ui, Command::Home);
        }
        if link(ui, Icon::Plug, "Sources", matches!(self.page, Page::Telemetry)) {
            self.open_telemetry();
        }
        let is_shown = matches!(self.page, Page::Setup);
        if self.setup.is_some() && self.draft_item().is_none() && link(ui, Icon::Crosshair, "Set-up", is_shown) {
            self.return_to_setup();
        }
        if self.is_running() && link(ui, Icon::Activity, "Running", matches!(self.page, Page::Run)) {
            self.show(Page::Run);
        }
        ui.separator();
        let (shown, mut opened) = (self.shown_item(), None);
        let (mut doomed, can_remove) = (None, !self.is_running());
        let name = Frame::new()
            .inner_margin([8, 4])
            .show(ui, |ui| ui.add(Label::new(emphasis(self.project_name())).truncate()));
        name.inner.on_hover_text(self.project.display().to_string());
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let inset = Frame::new().inner_margin([8, 4]);
            if self.entries.is_empty() {
                inset.show(ui, |ui| {
                    prose(
                        ui,
                        caption("Nothing yet. Experiments, comparisons and hypotheses are kept here as you work."),
                    )
                });
            }
            for entries in self.entries.chunk_by(|a, b| group(a.item) == group(b.item)) {
                inset.show(ui, |ui| ui.label(caption(group(entries[0].item))));
                for entry in entries {
                    let content = |ui: &mut Ui| entry_ui(ui, entry);
                    let response = ui.push_id(entry.item, |ui| {
                        row(ui, &format!("Open {}", entry.name), shown == Some(entry.item), content)
                    });
                    opened = response.inner.clicked().then_some(entry.item).or(opened);
                    let rect = response.inner.rect;
                    if can_remove && (shown == Some(entry.item) || ui.rect_contains_pointer(rect)) {
                        let corner = Rect::from_min_max(rect.max - Vec2::splat(theme::ROW), rect.max);
                        let ui = &mut ui.new_child(UiBuilder::new().id_salt(("bin", entry.item)).max_rect(corner));
                        let is_clicked = icon_button(ui, Icon::Trash2, &format!("Remove {}", entry.name)).clicked();
                        doomed = is_clicked.then(|| entry.clone()).or(doomed.take());
                    }
                }
            }
        });
        opened.inspect(|item| self.open_item(*item));
        self.navigation.doomed = doomed.or(self.navigation.doomed.take());
        self.removal_ui(ui);
    }

    fn removal_ui(&mut self, ui: &mut Ui) {
        let Some(Entry { item, name, size, .. }) = self.navigation.doomed.clone() else { return };
        let loss = format!("Its {size} and its hypotheses are deleted from the project. This cannot be undone.");
        let Some(is_removed) = ask(ui, &format!("Remove \"{name}\"?"), &loss, ["Keep it", "Remove it"]) else { return };
        self.navigation.doomed = None;
        if is_removed {
            let project = self.project.clone();
            if self.shown_item() == Some(item) {
                self.show(Page::default());
            }
            if self.draft_item() == Some(item) {
                self.setup = None;
            }
            self.chore(None, move || remove(&Project::open(&project)?, item));
        }
    }
}

fn entry_ui(ui: &mut Ui, entry: &Entry) {
    ui.add(Label::new(RichText::new(&entry.name).size(13.0)).wrap());
    ui.horizontal(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        entry.summary.as_ref().inspect(|summary| badge(ui, summary.tone, RichText::new(&summary.title).small()));
        ui.label(caption(&entry.size));
    });
}
