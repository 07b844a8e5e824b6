//! What is going on at the target: the acts that hold, the KPIs as they come, and the log of events.

use std::collections::{BTreeMap, VecDeque};

use egui::{Label, RichText, ScrollArea, Ui};
use lucide_icons::Icon;
use shakedown_workbench::definitions::{Experiment, Role, RunKey};
use shakedown_workbench::draft::likeliest_kpi;
use shakedown_workbench::plot::{Chart, TimeAxis};
use shakedown_workbench::signals::{Recording, Time};
use shakedown_workbench::{ActName, ActState, News};

use crate::plot::View;
use crate::theme::Palette;
use crate::widgets::{caption, icon, section, well};

/// The most lines of the log that are kept on the screen.
const MOST_LINES: usize = 300;

#[derive(Default)]
pub struct Monitor {
    /// Each act that is not undone, and since when it is in its state.
    acts: BTreeMap<ActName, (ActState, Time)>,
    log: VecDeque<(String, String)>,
    /// The run that is under way or ended last: what it is, and its KPIs.
    plots: Option<(String, TimeAxis, Vec<Chart>)>,
    view: View,
}

impl Monitor {
    pub fn say(&mut self, time: Time, words: String) {
        self.log.push_back((time.of_day(), words));
        self.log.drain(..self.log.len().saturating_sub(MOST_LINES));
    }

    /// Takes in `news`, and hands back the KPIs if that is what it is.
    pub fn note(&mut self, news: News) -> Option<Recording> {
        news.line().into_iter().for_each(|(time, words)| self.say(time, words));
        match news {
            News::Act(_, name, ActState::Undone) => drop(self.acts.remove(&name)),
            News::Act(time, name, state) => drop(self.acts.insert(name, (state, time))),
            News::Live(recording) => return Some(*recording),
            News::Said(..) => {}
        }
        None
    }

    /// Plots a run, or without a `key` a game day.
    pub fn plot(&mut self, title: String, experiment: &Experiment, key: Option<RunKey>, recording: &Recording) {
        let axis = TimeAxis::as_planned(recording, experiment, key);
        let kpi = |role| likeliest_kpi(recording, &experiment.kpi_rules(), role);
        let mut kpis: Vec<_> = [Role::Latency, Role::Errors].into_iter().filter_map(kpi).collect();
        kpis.dedup();
        let charts = kpis.into_iter().filter_map(|kpi| Chart::of_kpi(recording, kpi, axis.origin));
        let charts: Vec<_> = charts.map(|chart| chart.of_version(key.map(|key| key.side))).collect();
        if !charts.is_empty() {
            self.plots = Some((title, axis, charts));
        }
    }

    pub fn state_of(&self, name: &ActName) -> Option<&(ActState, Time)> {
        self.acts.get(name)
    }

    /// How many faults may hold.
    pub fn faults(&self) -> usize {
        self.acts.keys().filter(|name| name.is_fault).count()
    }

    pub fn has_plots(&self) -> bool {
        self.plots.is_some()
    }

    pub fn acts_ui(&self, ui: &mut Ui) {
        ui.label(section("On the target now"));
        for (name, (state, _)) in &self.acts {
            ui.horizontal(|ui| {
                state_ui(ui, state, name.is_fault);
                ui.add(Label::new(&name.name).truncate());
            });
        }
        if self.acts.is_empty() {
            ui.weak("The baseline, with no fault.");
        }
    }

    pub fn plots_ui(&mut self, ui: &mut Ui) {
        let Some((title, axis, charts)) = &self.plots else { return };
        ui.add(Label::new(section(title)).truncate());
        self.view.show(ui, "Latest run", axis, |ui, stack| {
            charts.iter().for_each(|chart| _ = stack.chart_ui(ui, chart, 130.0));
        });
    }

    pub fn log_ui(&self, ui: &mut Ui) {
        ui.label(section("Events"));
        well(ui).show(ui, |ui| {
            let area = ScrollArea::vertical().id_salt("events").max_height(160.0).min_scrolled_height(160.0);
            area.auto_shrink([false, true]).stick_to_bottom(true).show(ui, |ui| {
                ui.spacing_mut().interact_size.y = 0.0;
                ui.spacing_mut().item_spacing.y = 4.0;
                for (time, words) in &self.log {
                    ui.horizontal_top(|ui| {
                        ui.label(RichText::new(time).monospace().weak());
                        ui.add(Label::new(words).wrap().selectable(true));
                    });
                }
                if self.log.is_empty() {
                    ui.label(caption("Nothing has happened yet."));
                }
            });
        });
    }
}

/// An act's state as an icon and a word.
pub fn state_ui(ui: &mut Ui, state: &ActState, is_fault: bool) {
    let palette = Palette::of(ui);
    let (symbol, colour, word) = match state {
        ActState::Requested(_) => (Icon::Hourglass, palette.secondary, "Requested"),
        ActState::Active if is_fault => (Icon::Zap, palette.fault, "Active"),
        ActState::Active => (Icon::Rocket, palette.accent, "In place"),
        ActState::Undoing | ActState::Undone => (Icon::Undo2, palette.secondary, "Undoing"),
        ActState::Stuck(_) => (Icon::OctagonX, palette.bad, "Not undone"),
    };
    ui.label(icon(symbol).color(colour));
    ui.label(RichText::new(word).color(colour));
}
