//! A window without a screen, and what a user can do to it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Key, Modifiers, Pos2, Role};
use egui_kittest::kittest::{NodeT, Queryable, by};
use egui_kittest::{Harness, Node};
use shakedown_gui::{Setup, Shakedown};

/// Only a window that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Window {
    pub harness: Harness<'static, Shakedown>,
}

/// Writes a table whose latency is 100 ms, but 400 ms for `slow` seconds from the 40th on.
pub fn latency_table(folder: &Path, slow: u32) -> PathBuf {
    let row = |at: u32| format!("{at},{},{},0\n", at % 7, if (40..40 + slow).contains(&at) { 400 } else { 100 });
    let path = folder.join("monday.csv");
    let text = format!("time,queue,checkout_latency_ms,errors\n{}", (0..180).map(row).collect::<String>());
    std::fs::write(&path, text).expect("the folder is writable");
    path
}

impl Window {
    /// Keeps its work in `folder`.
    pub fn open(folder: &Path, file: Option<PathBuf>) -> Self {
        let setup = Setup { scratch: folder.join("scratch.shakedown"), file, has_file_dialogs: false };
        let builder = Harness::builder().with_size([1280.0, 800.0]).with_context_setup(shakedown_gui::install_theme);
        Self { harness: builder.build_eframe(|creation| Shakedown::new(creation, setup)) }
    }

    /// Every name and text on the screen, a line each.
    pub fn text(&self) -> String {
        let all = self.harness.query_all(by().predicate(|_| true));
        let texts = all.flat_map(|node| [node.accesskit_node().label(), node.value()]).flatten();
        texts.map(|text| text + "\n").collect()
    }

    /// Lets frames pass until `text` is on the screen.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |window| window.text().contains(text))
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, is_there: impl Fn(&Self) -> bool) -> &mut Self {
        let start = Instant::now();
        self.harness.step();
        while !is_there(self) {
            assert!(start.elapsed() < PATIENCE, "waited in vain for {what:?}; the window shows:\n{}", self.text());
            std::thread::sleep(Duration::from_millis(5));
            self.harness.step();
        }
        self.harness.run_steps(2);
        self
    }

    fn find<'a>(&'a self, name: &'a str) -> Option<Node<'a>> {
        self.harness.query_all_by_label(name).rfind(|node| node.accesskit_node().role() != Role::Label)
    }

    #[track_caller]
    pub fn control<'a>(&'a mut self, name: &'a str) -> Node<'a> {
        self.until(name, |window| window.find(name).is_some()).find(name).expect("it was there a moment ago")
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) -> &mut Self {
        self.control(name).scroll_to_me();
        self.control(name).click();
        self.harness.run_steps(2);
        self
    }

    /// Replaces what the field `name` holds.
    #[track_caller]
    pub fn fill(&mut self, name: &str, text: &str) -> &mut Self {
        self.control(name).focus();
        self.harness.run_steps(2);
        self.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.control(name).type_text(text);
        self.harness.run_steps(2);
        self
    }

    pub fn press(&mut self, key: Key) -> &mut Self {
        self.harness.key_press(key);
        self.harness.run_steps(2);
        self
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) -> &mut Self {
        self.harness.hover_at(from);
        self.harness.drag_at(from);
        (1..=10u8).for_each(|step| self.harness.hover_at(from.lerp(to, f32::from(step) / 10.0)));
        self.harness.drop_at(to);
        self.harness.run_steps(2);
        self
    }

    /// Answers the question for a path.
    #[track_caller]
    pub fn give(&mut self, path: &Path) -> &mut Self {
        self.fill("Path", &path.display().to_string()).press(Key::Enter)
    }

    /// The text of the hypothesis that is being edited.
    #[track_caller]
    pub fn claim(&mut self) -> String {
        self.control("Formula or sentence").value().unwrap_or_default()
    }
}
