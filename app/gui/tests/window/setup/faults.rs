//! Presets, generated faults and imported ones.

use super::*;

#[test]
fn a_preset_is_fitted_to_the_target_and_names_what_it_leaves_out() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), None);
    window.click("Connect a target…").click("This machine").click("Add a service");
    window.click("Its callers go through the built-in proxy").sees("Write proxy.listen as HOST:PORT");
    window.fill("The proxy listens on", "127.0.0.1:9").fill("The service listens on", "127.0.0.1:10");
    window.click(STEPS[3]).click("Presets").click("The eight faults of ResilienceGuardian");
    window.sees("F1: Workload spike, as it needs a workload with a URL").sees("F6: CPU load, as it needs a process");
    window.click("Add 2 faults").click("Edit Duplication on service").fill("Strength", "7").sees("7% of calls");
    window.click(STEPS[0]).fill("Name of the service", "cart");
    let duplication = Fault { given_strength: Some(0.07), ..Fault::new(FaultKind::Duplication, "cart") };
    assert_eq!(closed(window, folder.path()).faults, [Fault::new(FaultKind::NetworkDelay, "cart"), duplication]);
}

#[test]
fn generated_faults_follow_the_calls_in_a_recording() {
    let folder = tempfile::tempdir().unwrap();
    let span = |id: u8, parent: u8, service: &str| {
        let parent = if parent == 0 { String::new() } else { format!(r#""parentId":"{parent:02}","#) };
        format!(
            r#"{{"traceId":"a1","id":"{id:02}",{parent}"name":"get","timestamp":1700000000000000,"duration":9,"localEndpoint":{{"serviceName":"{service}"}}}}"#
        )
    };
    let spans = [span(1, 0, "web"), span(2, 1, "gateway"), span(3, 2, "cart-svc"), span(4, 2, "cart-svc")];
    let path = folder.path().join("monday.json");
    std::fs::write(&path, format!("[{}]", spans.join(","))).unwrap();
    let mut window = Window::open(folder.path(), Some(staging(folder.path())));
    window.click(STEPS[3]).click("Generate").sees("From the services alone").sees("Add 4 faults");
    let project = folder.path().join("scratch.shakedown");
    let Subject::Sheet(sheet) = Notebook::of_table(&path, &Default::default(), &project).unwrap().subject else {
        panic!("spans are no study")
    };
    Project::open(&project).unwrap().add_recording("Monday", &sheet.recording, &Default::default(), &[]).unwrap();
    window
        .click("Generate")
        .sees("The busiest edge: 2 calls from gateway to cart.")
        .sees("gateway and web depend on it.");
    window.click("Partition on gateway").click("Add 5 faults");
    let names: Vec<_> = closed(window, folder.path()).faults.iter().skip(1).map(Fault::name).collect();
    let expected = [
        "Network delay between cart and gateway",
        "Partition between cart and gateway",
        "Network delay on gateway",
        "Instance killed on cart",
        "Instance killed on gateway",
    ];
    assert_eq!(names, expected);
}

#[test]
fn another_tool_s_faults_come_in_with_what_did_not_carry_over() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = "apiVersion: chaos-mesh.org/v1alpha1\nkind: NetworkChaos\nmetadata: {name: slow, namespace: shop}\n\
        spec: {action: delay, mode: all, duration: 20s, selector: {labelSelectors: {app: cart}}, delay: {latency: 250ms}}\n---\n\
        apiVersion: chaos-mesh.org/v1alpha1\nkind: TimeChaos\nmetadata: {name: skew, namespace: shop}\nspec: {mode: all, timeOffset: 5m}\n";
    let path = folder.path().join("chaos.yaml");
    std::fs::write(&path, manifest).unwrap();
    let mut window = Window::open(folder.path(), Some(path.clone()));
    window.sees("What did not carry over").sees("TimeChaos").sees("250 ms, for 20s");
    window.click("Dismiss what did not carry over").click("Import…").give(&path).sees("TimeChaos").sees("2 faults");
    let experiment = closed(window, folder.path());
    assert_eq!((experiment.validate_acts(), experiment.target.services.len()), (Ok(()), 1));
}
