//! From the check before launch to a clean target: runs, Stop, game days, and what a crash has left.

use std::path::Path;

use egui::{Key, ViewportEvent, ViewportId};
use shakedown_workbench::{ServedShop, ShopOptions};

use crate::driver::Window;

/// A window on an experiment whose fault is a file called `mark`, and whose undo fails while there is one called `stuck`.
fn open(folder: &Path, shop: &ServedShop, duration: &str, kpi: &str) -> Window {
    let text = format!(
        r#"name = "Marks"
        repeats = 1
        target.kind = "local"
        schedule = {{ warm_up = "0s", calm = "2s", recovery = "0s" }}
        workload = {{ url = "{}/metrics", rate = 5 }}
        hypothesis = [{{ name = "It serves", claim = "eventually {kpi} > 0" }}]
        [[fault]]
        name = "Mark"
        kind = "command"
        inject = ["touch", "mark"]
        confirm = ["test", "-e", "mark"]
        undo = ["sh", "-c", "[ ! -e stuck ] && rm -f mark"]
        duration = "{duration}""#,
        shop.url()
    );
    std::fs::write(folder.join("x.toml"), text).expect("the folder is writable");
    Window::open(folder, Some(folder.join("x.toml")))
}

fn launch(window: &mut Window) -> &mut Window {
    window.click("Check and launch").sees("What is touched").click("Run on this machine");
    window.sees("Act on this machine?").click("Yes, act on it")
}

fn setting() -> (tempfile::TempDir, ServedShop) {
    (tempfile::tempdir().expect("a folder"), ServedShop::start(ShopOptions::default()).expect("a free port"))
}

#[test]
fn a_launch_is_checked_confirmed_and_judged() {
    let (folder, shop) = setting();
    let mut window = open(folder.path(), &shop, "2s", "client_throughput");
    window.click("Check and launch").sees("What is touched").fill("Finish by", "soon").sees("is no time to finish by");
    window.fill("Finish by", "2h").sees("invalid runs are repeated").click("Run on this machine").press(Key::Enter);
    assert!(!window.text().contains("Stop all faults"), "Enter must not launch");
    window.click("Yes, act on it").sees("Mark: active").sees("Verification timeline").sees("Holds\n");
    assert!(!folder.path().join("mark").exists());
}

#[test]
fn a_failed_check_is_shown_and_keeps_it_from_starting() {
    let (folder, shop) = setting();
    let mut window = open(folder.path(), &shop, "2s", "client_througput");
    window.click("Check and launch").sees("KPIs: failed").sees("client_throughput").click("Run on this machine");
    assert!(!window.text().contains("Act on"));
}

#[test]
fn stop_is_on_every_screen_and_closing_the_window_asks_first() {
    let (folder, shop) = setting();
    let mut window = open(folder.path(), &shop, "1h", "client_throughput");
    launch(&mut window).sees("Mark: active").click("Go to Start").sees("Try the demo shop");
    window.harness.input_mut().viewports.entry(ViewportId::ROOT).or_default().events.push(ViewportEvent::Close);
    window.sees("Stop and quit?").click("Keep running");
    assert!(folder.path().join("mark").exists());
    window.click("Stop all faults").sees("has ended");
    assert!(!folder.path().join("mark").exists() && !window.text().contains("Stop all faults"));
}

#[test]
fn a_failed_undo_stays_on_the_screen_across_a_restart_until_a_retry_succeeds() {
    let (folder, shop) = setting();
    let mut window = open(folder.path(), &shop, "1h", "client_throughput");
    std::fs::write(folder.path().join("stuck"), "").unwrap();
    launch(&mut window).sees("Mark: active").click("Stop all faults").sees("A launch has left this behind");
    drop(window);
    let mut window = Window::open(folder.path(), None);
    window.sees("By hand: ").click("Undo now").sees("Cause: ");
    std::fs::remove_file(folder.path().join("stuck")).unwrap();
    window.click("Retry").sees("Undone: Mark");
    assert!(!folder.path().join("mark").exists() && !window.text().contains("has left this behind"));
}

#[test]
fn a_game_day_is_led_by_hand_and_ends_as_a_recording_with_its_notes() {
    let (folder, shop) = setting();
    let mut window = open(folder.path(), &shop, "1s", "client_throughput");
    window.click("Game day").sees("What is touched").click("Begin on this machine").click("Yes, act on it");
    window.click("Start Mark").sees("Mark: active").fill("Note", "Nobody was paged").press(Key::Enter);
    window.sees("So far").click("Stop all faults").sees("Mark: undone").click("Start Mark").sees("End Mark");
    window.click("Finish").sees("Formula or sentence").sees("Nobody was paged");
    assert!(!folder.path().join("mark").exists());
}
