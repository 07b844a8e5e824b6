//! The runs of an experiment, by fault and version, each with its state.

use std::collections::HashMap;

use egui::{Grid, Ui};
use lucide_icons::Icon;
use shakedown_workbench::Progress;
use shakedown_workbench::definitions::{Experiment, RunKey};
use shakedown_workbench::signals::text;

use crate::theme::Palette;
use crate::widgets::{caption, icon};

/// With more repeats than this, a cell counts them and draws none.
const MOST_DRAWN: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Running,
    Earlier,
    Finished,
    Aborted,
    Invalid,
}

#[derive(Default)]
pub struct RunGrid {
    states: HashMap<RunKey, State>,
}

impl RunGrid {
    pub fn note(&mut self, progress: &Progress) {
        match progress {
            Progress::News(_) => {}
            Progress::Resumed(keys) => self.states.extend(keys.iter().map(|key| (*key, State::Earlier))),
            Progress::Started(key) => drop(self.states.insert(*key, State::Running)),
            Progress::Finished(run) => {
                let aborted = run.recording.abort().map(|_| State::Aborted);
                let mishap = aborted.or(run.recording.flaw().map(|_| State::Invalid));
                self.states.insert(run.key, mishap.unwrap_or(State::Finished));
            }
        }
    }

    /// How many runs ended before this start, and how many since.
    pub fn finished(&self) -> (usize, usize) {
        let count = |wanted: &[State]| self.states.values().filter(|state| wanted.contains(state)).count();
        (count(&[State::Earlier]), count(&[State::Finished, State::Aborted, State::Invalid]))
    }

    pub fn ui(&self, ui: &mut Ui, experiment: &Experiment) {
        Grid::new("runs").spacing([24.0, 0.0]).show(ui, |ui| {
            ui.label(caption("Fault"));
            experiment.sides().iter().for_each(|side| drop(ui.label(caption(text::capitalised(side.word())))));
            ui.end_row();
            for fault in experiment.fault_slots() {
                ui.label(experiment.fault_name(fault));
                for &side in experiment.sides() {
                    let states = (0..experiment.repeats).map(|repeat| self.states.get(&RunKey { fault, side, repeat }));
                    ui.horizontal(|ui| cell_ui(ui, states.map(Option::<&State>::copied).collect()));
                }
                ui.end_row();
            }
        });
    }
}

fn cell_ui(ui: &mut Ui, states: Vec<Option<State>>) {
    let palette = Palette::of(ui);
    if states.len() > MOST_DRAWN as usize {
        let ended = states.iter().flatten().filter(|state| **state != State::Running).count();
        ui.monospace(format!("{ended}/{}", states.len()));
        return;
    }
    ui.spacing_mut().item_spacing.x = 2.0;
    for state in states {
        // A finished run is no verdict yet, so it is not green.
        let (symbol, colour, word) = match state {
            None => (Icon::SquareDashed, palette.border, "waiting"),
            Some(State::Running) => (Icon::SquarePlay, palette.fault, "running"),
            Some(State::Earlier | State::Finished) => (Icon::SquareCheck, palette.accent, "finished"),
            Some(State::Aborted) => (Icon::SquareX, palette.bad, "aborted by a guard"),
            Some(State::Invalid) => (Icon::SquareSlash, palette.unsure, "invalid: the events say why"),
        };
        ui.label(icon(symbol).color(colour)).on_hover_text(word);
    }
}
