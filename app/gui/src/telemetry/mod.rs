//! The source wizard: connect to a source, choose its KPIs, and import a range of time.

mod connection;
mod import;
mod preview;
mod queries;
mod range;
mod session;

use std::path::Path;

use egui::util::undoer::Undoer;
use egui::{Button, Key, Modifiers, Ui};
use import::ImportStep;
pub use import::Unsaved;
use lucide_icons::Icon;
use range::RangeFields;
use session::Session;
use shakedown_workbench::Wake;
use shakedown_workbench::definitions::source::{Source, SourceKind, Telemetry};
use shakedown_workbench::telemetry::Imported;

use crate::widgets::{
    Autosave, bar, button, caption, foot, history_ui, icon_button, left_side, primary, progress_bar, right_side,
    scrolled, section,
};

/// What the user can ask for in the wizard.
pub enum Message {
    Save,
    PickDashboard,
    Export(Telemetry),
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Connect,
    Choose,
    Import,
}

const STEPS: [(Step, &str); 3] =
    [(Step::Connect, "1  Connect"), (Step::Choose, "2  Choose KPIs"), (Step::Import, "3  Import")];

fn is_blank(source: &Source) -> bool {
    source.address.is_empty() && source.kpis.is_empty() && !source.kind.is_cluster()
}

pub struct TelemetryScreen {
    telemetry: Telemetry,
    /// One for each source, in the same order.
    sessions: Vec<Session>,
    selected: usize,
    step: Step,
    range: RangeFields,
    import: ImportStep,
    /// What the project was last given.
    saved: Telemetry,
    autosave: Autosave,
    history: Undoer<Telemetry>,
}

impl TelemetryScreen {
    /// Nothing is asked of any source, and no token command is run, until the user says so.
    pub fn new(stored: Telemetry) -> Self {
        let (sessions, (range, import)) =
            (stored.sources.iter().map(|_| Session::default()).collect(), Default::default());
        let mut history = Undoer::default();
        if !stored.sources.is_empty() {
            history.add_undo(&stored);
        }
        let step = if stored.sources.is_empty() { Step::Connect } else { Step::Import };
        Self {
            telemetry: stored.clone(),
            sessions,
            selected: 0,
            step,
            range,
            import,
            saved: stored,
            autosave: Autosave::default(),
            history,
        }
    }

    /// Adds sources and services' names. A source takes the place of one that has its name.
    pub fn add(&mut self, other: Telemetry) {
        for source in other.sources {
            let blank = self.telemetry.sources.iter().position(is_blank);
            let known = self.telemetry.sources.iter().position(|known| known.name == source.name).or(blank);
            self.selected = known.unwrap_or_else(|| self.push());
            (self.telemetry.sources[self.selected], self.step) = (source, Step::Connect);
        }
        self.range.refresh();
        self.telemetry.services.0.extend(other.services.0);
        if self.telemetry.sources.is_empty() {
            self.push();
        }
    }

    fn push(&mut self) -> usize {
        let mut source = Source::new(SourceKind::Prometheus, "");
        source.name = self.telemetry.free_name(&source.name);
        self.telemetry.sources.push(source);
        self.sessions.push(Session::default());
        self.sessions.len() - 1
    }

    pub fn add_dashboard(&mut self, path: &Path, wake: &Wake) {
        self.sessions[self.selected].read_dashboard(path, wake);
    }

    /// What the project was last given and what it is to be given now, if the two differ.
    ///
    /// A source that is not valid may hold a secret in the wrong place, so the project keeps its last valid state.
    pub fn take_unsaved(&mut self) -> Option<(Telemetry, Telemetry)> {
        self.autosave.take();
        let valid = self.telemetry.valid_part(&self.saved);
        (valid != self.saved).then(|| (std::mem::replace(&mut self.saved, valid.clone()), valid))
    }

    /// Where to put back an import that could not be saved.
    pub fn unsaved(&self) -> Unsaved {
        self.import.unsaved.clone()
    }

    pub fn stop(&self) {
        self.import.stop();
    }

    /// How far an import has come, while there is one.
    pub fn progress(&self) -> Option<(f32, String)> {
        self.import.progress()
    }

    /// Returns an import's result once, with the name that it is to have.
    pub fn update(&mut self) -> Option<Result<(String, Imported), String>> {
        self.import.update()
    }

