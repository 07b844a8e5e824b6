//! The one list of commands, which feeds the menus, the shortcuts and the palette.

use egui::{Button, Key, KeyboardShortcut, MenuBar, Modifiers, ThemePreference, Ui, ViewportCommand};

use super::Shakedown;
use super::pages::Page;
use super::picker::Purpose;
use crate::demo::DemoScreen;
use crate::widgets::{caption, modal, search_ui, section};

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Open,
    NewProject,
    CopyProject,
    OpenScratch,
    Import,
    Quit,
    Connect,
    TryDemo,
    SetUpDemo,
    Stop,
    Home,
    List,
    Theme(ThemePreference),
    Palette,
    Help,
}

const fn control(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}

/// Each command with its menu, its name and its shortcut.
const ALL: [(Command, &str, &str, Option<KeyboardShortcut>); 17] = [
    (Command::Open, "File", "Open…", control(Key::O)),
    (Command::Import, "File", "Import a time range…", control(Key::I)),
    (Command::NewProject, "File", "New project…", None),
    (Command::CopyProject, "File", "Save the project as…", None),
    (Command::OpenScratch, "File", "Go to the scratch project", None),
    (Command::Quit, "File", "Quit", control(Key::Q)),
    (Command::Connect, "Experiment", "Connect a target…", control(Key::N)),
    (Command::TryDemo, "Experiment", "Run the demo", None),
    (Command::SetUpDemo, "Experiment", "Set up a demo…", None),
    (Command::Stop, "Experiment", "Stop what is running", control(Key::Period)),
    (Command::Home, "View", "First screen", None),
    (Command::List, "View", "Show or hide the project's list", control(Key::B)),
    (Command::Theme(ThemePreference::Light), "View", "Light theme", None),
    (Command::Theme(ThemePreference::Dark), "View", "Dark theme", None),
    (Command::Theme(ThemePreference::System), "View", "Follow the system's theme", None),
    (Command::Palette, "Help", "Find a command…", control(Key::K)),
    (Command::Help, "Help", "Keys and gestures", Some(KeyboardShortcut::new(Modifiers::NONE, Key::F1))),
];

const GESTURES: [(&str, &str); 8] = [
    ("Undo and redo an edit", "Ctrl+Z, Ctrl+Shift+Z"),
    ("The next step of a wizard", "Ctrl+Enter"),
    ("Larger and smaller text", "Ctrl+plus, Ctrl+minus"),
    ("Zoom a plot", "Ctrl and the wheel"),
    ("Pan a plot", "Drag it"),
    ("Show all of a plot", "Double-click it"),
    ("Explain a violation", "Click the verdict strip"),
    ("Move a threshold", "Drag its line"),
];

#[derive(Default)]
pub struct Commands {
    /// [`Command::Palette`] or [`Command::Help`], while its box is open.
    open: Option<Command>,
}

impl Commands {
    /// Draws the menus, then `right` at the far end, and returns the command that the user gave in any way.
    pub fn ui(&mut self, ui: &mut Ui, right: impl FnOnce(&mut Ui)) -> Option<Command> {
        let pressed = |keys: &KeyboardShortcut| ui.input_mut(|input| input.consume_shortcut(keys));
        let mut given = ALL.iter().find(|(.., keys)| keys.as_ref().is_some_and(pressed)).map(|entry| entry.0);
        let named =
            ALL.map(|(_, _, name, keys)| (name, keys.map(|keys| ui.format_shortcut(&keys)).unwrap_or_default()));
        MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().button_padding.x = 8.0;
            ui.spacing_mut().item_spacing.x = 0.0;
            for menu in ALL.chunk_by(|a, b| a.1 == b.1).map(|entries| entries[0].1) {
                ui.menu_button(menu, |ui| {
                    ui.spacing_mut().item_spacing.y = 0.0;
                    for (entry, (name, keys)) in ALL.iter().zip(&named).filter(|(entry, _)| entry.1 == menu) {
                        let is_set = entry.0 == Command::Theme(ui.options(|options| options.theme_preference));
                        if ui
                            .add(Button::new(*name).shortcut_text(keys).selected(is_set))
                            .accessible_name(*name)
                            .clicked()
                        {
                            given = Some(entry.0);
                        }
                    }
                });
            }
            ui.spacing_mut().item_spacing.x = 12.0;
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), right);
        });
        if let Some(open) = self.open {
            let modal = modal(ui, "commands", 460.0, |ui| match open {
                Command::Palette => given = search_ui(ui, "Find a command", &named).map(|at| ALL[at].0).or(given),
                _ => help_ui(ui, &named),
            });
            self.open = self.open.filter(|_| !modal.should_close() && given.is_none());
        }
        given
    }
}

fn help_ui(ui: &mut Ui, named: &[(&str, String)]) {
    ui.label(section("Keys and gestures"));
    egui::Grid::new("keys").spacing([24.0, 0.0]).show(ui, |ui| {
        let keys = named.iter().filter(|(_, keys)| !keys.is_empty()).map(|(name, keys)| (*name, keys.as_str()));
        for (name, how) in keys.chain(GESTURES) {
            ui.label(name);
            ui.weak(how);
            ui.end_row();
        }
    });
    ui.label(caption(concat!("Shakedown ", env!("CARGO_PKG_VERSION"), ". Press Esc to close.")));
}

impl Shakedown {
    pub(super) fn obey(&mut self, ui: &Ui, command: Command) {
        match command {
            Command::Open => self.picker.ask(Purpose::Open, &self.wake),
            Command::NewProject => self.picker.ask(Purpose::NewProject, &self.wake),
            Command::CopyProject => self.picker.ask(Purpose::CopyProject, &self.wake),
            Command::OpenScratch => self.open(&self.scratch.clone()),
            Command::Quit => ui.send_viewport_cmd(ViewportCommand::Close),
            Command::Connect => self.connect_target(),
            Command::TryDemo => self.try_demo(),
            Command::SetUpDemo => self.show(Page::Demo(DemoScreen::default())),
            Command::Stop => {
                self.run.iter_mut().for_each(|run| run.stop());
                self.telemetry.as_ref().inspect(|telemetry| telemetry.stop());
            }
            Command::Import => self.open_telemetry(),
            Command::List => self.shows_list = Some(!self.is_list_shown(ui)),
            Command::Home => self.show(Page::default()),
            Command::Theme(theme) => ui.set_theme(theme),
            Command::Palette | Command::Help => self.commands.open = Some(command),
        }
    }
}
