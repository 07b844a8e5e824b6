//! What is on every screen so that no fault is left behind: the Stop button, what a crash has left, and the question
//! before the window closes.

use egui::{Button, Context, Ui, ViewportCommand};
use lucide_icons::Icon;
use shakedown_workbench::signals::text;
use shakedown_workbench::{Job, Journals, Leftover, Remedy, Wake};

use super::Shakedown;
use crate::run::RunScreen;
use crate::theme::Palette;
use crate::widgets::{ask, bar, caption, emphasis, error, icon, primary};

/// The most leftovers that are spelt out.
const LISTED: usize = 3;

pub struct Safety {
    pub journals: Journals,
    job: Option<Job<Vec<Leftover>>>,
    remedy: Remedy,
    left: Vec<Leftover>,
    is_asked_to_forget: bool,
    closing: Closing,
}

#[derive(Clone, Copy, PartialEq)]
enum Closing {
    No,
    Asked,
    /// The window closes once everything is undone.
    Agreed,
}

impl Safety {
    pub fn new(journals: Journals, wake: &Wake) -> Self {
        let (left, remedy, closing) = (Vec::new(), Remedy::List, Closing::No);
        let mut safety = Self { journals, job: None, remedy, left, is_asked_to_forget: false, closing };
        safety.apply(Remedy::List, wake);
        safety
    }

    pub fn apply(&mut self, remedy: Remedy, wake: &Wake) {
        if self.job.is_none() || self.remedy == Remedy::List {
            let journals = self.journals.clone();
            (self.job, self.remedy) = (Some(Job::spawn(wake, move |_| journals.recover(remedy))), remedy);
        }
    }

    pub fn has_leftovers(&self) -> bool {
        !self.left.is_empty()
    }

    /// A failure is worth staying for.
    pub fn stay_open(&mut self) {
        self.closing = Closing::No;
    }
}

impl Shakedown {
    pub(super) fn follow_safety(&mut self, context: &Context) {
        match Job::finished(&mut self.safety.job) {
            Some(Ok(_)) if self.safety.remedy == Remedy::Forget => self.safety.left.clear(),
            Some(Ok(found)) => {
                let undone = text::list(found.iter().filter(|it| it.undone).map(Leftover::title), LISTED);
                (!undone.is_empty()).then(|| self.chore(Some(format!("Undone: {undone}")), || Ok(())));
                self.safety.left = found.into_iter().filter(|leftover| !leftover.undone).collect();
            }
            Some(Err(failure)) => self.status.fail(failure.to_string()),
            None => {}
        }
        let is_acting = self.run.as_ref().and_then(RunScreen::faults).is_some();
        if is_acting && context.input(|input| input.viewport().close_requested()) {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            self.safety.closing = if self.safety.closing == Closing::No { Closing::Asked } else { self.safety.closing };
        } else if !is_acting && std::mem::replace(&mut self.safety.closing, Closing::No) == Closing::Agreed {
            context.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    /// The right end of the menu bar.
    pub(super) fn stop_ui(run: &mut Option<RunScreen>, ui: &mut Ui) {
        let Some((run, (faults, is_stopping))) = run.as_mut().and_then(|run| run.faults().map(|it| (run, it))) else {
            return;
        };
        let Palette { bad, content, .. } = *Palette::of(ui);
        if is_stopping {
            let what =
                if faults > 0 { format!("undoing {}", text::count(faults, "fault")) } else { "restoring".to_owned() };
            ui.label(emphasis(format!("Stopping: {what}")).color(bad));
            return;
        }
        let words = format!("Stop all faults ({faults})");
        let stop = Button::new((icon(Icon::OctagonX).color(content), emphasis(words).color(content))).fill(bad);
        if ui.add(stop).accessible_name("Stop all faults").on_hover_text("Ctrl+.").clicked() {
            run.stop();
        }
        ui.add(egui::Label::new(caption(run.site())).truncate());
    }

    pub(super) fn leftovers_ui(&mut self, ui: &mut Ui) {
        let Safety { left, job, remedy, .. } = &self.safety;
        let (is_undoing, has_failed) = (job.is_some() && *remedy == Remedy::Undo, *remedy == Remedy::Undo);
        let lines: Vec<_> = left.iter().take(LISTED).flat_map(Leftover::lines).collect();
        let more = (left.len() > LISTED).then(|| format!("\nand {} more", left.len() - LISTED));
        let words = format!(
            "A launch has left this behind, and it may still hold.\n{}{}",
            lines.join("\n"),
            more.unwrap_or_default()
        );
        let mut undoes = false;
        bar(
            ui,
            |ui| drop(ui.vertical(|ui| error(ui, &words))),
            |ui| match is_undoing {
                true => drop((ui.label("Undoing…"), ui.spinner())),
                false => {
                    undoes = primary(ui, Icon::Undo2, if has_failed { "Retry" } else { "Undo now" }).clicked();
                    self.safety.is_asked_to_forget |= has_failed && ui.button("Forget…").clicked();
                }
            },
        );
        undoes.then(|| self.safety.apply(Remedy::Undo, &self.wake));
    }

    pub(super) fn questions_ui(&mut self, ui: &mut Ui) {
        if self.safety.is_asked_to_forget {
            let why = "Shakedown will no longer try to undo it. Go on only if you have seen to it by hand.";
            if let Some(forgets) = ask(ui, "Forget what was left behind?", why, ["Keep it", "Forget it"]) {
                self.safety.is_asked_to_forget = false;
                forgets.then(|| self.safety.apply(Remedy::Forget, &self.wake));
            }
        }
        if let Some(run) = self.run.as_mut().filter(|_| self.safety.closing == Closing::Asked) {
            let why = format!(
                "Shakedown is acting on {}. It undoes all of it first, and keeps what is finished.",
                run.site()
            );
            match ask(ui, "Stop and quit?", &why, ["Keep running", "Stop, undo and quit"]) {
                Some(true) => {
                    run.finish();
                    self.safety.closing = Closing::Agreed;
                }
                Some(false) => self.safety.closing = Closing::No,
                None => {}
            }
        }
    }
}