    pub fn ui(&mut self, ui: &mut Ui, wake: &Wake) -> Option<Message> {
        let before = self.telemetry.clone();
        let mut message = self.head_ui(ui);
        let interval = self.range.interval();
        for (session, source) in self.sessions.iter_mut().zip(&mut self.telemetry.sources) {
            session.update(source, interval, wake);
        }
        foot(ui, |ui| self.foot_ui(ui, wake));
        left_side(ui, "source form", 0.44, 400.0..=520.0, |ui| {
            scrolled(ui, |ui| {
                let (source, session) = (&mut self.telemetry.sources[self.selected], &mut self.sessions[self.selected]);
                match self.step {
                    Step::Connect => {
                        let kind = ui.push_id(self.selected, |ui| connection::ui(ui, source, session, wake)).inner;
                        kind.inspect(|kind| self.telemetry.change_kind(self.selected, *kind));
                    }
                    Step::Choose => message = queries::ui(ui, source, session, interval, wake).or(message.take()),
                    Step::Import => self.import.form_ui(ui, &self.telemetry),
                }
            });
        });
        right_side(ui, |ui| {
            let (sources, session) = (&self.telemetry.sources, &mut self.sessions[self.selected]);
            if self.step == Step::Import {
                let tested: Vec<bool> =
                    self.sessions.iter().zip(sources).map(|(it, source)| it.probe(source).is_some()).collect();
                self.import.estimate_ui(ui, &mut self.telemetry, &tested, interval, wake);
            } else {
                preview::ui(ui, &sources[self.selected], session, &self.telemetry.services, interval, wake);
            }
        });
        message.or(self.autosave.is_due(ui, self.telemetry != before).then_some(Message::Save))
    }

    fn head_ui(&mut self, ui: &mut Ui) -> Option<Message> {
        let (mut message, mut step) = (None, self.step);
        let title = |ui: &mut Ui| {
            ui.label(section("Import a time range"));
            ui.add_space(16.0);
            STEPS.into_iter().for_each(|(it, name)| drop(ui.selectable_value(&mut step, it, name)));
        };
        bar(ui, title, |ui| {
            if button(ui, Icon::Download, "Export as TOML…").on_hover_text("For shakedown record --sources").clicked()
            {
                message = Some(Message::Export(self.telemetry.valid_part(&self.saved)));
            }
            if button(ui, Icon::Plus, "Add a source").clicked() {
                self.selected = self.push();
            }
            if let Some(other) = history_ui(ui, &mut self.history, &self.telemetry) {
                self.sessions.resize_with(other.sources.len(), Session::default);
                (self.selected, self.telemetry) = (self.selected.min(other.sources.len().saturating_sub(1)), other);
                self.add(Telemetry::default());
            }
        });
        let is_new = is_blank(&self.telemetry.sources[self.selected]);
        self.step = if is_new && step == self.step { Step::Connect } else { step };
        self.range.ui(ui);
        if self.step != Step::Import {
            self.tabs_ui(ui);
        }
        ui.separator();
        message
    }

    fn tabs_ui(&mut self, ui: &mut Ui) {
        ui.horizontal_wrapped(|ui| {
            ui.label(caption("Source"));
            for (position, source) in self.telemetry.sources.iter().enumerate() {
                let tab = ui.add(Button::selectable(position == self.selected, &source.name));
                if tab.accessible_name(format!("Show {}", source.name)).clicked() {
                    self.selected = position;
                }
            }
            if icon_button(ui, Icon::Trash2, &format!("Remove {}", self.telemetry.sources[self.selected].name))
                .clicked()
            {
                self.telemetry.sources.remove(self.selected);
                self.sessions.remove(self.selected);
                self.selected = self.selected.saturating_sub(1);
                self.add(Telemetry::default());
            }
        });
    }

    fn foot_ui(&mut self, ui: &mut Ui, wake: &Wake) {
        let has_kpis = self.telemetry.sources[self.selected].kind.has_kpis();
        let middle = |beyond| if has_kpis { Step::Choose } else { beyond };
        let (back, next) = match self.step {
            Step::Connect => (None, Some(middle(Step::Import))),
            Step::Choose => (Some(Step::Connect), Some(Step::Import)),
            Step::Import => (Some(middle(Step::Connect)), None),
        };
        let is_keyed = ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
        let progress = self.progress();
        let unsaved = self.telemetry.sources.iter().filter(|source| !is_blank(source));
        let problem =
            unsaved.filter_map(|it| Some((it.name.clone(), it.without_blank_queries().check().err()?))).next();
        let words = |ui: &mut Ui| {
            if let Some((name, problem)) = problem {
                ui.colored_label(ui.visuals().error_fg_color, format!("{name} is not saved like this: {problem}."));
            }
            if let Some((share, words)) = &progress {
                progress_bar(ui, *share, 240.0);
                ui.label(caption(words));
            }
        };
        bar(ui, words, |ui| {
            match next {
                Some(next) if primary(ui, Icon::ArrowRight, "Next").clicked() || is_keyed => {
                    let (source, session) = (&self.telemetry.sources[self.selected], &mut self.sessions[self.selected]);
                    if session.probe(source).is_none() && !session.is_testing() {
                        session.test(source, wake);
                    }
                    self.step = next;
                    self.range.refresh();
                }
                Some(_) => {}
                None if progress.is_some() => _ = button(ui, Icon::Square, "Stop").clicked().then(|| self.stop()),
                None if primary(ui, Icon::Download, "Import").clicked() || is_keyed => {
                    // What is shown is what is read, but a metrics page has no past to read.
                    if self.telemetry.sources.iter().any(|source| source.kind == SourceKind::Scrape) {
                        self.range.refresh();
                    }
                    self.import.start(&self.telemetry, self.range.parsed(), wake);
                }
                None => {}
            }
            self.step = back.filter(|_| button(ui, Icon::ArrowLeft, "Back").clicked()).unwrap_or(self.step);
        });
    }
}
