//! A game day while it goes on: a switch for each fault, and a field for notes.

use std::path::PathBuf;

use egui::{Key, Label, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::Experiment;
use shakedown_workbench::store::Project;
use shakedown_workbench::{ActName, ActState, Baton, Cue, Error, GameDay, Job, Launch, News, Wake, menu};

use super::monitor::{Monitor, state_ui};
use crate::widgets::{bar, icon, section, text_field, well};

pub struct Day {
    pub job: Option<Job<GameDay, News>>,
    baton: Baton,
    note: String,
}

impl Day {
    pub fn start(launch: Launch, project: PathBuf, wake: &Wake) -> Self {
        let (baton, cues) = Baton::new();
        let job = Job::spawn(wake, move |reporter| {
            launch.lead(Some(&Project::open(&project)?), cues, &reporter.cancel, |news| reporter.report(news))
        });
        Self { job: Some(job), baton, note: String::new() }
    }

    pub fn end_faults(&self) {
        self.baton.cue(Cue::EndAll);
    }

    /// Takes in what the job has reported, and returns its result once.
    pub fn update(&mut self, experiment: &Experiment, monitor: &mut Monitor) -> Option<Result<GameDay, Error>> {
        let latest = self.job.iter().flat_map(Job::progress).filter_map(|news| monitor.note(news)).last();
        latest.inspect(|recording| monitor.plot("So far".to_owned(), experiment, None, recording));
        Job::finished(&mut self.job)
    }

    pub fn ui(&mut self, ui: &mut Ui, experiment: &Experiment, monitor: &Monitor) {
        ui.label(section("Faults"));
        menu(experiment).iter().enumerate().for_each(|(position, name)| self.row_ui(ui, position, name, monitor));
        ui.add_space(12.0);
        ui.label(section("Notes"));
        let field =
            text_field(ui, "Note", "What do you see? Enter notes it with the time", &mut self.note, f32::INFINITY);
        if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
            self.send_note();
            field.request_focus();
        }
    }

    /// Keeps what is typed into the field.
    pub fn send_note(&mut self) {
        let note = std::mem::take(&mut self.note);
        if !note.trim().is_empty() {
            self.baton.cue(Cue::Note(note.trim().to_owned()));
        }
    }

    fn row_ui(&self, ui: &mut Ui, position: usize, name: &ActName, monitor: &Monitor) {
        let state = monitor.state_of(name).map(|(state, _)| state);
        let switch = |ui: &mut Ui| {
            let (symbol, verb, cue) = match state {
                None => (Icon::Play, "Start", Some(Cue::Start(position))),
                Some(ActState::Requested(_) | ActState::Active) => (Icon::Square, "End", Some(Cue::End(position))),
                Some(_) => (Icon::Square, "End", None),
            };
            let button = ui.add_enabled(cue.is_some(), egui::Button::new((icon(symbol), verb)));
            let button = button.on_disabled_hover_text("It is being undone.");
            let is_clicked = button.accessible_name(format!("{verb} {}", name.name)).clicked();
            cue.filter(|_| is_clicked).into_iter().for_each(|cue| self.baton.cue(cue));
        };
        let title = |ui: &mut Ui| {
            state.inspect(|state| state_ui(ui, state, name.is_fault));
            ui.add(Label::new(&name.name));
        };
        well(ui).inner_margin([8, 4]).show(ui, |ui| bar(ui, title, switch));
    }
}
