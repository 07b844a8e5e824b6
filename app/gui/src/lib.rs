//! The window: a thin front over the use cases of `shakedown-workbench`.
//!
//! Start at [`run`]. Each screen has a folder, holds only the state of its view, and tells what the user asked for in
//! messages of its own, which `app` carries out after drawing. Whatever takes time runs as a job, off this thread.

mod app;
mod demo;
mod hypothesis;
mod plot;
mod records;
mod run;
mod setup;
mod telemetry;
mod theme;
mod verdict;
mod welcome;
mod widgets;

use std::path::PathBuf;

pub use app::{Setup, Shakedown};
use shakedown_workbench::{scratch_project, stop_acting};
pub use theme::install as install_theme;

/// Opens the window, with `file` in it, and returns when the user closes it.
pub fn run(file: Option<PathBuf>) -> Result<(), String> {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../../icons/shakedown.png"));
    let viewport = egui::ViewportBuilder::default()
        .with_title("Shakedown")
        .with_app_id("shakedown")
        .with_icon(icon.map_err(|error| error.to_string())?)
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([960.0, 600.0]);
    let scratch = scratch_project().map_err(|error| error.to_string())?;
    let persistence_path = Some(scratch.with_file_name("window.ron"));
    let options = eframe::NativeOptions { viewport, persistence_path, ..Default::default() };
    let setup = Setup { scratch, file, has_file_dialogs: true };
    let create = |creation: &eframe::CreationContext<'_>| -> Box<dyn eframe::App> {
        close_on_signal(creation.egui_ctx.clone());
        Box::new(Shakedown::new(creation, setup))
    };
    let outcome = eframe::run_native("Shakedown", options, Box::new(|creation| Ok(create(creation))));
    stop_acting();
    outcome.map_err(|error| match error {
        // Before its cause, this one names a line of winit's source, which is of no use to anyone who reads it.
        eframe::Error::WinitEventLoop(error) => error.to_string().rsplit(": ").next().unwrap_or_default().to_owned(),
        other => other.to_string(),
    })
}

/// Ctrl-C and the signal to end undo every fault, even while the window draws nothing, and then close it.
fn close_on_signal(context: egui::Context) {
    let close = move || {
        stop_acting();
        for _ in 0..50 {
            context.send_viewport_cmd(egui::ViewportCommand::Close);
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        std::process::exit(130);
    };
    ctrlc::set_handler(close).ok();
}
