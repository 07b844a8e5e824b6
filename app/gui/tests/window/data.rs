//! Tables: opening them, typing formulas about them, and finding both again.

use egui::Key;

use crate::driver::{Window, latency_table};

#[test]
fn a_table_is_verified_anew_as_the_formula_is_typed() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut window) = (latency_table(folder.path(), 5), Window::open(folder.path(), None));
    window.fill("Path of a file", &path.display().to_string()).press(Key::Enter);
    window.fill("Formula or sentence", "always checkout_latency_ms < 30").sees("Violated\n");
    window.control("Formula or sentence").type_text("00");
    window.sees("Holds\n");

    window.fill("Formula or sentence", "always (erors < 1)").sees("\"errors\"");
    assert!(!window.text().contains("Holds\n"));
    window.fill("Formula or sentence", "always chec").press(Key::Tab);
    assert_eq!(window.claim(), "always checkout_latency_ms");
}

#[test]
fn the_last_edit_survives_closing_the_window_and_moving_the_project() {
    let folder = tempfile::tempdir().unwrap();
    let table = latency_table(folder.path(), 5);
    Window::open(folder.path(), Some(table.clone())).fill("Formula or sentence", "always queue < 9");
    std::fs::remove_file(table).unwrap();
    let mut window = Window::open(folder.path(), None);
    window.click("File").click("Save the project as…").give(&folder.path().join("mine"));
    window.sees("in mine.shakedown").sees("Holds\n");
    assert_eq!(window.claim(), "always queue < 9");
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_can_be_tried_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("broken.csv");
    std::fs::write(&path, "time,a\n0,1\nsoon,2\n2,3\n").unwrap();
    let mut window = Window::open(folder.path(), Some(path.clone()));
    window.sees("could not be opened").sees("broken.csv").sees("soon");
    std::fs::write(&path, "time,a\n0,1\n1,2\n2,3\n").unwrap();
    window.click("Try again").sees("1 KPI, 3 samples");
}

#[test]
fn a_verifier_s_hypothesis_is_imported() {
    let folder = tempfile::tempdir().unwrap();
    let spec = folder.path().join("spec.json");
    let text = r#"{"behavior_description": "Short queue", "specification": "always(short(queue))",
        "specification_type": "mtl", "measurement_source": "csv",
        "predicates_info": [{"predicate_name": "short", "predicate_logic": "smaller", "predicate_comparison_value": "4"}],
        "measurement_points": [{"measurement_name": "queue", "measurement_column": "queue"}]}"#;
    std::fs::write(&spec, text).unwrap();
    let mut window = Window::open(folder.path(), Some(latency_table(folder.path(), 5)));
    window.click("Import…").give(&spec).click("Add Short queue").sees("Violated\n");
    assert!(window.claim().contains("queue < 4"));
}

#[test]
fn a_fault_is_marked_by_dragging_across_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), Some(latency_table(folder.path(), 20)));
    let plot = window.control("Plot to mark on").rect();
    let [from, to] = [40.0, 60.0].map(|second| plot.lerp_inside([second / 179.0, 0.5]));
    window.drag(from, to).sees("Change the fault");
    let ends = ["Start of the fault", "End of the fault"].map(|name| window.control(name).value().unwrap());
    assert_eq!(ends, ["40s", "60s"]);
    window.fill("End of the fault", "50s").click("Set the fault");
    window.fill("Formula or sentence", "always (checkout_latency_ms > 200 -> fault_active)").sees("Violated\n");
}
