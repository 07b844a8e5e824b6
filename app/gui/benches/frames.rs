//! What a frame and an edit cost with a million samples of each KPI on the screen. Exits with 1 if a target is missed.

// The tests' driver, of which this needs only a part.
#[allow(dead_code)]
#[path = "../tests/window/driver.rs"]
mod driver;

use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use driver::Window;
use egui::{Key, Modifiers, vec2};

const SAMPLES: u64 = 1_000_000;
const FRAME: Duration = Duration::from_millis(8);
const EDIT: Duration = Duration::from_millis(100);

/// Each holds for the first level in place of `LEVEL`, and is violated for the second.
const CLAIMS: [(&str, &str, [u32; 2]); 4] = [
    ("threshold", "always latency_ms < LEVEL", [1_000, 145]),
    ("response", "Globally, if {latency_ms > LEVELms} then in response {latency_ms <= 140ms} within 2s.", [1_000, 140]),
    (
        "three KPIs",
        "always (queue > 40 and errors < 2 -> historically[0s,60s] mean(latency_ms, 30s) < LEVEL)",
        [1_000, 99],
    ),
    ("percentile", "always percentile(latency_ms, 95, 60s) < LEVEL", [1_000, 145]),
];

fn write_table(path: &std::path::Path) -> std::io::Result<()> {
    let mut file = std::io::BufWriter::new(std::fs::File::create(path)?);
    writeln!(file, "time,latency_ms,queue,errors")?;
    for second in 0..SAMPLES {
        let noise = |salt: u64, most: u64| {
            let mixed = (second * 3 + salt).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            ((mixed ^ (mixed >> 31)).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 33) % most
        };
        let spike = if second % 50_000 < 200 { 400 } else { 0 };
        writeln!(file, "{second},{}.{},{},{}", 50 + spike + noise(0, 100), noise(1, 997), noise(1, 50), noise(2, 3))?;
    }
    file.flush()
}

/// The time of the window's thread for one frame: input, layout, the accessibility tree and tessellation.
fn frame(window: &mut Window) -> Duration {
    let start = Instant::now();
    window.harness.step();
    std::hint::black_box(window.harness.ctx.tessellate(window.harness.output().shapes.clone(), 1.0));
    start.elapsed()
}

/// Drags the timeline to and fro, zoomed in just far enough for it to move.
fn pan(window: &mut Window) -> Vec<Duration> {
    let grip = window.control("Verdict over time").rect().center();
    window.harness.hover_at(grip);
    window.harness.event(egui::Event::Zoom(1.05));
    window.harness.drag_at(grip);
    window.harness.run_steps(2);
    let step = |step: i16| {
        window.harness.hover_at(grip + vec2(f32::from((step % 40 - 20).abs()), 0.0));
        frame(window)
    };
    let frames = (0..400).map(step).collect();
    window.harness.drop_at(grip);
    window.click("Show all of the timeline");
    frames
}

/// From the keystroke to the first frame that shows `verdict`.
fn edit(window: &mut Window, text: &str, verdict: &str) -> Duration {
    window.control("Formula or sentence").focus();
    window.harness.key_press_modifiers(Modifiers::COMMAND, Key::A);
    window.control("Formula or sentence").type_text(text);
    let start = Instant::now();
    while !window.text().contains(verdict) {
        assert!(start.elapsed() < Duration::from_secs(60), "{text} never gave {verdict}:\n{}", window.text());
        frame(window);
        std::thread::sleep(Duration::from_millis(2));
    }
    start.elapsed()
}

/// Prints the median and the 95th percentile, and tells whether the latter is under `target`.
fn report(what: &str, mut times: Vec<Duration>, target: Duration) -> bool {
    times.sort();
    let [median, high] = [50, 95].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!("{what:<24} median {median:>8.1?}   95th percentile {high:>8.1?}   target {target:?}");
    high < target
}

fn main() -> std::io::Result<ExitCode> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("million.csv");
    write_table(&path)?;
    let start = Instant::now();
    let mut window = Window::open(folder.path(), Some(path));
    window.sees("Show all of the KPIs");
    println!("{:<24} {:.0?}", "opening the file", start.elapsed());
    let mut is_met = true;
    for (name, claim, levels) in CLAIMS {
        let cases = levels.into_iter().zip(["\nHolds\n", "\nViolated\n"]).cycle().take(40);
        let timed =
            |(level, verdict): (u32, &str)| edit(&mut window, &claim.replace("LEVEL", &level.to_string()), verdict);
        is_met &= report(&format!("edit, {name}"), cases.map(timed).collect(), EDIT);
        is_met &= report(&format!("frame, {name}"), pan(&mut window), FRAME);
    }
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
